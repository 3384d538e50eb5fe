import { groupBy } from "../../../core/group_by.ts";
import { mapWithPauses } from "../../../core/wait.ts";
import { fileChangeOf, splitIntoParts } from "../review/changes.ts";
import type { FileChange, Part } from "../review/file_change.ts";
import { byPath } from "../stage/paths.ts";
import type { Event } from "./history.ts";

/**
 * Returns what one step changed. A change that is still pending just as the step made it has its
 * number and id. Any other has the number 0, because it cannot be selected.
 */
export async function changesOfStep(
  event: Event,
  pending: readonly FileChange[],
): Promise<FileChange[]> {
  const changed = event.entries.filter(({ before, after, implied }) =>
    !implied && before !== after
  );
  const unpaired = await mapWithPauses(changed, fileChangeOf);
  const files = await splitIntoParts(unpaired.sort(byPath));

  const pendingByPath = new Map(pending.map((file) => [file.path, file]));
  const isOwn = ({ steps }: Part) => steps?.length === 1 && steps[0] === event.number;
  return files.map((file) => {
    const now = pendingByPath.get(file.path);
    const [made, own] = [file.parts, now?.parts.filter(isOwn) ?? []].map(byKey);
    const parts = file.parts.map((part) => {
      // Equal hunks are paired in order, and only if they are all still there.
      const [mine, theirs] = [made.get(part.key)!, own.get(part.key)];
      const twin = theirs?.length === mine.length ? theirs[mine.indexOf(part)] : undefined;
      return { ...part, ...twin, hunk: part.hunk, steps: [event.number] };
    });
    return { ...file, parts, conflict: now?.conflict };
  });
}

function byKey(parts: readonly Part[]): Map<string, Part[]> {
  return groupBy(parts, ({ key }) => [key]);
}
