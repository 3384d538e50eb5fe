/** Text cut to fit a terminal. The library is slow to load, so output to a pipe does without this file. */
import { wrapAnsi } from "fast-wrap-ansi";
import { widthOf } from "./width.ts";

/** A longer line is not prose or code that a person wrote, so its rows need not end between words. */
const LONG_LINE = 2000;
/** Terminals disagree on the width of spacing marks and of joined emoji. */
const DISPUTED = /[\p{Mc}\u0e33\u0eb3\uff9e\uff9f]|\p{Emoji_Modifier}|\u200d/u;

/** A text cut between words into rows of at most `width` columns. A longer word has a row to itself. */
export function wrap(text: string, width?: number): string[] {
  return width === undefined ? [text] : wrapAnsi(text, Math.max(1, width)).split("\n");
}

/** Cuts a line into rows of at most `width` columns, between words where it can. The rows add up to the line, in NFC. */
export function foldLine(text: string, width: number): string[] {
  const isAscii = /^[ -~]*$/.test(text);
  if (isAscii && text.length <= width) return [text];
  if (isAscii && text.length > LONG_LINE) return text.match(new RegExp(`.{1,${width}}`, "g"))!;
  if (DISPUTED.test(text)) return foldAtWidest(text.normalize(), width);
  return wrapAnsi(text, width, { hard: true, trim: false }).split("\n").filter((row) => row !== "");
}

/** Counts every code point by itself, so that no terminal pushes the end of a row out of sight. */
function foldAtWidest(text: string, width: number): string[] {
  const widest = (part: string) =>
    [...part].reduce((sum, point) => sum + (widthOf(point) || Number(DISPUTED.test(point))), 0);
  const rows = [""];
  let used = 0;
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    for (const part of widest(segment) > width ? segment : [segment]) {
      if ((used += widest(part)) > width) {
        rows.push("");
        used = widest(part);
      }
      rows[rows.length - 1] += part;
    }
  }
  return rows;
}

/** The text, or its start and an ellipsis. */
export function keepStart(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  if (width < 3) return "…".slice(0, Math.max(0, width));
  const start = text.slice(0, width * 8);
  return `${
    wrapAnsi(start, width - 1, { hard: true, trim: false, wordWrap: false }).split("\n")[0]
  }…`;
}
