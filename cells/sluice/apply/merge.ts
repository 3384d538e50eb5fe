/** `apply --merge`: makes the chosen changes on the real file as the person has it now. */
import type { ShownConflict } from "../listing.ts";
import { same } from "../stage/item.ts";
import { type Problem, unreadable } from "../stage/problem.ts";
import type { Stage } from "../stage/stage.ts";
import { reconcile } from "./reconcile.ts";
import type { Update } from "./updates.ts";

export interface Merged {
  /** The same updates, with those that could be merged starting from the real file. */
  updates: Update[];
  /** The paths that they write. */
  paths: string[];
  /** Why the others could not be, by the path that the transaction will refuse. */
  overlaps: Map<string, ShownConflict>;
}

/** The base gets only the stage's changes, so the person's edits stay drift until the next sync. */
export function withMerges({ real }: Stage, planned: readonly Update[]): Merged {
  const updates = new Map(planned.map((update) => [update.path, update]));
  const [paths, overlaps] = [[] as string[], new Map<string, ShownConflict>()];
  for (const { path, from: base, movesTo = path } of planned) {
    const stage = updates.get(movesTo)?.to;
    try {
      const now = base?.type === "file" && stage?.type === "file" ? real.item(path) : undefined;
      if (now?.type !== "file" || same(now, base) || same(now, stage)) continue;
      const result = reconcile({ base, stage, real: now });
      if ("reason" in result) {
        overlaps.set(path, { path, ...result });
        continue;
      }
      updates.set(path, { ...updates.get(path)!, from: now });
      updates.set(movesTo, { ...updates.get(movesTo)!, to: result.item });
      paths.push(movesTo);
    } catch (error) {
      // The transaction reports a file that cannot be read.
      unreadable(path, error);
    }
  }
  return { updates: [...updates.values()], paths, overlaps };
}

/** Returns the paths whose conflicts a merge would resolve. */
export function mergeablePaths(
  stage: Stage,
  planned: readonly Update[],
  conflicts: readonly Problem[],
): string[] {
  const changed = new Set(
    conflicts.filter(({ code }) => code === "changed").map(({ path }) => path),
  );
  const groups = new Set(planned.filter(({ path }) => changed.has(path)).map(({ group }) => group));
  return withMerges(stage, planned.filter(({ group }) => groups.has(group))).paths;
}
