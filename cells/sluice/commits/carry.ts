/** Carries an uncommitted edit of one file across commits. These decide, and touch nothing. */
import type { Hunk } from "../../../core/diff/mod.ts";
import { reconcile } from "../apply/reconcile.ts";
import { hunksBetween } from "../review/file_change.ts";
import { type Item, itemOf, same } from "../stage/item.ts";

/** One file before the commits, after them, and as the person has it. */
export interface Carry {
  before?: Item;
  after?: Item;
  edited?: Item;
}

/** Returns the file with both the commits' changes and the edit, or why there is no such file. */
export function carry({ before, after, edited }: Carry): ReturnType<typeof reconcile> {
  if (same(edited, before)) return { item: after, how: "kept" };
  return reconcile({ base: before, stage: after, real: edited });
}

/**
 * As `carry`, for an edit that was already in the stage when the commits were made, so they may
 * build on it. The commits win where the two overlap. That is safe when the result, or one of the
 * `committed` versions, holds every line that the edit wrote.
 */
export function absorb(
  { before, after, edited }: Carry,
  committed: readonly (Item | undefined)[],
): { item?: Item; isSafe: boolean } {
  const clean = carry({ before, after, edited });
  if ("how" in clean) return { item: clean.item, isSafe: true };
  const forced = reconcile({ base: before, stage: after, real: edited }, "stage");
  const item = "how" in forced ? forced.item : after;
  const written = hunksBetween(before ?? itemOf("file", 0), edited);
  const holdsEdit = (version: Item | undefined) =>
    same(version, edited) ||
    !!written && hunksBetween(edited, version)?.every((hunk) => !removesAny(hunk, written));
  return { item, isSafe: [item, ...committed].some(holdsEdit) };
}

function removesAny({ oldStart, oldLines }: Hunk, written: readonly Hunk[]): boolean {
  return written.some(({ newStart, newLines }) =>
    Math.max(oldStart, newStart) < Math.min(oldStart + oldLines, newStart + newLines)
  );
}
