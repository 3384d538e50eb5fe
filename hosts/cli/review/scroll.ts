/** Moves the cursor and the diff. The cursor's block is always on the screen. */
import { heightOf, linesOf, panesOf } from "./layout.ts";
import type { Position, State } from "./state.ts";

function rowAfter(state: State, { block, line, row }: Position): Position | undefined {
  const lines = linesOf(state, block);
  if (row + 1 < heightOf(lines[line])) return { block, line, row: row + 1 };
  if (line + 1 < lines.length) return { block, line: line + 1, row: 0 };
  return block + 1 < state.blocks.length ? { block: block + 1, line: 0, row: 0 } : undefined;
}

function rowBefore(state: State, { block, line, row }: Position): Position | undefined {
  if (row > 0) return { block, line, row: row - 1 };
  if (line > 0) {
    return { block, line: line - 1, row: heightOf(linesOf(state, block)[line - 1]) - 1 };
  }
  return block > 0 ? lastRowOf(state, block - 1) : undefined;
}

/** The blank line between two files is not worth a row at the top of the screen. */
function firstRowOf(state: State, block: number): Position {
  const [first] = linesOf(state, block);
  return { block, line: first.kind === "text" && first.content.text === "" ? 1 : 0, row: 0 };
}

function lastRowOf(state: State, block: number): Position {
  const lines = linesOf(state, block);
  return { block, line: lines.length - 1, row: heightOf(lines.at(-1)!) - 1 };
}

/** The position `rows` further on, or back when that is negative, as far as the diff goes. */
function moved(state: State, from: Position, rows: number): Position {
  const next = rows > 0 ? rowAfter : rowBefore;
  let at = from;
  for (let left = Math.abs(rows); left > 0; left--) at = next(state, at) ?? at;
  return at;
}

function compare(a: Position, b: Position): number {
  return a.block - b.block || a.line - b.line || a.row - b.row;
}

/** The rows on the screen, in order. */
export function visibleRows(state: State): Position[] {
  const rows: Position[] = [];
  const { height } = panesOf(state);
  let at = state.blocks.length > 0 ? state.top : undefined;
  for (; at && rows.length < height; at = rowAfter(state, at)) rows.push(at);
  return rows;
}

function isVisible(state: State, at: Position): boolean {
  return compare(state.top, at) <= 0 && compare(at, visibleRows(state).at(-1)!) <= 0;
}

/** Puts a row at the top, or as near as it goes without leaving the bottom of the screen empty. */
function withTop(state: State, wanted: Position): State {
  const lines = linesOf(state, wanted.block);
  const line = Math.min(wanted.line, lines.length - 1);
  const top = { block: wanted.block, line, row: Math.min(wanted.row, heightOf(lines[line]) - 1) };
  const spare = panesOf(state).height - visibleRows({ ...state, top }).length;
  return { ...state, top: moved(state, top, -spare) };
}

/** Makes a block current. The diff stays where it is if the whole block can be seen. */
export function goTo(state: State, block: number): State {
  if (!state.blocks[block]) return state;
  const next = { ...state, cursor: block };
  const start = firstRowOf(next, block);
  const isWhole = isVisible(next, start) && isVisible(next, lastRowOf(next, block));
  return isWhole ? next : withTop(next, start);
}

/** Makes a block current, with one of its lines in sight. */
export function goToLine(state: State, block: number, line: number): State {
  const [next, at] = [goTo(state, block), { block, line, row: 0 }];
  return isVisible(next, at) ? next : withTop(next, moved(next, at, -(panesOf(next).height >> 2)));
}

/** Scrolls by rows. A cursor that is left behind goes to the nearest block on the screen. */
export function scroll(state: State, rows: number): State {
  if (state.blocks.length === 0) return state;
  const next = withTop(state, moved(state, state.top, rows));
  const shown = visibleRows(next);
  const [first, last] = [shown[0].block, shown.at(-1)!.block];
  if (compare(next.top, state.top) === 0) return { ...next, cursor: rows > 0 ? last : first };
  if (state.cursor > last) return { ...next, cursor: last };
  // The cursor must not stay on a block of which only context lines are visible, because the person
  // cannot see what they would answer.
  const isInSight = ({ block, line }: Position) => {
    const content = linesOf(next, block)[line];
    if (content.kind === "text") return content.role === "heading";
    return content.cells.some((cell) => cell?.sign !== " ");
  };
  const cursor = shown.find((at) => at.block >= state.cursor && isInSight(at))?.block;
  return { ...next, cursor: cursor ?? Math.max(first, state.cursor) };
}

/** Reads on: scrolls while the current change runs off the screen, and then goes to its neighbour. */
export function readOn(state: State, direction: 1 | -1): State {
  if (state.blocks.length === 0) return state;
  const { cursor } = state;
  const edge = direction > 0 ? lastRowOf(state, cursor) : firstRowOf(state, cursor);
  if (isVisible(state, edge)) return goTo(state, cursor + direction);
  return withTop(state, moved(state, state.top, direction));
}

export function goToEnd(state: State): State {
  const cursor = state.blocks.length - 1;
  return cursor < 0 ? state : withTop({ ...state, cursor }, lastRowOf(state, cursor));
}

/** Whether the current change runs off the bottom of the screen. */
export function continuesBelow(state: State): boolean {
  return state.blocks.length > 0 && !isVisible(state, lastRowOf(state, state.cursor));
}

/** Corrects the scroll position after the layout has changed. */
export function steady(state: State): State {
  if (state.blocks.length === 0) return state;
  const next = withTop(state, state.top);
  const isShown = visibleRows(next).some(({ block }) => block === next.cursor);
  return isShown ? next : goTo(next, next.cursor);
}
