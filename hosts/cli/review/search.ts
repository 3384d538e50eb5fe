/** Finds text in the changes. Case counts only when the text has a capital. */
import { visible } from "../../../core/text.ts";
import { type Line, linesOf, printable } from "./layout.ts";
import { goToLine } from "./scroll.ts";
import type { State } from "./state.ts";

/** A pattern that matches the text as it stands. */
export function patternOf(text: string, flags = ""): RegExp {
  const literal = printable(text).replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return new RegExp(literal, `${flags}u${/\p{Lu}/u.test(text) ? "" : "i"}`);
}

/** The lines of a block that match. Context counts only when `inContext` is set. */
function matchesIn(state: State, block: number, pattern: RegExp, inContext: boolean): number[] {
  const { changes, section, folded } = state.blocks[block];
  const counts = (sign: string) => sign === "+" || sign === "-" || inContext && sign === " ";
  const inPath = section.start === block && pattern.test(visible(section.path));
  const inLines = changes.some(({ lines }) =>
    lines.some((line) => counts(line[0]) && pattern.test(printable(line.slice(1))))
  );
  if (!inLines || folded) return inPath || inLines ? [0] : [];
  const isMatch = (line: Line) =>
    line.kind === "code" &&
    line.cells.some((cell) => cell && counts(cell.sign) && pattern.test(cell.content.text));
  return linesOf(state, block).flatMap((line, index) => isMatch(line) ? [index] : []);
}

/** Goes to the next match, or the one before. `from` is the line of the current block to start beyond. */
function find(state: State, text: string, direction: 1 | -1, from: number): State {
  const pattern = patternOf(text);
  const { blocks: { length }, cursor } = state;
  for (const inContext of [false, true]) {
    for (let turn = 0; length > 0 && turn <= length; turn++) {
      const block = (cursor + turn * direction + length) % length;
      const line = matchesIn(state, block, pattern, inContext)
        .filter((line) => turn > 0 || (line - from) * direction > 0).at(direction > 0 ? 0 : -1);
      if (line === undefined) continue;
      const message = `Found ${text}. N goes to the next match, and P to the one before.`;
      return { ...goToLine(state, block, line), search: { text, block, line }, message };
    }
  }
  return { ...state, search: undefined, message: `No change has ${text}.` };
}

/** A new search starts at the current change. An empty one repeats the last. */
export function search(state: State, text: string): State {
  return text === "" ? searchAgain(state, 1) : find(state, text, 1, -1);
}

export function searchAgain(state: State, direction: 1 | -1): State {
  if (!state.search) return { ...state, message: "There is no search to repeat. / starts one." };
  const { text, block, line } = state.search;
  return find(state, text, direction, block === state.cursor ? line : -1);
}
