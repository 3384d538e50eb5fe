/** Describes the places where both sides edited the same lines of a file. */
import { Lines } from "../../../core/diff/lines.ts";
import { diffLines, type LineRange, type MergeConflict } from "../../../core/diff/mod.ts";
import { count, decode, quoted, shorten } from "../../../core/text.ts";
import type { Item } from "../stage/item.ts";

const SHOWN_PLACES = 3;
const SHOWN_LINES = 8;
const WIDTH = 160;

/** `reason` is one line, for data. `shown` has each side's lines, for a reader. */
export function describeOverlaps(
  overlaps: readonly MergeConflict[],
  items: Record<"base" | "stage" | "real", Item>,
): { reason: string; shown: string } {
  const [base, stage, real] = [items.base, items.stage, items.real].map((item) =>
    new Lines(item.read())
  );
  const places = overlaps.slice(0, SHOWN_PLACES).map(({ base: was, ours, theirs }) => {
    const original = base.view(was.start, was.lines);
    return [excerpt(original, stage, ours), excerpt(original, real, theirs)];
  });
  const more = overlaps.length > 1 ? ` and ${overlaps.length - 1} more` : "";
  const where = `both sides edited at or beside line ${overlaps[0].ours.start + 1}${more}`;
  const [staged, actual] = places[0].map(onOneLine);
  const lines = places.flatMap(([ours, theirs]) => [
    ...numbered("in the stage", ours),
    ...numbered("in the real folder", theirs),
  ]);
  return {
    reason: `${where}: the stage has ${staged}, and the real folder ${actual}`,
    shown: [where, ...lines].join("\n"),
  };
}

interface Excerpt {
  /** From 1. */
  first: number;
  text: string;
  /** Whether lines that this side left alone come before it. */
  isCut: boolean;
}

/**
 * Returns a side's lines from its first edit on. The other side's edits may have made the overlap
 * start much earlier.
 */
function excerpt(was: Uint8Array, side: Lines, { start, lines }: LineRange): Excerpt | undefined {
  if (lines === 0) return undefined;
  const skipped = Math.min(diffLines(was, side.view(start, lines))[0].newStart, lines - 1);
  const text = decode(side.view(start + skipped, lines - skipped));
  return { first: start + skipped + 1, text, isCut: skipped > 0 };
}

function onOneLine(side: Excerpt | undefined): string {
  return side ? quoted(`${side.isCut ? "…" : ""}${side.text.trimEnd()}`) : "nothing";
}

function numbered(place: string, side: Excerpt | undefined): string[] {
  if (!side) return [`  ${place}: deleted`];
  const lines = side.text.replace(/\r?\n$/, "").split(/\r?\n/);
  const shown = lines.slice(0, SHOWN_LINES);
  const width = String(side.first + shown.length - 1).length;
  const rest = lines.length - shown.length;
  return [
    `  ${place}:`,
    ...shown.map((line, at) =>
      `    ${String(side.first + at).padStart(width)} | ${shorten(line, WIDTH)}`
    ),
    ...rest > 0 ? [`    … and ${count(rest, "more line")}`] : [],
  ];
}
