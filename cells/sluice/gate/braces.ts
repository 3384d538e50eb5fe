import { Unreadable } from "../../../core/shell/mod.ts";
import { CHARACTER, NAME } from "./placeholders.ts";

/** The most words that the braces in one word may expand to. */
const MAX_BRACE_WORDS = 4096;
/** An escape, a quoted string, a `${…}`, a run of plain text, or one other character. */
const TOKENS = /\\[^]|'[^']*'|"(?:\\[^]|[^"\\])*"|\$\{[^{}]*\}|[^{},\\'"$]+|[^]/g;

/**
 * Returns the alternatives of one `{…}` as source text. A range becomes a single placeholder, so
 * that `{1..100000}` costs nothing.
 */
export function alternatives(braces: string, charge: (steps: number) => void): string[] {
  if (/^\{-?\d+\.\.-?\d+(?:\.\.-?\d+)?\}$/.test(braces)) return [NAME];
  if (/^\{[A-Za-z]\.\.[A-Za-z](?:\.\.-?\d+)?\}$/.test(braces)) return [CHARACTER];
  charge(1 + braces.length / 8);
  const done: string[] = [];
  let current = [""];
  let depth = 0, start = 0, commas = 0;
  const inner = braces.slice(1, -1);
  for (const match of inner.matchAll(TOKENS)) {
    const [token] = match;
    if (token === "{") {
      if (depth++ === 0) start = match.index;
    } else if (depth > 0) {
      if (token !== "}" || --depth > 0) continue;
      current = product(current, alternatives(inner.slice(start, match.index + 1), charge), charge);
    } else if (token === ",") {
      commas++;
      done.push(...current);
      current = [""];
    } else current = product(current, [token], charge);
  }
  if (depth > 0) return [braces];
  return commas > 0 ? done.concat(current) : current.map((text) => `{${text}}`);
}

/** Returns each of `starts` joined to each of `ends`. */
export function product(
  starts: string[],
  ends: string[],
  charge: (steps: number) => void,
): string[] {
  if (starts.length * ends.length > MAX_BRACE_WORDS) {
    throw new Unreadable(`has braces that stand for more than ${MAX_BRACE_WORDS} words`);
  }
  const words = starts.flatMap((start) => ends.map((end) => start + end));
  charge(words.reduce((steps, word) => steps + 0.1 + word.length / 256, 0));
  return words;
}
