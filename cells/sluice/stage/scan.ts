/** Finds how one side differs from the base. Against an empty base, that is a survey of the whole side. */
import { causeOf, errorCode, stopIfAborted } from "../../../core/errors.ts";
import { namesIn } from "../../../core/files.ts";
import type { Stat } from "../../../core/runtime/mod.ts";
import { formatBytes } from "../../../core/text.ts";
import { sleep } from "../../../core/wait.ts";
import type { Conflict } from "../data.ts";
import type { Matcher } from "./ignore_rules.ts";
import type { Entries } from "./index_file.ts";
import { type Item, same } from "./item.ts";
import type { Pack } from "./pack.ts";
import { ancestorsOf, childOf, nameOf, parentOf } from "./paths.ts";
import { Prescan } from "./prescan.ts";
import type { Found, Tree } from "./tree.ts";
import { settledStamp, stampOf, UNKNOWN } from "./stamp.ts";

export interface Difference {
  path: string;
  before?: Item;
  after?: Found;
}

export interface ScanRules {
  excludes: Matcher;
  /** Decides for paths that the base lacks. */
  ignores?: Matcher;
  /** Paths, with their folders, that no rule ignores. */
  keep?: Iterable<string>;
  /** More of those: what the repository in a folder tracks. */
  tracked?(folder: string): Promise<string[]>;
  maxFileBytes?: number;
  /** The scan gives up soon after new files exceed this. */
  maxBytes?: number;
  signal?: AbortSignal;
}

export const EXCLUDED = 'it matches "exclude"';

/** These mark a Python environment and a cache, such as cargo's `target`, whatever the folder's name. */
const GENERATED = ["pyvenv.cfg", "CACHEDIR.TAG"];

/** How many more entries are looked at past `maxBytes`, so that the largest folders can be named. */
const OVERRUN = 20_000;

export class Scan {
  /** A folder comes before what it holds. */
  readonly differences: Difference[] = [];
  /** The outermost ignored paths. */
  readonly ignored: Found[] = [];
  readonly skipped: Conflict[] = [];
  /** The folders that hold a `.git`. */
  readonly repositories: string[] = [];
  /** The new folders that hold nothing at all. */
  readonly emptyFolders = new Set<string>();
  /** The size of the new files. */
  bytes = 0;
  readonly startedAt: number = Date.now();

  #side: Tree;
  #rules: ScanRules;
  #keep = new Set<string>();
  #base: Entries = new Map();
  #unexplored: string[] = [];
  /** What renewed stamps spare the next scan, in files of ordinary size. */
  #renewed = 0;
  #visits = 0;
  #rested = performance.now();

  constructor(side: Tree, rules: ScanRules) {
    this.#side = side;
    this.#rules = rules;
    this.#keepAll(rules.keep ?? []);
  }

  /**
   * Compares every path of the base, and explores what is new. A folder is listed only if its stamp
   * has changed, and a file is read only if its stamp has. Stamps found good are renewed in `base`.
   */
  async compare(base: Entries, pack: Pack, which: "stage" | "real"): Promise<this> {
    this.#base = base;
    const { runtime } = this.#side;
    const closed = new Map<string, "gone" | "unreadable">();
    const listings = new Map<string, Set<string>>();

    using ahead = new Prescan(this.#side, base);
    let stamps: ArrayLike<number> | undefined;
    let position = -1;

    for (const [path, entry] of base) {
      if (this.#isTired()) await this.#rest();
      if (++position === ahead.start) stamps = await ahead.stamps;
      const above = closed.size > 0 ? closed.get(parentOf(path)) : undefined;
      if (above === "unreadable") {
        closed.set(path, above);
        continue;
      }
      const known = entry[which];
      if (!above && known !== UNKNOWN && stamps?.[position - ahead.start] === known) continue;
      try {
        let stat = above ? undefined : runtime.lstat(this.#side.full(path));
        if (stat && stampOf(stat) === known) continue;
        // On a disk that folds case, only the listing shows that a name has changed.
        if (path !== "" && listings.get(parentOf(path))?.has(nameOf(path)) === false) {
          stat = undefined;
        }
        if (entry.type === "folder" && stat?.type !== "folder") closed.set(path, "gone");
        if (stat && !this.#isReviewable(path, stat)) continue;

        const before = pack.item(entry);
        const after = stat && this.#side.at(path, stat);
        let settled = path === "" || same(before, after);
        if (!settled) this.#differs({ path, before, after });
        if (stat?.type === "folder") {
          const names = await this.#explore(path);
          listings.set(path, new Set(names));
          // What a folder holds beyond the base must be looked at every time, because rules change.
          settled &&= names.every((name) => base.has(childOf(path, name)));
        }
        if (settled && stat) {
          entry[which] = settledStamp(stat, this.startedAt);
          if (entry[which] !== UNKNOWN) this.#renewed += 1 + entry.size / 65_536;
        }
      } catch (error) {
        this.#skip(path, error);
        closed.set(path, "unreadable");
      }
    }
    return await this.#exploreNew();
  }

  /** Explores these paths, and all below them, as new. */
  async survey(paths: readonly string[]): Promise<this> {
    for (const path of paths) {
      if (path === "") this.#unexplored.push(path);
      else this.#meet(path);
    }
    return await this.#exploreNew();
  }

  /** Whether the renewed stamps spare the next scan more than storing them costs. */
  get isWorthSaving(): boolean {
    return this.#renewed >= 100;
  }

  get isOverLimit(): boolean {
    return this.bytes > (this.#rules.maxBytes ?? Infinity);
  }

  async #exploreNew(): Promise<this> {
    let lastVisit = Infinity;
    for (let next = 0; next < this.#unexplored.length && this.#visits < lastVisit; next++) {
      const folder = this.#unexplored[next];
      try {
        if ((await this.#explore(folder)).length === 0) this.emptyFolders.add(folder);
      } catch (error) {
        if (folder === "") throw error;
        this.#skip(folder, error);
      }
      if (this.isOverLimit) lastVisit = Math.min(lastVisit, this.#visits + OVERRUN);
    }
    return this;
  }

  async #explore(folder: string): Promise<string[]> {
    const names = namesIn(this.#side.runtime, this.#side.full(folder)).sort();
    const isGit = (name: string) => name.toLowerCase() === ".git";
    if (names.some(isGit)) {
      this.repositories.push(folder);
      this.#keepAll(await this.#rules.tracked?.(folder) ?? []);
    }
    for (const [index, name] of names.entries()) {
      if (this.#isTired()) await this.#rest();
      const path = childOf(folder, name);
      // Two names that are not UTF-8 can decode alike.
      if (name === names[index - 1]) this.#missing(path);
      else if (!isGit(name) && !this.#base.has(path)) this.#meet(path);
    }
    return names;
  }

  #meet(path: string): void {
    try {
      const stat = this.#side.runtime.lstat(this.#side.full(path));
      if (!stat) return this.#missing(path);
      const isFolder = stat.type === "folder";
      if (this.#rules.excludes(path, isFolder)) {
        return void this.skipped.push({ path, reason: EXCLUDED });
      }
      if (stat.type !== "special" && this.#isIgnored(path, isFolder)) {
        this.ignored.push(this.#side.at(path, stat));
      } else if (this.#isReviewable(path, stat)) {
        this.differences.push({ path, after: this.#side.at(path, stat) });
        if (isFolder) this.#unexplored.push(path);
        else this.bytes += stat.size;
      }
    } catch (error) {
      this.#skip(path, error);
    }
  }

  #isIgnored(path: string, isFolder: boolean): boolean {
    const { ignores } = this.#rules;
    // Each path is met once, and a large repository has many to keep in memory.
    if (!ignores || this.#keep.delete(path)) return false;
    const holds = (name: string) => this.#side.runtime.lstat(this.#side.full(`${path}/${name}`));
    return ignores(path, isFolder) || isFolder && GENERATED.some(holds);
  }

  #isReviewable(path: string, { type, size }: Stat): boolean {
    const limit = this.#rules.maxFileBytes ?? Infinity;
    if (type !== "special" && !(type === "file" && size > limit)) return true;
    const reason = type === "special"
      ? "it is a socket, a pipe or a device"
      : `at ${formatBytes(size)} it is over the limit of ${formatBytes(limit)}`;
    this.skipped.push({ path, reason });
    return false;
  }

  #differs(difference: Difference): void {
    const { path, before } = difference;
    if (this.#rules.excludes(path, before?.type === "folder")) {
      this.skipped.push({ path, reason: EXCLUDED });
    } else this.differences.push(difference);
  }

  /** A name that was listed and cannot be found has either just gone, or was changed by decoding. */
  #missing(path: string): void {
    if (path.includes("\ufffd")) this.skipped.push({ path, reason: "its name is not valid UTF-8" });
  }

  #skip(path: string, error: unknown): void {
    this.skipped.push({ path, reason: unreadable(error) });
  }

  #keepAll(paths: Iterable<string>): void {
    for (const path of paths) {
      if (this.#base.has(path)) continue;
      this.#keep.add(path);
      if (!this.#keep.has(parentOf(path))) {
        ancestorsOf(path).forEach((folder) => this.#keep.add(folder));
      }
    }
  }

  /** File calls block, so a long scan pauses now and then for breaks, progress and other calls. */
  #isTired(): boolean {
    return ++this.#visits % 512 === 0 && performance.now() - this.#rested > 50;
  }

  async #rest(): Promise<void> {
    await sleep(0);
    stopIfAborted(this.#rules.signal);
    this.#rested = performance.now();
  }
}

/** The reason to leave out a file that cannot be read. Any other fault is thrown again, so that it hides no change. */
export function unreadable(error: unknown): string {
  const aboutTheFile = ["EACCES", "EPERM", "ENOENT", "EISDIR", "EINVAL", "ENAMETOOLONG", "EBUSY"];
  if (!aboutTheFile.includes(errorCode(error) ?? "") && (error as Error).name !== "InvalidData") {
    throw error;
  }
  return `it cannot be read: ${causeOf(error)}`;
}
