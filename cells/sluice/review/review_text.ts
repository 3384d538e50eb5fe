/** The text of a review, whole or in pages that a model can read. */
import { WeirError } from "../../../core/errors.ts";
import { count, listFirst, MODEL_LIMIT, visible } from "../../../core/text.ts";
import type { Change, ShownChange } from "../data.ts";
import { ranges } from "./selection.ts";

/** The rest is for the heading, the notes and what was left out. */
const PAGE = MODEL_LIMIT - 2800;

/** Part of a file's text, with the numbers that begin in it. */
interface Piece {
  path: string;
  text: string;
  numbers: number[];
}

export const NOTHING_PENDING = "No changes are pending.";

function tally(changes: readonly Change[]): string {
  const [added, removed] = (["added", "removed"] as const).map((key) =>
    changes.reduce((sum, change) => sum + change[key], 0)
  );
  return added + removed === 0 ? "" : ` (+${added} -${removed})`;
}

function headline(files: readonly (readonly Change[])[]): string {
  const changes = files.flat();
  return `${count(changes.length, "change")} in ${count(files.length, "file")}${tally(changes)}`;
}

function title({ path, ignored }: Change): string {
  return ignored ? `${visible(path)} (ignored)` : visible(path);
}

/** One line for a file. */
export function statLine(changes: readonly Change[]): string {
  const kinds = [...new Set(changes.map(({ kind }) => kind))].join(", ");
  const numbers = ranges(changes.map(({ number }) => number).filter(Boolean)) || "-";
  const line = `[${numbers}] ${title(changes[0])}: ${kinds}${tally(changes)}`;
  const warnings = changes.flatMap(({ warning }) => warning ? `  Warning: ${warning}` : []);
  return [line, ...warnings].join("\n");
}

function linesOf(change: ShownChange): string[] {
  const needs = change.needs ? `; needs ${ranges(change.needs)}` : "";
  return [
    `[${change.number || "-"}] ${change.kind}: ${change.summary}${tally([change])}${needs}`,
    ...change.warning ? [`Warning: ${change.warning}`] : [],
    ...change.lines,
  ];
}

/** Splits a line that is too long for one page. Each later part starts with a remark. */
function wrapped(line: string, limit: number): string[] {
  if (line.length <= limit) return [line];
  const parts = line.match(new RegExp(`[^]{1,${Math.floor(limit / 2)}}`, "gu"))!;
  return parts.map((part, index) => index === 0 ? part : `\\ The line goes on: ${part}`);
}

/** Returns a file's text, in pieces of at most `limit` characters. */
function piecesOf(changes: readonly ShownChange[], stat: boolean, limit: number): Piece[] {
  const { path } = changes[0];
  if (stat) {
    return [{
      path,
      text: statLine(changes),
      numbers: changes.map(({ number }) => number),
    }];
  }
  const pieces: Piece[] = [{ path, text: `\n${title(changes[0])}`, numbers: [] }];
  for (const change of changes) {
    const lines = linesOf(change).flatMap((line) => wrapped(line, limit - 400));
    const size = lines.reduce((sum, line) => sum + line.length + 1, 0);
    for (const [index, line] of lines.entries()) {
      const wanted = index === 0 && size < limit / 2 ? size : line.length;
      if (pieces.at(-1)!.text.length + wanted > limit) {
        pieces.push({ path, text: `\n${title(change)} (continued)`, numbers: [] });
      }
      pieces.at(-1)!.text += `\n${line}`;
      if (index === 0) pieces.at(-1)!.numbers.push(change.number);
    }
  }
  return pieces;
}

/** The text of these files' changes, and the numbers that it shows. Without `page` it is whole. */
export function reviewText(
  files: readonly (readonly ShownChange[])[],
  { stat = false, page }: { stat?: boolean; page?: number } = {},
): { text: string; numbers: number[] } {
  const limit = page === undefined ? Infinity : PAGE;
  const pages: Piece[][] = [[]];
  let used = 0;
  for (const piece of files.flatMap((changes) => piecesOf(changes, stat, limit))) {
    if (used > 0 && used + piece.text.length > limit) {
      pages.push([]);
      used = 0;
    }
    pages.at(-1)!.push(piece);
    used += piece.text.length + 1;
  }
  const at = page ?? 1;
  if (at > pages.length) {
    throw new WeirError(
      "usage",
      `There is no page ${at}: the review has ${count(pages.length, "page")}.`,
    );
  }

  const lines = [headline(files), ...pages[at - 1].map(({ text }) => text)];
  if (pages.length > 1) {
    const later = [...new Set(pages.slice(at).flat().map(({ path }) => path))];
    const more = later.length > 0
      ? ` Still to come: ${listFirst(later)}. Ask for page ${at + 1}, or for one path.`
      : "";
    lines.push(`\nPage ${at} of ${pages.length}.${more}`);
  }
  return { text: lines.join("\n"), numbers: pages[at - 1].flatMap(({ numbers }) => numbers) };
}
