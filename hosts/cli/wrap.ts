import { wrapAnsi } from "fast-wrap-ansi";

/** A text cut between words into rows of at most `width` columns. A longer word has a row to itself. */
export function wrap(text: string, width?: number): string[] {
  return width === undefined ? [text] : wrapAnsi(text, Math.max(1, width)).split("\n");
}
