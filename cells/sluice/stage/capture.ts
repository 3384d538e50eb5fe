/** Reads a tree on disk into a snapshot. Stamps are its cache: a path whose stamp is unchanged is not read. */
import { stopIfAborted } from "../../../core/errors.ts";
import { isDraftName, namesIn } from "../../../core/files.ts";
import type { Stat } from "../../../core/runtime/mod.ts";
import { formatBytes } from "../../../core/text.ts";
import { sleep } from "../../../core/wait.ts";
import type { Listed } from "./file_list.ts";
import type { Matcher } from "./ignore_rules.ts";
import { type Item, same } from "./item.ts";
import { addWithAncestors, childOf, nameOf, parentOf } from "./paths.ts";
import { Prescan } from "./prescan.ts";
import { type Problem, unreadable } from "./problem.ts";
import { Snapshot } from "./snapshot.ts";
import { stampOf, trustedStamp, UNKNOWN } from "./stamp.ts";
import type { DiskItem, Tree } from "./tree.ts";

export interface CaptureRules {
  excludes: Matcher;
  /** Decides for the paths that the base lacks. */
  ignores?: Matcher;
  /** Paths that no rule ignores. Nor are the folders above them ignored. */
  keep?: Iterable<string>;
  /** Returns more paths to keep: those that the repository in a folder tracks. */
  tracked?(folder: string): string[];
  /** Also accepts weak stamps, so it can miss an edit that puts back a file's mtime. */
  isQuick?: boolean;
  maxFileBytes?: number;
  /** The capture stops soon after the new files exceed this. */
  maxBytes?: number;
  /** Takes the new items as they are found. The snapshot and `items` then lack them. */
  into?: Listed;
  signal?: AbortSignal;
}

/** What a capture found besides the snapshot. */
export interface Findings {
  /** The items that are new or changed. A folder comes before what it holds. */
  items: DiskItem[];
  /** The outermost ignored paths. */
  ignored: DiskItem[];
  /** The paths that cannot be reviewed. The snapshot has them as the base does. */
  skipped: Problem[];
  /** The folders that hold a `.git`. */
  repositories: string[];
  /** The new folders that hold nothing at all. */
  emptyFolders: Set<string>;
  /** The total size of the new files. */
  bytes: number;
  isOverLimit: boolean;
  startedAt: number;
}

export interface Capture extends Findings {
  snapshot: Snapshot;
  /** How much reading the renewed stamps will save the next capture, counted in small files. */
  renewed: number;
}

/** Captures a whole tree. The snapshot shares every unchanged item with `base`. */
export async function capture(tree: Tree, base: Snapshot, rules: CaptureRules): Promise<Capture> {
  const walk = new Walk(tree, base, rules);
  await walk.visitBase();
  await walk.visitNewFolders();
  return { ...walk.findings(), snapshot: base.with(walk.edits), renewed: walk.renewed };
}

/** Captures only these paths, and takes all others to be unchanged. None of them may be a folder of `base`. */
export async function capturePaths(
  tree: Tree,
  base: Snapshot,
  paths: readonly string[],
  rules: CaptureRules,
): Promise<Capture> {
  const walk = new Walk(tree, base, rules);
  for (const path of paths) walk.visit(path);
  await walk.visitNewFolders();
  return { ...walk.findings(), snapshot: base.with(walk.edits), renewed: 0 };
}

/** Lists these paths and everything in them, as if all were new. */
export async function survey(
  tree: Tree,
  paths: readonly string[],
  rules: CaptureRules,
): Promise<Findings> {
  const walk = new Walk(tree, new Snapshot(new Map()), rules);
  for (const path of paths) walk.visitNew(path);
  await walk.visitNewFolders();
  return walk.findings();
}

/** How many more paths are visited past `maxBytes`, so that the largest folders can be named. */
const OVERRUN = 20_000;

function isGit(name: string): boolean {
  return name.toLowerCase() === ".git";
}

/** Git's files and Weir's drafts are never part of a snapshot. */
function isOwnName(name: string): boolean {
  return isGit(name) || isDraftName(name);
}

class Walk {
  readonly edits = new Map<string, DiskItem | undefined>();
  renewed = 0;

  #tree: Tree;
  #base: Snapshot;
  #rules: CaptureRules;
  #startedAt = Date.now();
  #ignored: DiskItem[] = [];
  #skipped: Problem[] = [];
  #repositories: string[] = [];
  #emptyFolders = new Set<string>();
  #bytes = 0;
  #keep = new Set<string>();
  #newFolders: string[] = [];
  #listings = new Map<string, Set<string>>();
  /** The folders of the base that cannot be entered, and why. */
  #closed = new Map<string, "gone" | "unreadable">();
  #visits = 0;
  #pausedAt = performance.now();

  constructor(tree: Tree, base: Snapshot, rules: CaptureRules) {
    this.#tree = tree;
    this.#base = base;
    this.#rules = rules;
    this.#keepAll(rules.keep ?? []);
  }

  findings(): Findings {
    return {
      items: [...this.edits.values()].filter((item) => item !== undefined),
      ignored: this.#ignored,
      skipped: this.#skipped,
      repositories: this.#repositories,
      emptyFolders: this.#emptyFolders,
      bytes: this.#bytes,
      isOverLimit: this.#isOverLimit,
      startedAt: this.#startedAt,
    };
  }

  /** Checks every path of the base, and caches the stamps of those that are unchanged. */
  async visitBase(): Promise<void> {
    const { isStaged } = this.#tree;
    const side = isStaged ? "stageStamp" : "realStamp";
    using ahead = new Prescan(this.#tree, this.#base);
    let position = -1;

    for (const [path, item] of this.#base.entries()) {
      if (this.#shouldPause()) await this.#pause();
      position++;
      const above = this.#closed.size > 0 ? this.#closed.get(parentOf(path)) : undefined;
      if (above === "unreadable") {
        this.#closed.set(path, above);
        continue;
      }
      const stored = item[side] ?? UNKNOWN;
      const cached = this.#rules.isQuick ? Math.abs(stored) : stored;
      if (!above && cached !== UNKNOWN && ahead.at(position) === cached) continue;
      try {
        const stat = above ? undefined : this.#tree.stat(path);
        if (stat && stampOf(stat) === cached) continue;
        let isUnchanged = this.#compare(path, item, stat);
        if (stat?.type === "folder" && this.#closed.get(path) !== "gone") {
          const names = await this.#list(path);
          this.#listings.set(path, new Set(names));
          // A folder with names that the base lacks is listed every time, because rules change.
          isUnchanged &&= names.every((name) => this.#base.has(childOf(path, name)));
        }
        if (isUnchanged && side in item) {
          item[side] = trustedStamp(stat!, this.#startedAt);
          if (item[side] !== UNKNOWN) this.renewed += 1 + item.size / 65_536;
        }
      } catch (error) {
        this.#skipped.push(unreadable(path, error));
        this.#closed.set(path, "unreadable");
      }
    }
  }

  visit(path: string): void {
    if (this.#tree.obstacle(path) !== undefined || isOwnName(nameOf(path))) return;
    const item = this.#base.get(path);
    if (!item) return this.visitNew(path);
    try {
      const stat = this.#tree.stat(path);
      this.#compare(path, item, stat);
      if (stat?.type === "folder") this.#newFolders.push(path);
    } catch (error) {
      this.#skipped.push(unreadable(path, error));
    }
  }

  /** Records a path that the base lacks. */
  visitNew(path: string): void {
    try {
      const stat = this.#tree.stat(path);
      if (!stat) return this.#skipIfBadName(path);
      const isFolder = stat.type === "folder";
      if (this.#skipIfExcluded(path, isFolder)) return;
      if (stat.type !== "special" && this.#isIgnored(path, isFolder)) {
        this.#ignored.push(this.#tree.at(path, stat));
      } else if (!this.#skipIfUnreviewable(path, stat)) {
        const item = this.#tree.at(path, stat);
        if (this.#rules.into) this.#rules.into[stat.type as keyof Listed].push(item);
        else this.edits.set(path, item);
        if (isFolder) this.#newFolders.push(path);
        else this.#bytes += stat.size;
      }
    } catch (error) {
      this.#skipped.push(unreadable(path, error));
    }
  }

  async visitNewFolders(): Promise<void> {
    let lastVisit = Infinity;
    for (let next = 0; next < this.#newFolders.length && this.#visits < lastVisit; next++) {
      const folder = this.#newFolders[next];
      try {
        if ((await this.#list(folder)).length === 0) this.#emptyFolders.add(folder);
      } catch (error) {
        this.#skipped.push(unreadable(folder, error));
      }
      if (this.#isOverLimit) lastVisit = Math.min(lastVisit, this.#visits + OVERRUN);
    }
  }

  get #isOverLimit(): boolean {
    return this.#bytes > (this.#rules.maxBytes ?? Infinity);
  }

  /** Records how a path of the base has changed. Returns true if it has not. */
  #compare(path: string, before: Item, found: Stat | undefined): boolean {
    // On a disk that ignores case, only the listing shows that a name has changed.
    const isRenamed = path !== "" &&
      this.#listings.get(parentOf(path))?.has(nameOf(path)) === false;
    const stat = isRenamed ? undefined : found;
    if (before.type === "folder" && stat?.type !== "folder" || isRenamed) {
      this.#closed.set(path, "gone");
    }
    if (stat && this.#skipIfUnreviewable(path, stat)) return false;
    if (path === "") return stat !== undefined;
    const after = stat && this.#tree.at(path, stat);
    if (same(before, after)) return true;
    if (!this.#skipIfExcluded(path, before.type === "folder")) this.edits.set(path, after);
    return false;
  }

  /** Returns a folder's names, and visits those that the base lacks. */
  async #list(folder: string): Promise<string[]> {
    const names = namesIn(this.#tree.runtime, this.#tree.full(folder)).sort();
    if (names.some(isGit)) {
      this.#repositories.push(folder);
      this.#keepAll(this.#rules.tracked?.(folder) ?? []);
    }
    for (const [index, name] of names.entries()) {
      if (this.#shouldPause()) await this.#pause();
      const path = childOf(folder, name);
      // Two names that are not UTF-8 can decode to the same text.
      if (name === names[index - 1]) this.#skipIfBadName(path);
      else if (!this.#base.has(path) && !isOwnName(name)) this.visitNew(path);
    }
    return names;
  }

  #isIgnored(path: string, isFolder: boolean): boolean {
    // Each path is visited once, so deleting it frees memory in a large repository.
    return !this.#keep.delete(path) && (this.#rules.ignores?.(path, isFolder) ?? false);
  }

  #skipIfExcluded(path: string, isFolder: boolean): boolean {
    if (!this.#rules.excludes(path, isFolder)) return false;
    this.#skipped.push({ path, code: "excluded", reason: 'it matches "exclude"' });
    return true;
  }

  #skipIfUnreviewable(path: string, { type, size }: Stat): boolean {
    const limit = this.#rules.maxFileBytes ?? Infinity;
    if (type === "special") {
      this.#skipped.push({ path, code: "special", reason: "it is a socket, a pipe or a device" });
    } else if (type === "file" && size > limit) {
      const reason = `at ${formatBytes(size)} it is over the limit of ${formatBytes(limit)}`;
      this.#skipped.push({ path, code: "too-large", reason });
    } else return false;
    return true;
  }

  /** A listed name that cannot be found has either just been removed, or was changed by decoding. */
  #skipIfBadName(path: string): void {
    if (!path.includes("\ufffd")) return;
    this.#skipped.push({ path, code: "bad-name", reason: "its name is not valid UTF-8" });
  }

  #keepAll(paths: Iterable<string>): void {
    for (const path of paths) if (!this.#base.has(path)) addWithAncestors(this.#keep, path);
  }

  /** File calls block, so a long walk pauses now and then for breaks, progress and other calls. */
  #shouldPause(): boolean {
    return ++this.#visits % 512 === 0 && performance.now() - this.#pausedAt > 50;
  }

  async #pause(): Promise<void> {
    await sleep(0);
    stopIfAborted(this.#rules.signal);
    this.#pausedAt = performance.now();
  }
}
