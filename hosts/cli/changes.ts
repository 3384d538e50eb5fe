/** How changes look. Everything here is pure. */
import type { Change, Review, ShownChange } from "../../cells/sluice/data.ts";
import { count, runsOf, visible } from "../../core/text.ts";
import { type ChangeLook, gutterWidth, renderLines } from "./lines.ts";
import type { Look, Paint } from "./screen.ts";
import { widthOf } from "./width.ts";

/** After this many changes, a review is skimmed and not read, and highlights are not worth their time. */
const MOST_HIGHLIGHTED = 1000;

/** The items of each file, in order. */
function byFile<T extends Change>(changes: readonly T[]): T[][] {
  const files = new Map<string, T[]>();
  for (const change of changes) {
    if (!files.has(change.path)) files.set(change.path, []);
    files.get(change.path)!.push(change);
  }
  return [...files.values()];
}

interface ReviewOptions {
  stat?: boolean;
  /** Whether it is of some paths or one step, so that "all" would mean more than is shown. */
  partial?: boolean;
  /** Spells the command for a verb. */
  command: (rest: string) => string;
}

/** A review that has changes. */
export function renderReview(
  { changes, notes }: Review,
  look: ChangeLook,
  options: ReviewOptions,
): string {
  const { paint } = look;
  const each = changes.length > MOST_HIGHLIGHTED ? { ...look, highlight: undefined } : look;
  const files = byFile(changes);
  // A step's own diff also holds changes that are no longer pending. Their number is 0.
  const pending = changes.filter(({ number }) => number > 0);
  const namesSteps = new Set(changes.map(({ steps }) => String(steps))).size > 1;
  const body = options.stat ? [renderStat(files, look)] : files.map((file) => {
    const digits = gutterWidth(file);
    const shown = file.map((change) => renderChange(change, each, digits, namesSteps));
    return `${renderFile(file, look)}\n${shown.join("\n\n")}`;
  });
  const ending = [
    `${renderTotal(changes, paint)}.${
      pending.length === changes.length ? " Nothing has landed yet." : ""
    }`,
    ...pending.length > 0 ? renderNext(pending, options, paint) : [],
  ];
  return [...body, renderNotes(notes, look), ending.join("\n")].filter(Boolean).join("\n\n");
}

export function renderNotes(notes: readonly string[], look: ChangeLook): string {
  const { paint, columns, wrapping } = look;
  const fit = (note: string) => wrapping?.wrap(note, columns! - 6).join("\n      ") ?? note;
  return notes.map((note) => `${paint("yellow", "Note:")} ${fit(note)}`).join("\n");
}

/** `3 changes in 2 files, +4 -1`. */
export function renderTotal(changes: readonly Change[], paint: Paint): string {
  const total = `${count(changes.length, "change")} in ${count(byFile(changes).length, "file")}`;
  return [paint("bold", total), renderCounts(changes, paint)].filter(Boolean).join(", ");
}

/** The line above a file's changes. */
export function renderFile(file: readonly Change[], { paint, columns }: Look): string {
  const name = visible(file[0].path);
  const title = [paint("bold", name), renderMarks(file, paint)].filter(Boolean).join(" ");
  const rule = "─".repeat(Math.max(2, Math.min(columns ?? 72, 100) - widthOf(title) - 4));
  return `${paint("dim", "──")} ${title} ${paint("dim", rule)}`;
}

function renderMarks(file: readonly Change[], paint: Paint): string {
  const marks = (["ignored", "conflict"] as const).filter((key) => file.some((one) => one[key]));
  return marks.length > 0 ? paint("yellow", `(${marks.join(", ")})`) : "";
}

export function renderChange(
  change: ShownChange,
  look: ChangeLook,
  digits: number = gutterWidth([change]),
  namesSteps = false,
): string {
  const { paint } = look;
  const { number, kind, summary, needs, warning, steps } = change;
  const heading = [
    paint("bold", paint("cyan", `[${number || "-"}]`)),
    paint("cyan", `${kind}:`),
    summary,
    namesSteps && steps?.length ? paint("dim", `(${stepsLabel(steps)})`) : "",
    needs?.length ? paint("dim", `(lands with ${ranges(needs)})`) : "",
  ].filter(Boolean).join(" ");

  const body = renderLines(change, look, digits);
  return [heading, ...warning ? [paint("yellow", `Warning: ${warning}`)] : [], ...body].join("\n");
}

function renderStat(files: readonly Change[][], { paint }: Look): string {
  const rows = files.map((file) => ({
    numbers: `[${ranges(file.flatMap(({ number }) => number || [])) || "-"}]`,
    name: visible(file[0].path),
    file,
  }));
  const widest = (key: "numbers" | "name", most: number) =>
    Math.min(most, rows.reduce((width, row) => Math.max(width, widthOf(row[key])), 0));
  const [numbersWidth, nameWidth] = [widest("numbers", 16), widest("name", 44)];
  return rows.flatMap(({ numbers, name, file }) => {
    const kinds = file.filter(({ kind }) => kind !== "hunk").map(({ kind, summary }) =>
      kind === "create" || kind === "delete" ? kind : `${kind} ${summary}`
    );
    const facts = [
      renderCounts(file, paint),
      paint("dim", kinds.join(", ")),
      renderMarks(file, paint),
    ].filter(Boolean);
    const row = [
      paint("cyan", numbers.padEnd(numbersWidth)),
      name + " ".repeat(Math.max(0, nameWidth - widthOf(name))),
      ...facts,
    ];
    const warnings = new Set(file.flatMap(({ warning }) => warning ?? []));
    return [
      row.join("  "),
      ...Array.from(warnings, (text) => paint("yellow", `  Warning: ${text}`)),
    ];
  }).join("\n");
}

function renderCounts(changes: readonly Change[], paint: Paint): string {
  const sum = (key: "added" | "removed") => changes.reduce((all, change) => all + change[key], 0);
  const [added, removed] = [sum("added"), sum("removed")];
  return [added && paint("green", `+${added}`), removed && paint("red", `-${removed}`)]
    .filter(Boolean).join(" ");
}

function renderNext(
  changes: readonly Change[],
  { command, partial }: ReviewOptions,
  paint: Paint,
): string[] {
  const [first, , third] = changes;
  const some = ranges([first, ...third ? [third] : []].map(({ number }) => number));
  const shown = ranges(changes.map(({ number }) => number));
  const several = changes.length > 1;
  const them = several ? "them" : "it";
  const apply = changes.some(({ mergeable }) => mergeable) ? "apply --merge" : "apply";
  const forPart = [[`${apply} ${shown}`, `land ${them}`], [
    `discard ${shown}`,
    `drop ${them}`,
  ]];
  const forWhole = [
    [`${apply} all`, several ? "land them all" : "land it"],
    ...several ? [[`${apply} ${some}`, "land some, by number or path"]] : [],
    ["discard", "drop the stage"],
  ];
  const hints = partial ? forPart : forWhole;
  const rows = hints.map(([rest, effect]) => [visible(command(rest)), effect]);
  const width = Math.max(...rows.map(([line]) => line.length));
  return rows.map(([line, effect]) => `  ${line.padEnd(width)}  ${paint("dim", `# ${effect}`)}`);
}

/** `step 2`, `steps 1-3`. */
export function stepsLabel(steps: readonly number[]): string {
  return `step${steps.length > 1 ? "s" : ""} ${ranges(steps)}`;
}

export function strandedNote({ number, needs = [] }: Change): string {
  return `[${number}] stays pending, because it lands only with ${ranges(needs)}.`;
}

/** Numbers as a selection: `1,3-5`. */
export function ranges(numbers: readonly number[]): string {
  return runsOf(numbers).join(",");
}
