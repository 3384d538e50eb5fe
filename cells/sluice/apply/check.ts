/** Compares steps with a tree as it is now. */
import { quoted } from "../../../core/text.ts";
import type { Conflict } from "../data.ts";
import { isSwap, type Item, same } from "../stage/item.ts";
import { childOf, fold, parentOf } from "../stage/paths.ts";
import { unreadable } from "../stage/scan.ts";
import { stampOf } from "../stage/stamp.ts";
import type { Tree } from "../stage/tree.ts";
import type { Step } from "./steps.ts";

interface Checked<S extends Step> {
  /** The steps to take. */
  open: S[];
  /** The steps whose path is in the new state already. */
  held: S[];
  conflicts: Conflict[];
  /** The stamp that each file had when its content was compared. */
  stamps: Map<string, number>;
}

/** Sorts steps by whether they can be taken. A conflict takes its whole group with it. `place` names the tree. */
export function checkSteps<S extends Step>(
  side: Tree,
  steps: readonly S[],
  place: string,
): Checked<S> {
  side.forget();
  const planned = new Map(steps.map((step) => [step.path, step]));
  const stamps = new Map<string, number>();
  const verdicts = new Map(
    steps.map((step) => [step, judge(side, step, { planned, place, stamps })]),
  );
  const failed = new Map<string, string>();
  for (const [{ group, path }, verdict] of verdicts) {
    if (typeof verdict === "object") failed.set(group, path);
  }

  const checked: Checked<S> = { open: [], held: [], conflicts: [], stamps };
  for (const [step, verdict] of verdicts) {
    const cause = failed.get(step.group);
    if (cause === undefined) checked[verdict as "open" | "held"].push(step);
    else if (!step.implied) {
      const reason = typeof verdict === "object"
        ? verdict.reason
        : `it goes together with ${quoted(cause)}`;
      checked.conflicts.push({ path: step.path, reason });
    }
  }
  return checked;
}

interface Judging {
  planned: ReadonlyMap<string, Step>;
  place: string;
  stamps: Map<string, number>;
}

function judge(
  side: Tree,
  step: Step,
  { planned, place, stamps }: Judging,
): "open" | "held" | { reason: string } {
  const { path, from, to, implied } = step;
  // Such a step moves only the base.
  if (from === to) return "held";
  try {
    const obstacle = side.obstacle(path);
    if (obstacle !== undefined) {
      const there = side.item(obstacle);
      const coming = planned.get(obstacle);
      const cleared = coming &&
        (same(there, coming.to) ||
          coming.to?.type === "folder" && (!there || same(there, coming.from)));
      if (!cleared && (to || there)) {
        const fate = there ? `is now a ${there.type}` : "has vanished";
        return { reason: `its folder ${quoted(obstacle)} ${fate} in ${place}` };
      }
    }
    const now = side.item(path);
    if (now && now.type !== "folder") stamps.set(path, stampOf(now.stat));
    // The person has deleted or moved the file, and its new name must not bring it back.
    if (!now && step.movesTo !== undefined && !side.item(step.movesTo)) {
      return { reason: `it has vanished from ${place}` };
    }
    // A folder that is there already will do, whatever its mode.
    const hasFolder = to?.type === "folder" && now?.type === "folder" && from?.type !== "folder";
    if (hasFolder || same(now, to)) return "held";
    // A crash may have come between the two halves of a swap.
    const isHalfSwapped = isSwap(from, to) && !now;
    if (!same(now, from) && !isHalfSwapped && !(implied && now?.type === from?.type)) {
      if (!now) return { reason: `it has vanished from ${place}` };
      return { reason: `it has ${from ? "changed" : "appeared"} in ${place}` };
    }
    const twin = !now && !side.item(obstacle ?? path) && findTwin(side, obstacle ?? path, planned);
    if (twin) {
      return { reason: `${place} has ${quoted(twin)}, which its disk takes for the same name` };
    }
    if (now?.type === "folder" && isSwap(now, to)) {
      const stranger = findStranger(side, path, planned);
      if (stranger) {
        return { reason: `in ${place} it is a folder that still holds ${quoted(stranger)}` };
      }
    }
    return "open";
  } catch (error) {
    return { reason: unreadable(error) };
  }
}

/** The path that this one would overwrite on a disk that folds case, unless a step removes it first. */
function findTwin(
  side: Tree,
  path: string,
  planned: ReadonlyMap<string, Step>,
): string | undefined {
  if (!side.runtime.lstat(side.full(path))) return undefined;
  const twin = pathsIn(side, parentOf(path)).find((other) => fold(other) === fold(path)) ?? path;
  const step = planned.get(twin);
  const goes = step && !step.to && same(side.item(twin), step.from) &&
    !(step.from?.type === "folder" && findStranger(side, twin, planned));
  return goes ? undefined : twin;
}

function pathsIn(side: Tree, folder: string): string[] {
  return side.runtime.list(side.full(folder)).map((name) => childOf(folder, name));
}

/** Something in a folder that no step removes. */
function findStranger(
  side: Tree,
  folder: string,
  planned: ReadonlyMap<string, { to?: Item }>,
): string | undefined {
  for (const path of pathsIn(side, folder)) {
    if (!planned.has(path) || planned.get(path)!.to) return path;
    const inner = side.item(path)?.type === "folder" && findStranger(side, path, planned);
    if (inner) return inner;
  }
}
