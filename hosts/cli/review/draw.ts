/** Draws a state as rows of text. */
import { count } from "../../../core/text.ts";
import type { Choice } from "../choices.ts";
import { keepEnd, widthOf } from "../width.ts";
import { foldLine } from "../wrap.ts";
import { tally } from "./answers.ts";
import { ANSWERS, type Brush, drawDiff } from "./draw_diff.ts";
import { drawList } from "./draw_list.ts";
import { wordingOf } from "./finish.ts";
import { BINDINGS } from "./keys.ts";
import { panesOf, printable } from "./layout.ts";
import { continuesBelow } from "./scroll.ts";
import { fitRow, paint, type Span, widthOfAll } from "./spans.ts";
import type { Mode, State } from "./state.ts";
import { BOLD, INVERSE, type Theme } from "./theme.ts";

type Counts = ReturnType<typeof tally>;

const HELP_COLUMN = 39;

/** One string for each row of the terminal. `now` is the time of day, for a request that runs out. */
export function draw(state: State, brush: Brush, now: number): string[] {
  const { theme } = brush;
  const { mode, size } = state;
  const counts = tally(state);
  const body = mode.name === "help" ? drawHelp(state, mode.top, theme) : drawPanes(state, brush);
  const rows = Array.from({ length: panesOf(state).height }, (_, row) => body[row] ?? []);
  // A long message covers the last rows of the diff.
  const footer = drawNotice(state, theme) ?? [drawFooter(state, counts, theme)];
  const above = [drawHeader(state, counts, theme, now), ...rows].slice(
    0,
    Math.max(0, size.rows - footer.length),
  );
  return [...above, ...footer].slice(0, size.rows).map(paint);
}

function drawPanes(state: State, brush: Brush): Span[][] {
  if (state.blocks.length === 0) {
    return [
      [],
      fitRow([[" No changes are pending. New ones will appear here."]], state.size.columns),
    ];
  }
  const { list: width, height } = panesOf(state);
  const diff = drawDiff(state, brush);
  if (width === 0) return diff;
  const list = drawList(state, brush.theme);
  return Array.from({ length: height }, (_, row): Span[] => [
    ...list[row] ?? fitRow([], width),
    ["│", brush.theme.dim],
    ...diff[row] ?? [],
  ]);
}

function drawHeader(state: State, counts: Counts, theme: Theme, now: number): Span[] {
  const { request, changes, blocks, cursor, size: { columns } } = state;
  const answered = (Object.keys(ANSWERS) as Choice[]).map((choice): Span => {
    const length = counts[choice];
    return [length > 0 ? ` ${ANSWERS[choice].mark} ${length} ` : "", theme[ANSWERS[choice].role]];
  });
  const right: Span[] = [...answered, [
    ` ${counts.open} of ${count(changes.length, "change")} left `,
  ]];
  if (request) {
    right.push([
      `· ${Math.max(0, Math.round((request.expiresAt - now) / 1000))} s `,
      theme.warning,
    ]);
  }
  const name: Span = [request ? " weir approve  " : " weir review  ", theme.accent, BOLD];
  const path = printable(blocks[cursor]?.section.path ?? "");
  const subject = keepEnd(path, columns - widthOfAll([name, ...right]));
  return fitRow([name, [subject, BOLD]], columns, { right, ground: theme.bar });
}

/** A question or a message, on as many rows as it needs. */
function drawNotice(state: State, theme: Theme): Span[][] | undefined {
  const { mode, message, size: { columns } } = state;
  const text = mode.name === "question"
    ? `${wordingOf(state, mode.question)} [y/n, Esc goes back]`
    : mode.name === "reading" && (state.problem ?? message);
  if (!text) return undefined;
  return foldLine(printable(text), Math.max(2, columns - 2))
    .map((row) => fitRow([[` ${row}`, theme.warning]], columns, { ground: theme.bar }));
}

function drawFooter(state: State, counts: Counts, theme: Theme): Span[] {
  const { mode, size: { columns } } = state;
  const row = (left: Span[], right?: Span[]) => fitRow(left, columns, { right, ground: theme.bar });
  const keys = (hints: Record<string, string>) =>
    Object.entries(hints).flatMap((
      [key, word],
    ): Span[] => [[` ${key}`, theme.accent, BOLD], [` ${word} `]]);
  if (mode.name === "help") return row([[" Any key goes back to the review."]]);
  if (mode.name === "search" || mode.name === "comment") {
    const hints = keys({ Enter: "done", Esc: "cancel" });
    return row(drawDraft(mode, columns - widthOfAll(hints), theme), hints);
  }

  const more: Span[] = continuesBelow(state) ? [[" ↓ more ", theme.warning, BOLD]] : [];
  const right = [...more, ...keys({ "?": "help" })];
  const accepted = counts.accept;
  const verb = state.request ? "approve" : "land";
  const quit = accepted > 0 ? `${verb} ${accepted} and quit` : "quit";
  if (counts.open === 0) {
    return row([[" Every change is answered. ", BOLD], ...keys({ q: quit, u: "undo" })], right);
  }
  const hints: Record<string, string> = { y: "accept", n: "skip" };
  if (!state.request) hints.x = "drop";
  hints.q = quit;
  if (state.commits.length > 0) hints.L = "land commits";
  for (
    const [key, word] of Object.entries({
      a: "file",
      c: "comment",
      "/": "search",
      s: "steps",
      w: "whitespace",
    })
  ) {
    if (widthOfAll([...keys({ ...hints, [key]: word }), ...right]) > columns) break;
    hints[key] = word;
  }
  return row(keys(hints), right);
}

function drawDraft(
  mode: Mode & { name: "search" | "comment" },
  width: number,
  theme: Theme,
): Span[] {
  const label = mode.about ? ` Comment on line ${mode.about.line}: ` : " /";
  const [caret = " ", ...rest] = printable(mode.draft.after);
  const before = keepEnd(printable(mode.draft.before), width - widthOf(label) - 2);
  // Without colour the whole row is inverse, so the caret is underlined as well.
  return [[label, theme.accent, BOLD], [before], [caret, INVERSE, "4"], [rest.join("")]];
}

function drawHelp(state: State, top: number, theme: Theme): Span[][] {
  const groups = Object.entries(BINDINGS).map(([title, bindings]): Span[][] => [
    [],
    [[` ${title}`, BOLD]],
    ...bindings.filter(({ stageOnly }) => !stageOnly || !state.request)
      .map(({ label, help }): Span[] => [[label.padStart(8), theme.accent, BOLD], [`  ${help}`]]),
  ]);
  const { columns } = state.size;
  const sides = columns >= 2 * HELP_COLUMN
    ? [groups.slice(0, 2).flat(), groups.slice(2).flat()]
    : [groups.flat()];
  const length = Math.max(...sides.map((side) => side.length));
  const rows = Array.from(
    { length },
    (_, row) => sides.flatMap((side) => fitRow(side[row] ?? [], Math.min(columns, HELP_COLUMN))),
  );
  rows.push(
    [],
    fitRow(
      [[" In the list: ! conflict, M to merge, I ignored, ● new or changed", theme.dim]],
      columns,
    ),
  );
  return rows.slice(Math.min(top, Math.max(0, rows.length - panesOf(state).height)));
}
