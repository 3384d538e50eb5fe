/** The changes to one file, and what the file is with any subset of them. */
import { applyHunks, diffLines, type Hunk, isBinary } from "../../../core/diff/mod.ts";
import type { ChangeKind } from "../data.ts";
import { type Item, itemOf } from "../stage/item.ts";

/** One numbered change. */
export interface Part {
  number: number;
  id: string;
  kind: ChangeKind;
  /** Describes what it does. It keeps its number only while this stays the same. */
  key: string;
  hunk?: Hunk;
  /** The changes that must land with it. */
  needs?: number[];
  warning?: string;
  /** The steps that made it. */
  steps?: number[];
}

export interface FileChange {
  path: string;
  /** The old path, if it was renamed. */
  from?: string;
  before?: Item;
  after?: Item;
  /** The digests of the two contents. One is empty where there is no file. */
  digests: [before: string, after: string];
  parts: Part[];
  /** Set if a rule ignores the file, and it is in the review only because it was opened. */
  ignored?: true;
  /** Why it would not land now. */
  conflict?: string;
  /** Set if a merge would resolve that conflict. */
  mergeable?: true;
}

/** What the numbering stores of a file. */
export type Numbered = Pick<FileChange, "path" | "from" | "digests" | "parts">;

/** A larger file is replaced whole. */
export const TEXT_BYTES = 64 * 1024 * 1024;

export function isText(item: Item | undefined): item is Item {
  return item?.type === "file" && item.size <= TEXT_BYTES && !isBinary(item.read());
}

/** The hunks between two items, unless they cannot be compared line by line. */
export function hunksBetween(
  before: Item | undefined,
  after: Item | undefined,
): Hunk[] | undefined {
  if (!isText(before) || !isText(after)) return undefined;
  try {
    return diffLines(before.read(), after.read());
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Returns the file's path and content when only some of its parts have been made. */
export function stateWith(
  file: FileChange,
  made: (part: Part) => boolean,
): { path: string; item?: Item } {
  const { before, after } = file;
  const parts = file.parts.filter(made);
  if (parts.length === file.parts.length) return { path: file.path, item: after };
  const has = (kind: ChangeKind) => parts.some((part) => part.kind === kind);
  const path = has("rename") ? file.path : file.from ?? file.path;
  if (parts.length === 0) return { path, item: before };

  const hunks = parts.flatMap((part) => part.hunk ?? []);
  const content = () => {
    if (has("replace")) return after!.read();
    return hunks.length > 0 ? applyHunks(before!.read(), after!.read(), hunks) : before!.read();
  };
  const { mode } = has("mode") ? after! : before!;
  return { path, item: itemOf(before!.type, mode, content()) };
}

/**
 * Returns the parts that are left when others have been applied to the old file, or dropped from the new
 * one. A fresh diff might cut the same edits differently, and their numbers would be lost.
 */
export function remainingParts(
  file: FileChange,
  gone: (part: Part) => boolean,
  how: "applied" | "dropped",
): Part[] {
  let growth = 0;
  return file.parts.flatMap((part) => {
    const { hunk } = part;
    if (gone(part)) {
      growth += hunk ? hunk.newLines - hunk.oldLines : 0;
      return [];
    }
    if (!hunk) return [part];
    const moved = how === "applied"
      ? { oldStart: hunk.oldStart + growth }
      : { newStart: hunk.newStart - growth };
    return [{ ...part, hunk: { ...hunk, ...moved } }];
  });
}

/** The files that have one of these changes. */
export function filesWith(
  files: readonly FileChange[],
  numbers: ReadonlySet<number>,
): FileChange[] {
  return files.filter(({ parts }) => parts.some(({ number }) => numbers.has(number)));
}

export function pathsOf({ path, from }: Pick<FileChange, "path" | "from">): string[] {
  return from === undefined ? [path] : [from, path];
}

export function numbersOf(files: readonly Pick<FileChange, "parts">[]): number[] {
  return files.flatMap(({ parts }) => parts.map(({ number }) => number));
}
