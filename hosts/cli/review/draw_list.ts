/** Draws the list of files. */
import { keepEnd } from "../width.ts";
import { ANSWERS, arrivalAmong, drawCounts, sharedAnswer } from "./draw_diff.ts";
import { panesOf, printable } from "./layout.ts";
import { fitRow, type Span } from "./spans.ts";
import type { Section, State } from "./state.ts";
import { BOLD, type Theme } from "./theme.ts";

type Entry = { kind: "step" | "folder"; text: string } | { kind: "file"; section: Section };

const folderOf = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);

const listed = new WeakMap<readonly Section[], Entry[]>();

function entriesOf(sections: readonly Section[]): Entry[] {
  const entries = listed.get(sections) ?? sections.flatMap((section, index) => {
    const previous = sections[index - 1];
    const folder = folderOf(section.path);
    const opensStep = section.step !== previous?.step;
    const group: Entry[] = [];
    if (opensStep) group.push({ kind: "step", text: section.step! });
    if (folder && (opensStep || folder !== folderOf(previous?.path ?? ""))) {
      group.push({ kind: "folder", text: folder });
    }
    return [...group, { kind: "file" as const, section }];
  });
  listed.set(sections, entries);
  return entries;
}

/** The current file stays in the middle of a list that is longer than the screen. */
export function drawList(state: State, theme: Theme): Span[][] {
  const { list: width, height } = panesOf(state);
  const entries = entriesOf(state.sections);
  const current = state.blocks[state.cursor]?.section;
  const at = entries.findIndex((entry) => entry.kind === "file" && entry.section === current);
  const first = Math.max(0, Math.min(at - (height >> 1), entries.length - height));
  return entries.slice(first, first + height).map((entry) => {
    if (entry.kind === "file") {
      return drawFile(state, entry.section, entry.section === current, theme);
    }
    const text = printable(entry.text);
    if (entry.kind === "step") return fitRow([[` ${text}`, theme.keyword, BOLD]], width);
    return fitRow([[` ${keepEnd(text, width - 1)}`, theme.dim]], width);
  });
}

function drawFile(
  state: State,
  { path, changes }: Section,
  isCurrent: boolean,
  theme: Theme,
): Span[] {
  const folder = folderOf(path);
  const answered = changes.filter(({ id }) => state.answers.has(id)).length;
  const choice = sharedAnswer(state, changes);
  let mark: Span = [answered === changes.length ? "±" : "·", theme.dim];
  if (choice) mark = [ANSWERS[choice].mark, theme[ANSWERS[choice].role]];
  if (arrivalAmong(state, changes)) mark = ["●", theme.warning];
  const flags = [
    changes.some(({ ignored }) => ignored) ? "I" : "",
    changes.some(({ conflict }) => conflict) ? (state.merges.has(path) ? "M" : "!") : "",
  ].join("");
  const name: Span = [` ${printable(path.slice(folder.length))}`, isCurrent ? BOLD : ""];
  const right: Span[] = [
    [flags && ` ${flags}`, theme.warning, BOLD],
    ...drawCounts(changes, theme),
    [` ${answered}/${changes.length} `, theme.dim],
  ];
  const ground = isCurrent ? theme.bar : "";
  return fitRow([[folder ? "  " : " "], mark, name], panesOf(state).list, { right, ground });
}
