/** Turns what changed in the staged tree into the entries of an event. */
import type { Hunk } from "../../../core/diff/mod.ts";
import { impliedFolders } from "../review/changes.ts";
import { type FileChange, hunksBetween } from "../review/file_change.ts";
import { pairRenames } from "../review/renames.ts";
import type { Item } from "../stage/item.ts";
import { parentOf } from "../stage/paths.ts";
import type { Difference, Snapshot } from "../stage/snapshot.ts";
import { type Contents, sameVersion, type Version } from "./contents.ts";
import type { Entry, History } from "./history.ts";

/** Stores the contents of these differences, and returns their entries. `base` is the base after the event. */
export function entriesFor(
  history: History,
  contents: Contents,
  base: Snapshot,
  differences: readonly Difference[],
): Entry[] {
  const entries = differences.map(({ path, before, after }): Entry => {
    const last = history.pending.get(path) ?? history.revisions.get(path)?.at(-1);
    const known = [last?.after, last?.base];
    const store = (item: Item | undefined, earlier?: Version) => {
      if (!item) return undefined;
      const version = known.find((version) => sameVersion(version, item)) ??
        contents.add(item, earlier);
      known.unshift(version);
      return version;
    };
    const old = store(before, last?.after);
    return { path, before: old, after: store(after, old), base: store(base.get(path), old) };
  });

  const filled = new Set(entries.filter(({ after }) => after).map(({ path }) => parentOf(path)));
  const changed = entries.filter(({ before, after }) => before !== after);
  const implied = impliedFolders(changed, (path) => !filled.has(path));
  const byPath = new Map(entries.map((entry) => [entry.path, entry]));
  for (const path of implied.keys()) byPath.get(path)!.implied = true;
  for (const { path, from } of pairRenames(changed.map(asFileChange), () => undefined)) {
    const [entry, source] = [byPath.get(path)!, byPath.get(from ?? path)!];
    entry.from = from;
    entry.hunks = hunksOf(source, entry.after);
  }
  return entries;
}

/** Checksums stand in for digests, which is enough to pair renames. */
export function asFileChange(
  { path, before, after }: Pick<Entry, "path" | "before" | "after">,
): FileChange {
  const digests: FileChange["digests"] = [`${before?.checksum ?? ""}`, `${after?.checksum ?? ""}`];
  return { path, before, after, digests, parts: [] };
}

/** Returns the edits as `Entry.hunks` has them, or undefined if the two are not both text. */
export function hunksOf(
  { base, before }: { base?: Item; before?: Item },
  after: Item | undefined,
): number[] | undefined {
  const hunks = hunksBetween(before, after);
  if (!hunks?.length) return hunks && [];
  const wasPending = pendingTest(sameVersion(base, before) ? [] : hunksBetween(base, before));
  return hunks.flatMap((
    hunk,
  ) => [hunk.oldStart, hunk.oldLines, hunk.newLines, Number(wasPending(hunk))]);
}

/** Returns a test of whether an edit touches any of these hunks. It must be called in order of line. */
function pendingTest(pending: readonly Hunk[] | undefined): (edit: Hunk) => boolean {
  if (!pending) return () => true;
  let next = 0;
  return ({ oldStart, oldLines }) => {
    // A deletion has no lines, so it counts as touched from either side.
    const margin = (hunk: Hunk) => hunk.newLines === 0 ? 1 : 0;
    const endOf = (hunk: Hunk) => hunk.newStart + hunk.newLines + margin(hunk);
    while (next < pending.length && endOf(pending[next]) <= oldStart) next++;
    const hunk = pending[next];
    return !!hunk && hunk.newStart - margin(hunk) < oldStart + oldLines;
  };
}
