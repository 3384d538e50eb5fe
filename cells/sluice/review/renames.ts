/** Pairs deleted files with created ones, in time that grows with their number and not its square. */
import { groupBy } from "../../../core/group_by.ts";
import { Buffer } from "node:buffer";
import { lineStarts } from "../../../core/diff/mod.ts";
import type { Item } from "../stage/item.ts";
import { nameOf } from "../stage/paths.ts";
import { type FileChange, hunksBetween, isText } from "./file_change.ts";

const SIMILAR = 0.5;
const COMPARED_BYTES = 2 * 1024 * 1024;
const CLUES_PER_FILE = 16;
const CANDIDATES = 8;

/** Joins each rename's two halves into one. `earlier` gives the old path that a review has already shown for a path. */
export function pairRenames(
  files: readonly FileChange[],
  earlier: (path: string) => string | undefined,
): FileChange[] {
  const movable = (item?: Item) => !!item && item.type !== "folder" && item.size > 0;
  const deleted = new Map(
    files.filter((file) => !file.after && movable(file.before)).map((file) => [file.path, file]),
  );
  const created = new Set(files.filter((file) => !file.before && movable(file.after)));
  const sources = new Map<FileChange, FileChange>();

  function pairBy(find: (target: FileChange) => FileChange | undefined): void {
    for (const target of deleted.size > 0 ? created : []) {
      const source = find(target);
      if (!source) continue;
      sources.set(target, source);
      deleted.delete(source.path);
      created.delete(target);
    }
  }

  function pairIdentical(extra: (path: string) => string): void {
    const index = groupBy(
      [...deleted.values()].reverse(),
      (file) => [file.before!.type + file.digests[0] + extra(file.path)],
    );
    pairBy((target) =>
      index.get(target.after!.type + target.digests[1] + extra(target.path))?.pop()
    );
  }

  pairBy((target) => {
    const source = deleted.get(earlier(target.path) ?? "");
    if (!source || source.before!.type !== target.after!.type) return undefined;
    const isIdentical = source.digests[0] === target.digests[1];
    return isIdentical || hunksBetween(source.before, target.after) ? source : undefined;
  });
  pairIdentical(nameOf);
  pairIdentical(() => "");

  const index = groupBy(
    created.size > 0 ? deleted.values() : [],
    (file) => cluesOf(file.path, file.before!),
  );
  pairBy((target) => {
    const votes = new Map<FileChange, number>();
    for (const clue of cluesOf(target.path, target.after!)) {
      const holders = index.get(clue) ?? [];
      // A line that many files hold, such as a licence's, tells nothing.
      for (const source of holders.length > CANDIDATES ? [] : holders) {
        if (deleted.has(source.path)) votes.set(source, (votes.get(source) ?? 0) + 1);
      }
    }
    return [...votes].sort(([, a], [, b]) => b - a).slice(0, CANDIDATES)
      .find(([source]) => similarity(source.before!, target.after!) >= SIMILAR)?.[0];
  });

  const paired = new Set(sources.values());
  return files.filter((file) => !paired.has(file)).map((file) => {
    const source = sources.get(file);
    if (!source) return file;
    const digests: FileChange["digests"] = [source.digests[0], file.digests[1]];
    return { ...file, from: source.path, before: source.before, digests };
  });
}

/** A file's name and its longest lines, most of which an edit leaves alone. */
function cluesOf(path: string, item: Item): string[] {
  if (item.size > COMPARED_BYTES || !isText(item)) return [];
  const lines = [...new Set(Buffer.from(item.read()).toString("latin1").split("\n"))];
  return [
    `\n${nameOf(path)}`,
    ...lines.sort((a, b) => b.length - a.length).slice(0, CLUES_PER_FILE),
  ];
}

/** The share of the larger file's bytes that both have. */
function similarity(before: Item, after: Item): number {
  const hunks = hunksBetween(before, after);
  if (!hunks) return 0;
  const starts = lineStarts(before.read());
  const removed = hunks.reduce(
    (sum, { oldStart, oldLines }) => sum + starts[oldStart + oldLines] - starts[oldStart],
    0,
  );
  return (before.size - removed) / Math.max(before.size, after.size);
}
