/** Makes updates in a tree, so that each path is at every moment wholly old or wholly new. */
import { causeOf, errorCode, lacksPermission } from "../../../core/errors.ts";
import { renameOver, retryWhileOpen } from "../../../core/files.ts";
import { renameMayClear } from "../../../core/platform.ts";
import type { OpenFile } from "../../../core/runtime/mod.ts";
import { decode, quoted, visible } from "../../../core/text.ts";
import { pooled } from "../../../core/wait.ts";
import { chunksOf } from "../stage/chunks.ts";
import { isSwap, sameContent } from "../stage/item.ts";
import { byPath, fold, isUnder, parentOf, withAncestors } from "../stage/paths.ts";
import type { Problem } from "../stage/problem.ts";
import type { Stage } from "../stage/stage.ts";
import { stampOf } from "../stage/stamp.ts";
import type { Tree } from "../stage/tree.ts";
import { resolveBackup, tryLink, waitUntilClosed } from "./backup.ts";
import { checkUpdates, stoppedBy } from "./check.ts";
import type { Planned } from "./journal.ts";
import { targetOf, type Update, type Verb } from "./updates.ts";

export interface Written {
  /** The updates whose path is now in the new state, or is a folder that had to stay. */
  done: Planned[];
  conflicts: Problem[];
  /** Folders that were to be removed, and still hold something. */
  stayed: string[];
}

/** An update failed between two of its system calls. The journal must stay, so that it is finished later. */
class HalfDone extends Error {}

const IS_OPEN = "another program has it open, or its permissions forbid it";

/** Removals and syncs wait on the disk, not on the processor, so many run at once. */
const WIDTH = 32;
/** How many drafts are open at once. macOS allows a process 256 files. */
const BATCH = 128;

/** Whether an update puts new content in place, and does not just remove, make a folder or change a mode. */
export function needsDraft({ from, to }: Update): boolean {
  return !!to && to.type !== "folder" && !(from && sameContent(from, to));
}

/**
 * Writes and syncs every draft, checks the updates again, and only then touches their paths. So a
 * full disk fails before anything is lost, and an edit made meanwhile is not overwritten.
 * `beforeTouching` can still stop it all, by throwing.
 */
export async function writeUpdates(
  stage: Stage,
  verb: Verb,
  updates: readonly Planned[],
  beforeTouching?: (conflicts: Problem[]) => Promise<void>,
): Promise<Written> {
  const tree = targetOf(stage, verb);
  const outcome = new Outcome();
  const drafts = new Set(updates.filter(({ draft }) => draft));
  const touched = new Set<string>();
  try {
    await writeDrafts(tree, [...drafts], outcome);
    const drafted = updates.filter(({ path }) => !outcome.hasConflict(path));
    const { open, held, conflicts, stamps } = checkUpdates(stage, verb, drafted);
    conflicts.forEach((conflict) => outcome.addConflict(conflict));
    outcome.done.push(...held);
    await beforeTouching?.(outcome.conflicts);

    const land = (update: Planned) =>
      outcome.attempt(update, async () => {
        const { path, draft } = update;
        // With a thousand files, the check was a while ago by the time that the last is reached.
        const now = tree.item(path);
        const stamp = now && now.type !== "folder" ? stampOf(now.stat) : undefined;
        const result = stamp === stamps.get(path) ? await make(tree, update, !!now) : "changed";
        touched.add(parentOf(path)).add(parentOf(draft ?? path));
        if (result === "changed") {
          return outcome.refuse(update, {
            path,
            code: result,
            reason: `it has changed in ${tree.name}`,
          });
        }
        if (result === "stayed") outcome.stayed.push(path);
        drafts.delete(update);
        outcome.done.push(update);
      });
    const arrivals = open.filter((update) =>
      update.to && !update.implied && !outcome.hasFailed(update)
    );
    const filled = withAncestors(arrivals.map(({ path }) => parentOf(path)));
    const wanted = open.filter((update) =>
      !(update.implied && update.to) || filled.has(update.path)
    );
    await pooled(wanted.filter(isPlainEdit), WIDTH, land);
    for (const update of inOrder(wanted.filter((update) => !isPlainEdit(update)))) {
      await land(update);
    }
    // A read-only folder gets its mode last, when nothing more goes in it.
    for (const { path, to } of outcome.done.toReversed()) {
      if (to?.type === "folder" && (to.mode & 0o700) !== 0o700) {
        tree.runtime.chmod(tree.full(path), to.mode);
      }
    }
  } finally {
    removeDrafts(tree, drafts);
  }
  await pooled(touched, WIDTH, async (folder) => {
    if (tree.item(folder)?.type === "folder") await tree.runtime.syncFolder(tree.full(folder));
  });
  return { done: outcome.done, conflicts: outcome.conflicts, stayed: outcome.stayed };
}

/** The results so far. Once an update has failed, no more of its group is attempted. */
class Outcome {
  readonly done: Planned[] = [];
  readonly stayed: string[] = [];
  #conflicts = new Map<string, Problem>();
  #failedGroups = new Map<string, Problem>();

  get conflicts(): Problem[] {
    return [...this.#conflicts.values()];
  }

  hasConflict(path: string): boolean {
    return this.#conflicts.has(path);
  }

  hasFailed({ group }: Planned): boolean {
    return this.#failedGroups.has(group);
  }

  addConflict(problem: Problem): void {
    if (!this.hasConflict(problem.path)) this.#conflicts.set(problem.path, problem);
  }

  refuse({ group }: Planned, problem: Problem): void {
    if (!this.#failedGroups.has(group)) this.#failedGroups.set(group, problem);
    this.addConflict(problem);
  }

  async attempt(update: Planned, action: () => unknown): Promise<void> {
    const cause = this.#failedGroups.get(update.group);
    if (cause) return this.addConflict(stoppedBy(cause, update));
    try {
      await action();
    } catch (error) {
      if (lacksPermission(error) || error instanceof HalfDone) throw error;
      const reason = `it cannot be written: ${visible(causeOf(error))}`;
      this.refuse(update, { path: update.path, code: "unwritable", reason });
    }
  }
}

/** New content for a file that stays where it is. No other update waits for it, nor it for any. */
function isPlainEdit({ from, to, draft }: Planned): boolean {
  return !!draft && !!from && !isSwap(from, to);
}

export function removeDrafts(tree: Tree, updates: Iterable<Planned>): void {
  tree.forget();
  for (const { draft } of updates) {
    if (draft && tree.item(draft)) tree.runtime.remove(tree.full(draft));
  }
}

/** A batch is written and then synced together: a sync between two writes would make the second wait for the disk. */
async function writeDrafts(
  tree: Tree,
  updates: readonly Planned[],
  outcome: Outcome,
): Promise<void> {
  const { runtime } = tree;
  for (let start = 0; start < updates.length; start += BATCH) {
    const files = new Map<Planned, OpenFile>();
    try {
      // The check that follows reports a folder that has gone, or become a link.
      const hasFolder = ({ draft }: Planned) => tree.obstacle(draft!) === undefined;
      for (const update of updates.slice(start, start + BATCH).filter(hasFolder)) {
        await outcome.attempt(update, () => {
          const [at, to] = [tree.full(update.draft!), update.to!];
          if (to.type === "link") {
            const target = tree.links.write(update.path, decode(to.read()));
            return runtime.makeLinks([{ path: at, target }]);
          }
          const file = runtime.open(at, "create", to.mode);
          files.set(update, file);
          for (const chunk of chunksOf(to)) file.append(chunk);
        });
      }
      await pooled(files, BATCH, ([update, file]) => outcome.attempt(update, file.sync));
    } finally {
      for (const file of files.values()) file.close();
    }
  }
}

/**
 * Whatever is in the way is removed first, then what is new is made from the top down. The other
 * removals come last, so that a renamed file is always in at least one place.
 */
function inOrder(updates: readonly Planned[]): Planned[] {
  const writes = updates.filter(({ to }) => to).sort(byPath);
  const claimed = new Set(
    writes.filter(({ from, to }) => !from || isSwap(from, to)).map(({ path }) => fold(path)),
  );
  const removals = updates.filter(({ to }) => !to).sort((a, b) => byPath(b, a));
  const blocks = ({ path }: Planned) => isUnder(claimed, fold(path));
  return [...removals.filter(blocks), ...writes, ...removals.filter((update) => !blocks(update))];
}

/** Makes one update. `changed` means that someone saved the path at the last moment, and their save is kept. */
async function make(
  tree: Tree,
  update: Planned,
  isThere: boolean,
): Promise<"done" | "stayed" | "changed"> {
  const { runtime } = tree;
  const { path, from, to, draft, backup } = update;
  const at = tree.full(path);
  const obstacle = tree.obstacle(path);
  if (obstacle !== undefined) throw new Error(`${quoted(obstacle)} is not a folder`);
  if (to && !isThere) tree.clearWhiteout(path);
  let hasBackup = false;
  const wasSaved = () => hasBackup && resolveBackup(tree, update);
  let hasBegun = false;
  try {
    const needsBackup = isThere && backup !== undefined;
    if (needsBackup && runtime.os === "windows") await waitUntilClosed(tree, path);
    // A save by rename between the backup and the replacement is lost, so no `await` may part them.
    hasBackup = needsBackup && tryLink(tree, path, backup);
    const removesFirst = !to || isSwap(from, to) && isThere;
    if (removesFirst) {
      await retryWhileOpen(runtime, () => runtime.remove(at));
      hasBegun = true;
      tree.forget(path);
      if (hasBackup && await resolveBackup(tree, { ...update, to: undefined })) return "changed";
    }
    if (to?.type === "folder" && from?.type !== "folder") {
      runtime.makeFolder(at, { mode: to.mode | 0o700 });
      hasBegun = true;
    }
    if (!draft) {
      if (to) runtime.chmod(at, to.type === "folder" ? to.mode | 0o700 : to.mode);
    } else if (!isThere && to!.type === "file" && tryLink(tree, draft, path)) {
      // Unlike a rename, a link fails if a file has appeared meanwhile.
      hasBegun = true;
      runtime.remove(tree.full(draft));
    } else {
      await renameOver(runtime, tree.full(draft), at);
      hasBegun = true;
      if (await wasSaved()) return "changed";
    }
    if (to) tree.noteCreated(path);
    return "done";
  } catch (error) {
    if (hasBegun) throw new HalfDone(causeOf(error), { cause: error });
    try {
      await wasSaved();
    } catch (cause) {
      throw new HalfDone(causeOf(cause), { cause });
    }
    if (renameMayClear(runtime.os, errorCode(error))) throw new Error(IS_OPEN, { cause: error });
    if (!["ENOTEMPTY", "EEXIST"].includes(errorCode(error) ?? "")) throw error;
    return to ? "changed" : "stayed";
  }
}
