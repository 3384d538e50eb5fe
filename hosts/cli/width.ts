/** Text measured in a terminal's columns. It must hold no escapes: pass it through `visible` first. */
import widthOf from "fast-string-width";
import { wrapAnsi } from "fast-wrap-ansi";

export { widthOf };

/** A longer line is not prose or code that a person wrote, so its rows need not end between words. */
const LONG_LINE = 2000;
/** Terminals disagree on the width of spacing marks and of joined emoji. */
const DISPUTED = /[\p{Mc}\u0e33\u0eb3\uff9e\uff9f]|\p{Emoji_Modifier}|\u200d/u;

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

/** The text, or an ellipsis and its end. */
export function keepEnd(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  const points = [...text].slice(-Math.max(1, width));
  while (points.length > 0 && widthOf(points.join("")) >= width) points.shift();
  return width < 1 ? "" : `…${points.join("")}`;
}

/** A terminal would count tab stops from its own edge, and would leave a highlighted tab blank. */
export function expandTabs(text: string): string {
  if (!text.includes("\t")) return text;
  // Each tab ends on a stop, so only the text since the last one counts.
  return text.replace(
    /([^\t]*)(\t|$)/g,
    (_, run: string, tab: string) => tab ? run + " ".repeat(4 - widthOf(run) % 4) : run,
  );
}
