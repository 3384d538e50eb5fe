/** Reads a selection, and decides whether this reader may have it. */
import { WeirError } from "../../../core/errors.ts";
import { groupBy } from "../../../core/group_by.ts";
import { count, listFirst, quoted, runsOf, suggest } from "../../../core/text.ts";
import { ancestorsOf, withAncestors } from "../stage/paths.ts";
import type { Stage } from "../stage/stage.ts";
import type { Selection } from "../verbs.ts";
import { type FileChange, numbersOf, pathsOf } from "./file_change.ts";
import type { Mark } from "./marks.ts";
import type { Pending } from "./pending.ts";

interface Selecting {
  verb: "apply" | "discard";
  session?: string;
  /** What the reader has been shown, if they have reviewed. */
  mark?: Mark & { at: number };
  /** Returns a reader's path as one below the workspace, or undefined when it is outside. */
  locate(path: string): string | undefined;
}

const NUMBERS = /^(\d+)(?:\s*-\s*(\d+))?$/;
const ID = /^id:(.+)$/;
const STEP = /^step:(\d+)$/;
/** A quoted path, a range with spaces in it, or a plain word. */
const WORDS = /"([^"]+)"|'([^']+)'(?=$|[\s,])|\d+\s*-\s*\d+(?=$|[\s,])|[^\s,]+/g;
/** The most words and commas in one path. */
const LONGEST_PATH = 24;

/** Splits a selection. A path may hold commas and spaces, so the longest run that `isKnown` wins. */
export function splitSelection(selection: Selection, isKnown: (text: string) => boolean): string[] {
  return [selection].flat().flatMap((text) => {
    const words = [...text.matchAll(WORDS)];
    if (words.length > 0 && isPath(text) && isKnown(text)) return [text];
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
  return part !== "all" && !NUMBERS.test(part) && !ID.test(part) && !STEP.test(part);
}

/** Whether a part of a selection needs the changes' steps. */
export function namesStep(part: string): boolean {
  return STEP.test(part);
}

/** Returns the numbers that a selection means. One part that is unknown, or that the reader has not seen, refuses the whole. */
export function select(
  stage: Stage,
  pending: Pending,
  selection: Selection,
  selecting: Selecting,
): Set<number> {
  const selector = new Selector(stage, pending, selecting);
  const parts = splitSelection(selection, (text) => selector.filesAt(text) !== undefined);
  if (parts.length === 0) {
    const advice = "select all, numbers such as 1,3-5, or a path";
    throw new WeirError("usage", `Cannot ${selecting.verb}: ${advice}.`);
  }
  const chosen = new Set(parts.flatMap((part) => selector.read(part)));
  selector.checkNeeds(chosen);
  return chosen;
}

class Selector {
  #stage: Stage;
  #pending: Pending;
  #selecting: Selecting;
  #owners = new Map<number, FileChange>();
  #ids = new Map<string, number>();
  #grouped?: Map<string, FileChange[]>;
  #done: Set<number>;
  #seen: Set<number>;

  constructor(stage: Stage, pending: Pending, selecting: Selecting) {
    this.#stage = stage;
    this.#pending = pending;
    this.#selecting = selecting;
    const { files, numbering } = pending;
    for (const file of files) {
      for (const { number, id } of file.parts) {
        this.#owners.set(number, file);
        this.#ids.set(id, number);
      }
    }
    this.#done = new Set([...numbering.applied, ...numbering.discarded]);
    this.#seen = new Set(selecting.mark?.series === numbering.series ? selecting.mark.seen : []);
  }

  /** The changed files at or under each path. */
  get #byPath(): Map<string, FileChange[]> {
    return this.#grouped ??= groupBy(
      this.#pending.files,
      (file) => withAncestors(pathsOf(file)).add(""),
    );
  }

  filesAt(text: string): FileChange[] | undefined {
    return this.#byPath.get(this.#selecting.locate(text) ?? "..");
  }

  /** Returns the numbers of one part of a selection. */
  read(part: string): number[] {
    const [, id] = ID.exec(part) ?? [];
    // An id names exactly what the reader saw, so it needs no mark.
    if (id !== undefined) return [this.#numberWithId(part, id)];
    const [, first, last = first] = NUMBERS.exec(part) ?? [];
    const numbers = first === undefined ? this.#numbersAt(part) : this.#range(part, +first, +last);
    const unseen = numbers.filter((number) => !this.#maySelect(number));
    if (unseen.length === 0) return numbers;
    const paths = listFirst([...new Set(unseen.map((number) => this.#owners.get(number)!.path))]);
    const reason = `it has ${count(unseen.length, "change")} newer than your last review`;
    throw this.#refuse("refused", part, `${reason}, in ${paths}. ${this.#again}`);
  }

  /** A change cannot land without what it needs, and that cannot be dropped without it. */
  checkNeeds(chosen: ReadonlySet<number>): void {
    for (const { number, needs = [] } of this.#pending.files.flatMap((file) => file.parts)) {
      for (const needed of needs) {
        const [one, other] = this.#selecting.verb === "apply" ? [number, needed] : [needed, number];
        if (!chosen.has(one) || chosen.has(other)) continue;
        const reason = `it depends on change ${other}, to ${
          quoted(this.#owners.get(other)!.path)
        }.`;
        throw this.#refuse("refused", String(one), `${reason} Select both.`);
      }
    }
  }

  #numberWithId(part: string, id: string): number {
    const number = this.#ids.get(id);
    if (number !== undefined) return number;
    throw this.#refuse("refused", part, `that change is no longer pending. ${this.#again}`);
  }

  #numbersOfStep(part: string, step: number): number[] {
    const parts = this.#pending.files.flatMap(({ parts }) => parts).filter(({ steps }) =>
      steps?.includes(step)
    );
    const own = parts.filter(({ steps }) => steps!.length === 1).map(({ number }) => number);
    if (own.length > 0) return own;
    const shared = parts.length === 0
      ? ""
      : ` It shares ${ranges(parts.map(({ number }) => number))} with other steps.`;
    throw this.#refuse("usage", part, `no pending change was made by that step alone.${shared}`);
  }

  #numbersAt(part: string): number[] {
    const [, step] = STEP.exec(part) ?? [];
    if (step !== undefined) return this.#numbersOfStep(part, Number(step));
    const files = part === "all" ? this.#pending.files : this.filesAt(part);
    if (files) return numbersOf(files);
    const advice = this.#byPath.has(part) && " A path starts from the current folder." ||
      suggest(part, [...this.#byPath.keys()].slice(0, 2000).filter(Boolean)) ||
      " Select all, numbers such as 1,3-5, or the path of a changed file or folder.";
    throw this.#refuse("usage", part, `no pending change has that path.${advice}`);
  }

  #range(part: string, first: number, last: number): number[] {
    const { files, numbering } = this.#pending;
    const { mark } = this.#selecting;
    if (files.length > 0 && mark && mark.series !== numbering.series) {
      const reason = "the changes that you reviewed are gone, and the numbers have started again.";
      throw this.#refuse("refused", part, `${reason} ${this.#again}`);
    }
    if (first > last) throw this.#refuse("usage", part, "a range runs upward.");
    if (files.length === 0) throw this.#refuse("usage", part, "nothing is pending.");
    if (first < 1 || last > numbering.last) {
      const missing = `there is no change ${first < 1 ? 0 : last}`;
      throw this.#refuse(
        "usage",
        part,
        `${missing}. Pending: ${ranges([...this.#owners.keys()])}.`,
      );
    }
    const numbers = Array.from({ length: last - first + 1 }, (_, index) => first + index)
      .filter((number) => !this.#done.has(number));
    if (numbers.length === 0) {
      throw this.#refuse("refused", part, "it has been applied or discarded already.");
    }
    const altered = numbers.find((number) => !this.#owners.has(number));
    if (!altered) return numbers;
    throw this.#refuse("refused", String(altered), `it changed after your review. ${this.#again}`);
  }

  /** A reader who has not reviewed, or whose reviewed changes have all landed, may select anything. */
  #maySelect(number: number): boolean {
    const { mark } = this.#selecting;
    return !mark || mark.finished || this.#seen.has(number) ||
      this.#isNamedAndOlder(this.#owners.get(number)!, mark.at);
  }

  /**
   * An ignored file gets its number only when it is named, though it may be older than the review.
   * Its ignored folders must be older too, because moving a folder changes no time inside it.
   */
  #isNamedAndOlder({ path }: FileChange, reviewedAt: number): boolean {
    const { opened, state: { coverage } } = this.#pending;
    const isOlder = (path: string) => {
      const stat = this.#stage.tree.item(path)?.stat;
      return stat !== undefined && Math.max(stat.mtime, stat.ctime * 1000) <= reviewedAt;
    };
    const folders = ancestorsOf(path).filter((folder) => coverage.isOpenedIgnored(folder));
    return opened.has(path) && [...folders, path].every(isOlder);
  }

  get #again(): string {
    return this.#selecting.session === undefined
      ? 'Run "weir diff" again.'
      : "Call sluice_diff again.";
  }

  #refuse(kind: "usage" | "refused", part: string, reason: string): WeirError {
    return new WeirError(kind, `Cannot ${this.#selecting.verb} ${quoted(part)}: ${reason}`);
  }
}

/** `1-3, 7`. */
export function ranges(numbers: readonly number[]): string {
  return listFirst(runsOf(numbers), 20);
}
