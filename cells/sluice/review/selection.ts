/** Reads a selection, and decides whether this reader may have it. */
import { WeirError } from "../../../core/errors.ts";
import { count, listFirst, quoted, runsOf, suggest } from "../../../core/text.ts";
import { ancestorsOf } from "../stage/paths.ts";
import { Found } from "../stage/tree.ts";
import type { Selection } from "../verbs.ts";
import { type FileChange, pathsOf } from "./file_change.ts";
import type { Pending } from "./pending.ts";

interface Selecting {
  verb: "apply" | "discard";
  session?: string;
  /** A reader's path as one below the workspace, or undefined when it is outside. */
  locate(path: string): string | undefined;
}

const NUMBERS = /^(\d+)(?:\s*-\s*(\d+))?$/;
/** A quoted path, a range with spaces in it, or a plain word. */
const WORDS = /"([^"]+)"|'([^']+)'(?=$|[\s,])|\d+\s*-\s*\d+(?=$|[\s,])|[^\s,]+/g;
/** The most words and commas in one path. */
const LONGEST_PATH = 24;

/** What a reader runs to review. */
function reviewCommand(session: string | undefined): string {
  return session === undefined ? 'Run "weir diff"' : "Call sluice_diff";
}

/** Splits a selection. A path may hold commas and spaces, so the longest run that `isKnown` wins. */
export function splitSelection(selection: Selection, isKnown: (text: string) => boolean): string[] {
  return [selection].flat().flatMap((text) => {
    const words = [...text.matchAll(WORDS)];
    if (words.length > 0 && !NUMBERS.test(text) && isKnown(text)) return [text];
    const parts = [];
    for (let first = 0, last; first < words.length; first = last + 1) {
      const run = (to: number) =>
        text.slice(words[first].index, words[to].index + words[to][0].length);
      last = Math.min(words.length - 1, first + LONGEST_PATH);
      while (last > first && !isKnown(run(last))) last--;
      parts.push(last > first ? run(last) : words[first][1] ?? words[first][2] ?? words[first][0]);
    }
    return parts;
  });
}

/** Whether a part of a selection is a path. A file named `all` or `3` is selected as `./all` or `./3`. */
export function isPath(part: string): boolean {
  return part !== "all" && !NUMBERS.test(part);
}

/** The numbers that a selection means. One part that is unknown, or newer than the reader's review, refuses the whole. */
export function select(
  pending: Pending,
  selection: Selection,
  { verb, session, locate }: Selecting,
): Set<number> {
  const { files, ledger } = pending;
  const owners = new Map(
    files.flatMap((file) => file.parts.map(({ number }) => [number, file] as const)),
  );
  const byPath = new Map<string, FileChange[]>();
  for (const file of files) {
    for (const path of new Set(pathsOf(file).flatMap((path) => ["", ...ancestorsOf(path), path]))) {
      byPath.get(path)?.push(file) ?? byPath.set(path, [file]);
    }
  }
  const named = (text: string) => byPath.get(locate(text) ?? "..");
  const refuse = (kind: "usage" | "refused", part: string, reason: string) =>
    new WeirError(kind, `Cannot ${verb} ${quoted(part)}: ${reason}`);
  const again = `${reviewCommand(session)} again.`;
  const settled = ledger.settled();

  function numbersOf(part: string): number[] {
    const [, first, last = first] = NUMBERS.exec(part) ?? [];
    if (first === undefined) {
      const found = part === "all" ? files : named(part);
      if (found) return found.flatMap((file) => file.parts.map(({ number }) => number));
      const advice = byPath.has(part) && " A path starts from the current folder." ||
        suggest(part, [...byPath.keys()].slice(0, 2000).filter(Boolean)) ||
        " Select all, numbers such as 1,3-5, or the path of a changed file or folder.";
      throw refuse("usage", part, `no pending change has that path.${advice}`);
    }
    if (+first > +last) throw refuse("usage", part, "a range runs upward.");
    if (files.length === 0) throw refuse("usage", part, "nothing is pending.");
    if (+first < 1 || +last > ledger.last) {
      const missing = `there is no change ${+first < 1 ? 0 : last}`;
      throw refuse("usage", part, `${missing}. Pending: ${ranges([...owners.keys()])}.`);
    }
    const numbers = Array.from({ length: +last - +first + 1 }, (_, index) => +first + index)
      .filter((number) => !settled.has(number));
    if (numbers.length === 0) {
      throw refuse("refused", part, "it has been applied or discarded already.");
    }
    const altered = numbers.find((number) => !owners.has(number));
    if (altered) throw refuse("refused", String(altered), `it changed after your review. ${again}`);
    return numbers;
  }

  const parts = splitSelection(selection, (text) => named(text) !== undefined);
  if (parts.length === 0) {
    throw new WeirError("usage", `Cannot ${verb}: select all, numbers such as 1,3-5, or a path.`);
  }
  const seen = ledger.reviewOf(session);
  const review = seen === "lapsed" ? undefined : seen;
  const stale = seen === "lapsed" && files.length > 0 && parts.find((part) => NUMBERS.test(part));
  if (stale) {
    const reason = "the changes that you reviewed are gone, and the numbers have started again.";
    throw refuse("refused", stale, `${reason} ${again}`);
  }
  // An ignored file gets its number only when it is named, though it may be older than the review.
  const predates = ({ path, after }: FileChange) =>
    pending.broughtIn.has(path) && after instanceof Found &&
    Math.max(after.stat.mtime, after.stat.ctime * 1000) <= review!.at;
  const chosen = new Set(parts.flatMap((part) => {
    const numbers = numbersOf(part);
    const newer = numbers.filter((number) =>
      review && !review.covers(number) && !predates(owners.get(number)!)
    );
    if (newer.length === 0) return numbers;
    const paths = listFirst([...new Set(newer.map((number) => owners.get(number)!.path))]);
    const reason = `it has ${count(newer.length, "change")} newer than your last review`;
    throw refuse("refused", part, `${reason}, in ${paths}. ${again}`);
  }));

  // A change cannot land without what it needs, nor can that be dropped from under it.
  for (const { number, needs = [] } of files.flatMap((file) => file.parts)) {
    for (const needed of needs) {
      const [one, other] = verb === "apply" ? [number, needed] : [needed, number];
      if (!chosen.has(one) || chosen.has(other)) continue;
      const reason = `it depends on change ${other}, to ${quoted(owners.get(other)!.path)}.`;
      throw refuse("refused", String(one), `${reason} Select both.`);
    }
  }
  return chosen;
}

/** `1-3, 7`. */
export function ranges(numbers: readonly number[]): string {
  return listFirst(runsOf(numbers), 20);
}
