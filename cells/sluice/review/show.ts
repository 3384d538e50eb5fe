/** What a reader sees of each change. Content is decoded only here, and nothing in it reaches a terminal unescaped. */
import { Buffer } from "node:buffer";
import { Lines } from "../../../core/diff/lines.ts";
import type { Hunk } from "../../../core/diff/mod.ts";
import { count, decode, formatBytes, shorten, visible } from "../../../core/text.ts";
import type { ShownChange } from "../data.ts";
import type { Item } from "../stage/item.ts";
import type { FileChange, Part } from "./file_change.ts";
import { textOf } from "./text_of.ts";
import { differsInWhitespace } from "./whitespace.ts";

/** How much of a change is shown. */
export interface Extent {
  /** The most lines on each side of a hunk. */
  hunkLines: number;
  /** The most lines of a created or deleted file. */
  fileLines: number;
  /** The most bytes of a line. */
  width: number;
  /** The most unchanged lines on each side of a hunk. The default is 3. */
  context?: number;
}

export const IN_FULL: Extent = { hunkLines: Infinity, fileLines: Infinity, width: Infinity };
export const NO_LINES: Extent = { hunkLines: 0, fileLines: 0, width: 0 };

const [LF, CR] = [10, 13];

export function showFile(file: FileChange, extent: Extent): ShownChange[] {
  const { path, from, before, after } = file;
  const hunks = file.parts.flatMap((part) => part.hunk ?? []);
  const texts = hunks.length > 0
    ? [new Lines(before!.read()), new Lines(after!.read())] as const
    : undefined;
  let next = 0;
  return file.parts.map((part) => ({
    number: part.number,
    id: part.id,
    kind: part.kind,
    path,
    from: part.kind === "rename" ? from : undefined,
    added: 0,
    removed: 0,
    needs: part.needs,
    warning: part.warning,
    steps: part.steps,
    ignored: file.ignored,
    conflict: file.conflict,
    mergeable: file.mergeable,
    lines: [],
    oldLine: 1,
    newLine: 1,
    ...texts && part.hunk
      ? showHunk(...texts, hunks, next++, extent)
      : showWhole(file, part, extent),
  }));
}

type Shown = Pick<ShownChange, "summary"> & Partial<ShownChange>;

function showWhole({ from, before, after }: FileChange, { kind }: Part, extent: Extent): Shown {
  if (kind === "rename") return { summary: `from ${visible(from!)}` };
  if (kind === "mode") return { summary: `${octal(before!.mode)} → ${octal(after!.mode)}` };
  const side = (item: Item | undefined, sign: string) => {
    const bytes = textOf(item)?.bytes;
    const text = bytes && new Lines(bytes);
    const length = text?.count ?? 0;
    const lines = text
      ? block(text, 0, length, sign, extent.fileLines, { width: extent.width, showsCr: false })
      : [];
    return { length, lines };
  };
  const [removed, added] = [side(before, "-"), side(after, "+")];
  const unusual = after && after.type !== "link" &&
    after.mode & (after.type === "file" ? 0o7113 : 0o7002) && before?.type !== after.type;
  return {
    summary: [before, after].flatMap((item) => item ? describe(item) : []).join(" → ") +
      (unusual ? `, mode ${octal(after.mode)}` : ""),
    removed: removed.length,
    added: added.length,
    lines: [...removed.lines, ...added.lines],
  };
}

function describe(item: Item): string {
  if (item.type === "folder") return "folder";
  if (item.type === "link") return `link to ${shorten(decode(item.read()), 200)}`;
  if (item.size === 0) return "empty file";
  const text = textOf(item);
  const kind = text?.isUtf16 ? "UTF-16 file" : "file";
  return `${text ? kind : "binary file"}, ${formatBytes(item.size)}`;
}

function octal(mode: number): string {
  return mode.toString(8).padStart(3, "0");
}

function showHunk(
  old: Lines,
  now: Lines,
  hunks: readonly Hunk[],
  index: number,
  { hunkLines, width, context = 3 }: Extent,
): Shown {
  const { oldStart, oldLines, newStart, newLines } = hunks[index];
  const oldEnd = oldStart + oldLines;
  // Context stops short of a neighbour, whose lines may or may not land.
  const previous = hunks[index - 1];
  const previousEnd = previous ? previous.oldStart + previous.oldLines : 0;
  const above = Math.min(context, oldStart - previousEnd);
  const below = Math.min(context, (hunks[index + 1]?.oldStart ?? old.count) - oldEnd);

  // Line endings are spelled out only where they differ, so that a CRLF file stays readable.
  const endings = new Set<boolean>();
  const noteEndings = (text: Lines, start: number, end: number) => {
    for (let line = start; line < end; line++) {
      if (text.view(line, 1).at(-1) === LF) endings.add(text.view(line, 1).at(-2) === CR);
    }
  };
  noteEndings(old, oldStart - above, oldEnd + below);
  noteEndings(now, newStart, newStart + newLines);
  const style = { width, showsCr: endings.size > 1 };
  const focus = (offset: number) =>
    offset < Math.min(oldLines, newLines)
      ? commonStart(old.view(oldStart + offset, 1), now.view(newStart + offset, 1))
      : 0;
  return {
    summary: placeOf(hunks[index]),
    added: newLines,
    removed: oldLines,
    whitespace: differsInWhitespace(old.view(oldStart, oldLines), now.view(newStart, newLines)) ||
      undefined,
    oldLine: oldStart - above + 1,
    newLine: newStart - above + 1,
    lines: hunkLines === 0 ? [] : [
      ...block(old, oldStart - above, above, " ", context, style),
      ...block(old, oldStart, oldLines, "-", hunkLines, { ...style, focus }),
      ...block(now, newStart, newLines, "+", hunkLines, { ...style, focus }),
      ...block(old, oldEnd, below, " ", context, style),
    ],
  };
}

function placeOf({ oldStart, oldLines }: Hunk): string {
  if (oldLines === 0) return oldStart === 0 ? "at the top" : `after line ${oldStart}`;
  return oldLines === 1 ? `line ${oldStart + 1}` : `lines ${oldStart + 1}-${oldStart + oldLines}`;
}

interface Style {
  width: number;
  showsCr: boolean;
  /** Where in the block's nth line its edit begins. */
  focus?(nth: number): number;
}

function block(
  text: Lines,
  start: number,
  length: number,
  sign: string,
  most: number,
  { width, showsCr, focus }: Style,
): string[] {
  if (most === 0) return [];
  const lines = [];
  for (let nth = 0; nth < Math.min(length, most); nth++) {
    const whole = text.view(start + nth, 1);
    const ended = whole.at(-1) === LF;
    const hidesCr = ended && !showsCr && whole.at(-2) === CR;
    const line = whole.subarray(0, whole.length - Number(ended) - Number(hidesCr));
    const from = line.length > width ? Math.max(0, (focus?.(nth) ?? 0) - width / 4) : 0;
    const rest = line.length - from - width;
    const more = rest > 0 ? `… (${formatBytes(rest)} more)` : "";
    const end = Math.min(line.length, from + width);
    lines.push(sign + (from > 0 ? "…" : "") + printable(line, from, end) + more);
    if (!ended && sign !== " ") lines.push("\\ No newline at end of file");
  }
  if (length > most) {
    lines.push(
      `\\ ${count(length - most, "more line")} left out: review this file alone to see them`,
    );
  }
  return lines;
}

function commonStart(a: Uint8Array, b: Uint8Array): number {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  return same;
}

/** Bytes that are not UTF-8 are spelled out, or two Latin-1 letters would look alike. */
function printable(line: Uint8Array, start: number, end: number): string {
  const atCharacter = (at: number) =>
    [at, at - 1, at - 2, at - 3].find((i) => i <= 0 || (line[i] & 0xc0) !== 0x80) ?? at;
  const bytes = line.subarray(atCharacter(start), atCharacter(end));
  const text = decode(bytes);
  if (!text.includes("\ufffd") || Buffer.from(text).equals(bytes)) return visible(text);
  const latin1 = visible(Buffer.from(bytes).toString("latin1"));
  return latin1.replace(/[\xa0-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
}
