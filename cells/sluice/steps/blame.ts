/** Works out which steps made each pending change, by replaying the edits that the steps recorded. */
import type { FileChange, Part } from "../review/file_change.ts";
import { sameVersion } from "./contents.ts";
import { hunksOf } from "./entries.ts";
import { type Entry, type History, isStep, type Revision } from "./history.ts";

type Steps = readonly number[];

/** A range of slots, both ends included. Line `n` is slot `2n + 1`, and lines deleted just before it are slot `2n`. */
interface Span {
  first: number;
  last: number;
  steps: Steps;
}

/** Who made one version of a file. */
interface Blame {
  /** The edited places, in order. They do not overlap. */
  spans: readonly Span[];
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
    const steps = stepsIn(blame.spans, first - reach, last + reach);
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
  return { spans: [], all: [], mode: [], place: [] };
}

/** Returns the blame after one more edit. Without `step`, Weir made it, and it only moves lines. */
function next(blame: Blame, entry: Entry, step: number | undefined): Blame {
  const { base, before, after, from, hunks } = entry;
  const own = step === undefined ? [] : [step];
  const startsAfresh = step !== undefined && from === undefined && sameVersion(base, before);
  const { all, mode, place } = startsAfresh ? noBlame() : blame;
  const changesPlace = !before || !after;
  return {
    spans: hunks ? edited(blame.spans, hunks, own) : [],
    all: union(all, own),
    mode: before?.mode === after?.mode ? mode : union(mode, own),
    place: changesPlace ? union(place, own) : place,
  };
}

function edited(spans: readonly Span[], hunks: readonly number[], own: Steps): Span[] {
  const result: Span[] = [];
  let [unread, shift] = [0, 0];
  const keepUpTo = (end: number) => {
    for (const { first, last, steps } of overlapping(spans, unread, end)) {
      result.push({
        first: Math.max(first, unread) + shift,
        last: Math.min(last, end) + shift,
        steps,
      });
    }
  };
  for (let at = 0; at < hunks.length; at += 4) {
    const [oldStart, oldLines, newLines, wasPending] = hunks.slice(at, at + 4);
    const [first, last] = [2 * oldStart, 2 * (oldStart + oldLines)];
    keepUpTo(first - 1);
    // Lines that were already pending also keep the steps that made them earlier.
    const steps = union(wasPending ? stepsIn(spans, first, last) : [], own);
    const start = first + shift;
    result.push(
      newLines === 0
        ? { first: start, last: start, steps }
        : { first: start + 1, last: start + 2 * newLines - 1, steps },
    );
    [unread, shift] = [last + 1, shift + 2 * (newLines - oldLines)];
  }
  keepUpTo(Infinity);
  return result;
}

function stepsIn(spans: readonly Span[], first: number, last: number): Steps {
  // A single slot lies between two lines, so only a deletion can be in it.
  return overlapping(spans, first, last)
    .filter((span) => first < last || span.first === first)
    .reduce<Steps>((steps, span) => union(steps, span.steps), []);
}

function overlapping(spans: readonly Span[], first: number, last: number): readonly Span[] {
  let [start, high] = [0, spans.length];
  while (start < high) {
    const middle = (start + high) >> 1;
    if (spans[middle].last < first) start = middle + 1;
    else high = middle;
  }
  let end = start;
  while (end < spans.length && spans[end].first <= last) end++;
  return spans.slice(start, end);
}

/** Both are in rising order, and so is the result. */
function union(a: Steps, b: Steps): Steps {
  if (a.length === 0 || b.length === 0) return a.length === 0 ? b : a;
  if (b[0] > a.at(-1)!) return a.concat(b);
  return [...new Set([...a, ...b])].sort((x, y) => x - y);
}
