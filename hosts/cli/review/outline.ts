/** Orders changes into sections and blocks. */
import type { ShownChange } from "../../../cells/sluice/data.ts";
import { groupBy } from "../../../core/group_by.ts";
import type { Block, Comment, Contents, Place, Section, State, View } from "./state.ts";

/** The changes that no single step made come after every step. */
const [SEVERAL_STEPS, NO_STEP] = [Number.MAX_SAFE_INTEGER - 1, Number.MAX_SAFE_INTEGER];

/** The step that made this change alone. */
export function soleStep({ steps }: ShownChange): number | undefined {
  return steps?.length === 1 ? steps[0] : undefined;
}

function byStep({ changes, steps }: Contents): [string, ShownChange[]][] {
  const titleOf = (step: number) => {
    if (step === NO_STEP) return "No step";
    if (step === SEVERAL_STEPS) return "Several steps";
    return steps.has(step) ? `Step ${step}: ${steps.get(step)}` : `Step ${step}`;
  };
  const stepOf = (one: ShownChange) =>
    soleStep(one) ?? (one.steps?.length ? SEVERAL_STEPS : NO_STEP);
  return [...groupBy(changes, (one) => [stepOf(one)])].sort(([a], [b]) => a - b).map((
    [step, group],
  ) => [titleOf(step), group]);
}

export function outline(contents: Contents, view: View): Pick<State, "sections" | "blocks"> {
  const sections: Section[] = [];
  const blocks: Block[] = [];
  const groups = view.byStep ? byStep(contents) : [[undefined, contents.changes] as const];
  for (const [step, group] of groups) {
    for (const [path, changes] of groupBy(group, ({ path }) => [path])) {
      const section = { path, changes, step, start: blocks.length };
      sections.push(section);
      const isFolded = ({ whitespace }: ShownChange) => view.foldsWhitespace && whitespace;
      for (const change of changes) {
        if (!isFolded(change)) blocks.push({ changes: [change], folded: false, section });
      }
      const folded = changes.filter(isFolded);
      if (folded.length > 0) blocks.push({ changes: folded, folded: true, section });
    }
  }
  return { sections, blocks };
}

/** The index of the block that holds a change, or -1. */
export function blockWith({ blocks }: Pick<State, "blocks">, id: string | undefined): number {
  return blocks.findIndex(({ changes }) => changes.some((change) => change.id === id));
}

/** How many of a change's lines are context above it. */
export function contextAbove({ lines }: ShownChange): number {
  return Math.max(0, lines.findIndex((line) => line[0] !== " "));
}

/** The line of the staged file at which a change begins. */
export function firstLine(change: ShownChange): number {
  return change.newLine + contextAbove(change);
}

/** A comment as the agent reads it. One that is too long for a note becomes several. */
export function notesOf({ path, line, text }: Comment): string[] {
  return text.match(/[^]{1,1500}/gu)!.map((part) => `${path}:${line}: ${part}`);
}

export function placeOf(change: ShownChange): Place {
  const { path, kind, oldLine, removed } = change;
  if (kind !== "hunk") return { path };
  const first = oldLine + contextAbove(change);
  return { path, lines: [first, first + removed] };
}

export function overlap(a: Place, b: Place): boolean {
  if (a.path !== b.path) return false;
  return !a.lines || !b.lines || a.lines[0] <= b.lines[1] && b.lines[0] <= a.lines[1];
}
