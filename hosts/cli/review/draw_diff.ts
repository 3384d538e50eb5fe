/** Draws the diff. */
import type { ShownChange } from "../../../cells/sluice/data.ts";
import type { Choice } from "../choices.ts";
import type { Highlights } from "./highlighter.ts";
import { type Cell, columnsOf, type Line, linesOf, MARGIN, panesOf } from "./layout.ts";
import { visibleRows } from "./scroll.ts";
import { patternOf } from "./search.ts";
import { fitRow, type Span } from "./spans.ts";
import type { Block, State } from "./state.ts";
import type { Stretch } from "./syntax.ts";
import { BOLD, type Theme } from "./theme.ts";

/** What drawing needs besides the state. */
export interface Brush {
  theme: Theme;
  highlightsOf(change: ShownChange, index: number): Highlights | undefined;
}

export const ANSWERS = {
  accept: { mark: "✓", word: "accepted", role: "good" },
  skip: { mark: "–", word: "skipped", role: "dim" },
  drop: { mark: "✗", word: "dropped", role: "bad" },
} as const satisfies Record<Choice, unknown>;

/** The answer that all of these changes have. */
export function sharedAnswer(state: State, changes: readonly ShownChange[]): Choice | undefined {
  const choice = state.answers.get(changes[0].id);
  return changes.every(({ id }) => state.answers.get(id) === choice) ? choice : undefined;
}

/** Whether one of these changes came during the review, and has no answer yet. */
export function arrivalAmong({ answers, arrivals }: State, changes: readonly ShownChange[]) {
  return changes.flatMap(({ id }) => answers.has(id) ? [] : arrivals.get(id)?.kind ?? []).at(0);
}

/** `+4 -1`, each with a space before it. */
export function drawCounts(changes: readonly ShownChange[], theme: Theme): Span[] {
  const sum = (key: "added" | "removed") => changes.reduce((all, change) => all + change[key], 0);
  const [added, removed] = [sum("added"), sum("removed")];
  return [[added ? ` +${added}` : "", theme.good], [removed ? ` -${removed}` : "", theme.bad]];
}

export function drawDiff(state: State, brush: Brush): Span[][] {
  const { theme } = brush;
  const { diff } = panesOf(state);
  const pattern = state.search && patternOf(state.search.text, "g");
  return visibleRows(state).map(({ block: index, line: nth, row }) => {
    const [block, lines] = [state.blocks[index], linesOf(state, index)];
    const line = lines[nth];
    const isIntro = nth < lines.findIndex((one) => one.kind === "text" && one.role === "heading");
    const isCurrent = index === state.cursor;
    const bar: Span = isCurrent && !isIntro ? ["▌", theme.accent] : [" "];
    if (line.kind === "text") return [bar, ...drawText(state, block, line, row, theme)];
    const { width, gutter } = columnsOf(diff, line.cells.length, line.digits);
    const cells = line.cells.map((cell, side) => {
      if (!cell) return fitRow([], width);
      const numbers = [cell.oldLine, cell.newLine].filter((_, n) =>
        line.cells.length === 1 || n === side
      );
      const margin = numbers.map((number) =>
        `${row === 0 ? number ?? "" : ""} `.padStart(line.digits + 1)
      );
      return drawCell(cell, row, margin.join("").padEnd(gutter - 2), width, brush, pattern);
    });
    return [bar, ...cells[0], ...cells[1] ? [["│", theme.dim] as const, ...cells[1]] : []];
  });
}

function drawText(
  state: State,
  block: Block,
  { role, content }: Line & { kind: "text" },
  row: number,
  theme: Theme,
): Span[] {
  const { diff } = panesOf(state);
  const text = content.row(row);
  switch (role) {
    case "step":
      return fitRow([[` ${text}`, theme.keyword, BOLD]], diff);
    case "file": {
      const right: Span[] = row === 0 ? [...drawCounts(block.section.changes, theme), [" "]] : [];
      return fitRow([[` ${text}`, BOLD]], diff, { right: fitsBeside(right), ground: theme.bar });
    }
    case "heading": {
      const style = block === state.blocks[state.cursor] ? [theme.accent, BOLD] : [theme.dim];
      const left: Span[] = [[` ${text} `, ...style]];
      if (row > 0) return fitRow(left, diff);
      return fitRow(left, diff, { right: drawStatus(state, block, theme), fill: ["─", theme.dim] });
    }
    case "comment":
      return fitRow([[` ${row === 0 ? "»" : " "} ${text}`, theme.keyword, BOLD]], diff);
    default: {
      const style = { note: theme.warning, warning: theme.warning, remark: theme.dim }[role];
      return fitRow([[` ${text}`, style]], diff);
    }
  }
}

/** Counts that are wider than their margin would cut the file's name short. */
function fitsBeside(spans: Span[]): Span[] {
  return spans.map(([text]) => text).join("").length <= MARGIN ? spans : [];
}

function drawStatus(state: State, { changes }: Block, theme: Theme): Span[] {
  const choice = sharedAnswer(state, changes);
  if (choice) {
    const { mark, word, role } = ANSWERS[choice];
    return [[` ${mark} ${word} `, theme[role], BOLD]];
  }
  const arrival = arrivalAmong(state, changes);
  return arrival ? [[` ● ${arrival} `, theme.warning, BOLD]] : [];
}

function drawCell(
  { change, index, sign, content }: Cell,
  row: number,
  numbers: string,
  width: number,
  { theme, highlightsOf }: Brush,
  pattern: RegExp | undefined,
): Span[] {
  const side = sign === "+" ? "added" : sign === "-" ? "removed" : undefined;
  const ink = sign === "+" ? theme.good : sign === "-" ? theme.bad : theme.dim;
  const [text, from = 0] = [content.row(row), content.starts[row]];
  const { tokens = [], words = [] } = highlightsOf(change, index) ?? {};
  const matches = Array.from(pattern ? text.matchAll(pattern) : [], (match) => ({
    start: from + match.index,
    end: from + match.index + match[0].length,
    kind: theme.match,
  }));
  const layers = [
    ...words.map((word) => ({ ...word, kind: side ? theme[`${side}Word`] : "" })),
    ...tokens.map((token) => ({ ...token, kind: theme[token.kind] })),
    ...matches,
  ];
  const code: Span[] = sign === "\\" ? [[text, theme.dim]] : layered(text, from, layers);
  const lead = row >= content.starts.length ? "  " : `${sign}${row > 0 ? "↪" : " "}`;
  return fitRow([[numbers + lead, ink], ...code], width, { ground: side && theme[side] });
}

/** Cuts a row, which starts at offset `from` of its line, wherever a style begins or ends. Later styles win. */
function layered(text: string, from: number, layers: readonly Stretch<string>[]): Span[] {
  const splitsCharacter = (at: number) => (text.charCodeAt(at) & 0xfc00) === 0xdc00;
  const inner = layers.flatMap(({ start, end }) => [start - from, end - from])
    .filter((at) => at > 0 && at < text.length && !splitsCharacter(at));
  const cuts = [...new Set([0, ...inner])].sort((a, b) => a - b);
  return cuts.map((at, nth) => [
    text.slice(at, cuts[nth + 1]),
    ...layers.filter(({ start, end }) => start <= from + at && from + at < end).map(({ kind }) =>
      kind
    ),
  ]);
}
