/** Works out which steps made each pending change, by replaying the edits that the steps recorded. */
import type { FileChange, Part } from "../review/file_change.ts";
import { sameVersion } from "./contents.ts";
import { hunksOf } from "./entries.ts";
import { type Entry, type History, isStep, type Revision } from "./history.ts";

type Steps = readonly number[];

/** Who made one version of a file. */
interface Blame {
  /** For line `n`, slot `2n + 1`. For lines deleted just before it, slot `2n`. Each holds an index into `sets`. */
  slots: Int32Array;
  /** Only grows, and is shared by the versions of a file. The first is empty. */
  sets: Steps[];
  /** The steps since the file was last unchanged: all of them, and those that did one kind of thing. */
  all: Steps;
  mode: Steps;
  place: Steps;
}

/** Stands for a change that no step has recorded yet, such as that of a command which is still running. */
const UNRECORDED = 0;
/** Two diffs can place the same edit a few lines apart. */
const NEARBY_SLOTS = 60;

const cache = new WeakMap<Revision, Blame>();

/** Sets `steps` on every part. It is empty where the history does not know. Returns whether all the changes are recorded. */
export function attributeSteps(history: History, files: readonly FileChange[]): boolean {
  let isRecorded = true;
  for (const file of files) {
    const blame = file.ignored ? noBlame() : currentBlame(history, file);
    isRecorded &&= !blame.all.includes(UNRECORDED);
    const source = file.from === undefined ? undefined : history.revisions.get(file.from);
    const removal = source ? blameAt(history, source, source.length - 1).place : [];
    for (const part of file.parts) {
      const steps = file.ignored ? [] : stepsOf(part, blame, removal);
      part.steps = steps.includes(UNRECORDED) ? [] : [...steps];
    }
  }
  return isRecorded;
}

function stepsOf({ kind, hunk }: Part, blame: Blame, removal: Steps): Steps {
  if (kind === "mode") return blame.mode;
  if (kind === "rename") return union(blame.place, removal);
  if (!hunk) return blame.all;
  const [first, last] = [2 * hunk.newStart, 2 * (hunk.newStart + hunk.newLines)];
  for (let reach = 0; reach <= NEARBY_SLOTS; reach += 2) {
    const steps = stepsIn(blame, Math.max(0, first - reach), last + reach);
    if (steps.length > 0) return steps;
  }
  return blame.place;
}

function currentBlame(history: History, { path, from, before, after }: FileChange): Blame {
  const revisions = history.revisions.get(path) ?? [];
  const blame = blameAt(history, revisions, revisions.length - 1);
  // A renamed file has no earlier version at its new path, unless a step recorded one there.
  const unchanged = from === undefined ? before : undefined;
  const recorded = history.pending.has(path) ? history.pending.get(path)!.after : unchanged;
  if (sameVersion(recorded, after)) return blame;
  const entry = { base: before, before: recorded, after };
  return next(blame, { ...entry, hunks: hunksOf(entry, after) } as Entry, UNRECORDED);
}

/** Returns the blame of a path once its revision at `position` was made. */
function blameAt(history: History, revisions: readonly Revision[], position: number): Blame {
  let start = position;
  while (start >= 0 && !cache.has(revisions[start])) start--;
  let blame = cache.get(revisions[start]) ?? noBlame();
  for (let at = start + 1; at <= position; at++) {
    const revision = revisions[at];
    const { event, from, before, after } = revision;
    if (before === after) continue;
    // A rewind or a restore brings back a version, and with it those who made that version.
    const earlier = event.kind === "step"
      ? -1
      : revisions.findLastIndex((other, index) => index < at && sameVersion(other.after, after));
    if (earlier >= 0) {
      blame = blameAt(history, revisions, earlier);
      continue;
    }
    if (from !== undefined) {
      const source = history.revisions.get(from)!;
      blame = blameAt(
        history,
        source,
        source.findLastIndex((old) => old.event.index < event.index),
      );
    }
    blame = next(blame, revision, isStep(event) ? event.number : undefined);
  }
  if (position >= 0) cache.set(revisions[position], blame);
  return blame;
}

function noBlame(): Blame {
  return { slots: new Int32Array(), sets: [[]], all: [], mode: [], place: [] };
}

/** Returns the blame after one more edit. Without `step`, Weir made it, and it only moves lines. */
function next(blame: Blame, entry: Entry, step: number | undefined): Blame {
  const { base, before, after, from, hunks } = entry;
  const own = step === undefined ? [] : [step];
  const startsAfresh = step !== undefined && from === undefined && sameVersion(base, before);
  const { all, mode, place } = startsAfresh ? noBlame() : blame;
  const changesPlace = !before || !after;
  return {
    sets: blame.sets,
    slots: hunks ? edited(blame, hunks, own) : new Int32Array(),
    all: union(all, own),
    mode: before?.mode === after?.mode ? mode : union(mode, own),
    place: changesPlace ? union(place, own) : place,
  };
}

function edited(blame: Blame, hunks: readonly number[], own: Steps): Int32Array {
  if (hunks.length === 0) return blame.slots;
  let length = Math.max(blame.slots.length, 2 * (hunks.at(-4)! + hunks.at(-3)!) + 1);
  for (let at = 0; at < hunks.length; at += 4) length += 2 * (hunks[at + 2] - hunks[at + 1]);
  const slots = new Int32Array(length);
  let [read, written] = [0, 0];
  for (let at = 0; at < hunks.length; at += 4) {
    const [oldStart, oldLines, newLines, wasPending] = hunks.slice(at, at + 4);
    const [first, last] = [2 * oldStart, 2 * (oldStart + oldLines)];
    slots.set(blame.slots.subarray(read, first), written);
    written += first - read;
    // Lines that were already pending also keep the steps that made them earlier.
    const set = blame.sets.push(union(wasPending ? stepsIn(blame, first, last) : [], own)) - 1;
    if (newLines === 0) slots[written] = set;
    for (let line = 0; line < newLines; line++) slots[written + 2 * line + 1] = set;
    [read, written] = [last + 1, written + 2 * newLines + 1];
  }
  slots.set(blame.slots.subarray(read), written);
  return slots;
}

function stepsIn({ slots, sets }: Blame, first: number, last: number): Steps {
  let steps: Steps = [];
  for (const set of new Set(slots.subarray(first, last + 1))) steps = union(steps, sets[set]);
  return steps;
}

/** Both are in rising order, and so is the result. */
function union(a: Steps, b: Steps): Steps {
  if (a.length === 0 || b.length === 0) return a.length === 0 ? b : a;
  if (b[0] > a.at(-1)!) return a.concat(b);
  return [...new Set([...a, ...b])].sort((x, y) => x - y);
}
