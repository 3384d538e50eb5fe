import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import type { Numbering } from "./numbering.ts";
import { ReaderFiles } from "./reader_files.ts";

/** What one reader has been shown. */
export interface Mark {
  /** The series that the numbers belong to. */
  series: string;
  seen: number[];
  /** Set once all of them have been applied, and nothing else is pending. */
  finished?: true;
}

/**
 * Who has seen which changes: one small file for each reader. The marks outlive the numbering and
 * the stage, so that a reader's old `1` is not mistaken for a new one.
 */
export class ReviewMarks {
  #runtime: Runtime;
  #files: ReaderFiles;

  constructor({ runtime, folder }: { runtime: Runtime; folder: string }) {
    this.#runtime = runtime;
    this.#files = new ReaderFiles(runtime, join(folder, "shown"));
  }

  /** Returns a reader's mark. `at` is the time of their last review, by the clock that dates the staged files. */
  get(reader: string): Mark & { at: number } | undefined {
    const path = this.#files.pathOf(reader);
    const at = this.#runtime.lstat(path)?.mtime;
    return at === undefined ? undefined : { ...this.#read(path), at };
  }

  /** Records that a reader was shown these numbers. A review with nothing pending clears their mark. */
  async add(reader: string, { series }: Numbering, numbers: readonly number[]): Promise<void> {
    if (series === "") return this.clear(reader);
    const earlier = this.get(reader);
    const seen = new Set([...earlier?.series === series ? earlier.seen : [], ...numbers]);
    await this.set(reader, { series, seen: [...seen] });
    this.#files.removeOld();
  }

  /** `at` is the time of the review, by default now. */
  async set(reader: string, mark: Mark, at?: number): Promise<void> {
    await this.#write(this.#files.pathOf(reader), mark);
    if (at !== undefined) this.#runtime.setTime(this.#files.pathOf(reader), at);
  }

  clear(reader: string): void {
    this.#runtime.remove(this.#files.pathOf(reader));
  }

  /**
   * Ends a series. A reader whose changes were all applied may then select anything, like one who
   * has not reviewed.
   */
  async finish(series: string, applied: ReadonlySet<number>): Promise<void> {
    for (const path of this.#files.paths()) {
      const mark = this.#read(path);
      if (mark.series === series && mark.seen.every((number) => applied.has(number))) {
        await this.#write(path, { series, seen: [], finished: true });
      }
    }
  }

  /** A mark that a power cut has emptied belongs to no series, so it allows nothing. */
  #read(path: string): Mark {
    const text = this.#files.read(path) ?? "";
    try {
      return JSON.parse(text);
    } catch {
      return { series: "unknown", seen: [] };
    }
  }

  #write(path: string, mark: Mark): Promise<void> {
    return this.#files.write(path, JSON.stringify(mark));
  }
}
