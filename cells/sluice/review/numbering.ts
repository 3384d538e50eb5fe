import { groupBy } from "../../../core/group_by.ts";
import * as v from "valibot";
import { readText, replaceDurably } from "../../../core/files.ts";
import { join } from "../../../core/std/path.ts";
import { randomName } from "../../../core/text.ts";
import { digest } from "../stage/item.ts";
import { readStored } from "../stage/record.ts";
import type { Stage } from "../stage/stage.ts";
import type { FileChange, Numbered, Part } from "./file_change.ts";

/** `review.json`. */
export interface StoredNumbering {
  /** Names this run of numbers. It is empty while nothing is pending, and new when they start again from 1. */
  series: string;
  next: number;
  files: Numbered[];
  applied: number[];
  discarded: number[];
}

/** The numbers that some files had before an apply or a discard, for when that is taken back. */
export type Revival = Pick<StoredNumbering, "series" | "next" | "files">;

export const NUMBERING_FILE = "review.json";
const EMPTY: StoredNumbering = { series: "", next: 1, files: [], applied: [], discarded: [] };
const shape = v.object({
  series: v.string(),
  next: v.number(),
  files: v.array(v.any()),
  applied: v.array(v.number()),
  discarded: v.array(v.number()),
});

/** Which number means which change. An immutable value. */
export class Numbering {
  readonly #stored: StoredNumbering;
  /** A path has a second entry while its earlier numbers are being revived. */
  #byPath?: Map<string, Numbered[]>;

  private constructor(stored: StoredNumbering) {
    this.#stored = stored.files.length === 0 ? EMPTY : stored;
  }

  static read({ runtime, folder }: Stage): Numbering {
    return new Numbering(readStored(folder, NUMBERING_FILE, (path) => {
      const text = readText(runtime, path);
      return text === undefined ? EMPTY : v.parse(shape, JSON.parse(text));
    }));
  }

  get series(): string {
    return this.#stored.series;
  }

  /** The highest number given out. */
  get last(): number {
    return this.#stored.next - 1;
  }

  get applied(): readonly number[] {
    return this.#stored.applied;
  }

  get discarded(): readonly number[] {
    return this.#stored.discarded;
  }

  /** Returns a file's changes as they were last numbered. */
  entriesFor(path: string): readonly Numbered[] {
    this.#byPath ??= groupBy(this.#stored.files, ({ path }) => [path]);
    return this.#byPath.get(path) ?? [];
  }

  /** Gives each part the number and id that it had, or else new ones. Returns the numbering of these files. */
  assign(files: readonly FileChange[]): Numbering {
    let { next } = this.#stored;
    const given = new Set<number>();
    for (const file of files) {
      const lookups = this.entriesFor(file.path).map((earlier) => matcher(earlier, file));
      for (const part of file.parts) {
        const known = lookups.map((find) => find(part)).find((old) =>
          old && !given.has(old.number)
        );
        part.number = known?.number ?? next++;
        part.id = known?.id ?? "";
        given.add(part.number);
      }
    }
    files.filter(({ parts }) => parts.some(({ id }) => !id)).forEach(giveIds);
    const isGone = (number: number) => !given.has(number);
    return new Numbering({
      series: this.series || randomName(12),
      next,
      files: files.map(numberedOf),
      applied: this.applied.filter(isGone),
      discarded: this.discarded.filter(isGone),
    });
  }

  /** Returns the numbering once these numbers are applied or discarded, and `left` is what remains. */
  after(
    verb: "apply" | "discard",
    numbers: readonly number[],
    left: readonly Numbered[],
  ): Numbering {
    const list = verb === "apply" ? "applied" : "discarded";
    const files = left.map(numberedOf);
    return new Numbering({ ...this.#stored, files, [list]: [...this[list], ...numbers] });
  }

  revivalOf(files: readonly Numbered[]): Revival {
    return { series: this.series, next: this.#stored.next, files: files.map(numberedOf) };
  }

  /** Returns a numbering that also knows these earlier numbers, unless they have been given out again. */
  reviving(revival: Revival | undefined): Numbering {
    if (!revival) return this;
    // The old series may have gone on after this point, so its readers' marks must not count.
    if (this.series === "") return new Numbering({ ...EMPTY, ...revival, series: randomName(12) });
    if (this.series !== revival.series) return this;
    return new Numbering({ ...this.#stored, files: [...this.#stored.files, ...revival.files] });
  }

  async save({ runtime, folder }: Stage): Promise<void> {
    const [path, text] = [join(folder, NUMBERING_FILE), JSON.stringify(this.#stored)];
    if (text !== (readText(runtime, path) ?? JSON.stringify(EMPTY))) {
      await replaceDurably(runtime, path, text);
    }
  }
}

function numberedOf({ path, from, digests, parts }: Numbered): Numbered {
  return {
    path,
    from,
    digests,
    parts: parts.map(({ number, id, kind, key, hunk }) => ({ number, id, kind, key, hunk })),
  };
}

/** Returns a function that finds the earlier form of a part of `file`. */
function matcher(earlier: Numbered, file: FileChange): (part: Part) => Part | undefined {
  // Line numbers tell equal hunks apart only while the old file is the same.
  const isSameBase = earlier.digests[0] === file.digests[0];
  const identify = ({ key, hunk }: Part) => isSameBase && hunk ? `${key}@${hunk.oldStart}` : key;
  const [old, now] = [earlier.parts, file.parts].map((parts) => {
    // Two parts with the same identity cannot be told apart, so neither is matched.
    const unique = new Map<string, Part | undefined>();
    for (const part of parts) {
      unique.set(identify(part), unique.has(identify(part)) ? undefined : part);
    }
    return unique;
  });
  return (part) => now.get(identify(part)) && old.get(identify(part));
}

/** An id is made from the change and the file that it first applied to, so a change that comes back gets the same one. */
function giveIds({ path, from, digests, parts }: FileChange): void {
  const hash = (...facts: unknown[]) =>
    digest(JSON.stringify([path, from, digests[0], ...facts])).slice(0, 14);
  const ofFile = parts.some(({ hunk }) => hunk) ? hash() : "";
  for (const part of parts.filter(({ id }) => !id)) {
    // A hunk's key ends in the digest of its lines.
    part.id = part.hunk
      ? `${ofFile}.${part.hunk.oldStart}.${part.key.split(" ").at(-1)!.slice(0, 14)}`
      : hash(part.key);
  }
}
