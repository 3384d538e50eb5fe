/** How the lines of a change look. Everything here is pure. */
import type { ShownChange } from "../../cells/sluice/data.ts";
import type { highlight, Piece } from "./highlight.ts";
import type { Look, Style } from "./screen.ts";
import { expandTabs } from "./width.ts";
import type * as wrapping from "./wrap.ts";

/** A look, with the code that only a terminal needs. */
export interface ChangeLook extends Look {
  /** Present if there is colour. */
  highlight?: typeof highlight;
  /** Present if there are `columns`. */
  wrapping?: typeof wrapping;
}

const STYLES: Record<string, Style | undefined> = { "-": "red", "+": "green", "\\": "dim" };

/** The digits that these changes' line numbers need. */
export function gutterWidth(changes: readonly ShownChange[]): number {
  return changes.reduce((width, { oldLine, newLine, lines }) => {
    return Math.max(width, String(Math.max(oldLine, newLine) + lines.length).length);
  }, 3);
}

/** At a terminal, lines are numbered and folded to fit. Piped, they stay as in a unified diff. */
export function renderLines(change: ShownChange, look: ChangeLook, digits: number): string[] {
  const { paint, columns, wrapping } = look;
  const signs = change.lines.map((line) => line[0]).join("");
  const texts = change.lines.map((line) =>
    columns ? expandTabs(line.slice(1).normalize()) : line.slice(1)
  );
  let { oldLine, newLine } = change;
  return piecesOf(signs, texts, look).flatMap((pieces, index) => {
    const sign = signs[index];
    const number = sign === "\\" ? "" : sign === "-" ? oldLine : newLine;
    if (sign === " " || sign === "-") oldLine++;
    if (sign === " " || sign === "+") newLine++;
    const whole = pieces.map(({ text }) => text).join("");
    const folded = columns && wrapping?.foldLine(whole, Math.max(20, columns - digits - 2));
    const rows = folded ? cutLike(pieces, folded) : [pieces];
    return rows.map((row, nth) => {
      const words = row.map(({ text, changed }) => changed ? paint("inverse", text) : text);
      const [style, line] = [STYLES[sign], sign + words.join("")];
      const gutter = columns ? `${paint("dim", String(nth ? "" : number).padStart(digits))} ` : "";
      return gutter + (style ? paint(style, line) : line);
    });
  });
}

/** Each line in pieces, with highlights wherever removed lines are followed by added ones. */
function piecesOf(signs: string, texts: readonly string[], { highlight }: ChangeLook): Piece[][] {
  const lines = texts.map((text) => [{ text, changed: false }]);
  for (const { 0: block, index: start } of highlight ? signs.matchAll(/-[-\\]*[+\\]*/g) : []) {
    const places = (sign: string) => [...block].flatMap((at, n) => at === sign ? [start + n] : []);
    const [removed, added] = [places("-"), places("+")];
    const both = [...removed, ...added];
    highlight!(removed.map((at) => texts[at]), added.map((at) => texts[at]))
      ?.forEach((pieces, nth) => lines[both[nth]] = pieces);
  }
  return lines;
}

/** Cuts a line's pieces where its text was cut into `rows`. */
function cutLike(pieces: readonly Piece[], rows: readonly string[]): Piece[][] {
  let to = 0;
  return rows.map(({ length }) => {
    const from = to;
    to += length;
    let start = 0;
    return pieces.map(({ text, changed }) => {
      const part = text.slice(Math.max(0, from - start), Math.max(0, to - start));
      start += text.length;
      return { text: part, changed };
    }).filter(({ text }) => text !== "");
  });
}
