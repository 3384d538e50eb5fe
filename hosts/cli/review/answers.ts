/** Gives answers, and takes them back. */
import type { ShownChange } from "../../../cells/sluice/data.ts";
import { count } from "../../../core/text.ts";
import type { Choice } from "../choices.ts";
import { blockWith } from "./outline.ts";
import { goTo } from "./scroll.ts";
import type { Block, State } from "./state.ts";

/** A key that comes sooner than this after a change appeared was meant for what was there before. */
const REACTION_MS = 600;

const JUST_CHANGED = "The stage changed here just now. Read it, then answer again.";

export function changesWith(
  { answers, changes }: Pick<State, "answers" | "changes">,
  choice: Choice | undefined,
): ShownChange[] {
  return changes.filter(({ id }) => answers.get(id) === choice);
}

/** How many changes have each answer, and how many have none. */
export function tally({ answers, changes }: State): Record<Choice | "open", number> {
  const counts = { accept: 0, skip: 0, drop: 0, open: 0 };
  for (const { id } of changes) counts[answers.get(id) ?? "open"]++;
  return counts;
}

function withAnswers(state: State, given: ReadonlyMap<string, Choice | undefined>): State {
  const answers = new Map(state.answers);
  for (const [id, choice] of given) {
    if (choice) answers.set(id, choice);
    else answers.delete(id);
  }
  return { ...state, answers };
}

/** Goes to the next block without an answer, from the top again if need be. */
export function goToUnanswered(state: State): State {
  const { blocks, answers, cursor } = state;
  const isOpen = ({ changes }: Block) => changes.some(({ id }) => !answers.has(id));
  const later = blocks.findIndex((block, index) => index >= cursor && isOpen(block));
  return goTo(state, later >= 0 ? later : blocks.findIndex(isOpen));
}

function record(state: State, changes: readonly ShownChange[], choice: Choice): State {
  const replaced = new Map(changes.map(({ id }) => [id, state.answers.get(id)]));
  const next = withAnswers(state, new Map(changes.map(({ id }) => [id, choice])));
  return goToUnanswered({ ...next, history: [...state.history, replaced] });
}

function isTooNew({ arrivals }: State, { id }: ShownChange, now: number): boolean {
  return now - (arrivals.get(id)?.at ?? -Infinity) < REACTION_MS;
}

/** Answers the current block, and with `restOfFile` the file's later blocks that have no answer. */
export function answer(state: State, choice: Choice, now: number, restOfFile = false): State {
  const { blocks, cursor, answers, arrivals } = state;
  const current = blocks[cursor];
  if (!current) return state;
  const isDisplaced = now - state.displacedAt < REACTION_MS;
  if (isDisplaced || current.changes.some((change) => isTooNew(state, change, now))) {
    return { ...state, message: JUST_CHANGED };
  }
  const later = restOfFile
    ? blocks.filter(({ section }, index) => index > cursor && section === current.section)
    : [];
  const rest = later.flatMap(({ changes }) => changes)
    .filter(({ id }) => !answers.has(id) && !arrivals.has(id));
  const trail = [...state.trail, ...[current.changes[0], ...rest].map(({ id }) => id)];
  return { ...record(state, [...current.changes, ...rest], choice), trail };
}

/**
 * Accepts those of these changes that have no answer. One that arrived during the review may not
 * have been seen, so it is taken only when nothing else is left, by a second press of the key.
 */
export function acceptMany(state: State, changes: readonly ShownChange[], now: number): State {
  const open = changes.filter(({ id }) => !state.answers.has(id));
  if (open.length === 0) return { ...state, message: "None of those is left to answer." };
  const known = open.filter(({ id }) => !state.arrivals.has(id));
  const taken = known.length > 0 ? known : open.filter((change) => !isTooNew(state, change, now));
  if (taken.length === 0) return { ...state, message: JUST_CHANGED };
  const left = open.length - taken.length;
  const more = left > 0 ? `Left out: ${left} that came during the review.` : "u takes that back.";
  const message = `Accepted ${count(taken.length, "change")}. ${more}`;
  return { ...record(state, taken, "accept"), trail: [], message };
}

/** Goes to the change before. If its answer was given on the way here, that is taken back. */
export function goBack(state: State): State {
  const block = blockWith(state, state.trail.at(-1));
  if (block < 0) return goTo({ ...state, trail: [] }, state.cursor - 1);
  const cleared = new Map(state.blocks[block].changes.map(({ id }) => [id, undefined]));
  const trail = state.trail.filter((id) => !cleared.has(id));
  return goTo({ ...withAnswers(state, cleared), trail }, block);
}

/** Takes back what the last answering key did. */
export function undo(state: State): State {
  const replaced = state.history.at(-1);
  if (!replaced) return { ...state, message: "There is no answer to take back." };
  const next = { ...withAnswers(state, replaced), history: state.history.slice(0, -1), trail: [] };
  return goTo(next, blockWith(next, [...replaced.keys()][0]));
}
