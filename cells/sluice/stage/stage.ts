import { replaceDurably } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { decode } from "../../../core/text.ts";
import type { Conflict } from "../data.ts";
import { ignoreRules, type Matcher } from "./ignore_rules.ts";
import { decodeIndex, encodeIndex, type Entries } from "./index_file.ts";
import type { Item } from "./item.ts";
import { realTarget, stagedTarget } from "./links.ts";
import { Pack } from "./pack.ts";
import { byPath, parentOf } from "./paths.ts";
import { readRecord, readStored, type StageRecord, treeOf } from "./record.ts";
import { Tree } from "./tree.ts";
import { UNKNOWN } from "./stamp.ts";

/** What the base's index holds besides its entries. */
export interface Header {
  /** Which of `0.pack` and `1.pack` holds the contents. */
  pack: number;
  /** The size that it has at least. */
  packSize: number;
  /** The outermost ignored paths that were copied. */
  ignoredRoots: string[];
  /** Ignored paths that have been brought into the review. */
  included: string[];
  /** Ignored files and folders that have been named. Each is in the review whole, while any of it is pending. */
  named?: string[];
  leftOut: Conflict[];
  /** For each repository, the stamp of git's index when its tracked files were last read. */
  gitIndexes: [string, number][];
}

const PACK_SLACK = 16 * 1024 * 1024;

/**
 * An open stage: the staged tree, the real folder, and the base, which is the state that both last
 * agreed on. It is used under its store's lock, and nothing is stored before `save`.
 */
export class Stage implements Disposable {
  readonly runtime: Runtime;
  readonly folder: string;
  readonly record: StageRecord;
  readonly header: Header;
  readonly base: Entries;
  readonly tree: Tree;
  readonly real: Tree;
  pack: Pack;
  /** Whether `save` has anything to write. */
  changed = false;
  #ignored?: Entries;

  constructor(
    runtime: Runtime,
    folder: string,
    record: StageRecord,
    header: Header,
    base: Entries,
  ) {
    this.runtime = runtime;
    this.folder = folder;
    this.record = record;
    this.header = header;
    this.base = base;
    this.pack = new Pack(runtime, join(folder, `${header.pack}.pack`));
    const { workspace } = record;
    const root = treeOf(folder, record);
    const write = (path: string, target: string) => stagedTarget(runtime, workspace, path, target);
    const read = (path: string, target: string) => {
      const original = this.base.get(path)?.type === "link" && decode(this.baseItem(path)!.read());
      return original && write(path, original) === target
        ? original
        : realTarget(runtime, workspace, root, target);
    };
    this.tree = new Tree(runtime, root, { read, write });
    this.real = new Tree(runtime, workspace);
  }

  static open(runtime: Runtime, folder: string): Stage {
    const record = readRecord(runtime, folder);
    const { header, entries } = readStored(
      folder,
      "base.index",
      (path) => decodeIndex<Header>(runtime.read(path)),
    );
    readStored(folder, `${header.pack}.pack`, (path) => {
      if ((runtime.lstat(path)?.size ?? -1) < header.packSize) throw new Error("it is cut short");
    });
    return new Stage(runtime, folder, record, header, entries);
  }

  /** The journal of the last discard of a selection. */
  get droppedFolder(): string {
    return join(this.folder, "dropped");
  }

  baseItem(path: string): Item | undefined {
    const entry = this.base.get(path);
    return entry && this.pack.item(entry);
  }

  /** The stamps of the ignored files as they were copied. Their contents are not kept. An ordinary review never reads this. */
  get ignored(): Entries {
    return this.#ignored ??= readStored(
      this.folder,
      "ignored.index",
      (path) => decodeIndex(this.runtime.read(path)).entries,
    );
  }

  ignoreRules(side: Tree): Matcher {
    return ignoreRules(side, this.record.workspace, this.record.outer);
  }

  /** Keeps these paths in the review, though a rule ignores them and the base lacks them. */
  include(paths: readonly string[]): void {
    const all = new Set([...this.header.included.filter((path) => !this.base.has(path)), ...paths]);
    this.header.included = [...all].filter((path) => this.tree.item(path));
    this.changed = true;
  }

  /** Moves the base. It stays a tree: a folder that still holds entries stays, and so does a path with no folder to go in. */
  rebase(updates: readonly { path: string; item?: Item }[]): void {
    const ordered = updates.toSorted(byPath);
    const removesFolder = ordered.some(({ path, item }) =>
      this.base.get(path)?.type === "folder" && item?.type !== "folder"
    );
    /** How many entries each folder holds. */
    const held = new Map<string, number>();
    if (removesFolder) {
      for (const path of this.base.keys()) {
        held.set(parentOf(path), (held.get(parentOf(path)) ?? 0) + 1);
      }
    }
    // A folder's stamp vouches that the base knows all its names, which may no longer be so.
    const unsettle = (path: string) =>
      Object.assign(this.base.get(parentOf(path)) ?? {}, { stage: UNKNOWN, real: UNKNOWN });
    for (const { path, item } of ordered.toReversed()) {
      if (item || held.get(path) || !this.base.delete(path)) continue;
      held.set(parentOf(path), (held.get(parentOf(path)) ?? 1) - 1);
      unsettle(path);
    }
    const packed = this.pack.storeAll(ordered.map(({ item }) => item));
    for (const { path, item } of ordered) {
      if (!item || this.base.get(parentOf(path))?.type !== "folder") continue;
      if (item.type !== "folder" && held.get(path)) continue;
      this.base.set(path, { ...packed.get(item)!, stage: UNKNOWN, real: UNKNOWN });
    }
    this.changed ||= updates.length > 0;
  }

  async save(): Promise<void> {
    if (!this.changed) return;
    await this.pack.sync();
    this.header.packSize = this.pack.size;
    await this.#store("base.index", encodeIndex(this.header, this.base));
    this.changed = false;
  }

  async saveRecord(): Promise<void> {
    await this.#store("stage.json", JSON.stringify(this.record, null, 2));
  }

  async saveIgnored(entries: Entries): Promise<void> {
    await this.#store("ignored.index", encodeIndex({}, entries));
    this.#ignored = entries;
  }

  /** Drops superseded contents once they outweigh the rest. Items read from the base before this are void after it. */
  async compact(): Promise<void> {
    let live = 0;
    for (const { size } of this.base.values()) live += size;
    if (this.pack.size <= 2 * live + PACK_SLACK) return;
    const old = this.pack;
    this.header.pack ^= 1;
    const path = join(this.folder, `${this.header.pack}.pack`);
    this.runtime.remove(path);
    this.pack = new Pack(this.runtime, path);
    try {
      for (const entry of this.base.values()) {
        entry.offset = this.pack.append(old.item(entry).read());
      }
    } finally {
      old[Symbol.dispose]();
    }
    this.changed = true;
    await this.save();
    this.runtime.remove(old.path);
  }

  [Symbol.dispose](): void {
    this.pack[Symbol.dispose]();
  }

  #store(name: string, content: string | Uint8Array): Promise<void> {
    return replaceDurably(this.runtime, join(this.folder, name), content);
  }
}
