/** Takes steps on a tree, so that each path is at every moment wholly old or wholly new. */
import { causeOf, errorCode, lacksPermission } from "../../../core/errors.ts";
import { renameOver } from "../../../core/files.ts";
import type { OpenFile } from "../../../core/runtime/mod.ts";
import { decode, quoted, visible } from "../../../core/text.ts";
import { pooled } from "../../../core/wait.ts";
import type { Conflict } from "../data.ts";
import { isSwap, sameContent } from "../stage/item.ts";
import { ancestorsOf, byPath, fold, isUnder, parentOf } from "../stage/paths.ts";
import type { Tree } from "../stage/tree.ts";
import { stampOf } from "../stage/stamp.ts";
import { checkSteps } from "./check.ts";
import type { Planned } from "./journal.ts";
import type { Step } from "./steps.ts";

export interface Written {
  /** The steps whose path is now in the new state, or is a folder that had to stay. */
  done: Planned[];
  conflicts: Conflict[];
  /** The paths of those conflicts that are faults of the disk, and may pass. */
  faults: Set<string>;
  /** Folders that were to go, and still hold something. */
  stayed: string[];
}

/** A step failed between two of its calls. The journal must stay, so that it is finished later. */
class HalfTaken extends Error {}

/** Renames and syncs wait on the disk, not on the processor, so many run at once. */
const WIDTH = 32;
/** How many drafts are open at once. macOS allows a process 256 files. */
const BATCH = 128;

/** Whether a step puts new content in place, and does not just remove, make a folder or change a mode. */
export function needsDraft({ from, to }: Step): boolean {
  return !!to && to.type !== "folder" && !(from && sameContent(from, to));
}

/**
 * Writes every draft and syncs it, checks the steps again, and only then touches their paths. So a
 * full disk fails before anything is lost, and an edit made meanwhile is not overwritten.
 */
export async function takeSteps(
  side: Tree,
  steps: readonly Planned[],
  place: string,
): Promise<Written> {
  const { runtime } = side;
  const outcome = new Outcome();
  const drafts = new Set(steps.filter(({ draft }) => draft));
  const touched = new Set<string>();
  try {
    await writeDrafts(side, [...drafts], outcome);
    const drafted = steps.filter(({ path }) => !outcome.faults.has(path));
    const { open, held, conflicts, stamps } = checkSteps(side, drafted, place);
    outcome.conflicts = [...outcome.conflicts, ...conflicts];
    outcome.done = held;

    const land = (step: Planned) =>
      outcome.attempt(step, async () => {
        // The check of a thousand files is a while ago by the time that the last is reached.
        const now = side.item(step.path);
        const stamp = now && now.type !== "folder" ? stampOf(now.stat) : undefined;
        if (stamp !== stamps.get(step.path)) {
          return outcome.refuse(step, `it has changed in ${place}`);
        }
        if (!await take(side, step, now !== undefined)) {
          outcome.stayed.push(step.path);
        }
        drafts.delete(step);
        outcome.done.push(step);
        touched.add(parentOf(step.path)).add(parentOf(step.draft ?? step.path));
      });
    const arrivals = open.filter((step) => step.to && !step.implied && !outcome.hasFailed(step));
    const filled = new Set(arrivals.flatMap(({ path }) => ancestorsOf(path)));
    const wanted = open.filter((step) => !(step.implied && step.to) || filled.has(step.path));
    await pooled(wanted.filter(isPlainEdit), WIDTH, land);
    for (const step of inOrder(wanted.filter((step) => !isPlainEdit(step)))) await land(step);
    // A read-only folder gets its mode last, when nothing more goes in it.
    for (const { path, to } of outcome.done.toReversed()) {
      if (to?.type === "folder" && (to.mode & 0o700) !== 0o700) {
        runtime.chmod(side.full(path), to.mode);
      }
    }
  } finally {
    removeDrafts(side, drafts);
  }
  side.forget();
  await pooled(touched, WIDTH, async (folder) => {
    if (side.item(folder)?.type === "folder") await runtime.syncFolder(side.full(folder));
  });
  const { done, conflicts, faults, stayed } = outcome;
  return { done, conflicts, faults, stayed };
}

/** What has come of the steps so far. Once one has failed, no more of its group is attempted. */
class Outcome implements Written {
  done: Planned[] = [];
  conflicts: Conflict[] = [];
  readonly faults = new Set<string>();
  readonly stayed: string[] = [];
  #failed = new Map<string, string>();

  hasFailed({ group }: Planned): boolean {
    return this.#failed.has(group);
  }

  refuse({ path, group }: Planned, reason: string): void {
    if (!this.#failed.has(group)) this.#failed.set(group, path);
    this.conflicts.push({ path, reason });
  }

  async attempt(step: Planned, action: () => unknown): Promise<void> {
    const cause = this.#failed.get(step.group);
    let reason = cause === undefined ? "" : `it goes together with ${quoted(cause)}`;
    try {
      if (!reason) return void await action();
    } catch (error) {
      if (lacksPermission(error) || error instanceof HalfTaken) throw error;
      reason = `it cannot be written: ${visible(causeOf(error))}`;
    }
    if (!this.faults.has(step.path)) this.refuse(step, reason);
    this.faults.add(step.path);
  }
}

/** New content for a file that stays where it is. No other step waits for it, nor it for any. */
function isPlainEdit({ from, to, draft }: Planned): boolean {
  return !!draft && !!from && !isSwap(from, to);
}

export function removeDrafts(side: Tree, steps: Iterable<Planned>): void {
  side.forget();
  for (const { draft } of steps) {
    if (draft && side.item(draft)) side.runtime.remove(side.full(draft));
  }
}

/** A batch is written and then synced together: a sync between two writes would make the second wait for the disk. */
async function writeDrafts(side: Tree, steps: readonly Planned[], outcome: Outcome): Promise<void> {
  const { runtime } = side;
  for (let start = 0; start < steps.length; start += BATCH) {
    const files = new Map<Planned, OpenFile>();
    try {
      // The check that follows reports a folder that has gone, or become a link.
      const hasFolder = ({ draft }: Planned) => side.obstacle(draft!) === undefined;
      for (const step of steps.slice(start, start + BATCH).filter(hasFolder)) {
        await outcome.attempt(step, () => {
          const [at, to] = [side.full(step.draft!), step.to!];
          if (to.type === "link") {
            const target = side.links.write(step.path, decode(to.read()));
            return runtime.makeLinks([{ path: at, target }]);
          }
          const file = runtime.open(at, "create", to.mode);
          files.set(step, file);
          file.append(to.read());
        });
      }
      await pooled(files, BATCH, ([step, file]) => outcome.attempt(step, file.sync));
    } finally {
      for (const file of files.values()) file.close();
    }
  }
}

/**
 * Whatever is in the way goes first, then what is new comes from the top down. The other removals
 * come last, so that a renamed file is never in neither place.
 */
function inOrder(steps: readonly Planned[]): Planned[] {
  const writes = steps.filter(({ to }) => to).sort(byPath);
  const claimed = new Set(
    writes.filter(({ from, to }) => !from || isSwap(from, to)).map(({ path }) => fold(path)),
  );
  const removals = steps.filter(({ to }) => !to).sort((a, b) => byPath(b, a));
  const blocks = ({ path }: Planned) => isUnder(claimed, fold(path));
  return [...removals.filter(blocks), ...writes, ...removals.filter((step) => !blocks(step))];
}

/** False when a folder had to stay. */
async function take(
  side: Tree,
  { path, from, to, draft }: Planned,
  isThere: boolean,
): Promise<boolean> {
  const { runtime } = side;
  const at = side.full(path);
  const obstacle = side.obstacle(path);
  if (obstacle !== undefined) throw new Error(`${quoted(obstacle)} is not a folder`);
  let begun = false;
  try {
    if (!to || isSwap(from, to) && isThere) {
      runtime.remove(at);
      begun = true;
      side.forget(path);
    }
    if (to?.type === "folder" && from?.type !== "folder") {
      runtime.makeFolder(at, { mode: to.mode | 0o700 });
      begun = true;
    }
    if (draft) await renameOver(runtime, side.full(draft), at);
    else if (to) runtime.chmod(at, to.type === "folder" ? to.mode | 0o700 : to.mode);
    return true;
  } catch (error) {
    if (!to && ["ENOTEMPTY", "EEXIST"].includes(errorCode(error) ?? "")) return false;
    throw begun ? new HalfTaken(causeOf(error)) : error;
  }
}
