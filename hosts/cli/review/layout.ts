/** The lines of each block, and how many rows each takes. Only the blocks that are looked at are laid out. */
import type { ShownChange } from "../../../cells/sluice/data.ts";
import { count, visible } from "../../../core/text.ts";
import { ranges, stepsLabel } from "../changes.ts";
import { expandTabs, widthOf } from "../width.ts";
import { foldLine } from "../wrap.ts";
import { contextAbove } from "./outline.ts";
import type { Block, Section, State } from "./state.ts";

export const DEFAULT_CONTEXT = 3;
/** The columns that a heading leaves free for its answer, and a file's name for its counts. */
export const MARGIN = 14;
/** The narrowest diff that is side by side unless asked, and the narrowest that can be. */
const SIDE_BY_SIDE = { roomy: 130, least: 60 };
const NARROWEST_WITH_LIST = 70;
/** The list is as wide as its names and counts need, up to a share of the screen. */
const LIST = { besideName: 19, widest: 44, share: 0.35 };

export interface Panes {
  /** The file list's columns, without its border. 0 when it is hidden. */
  list: number;
  /** The diff's columns, without the cursor's bar. */
  diff: number;
  /** The rows of both. */
  height: number;
  sideBySide: boolean;
}

const nameWidths = new WeakMap<readonly Section[], number>();

/** The columns of the longest file name. */
function widestName(sections: readonly Section[]): number {
  const widest = nameWidths.get(sections) ??
    sections.reduce((most, { path }) => Math.max(most, widthOf(path.split("/").at(-1)!)), 0);
  nameWidths.set(sections, widest);
  return widest;
}

export function panesOf({ size: { columns, rows }, view, sections }: State): Panes {
  const hasList = view.showsList && columns >= NARROWEST_WITH_LIST;
  const wanted = Math.max(widestName(sections) + LIST.besideName, view.byStep ? LIST.widest : 0);
  const list = hasList ? Math.min(wanted, LIST.widest, Math.floor(columns * LIST.share)) : 0;
  const diff = Math.max(1, columns - (list && list + 1) - 1);
  const sideBySide = view.sideBySide !== false &&
    diff >= SIDE_BY_SIDE[view.sideBySide ? "least" : "roomy"];
  return { list, diff, height: Math.max(1, rows - 2), sideBySide };
}

/** Text that is cut into rows when they are first needed. */
export class Folded {
  readonly text: string;
  #width: number;
  #starts?: number[];

  constructor(text: string, width: number) {
    this.text = text;
    this.#width = Math.max(2, width);
  }

  /** Where in the text each row starts. */
  get starts(): readonly number[] {
    let end = 0;
    return this.#starts ??= foldLine(this.text, this.#width)
      .map(({ length }) => (end += length) - length);
  }

  row(nth: number): string {
    return nth < this.starts.length ? this.text.slice(this.starts[nth], this.starts[nth + 1]) : "";
  }
}

/** One line of a file. */
export interface Cell {
  change: ShownChange;
  /** Its index in the change's `lines`. */
  index: number;
  sign: string;
  oldLine?: number;
  newLine?: number;
  content: Folded;
}

export type TextRole = "step" | "file" | "heading" | "note" | "warning" | "comment" | "remark";

export type Line =
  | { kind: "text"; role: TextRole; content: Folded }
  /** One cell, or side by side two, of which one may be empty. */
  | { kind: "code"; cells: readonly (Cell | undefined)[]; digits: number };

export function heightOf(line: Line): number {
  if (line.kind === "text") return line.content.starts.length;
  return Math.max(...line.cells.map((cell) => cell?.content.starts.length ?? 0));
}

/** Untrusted text as it is measured and drawn. */
export function printable(text: string): string {
  return /[^ -~]/.test(text) ? expandTabs(visible(text).normalize()) : text;
}

const laidOut = new WeakMap<Block, { key: string; lines: readonly Line[] }>();

export function linesOf(state: State, index: number): readonly Line[] {
  const block = state.blocks[index];
  const panes = panesOf(state);
  const context = contextOf(state, index);
  const comments = state.comments.filter(({ id }) => block.changes.some((one) => one.id === id));
  const isMerged = state.merges.has(block.section.path);
  const key = JSON.stringify([panes, context, comments, isMerged]);
  if (laidOut.get(block)?.key === key) return laidOut.get(block)!.lines;

  const text = (role: TextRole, words: string): Line => {
    const width = panes.diff - (role === "file" || role === "heading" ? MARGIN + 2 : 4);
    return { kind: "text", role, content: new Folded(printable(words), width) };
  };
  const [change] = block.changes;
  const lines = [
    ...introOf(state, index).map(([role, words]) => text(role, words)),
    text("heading", headingOf(state, block)),
    ...[...new Set(block.changes.flatMap(({ warning }) => warning ?? []))]
      .map((warning) => text("warning", `Warning: ${warning}`)),
    ...comments.map((comment) => text("comment", comment.text)),
    ...block.folded ? [] : codeOf(change, context, panes, digitsOf(block.section)),
  ];
  laidOut.set(block, { key, lines });
  return lines;
}

/** What stands above the first block of the review, of a step and of a file. */
function introOf(state: State, index: number): [TextRole, string][] {
  const { section } = state.blocks[index];
  if (section.start !== index) return [];
  const intro: [TextRole, string][] = [];
  if (index === 0) {
    for (const note of state.notes) intro.push(["note", note]);
    for (const { id, path, line, text } of state.comments) {
      if (state.changes.some((change) => change.id === id)) continue;
      intro.push(["comment", `Still to be sent, on ${path}:${line}: ${text}`]);
    }
    const { commits } = state;
    if (commits.length > 0) {
      intro.push([
        "note",
        `The stage has ${count(commits.length, "commit")}, which L lands:`,
      ]);
    }
    for (const { id, subject, warnings } of commits) {
      intro.push(["remark", `  ${id.slice(0, 7)} ${subject}`]);
      for (const warning of warnings) intro.push(["warning", `  Warning: ${warning}`]);
    }
  }
  if (index > 0 || intro.length > 0) intro.push(["remark", ""]);
  if (section.step && section.step !== state.blocks[index - 1]?.section.step) {
    intro.push(["step", section.step]);
  }
  intro.push(["file", section.path]);
  if (section.changes.some(({ ignored }) => ignored)) {
    intro.push(["warning", "This file is ignored. It lands only if you accept it."]);
  }
  const conflict = section.changes.find(({ conflict }) => conflict)?.conflict;
  const isMergeable = section.changes.some(({ mergeable }) => mergeable);
  if (isMergeable && state.merges.has(section.path)) {
    intro.push(["note", "What you accept here is merged with your own edits."]);
  } else if (conflict) {
    const offer = !state.request && isMergeable ? " m merges it." : "";
    intro.push(["warning", `Conflict: ${conflict}.${offer}`]);
  }
  return intro;
}

function headingOf({ view, steps: labels }: State, { changes, folded }: Block): string {
  if (folded) return `${count(changes.length, "change")} of whitespace alone`;
  const [{ number, kind, summary, needs, whitespace, steps = [] }] = changes;
  const namesSteps = steps.length > 1 || steps.length === 1 && !view.byStep && labels.size > 1;
  return [
    `[${number}] ${kind === "hunk" ? summary : `${kind}: ${summary}`}`,
    whitespace && "whitespace",
    namesSteps && stepsLabel(steps),
    needs?.length && `lands with ${ranges(needs)}`,
  ].filter(Boolean).join(" · ");
}

function digitsOf({ changes }: Section): number {
  const last = changes.reduce(
    (most, { oldLine, newLine, lines }) =>
      Math.max(most, Math.max(oldLine, newLine) + lines.length),
    0,
  );
  return Math.max(2, String(last).length);
}

interface Context {
  above: number;
  below: number;
}

/** The context that the person wants, as far as the change has it. */
function wantedContext({ context }: State, change: ShownChange): Context {
  const wanted = context.get(change.id) ?? DEFAULT_CONTEXT;
  const below = change.lines.length - 1 - change.lines.findLastIndex((line) => line[0] !== " ");
  return { above: Math.min(wanted, contextAbove(change)), below: Math.min(wanted, below) };
}

/** Two hunks share out the lines between them, so that none is shown twice. */
function contextOf(state: State, index: number): Context {
  const { blocks } = state;
  const share = (first?: Block, second?: Block): Context | undefined => {
    const isHunk = (block?: Block) => block && !block.folded && block.changes[0].kind === "hunk";
    if (!isHunk(first) || !isHunk(second) || first!.section !== second!.section) return;
    const [upper, lower] = [first!.changes[0], second!.changes[0]];
    const gap = lower.oldLine + contextAbove(lower) -
      (upper.oldLine + contextAbove(upper) + upper.removed);
    const wanted = wantedContext(state, lower).above;
    const below = Math.min(wantedContext(state, upper).below, Math.max(gap >> 1, gap - wanted));
    return { below, above: Math.min(wanted, gap - below) };
  };
  const own = wantedContext(state, blocks[index].changes[0]);
  return {
    above: (share(blocks[index - 1], blocks[index]) ?? own).above,
    below: (share(blocks[index], blocks[index + 1]) ?? own).below,
  };
}

/** The columns of each cell of a line, and how many of those are before its text. */
export function columnsOf(diff: number, cells: number, digits: number) {
  const gutter = (cells === 1 ? 2 : 1) * (digits + 1) + 2;
  // Two cells have a border between them.
  return { width: Math.floor((diff - cells + 1) / cells), gutter };
}

function codeOf(change: ShownChange, context: Context, panes: Panes, digits: number): Line[] {
  // A file that is only created or only deleted would leave one side empty.
  const isPaired = panes.sideBySide && change.kind !== "create" && change.kind !== "delete";
  const { width, gutter } = columnsOf(panes.diff, isPaired ? 2 : 1, digits);
  const first = contextAbove(change) - context.above;
  const end = change.lines.findLastIndex((line) => line[0] !== " ") + 1 + context.below;
  let [oldLine, newLine] = [change.oldLine + first, change.newLine + first];
  const cells = change.lines.slice(first, end).map((line, nth): Cell => ({
    change,
    index: first + nth,
    sign: line[0],
    oldLine: line[0] === " " || line[0] === "-" ? oldLine++ : undefined,
    newLine: line[0] === " " || line[0] === "+" ? newLine++ : undefined,
    content: new Folded(printable(line.slice(1)), width - gutter),
  }));
  const rows = isPaired ? pair(cells) : cells.map((cell) => [cell]);
  return rows.map((cells) => ({ kind: "code", cells, digits }));
}

/** Puts removed lines beside the added ones. A remark stays on the side of the line before it. */
function pair(cells: readonly Cell[]): (Cell | undefined)[][] {
  const sides: (Cell | undefined)[][] = [[], []];
  const longest = () => Math.max(sides[0].length, sides[1].length);
  let side = 0;
  for (const cell of cells) {
    if (cell.sign === " ") {
      const row = longest();
      sides[0][row] = sides[1][row] = cell;
      continue;
    }
    if (cell.sign !== "\\") side = cell.sign === "-" ? 0 : 1;
    sides[side].push(cell);
  }
  return Array.from({ length: longest() }, (_, row) => [sides[0][row], sides[1][row]]);
}
