/** Turns the differences between two snapshots into changes. It reads contents, and nothing else. */
import { type Hunk, lineStarts } from "../../../core/diff/mod.ts";
import { mapWithPauses } from "../../../core/wait.ts";
import type { ChangeKind } from "../data.ts";
import { chunksOf } from "../stage/chunks.ts";
import { digest, isSwap, type Item } from "../stage/item.ts";
import { ancestorsOf, parentOf } from "../stage/paths.ts";
import type { Difference } from "../stage/snapshot.ts";
import { type FileChange, hunksBetween, type Numbered, type Part, pathsOf } from "./file_change.ts";
import { pairRenames } from "./renames.ts";

/**
 * Returns the new and deleted folders that get no number, because they come and go with what they
 * hold. `isEmpty` tells which new folders hold nothing at all.
 */
export function impliedFolders(
  differences: readonly Difference[],
  isEmpty: (path: string) => boolean,
): Map<string, Difference> {
  const emptied = new Set(
    differences.filter(({ after }) => !after).map(({ path }) => parentOf(path)),
  );
  const isImplied = ({ path, before, after }: Difference) => {
    if (before) return !after && before.type === "folder" && emptied.has(path);
    // A folder that anyone may write in is worth a reviewer's look, whatever it holds.
    return after!.type === "folder" && !isEmpty(path) && !(after!.mode & 0o002);
  };
  return new Map(differences.filter(isImplied).map((folder) => [folder.path, folder]));
}

/** An item never changes, and those of the base are compared at every review. */
const digested = new WeakMap<Item, string>();

function contentDigest(item: Item): string {
  if (!digested.has(item)) digested.set(item, digest(chunksOf(item)));
  return digested.get(item)!;
}

/** Returns a difference as a `FileChange`, with the digests of both contents and no parts yet. */
export function fileChangeOf({ path, before, after }: Difference): FileChange {
  const [old, now] = [before, after].map((item) => item ? contentDigest(item) : "");
  return { path, before, after, digests: [old, now], parts: [] };
}

/**
 * Pairs renames, and splits each file into parts without numbers. The renames and hunks in
 * `earlier` are kept as they were last shown.
 */
export async function splitIntoParts(
  unpaired: readonly FileChange[],
  earlier: (path: string) => readonly Numbered[] = () => [],
): Promise<FileChange[]> {
  const files = pairRenames(unpaired, (path) => earlier(path).find(({ from }) => from)?.from);
  await mapWithPauses(files, (file) => file.parts = partsOf(file, earlier(file.path)));
  return files;
}

function partsOf(file: FileChange, earlier: readonly Numbered[]): Part[] {
  const { from, before, after, digests } = file;
  const part = (kind: ChangeKind, ...facts: unknown[]): Part => ({
    number: 0,
    id: "",
    kind,
    key: [kind, ...facts].join(" "),
  });
  if (!before) return [part("create", after!.type, after!.mode, digests[1])];
  if (!after) return [part("delete", before.type, digests[0])];
  if (before.type !== after.type) {
    return [part("replace", before.type, after.type, after.mode, ...digests)];
  }

  const parts = from === undefined ? [] : [part("rename", from)];
  if (before.mode !== after.mode) parts.push(part("mode", before.mode, after.mode));
  if (digests[0] === digests[1]) return parts;
  const known = earlier.find((old) => old.digests.join() === digests.join())?.parts ?? [];
  const knownHunks = known.filter(({ hunk }) => hunk).map((old) => ({ ...old }));
  if (knownHunks.length > 0) return [...parts, ...knownHunks];

  const hunks = hunksBetween(before, after);
  if (!hunks) return [...parts, part("replace", ...digests)];
  const digestOf = hunkDigests(before.read(), after.read());
  return parts.concat(
    hunks.map((hunk) => ({ ...part("hunk", hunk.oldLines, hunk.newLines, digestOf(hunk)), hunk })),
  );
}

/** A hunk is known by its lines and the one on each side, which no other hunk's landing can change. */
function hunkDigests(before: Uint8Array, after: Uint8Array): (hunk: Hunk) => string {
  const [olds, news] = [lineStarts(before), lineStarts(after)];
  return ({ oldStart, oldLines, newStart, newLines }) =>
    digest([
      before.subarray(olds[Math.max(0, oldStart - 1)], olds[oldStart + oldLines + 1]),
      after.subarray(news[newStart], news[newStart + newLines]),
    ]);
}

/** Sets `needs`: a folder must exist before what goes in it, and be empty before a file replaces it. */
export function linkNeeds(files: readonly FileChange[]): void {
  const isNeeded = ({ before, after }: FileChange) =>
    isSwap(before, after) || !before && after!.type === "folder";
  const swaps = new Map(files.filter(isNeeded).map((file) => [file.path, file]));
  if (swaps.size === 0) return;
  for (const file of files) {
    const above = pathsOf(file).flatMap(ancestorsOf).flatMap((folder) => swaps.get(folder) ?? []);
    for (const swap of above) {
      const [first, then] = swap.after!.type === "folder" ? [swap, file] : [file, swap];
      (then.parts[0].needs ??= []).push(first.parts[0].number);
    }
  }
}
