/**
 * The only place that finds conflicts. A transaction calls it before it writes, and a review calls
 * it as a dry run.
 */
import { quoted } from "../../../core/text.ts";
import { activeLogs } from "../stage/database.ts";
import { isSwap, type Item, same } from "../stage/item.ts";
import { childOf, fold, parentOf } from "../stage/paths.ts";
import { type Problem, unreadable } from "../stage/problem.ts";
import type { Stage } from "../stage/stage.ts";
import { stampOf } from "../stage/stamp.ts";
import type { Tree } from "../stage/tree.ts";
import { targetOf, type Update, type Verb } from "./updates.ts";

interface Checked<U extends Update> {
  /** The updates to make. */
  open: U[];
  /** The updates whose path is in the new state already. */
  held: U[];
  conflicts: Problem[];
  /** The stamp that each file had when its content was compared. */
  stamps: Map<string, number>;
}

type Verdict = "open" | "held" | Problem;

interface Judging {
  tree: Tree;
  planned: ReadonlyMap<string, Update>;
  stamps: Map<string, number>;
  /** For an apply, the staged tree that the new contents come from. */
  source?: Tree;
  /** Whether a path is still in its old state. */
  isUnchanged: typeof same;
}

/**
 * Sorts updates by whether they can be made now. One conflict stops its whole group. A `rough` check
 * takes a file of the old size and mode to be unchanged, so a full one must follow before any write.
 */
export function checkUpdates<U extends Update>(
  stage: Stage,
  verb: Verb,
  updates: readonly U[],
  { rough = false } = {},
): Checked<U> {
  const judging: Judging = {
    tree: targetOf(stage, verb),
    planned: new Map(updates.map((update) => [update.path, update])),
    stamps: new Map(),
    source: verb === "apply" ? stage.tree : undefined,
    isUnchanged: rough ? sameSizeAndMode : same,
  };
  judging.source?.forget();
  const verdicts = judging.tree.inOneLook(() =>
    new Map(updates.map((update) => [update, judge(update, judging)]))
  );
  const failed = new Map<string, Problem>();
  for (const [{ group }, verdict] of verdicts) {
    if (typeof verdict === "object") failed.set(group, verdict);
  }

  const checked: Checked<U> = { open: [], held: [], conflicts: [], stamps: judging.stamps };
  for (const [update, verdict] of verdicts) {
    const cause = failed.get(update.group);
    if (!cause) checked[verdict as "open" | "held"].push(update);
    else if (!update.implied) {
      checked.conflicts.push(typeof verdict === "object" ? verdict : stoppedBy(cause, update));
    }
  }
  return checked;
}

function sameSizeAndMode(a: Item | undefined, b: Item | undefined): boolean {
  return a?.type === b?.type && a?.size === b?.size && a?.mode === b?.mode;
}

/** The conflict of an update whose group has failed. */
export function stoppedBy({ path, code }: Problem, update: Update): Problem {
  return { path: update.path, code, reason: `it goes together with ${quoted(path)}` };
}

function judge(update: Update, judging: Judging): Verdict {
  const { path, from, to } = update;
  // Such an update moves only the base.
  if (from === to) return "held";
  try {
    const verdict = compareWithTree(update, judging);
    if (verdict === "held") return verdict;
    const log = findActiveLog(path, judging);
    if (log) {
      const reason = `its database has writes in ${log}. ` +
        "Stop the program that uses it, then open and close it once, so that they are merged";
      return { path, code: "open-database", reason };
    }
    if (verdict !== "open") return { path, code: "changed", reason: verdict.reason };
    if (!isLockedByAttribute(judging.tree, path)) return verdict;
    const reason = 'it is read-only in the real folder. Clear that with "attrib -r", and try again';
    return { path, code: "unwritable", reason };
  } catch (error) {
    return unreadable(path, error);
  }
}

/** On Windows, read-only is how a person or their version control says that a file must stay as it is. */
function isLockedByAttribute(tree: Tree, path: string): boolean {
  if (tree.runtime.os !== "windows" || tree.isStaged) return false;
  const item = tree.item(path);
  return item?.type === "file" && !(item.stat.mode & 0o200);
}

/**
 * Names a database log that makes it unsafe to write `path`. In the stage, a log that is replaced
 * too does not count. In the real folder it does, because the person's program may have the
 * database open.
 */
function findActiveLog(path: string, { tree, source, planned }: Judging): string | undefined {
  for (const side of source ? [tree, source] : [tree]) {
    const log = activeLogs(side, path).find((log) => !(tree.isStaged && planned.has(log)));
    if (log) return `${quoted(log)} in ${side.name}`;
  }
}

function compareWithTree(
  update: Update,
  { tree, planned, stamps, isUnchanged }: Judging,
): "open" | "held" | { reason: string } {
  const { path, from, to, implied } = update;
  const obstacle = tree.obstacle(path);
  // What is at the path, or in the way of it.
  const there = tree.item(obstacle ?? path);
  if (obstacle !== undefined) {
    const coming = planned.get(obstacle);
    const isCleared = coming &&
      (same(there, coming.to) ||
        coming.to?.type === "folder" && (!there || same(there, coming.from)));
    if (!isCleared && (to || there)) {
      const fate = there ? `is now a ${there.type}` : "has vanished";
      return { reason: `its folder ${quoted(obstacle)} ${fate} in ${tree.name}` };
    }
  }
  const now = obstacle === undefined ? there : undefined;
  if (now && now.type !== "folder") stamps.set(path, stampOf(now.stat));
  // The person has deleted or moved the file, and its new name must not bring it back.
  if (!now && update.movesTo !== undefined && !tree.item(update.movesTo)) {
    return { reason: `it has vanished from ${tree.name}` };
  }
  // A folder that is there already will do, whatever its mode.
  const hasFolder = to?.type === "folder" && now?.type === "folder" && from?.type !== "folder";
  if (hasFolder || same(now, to)) return "held";
  // A crash may have come between the two halves of a swap.
  const isHalfSwapped = isSwap(from, to) && !now;
  if (!isUnchanged(now, from) && !isHalfSwapped && !(implied && now?.type === from?.type)) {
    if (!now) return { reason: `it has vanished from ${tree.name}` };
    return { reason: `it has ${from ? "changed" : "appeared"} in ${tree.name}` };
  }
  const clash = !there && findCaseClash(tree, obstacle ?? path, planned);
  if (clash) {
    return { reason: `${tree.name} has ${quoted(clash)}, which its disk takes for the same name` };
  }
  const unplanned = now?.type === "folder" && isSwap(now, to) && findUnplanned(tree, path, planned);
  if (unplanned) {
    return { reason: `in ${tree.name} it is a folder that still holds ${quoted(unplanned)}` };
  }
  return "open";
}

/** Returns the path that this one would overwrite on a disk that ignores case, unless an update removes it first. */
function findCaseClash(
  tree: Tree,
  path: string,
  planned: ReadonlyMap<string, Update>,
): string | undefined {
  if (!tree.stat(path)) return undefined;
  const clash = pathsIn(tree, parentOf(path)).find((other) => fold(other) === fold(path)) ?? path;
  const update = planned.get(clash);
  const goes = update && !update.to && same(tree.item(clash), update.from) &&
    !(update.from?.type === "folder" && findUnplanned(tree, clash, planned));
  return goes ? undefined : clash;
}

function pathsIn(tree: Tree, folder: string): string[] {
  return tree.runtime.list(tree.full(folder)).map((name) => childOf(folder, name));
}

/** Returns something in a folder that no update removes. */
function findUnplanned(
  tree: Tree,
  folder: string,
  planned: ReadonlyMap<string, { to?: Item }>,
): string | undefined {
  for (const path of pathsIn(tree, folder)) {
    if (!planned.has(path) || planned.get(path)!.to) return path;
    const inner = tree.item(path)?.type === "folder" && findUnplanned(tree, path, planned);
    if (inner) return inner;
  }
}
