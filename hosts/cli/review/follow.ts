/** Starts a review's state, and keeps it in step with a stage that changes. */
import { groupBy } from "../../../core/group_by.ts";
import type { ShownChange } from "../../../cells/sluice/data.ts";
import { count } from "../../../core/text.ts";
import type { Choice } from "../choices.ts";
import { goToUnanswered } from "./answers.ts";
import { blockWith, outline, overlap, placeOf } from "./outline.ts";
import { goTo, steady } from "./scroll.ts";
import type { Arrival, Comment, Contents, Place, Size, State, View } from "./state.ts";

/** What is kept of a review that was left unfinished. */
export interface Progress {
  answers: readonly (Place & { id: string; choice: Choice })[];
  comments: readonly Comment[];
}

export const NO_PROGRESS: Progress = { answers: [], comments: [] };

const TOP = { block: 0, line: 0, row: 0 };

export function start(contents: Contents, size: Size, kept: Progress = NO_PROGRESS): State {
  const view = { byStep: false, foldsWhitespace: false, showsList: true };
  const ids = new Set(contents.changes.map(({ id }) => id));
  const answers = new Map(
    kept.answers.filter(({ id }) => ids.has(id)).map(({ id, choice }) => [id, choice]),
  );
  const replaces = replacesOneOf(kept.answers.filter(({ id }) => !ids.has(id)));
  const changed = contents.changes.filter((change) => !answers.has(change.id) && replaces(change));
  return goToUnanswered({
    ...contents,
    ...outline(contents, view),
    answers,
    comments: kept.comments,
    merges: new Set(),
    arrivals: new Map(changed.map(({ id }) => [id, { kind: "changed", at: -Infinity }])),
    history: [],
    trail: [],
    context: new Map(),
    size,
    view,
    cursor: 0,
    displacedAt: -Infinity,
    top: TOP,
    mode: { name: "reading" },
    message: answers.size > 0 ? `Kept ${count(answers.size, "answer")} from last time.` : undefined,
  });
}

export function progressOf({ changes, answers, comments }: State): Progress {
  const answered = changes.filter(({ id }) => answers.has(id));
  return {
    answers: answered.map((one) => ({ ...placeOf(one), id: one.id, choice: answers.get(one.id)! })),
    comments,
  };
}

function replacesOneOf(places: readonly Place[]): (change: ShownChange) => boolean {
  const byPath = groupBy(places, ({ path }) => [path]);
  return (change) => byPath.get(change.path)?.some((old) => overlap(old, placeOf(change))) ?? false;
}

/** Takes in what the stage holds now. Answers stay with the changes that are still the same. */
export function follow(state: State, contents: Contents, now: number): State {
  const [before, after] = [state, contents].map(({ changes }) =>
    new Set(changes.map(({ id }) => id))
  );
  const gone = state.changes.filter(({ id }) => !after.has(id));
  const come = contents.changes.filter(({ id }) => !before.has(id));
  const replaces = replacesOneOf(gone.map(placeOf));
  const arrivals = new Map<string, Arrival>(state.arrivals);
  for (const change of come) {
    arrivals.set(change.id, { kind: replaces(change) ? "changed" : "new", at: now });
  }

  const next = rearrange({ ...state, ...contents, arrivals }, state.view);
  const current = state.blocks[state.cursor]?.changes[0];
  const changed = come.filter(replaces).length;
  const news = [
    changed > 0 && `${changed} changed`,
    come.length > changed && `${come.length - changed} new`,
    gone.length > changed && `${gone.length - changed} gone`,
  ].filter(Boolean).join(", ");
  return {
    ...next,
    displacedAt: current && after.has(current.id) ? state.displacedAt : now,
    message: news ? `The stage has changed: ${news}.` : state.message,
  };
}

/** Makes the blocks anew, and keeps the cursor and the screen on the same changes where they still exist. */
export function rearrange(state: State, view: View): State {
  const next = { ...state, view, ...outline(state, view) };
  const [current, first] = [state.cursor, state.top.block].map((at) =>
    state.blocks[at]?.changes[0]
  );
  const same = blockWith(next, current?.id);
  const top = blockWith(next, first?.id);
  const cursor = same >= 0 ? same : successorOf(next, current);
  const placed = steady({ ...next, cursor, top: top >= 0 ? { ...state.top, block: top } : TOP });
  return same >= 0 && view === state.view ? placed : goTo(placed, cursor);
}

/** The block that stands where a change stood, or else the next one. */
function successorOf({ blocks, cursor }: State, gone: ShownChange | undefined): number {
  const place = gone && placeOf(gone);
  const found = blocks.findIndex(({ changes }) => place && overlap(place, placeOf(changes[0])));
  return found >= 0 ? found : Math.max(0, Math.min(cursor, blocks.length - 1));
}
