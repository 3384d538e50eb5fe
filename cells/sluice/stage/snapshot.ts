/** A tree as a value, and the comparison of two. Nothing here reads a folder or writes a file. */
import { type Item, itemOf, same } from "./item.ts";
import { byPath, parentOf } from "./paths.ts";

/** How one path differs. `undefined` means that nothing is there. */
export interface Difference {
  path: string;
  before?: Item;
  after?: Item;
}

type Edits = ReadonlyMap<string, Item | undefined>;

/** An immutable tree: the item at each path. The top folder has the path "". */
export class Snapshot {
  readonly #items: ReadonlyMap<string, Item>;
  /** How this snapshot differs from `#items`, which it shares with the one that it was made from. */
  readonly #edits: Edits;

  /** In `items`, a folder must come before what it holds. */
  constructor(items: ReadonlyMap<string, Item>, edits: Edits = new Map()) {
    this.#items = items;
    this.#edits = edits;
  }

  get(path: string): Item | undefined {
    return this.#edits.has(path) ? this.#edits.get(path) : this.#items.get(path);
  }

  has(path: string): boolean {
    return this.get(path) !== undefined;
  }

  get size(): number {
    let { size } = this.#items;
    for (const [path, item] of this.#edits) size += Number(!!item) - Number(this.#items.has(path));
    return size;
  }

  /** A folder comes before what it holds. */
  entries(): Iterable<[string, Item]> {
    return this.#edits.size === 0 ? this.#items : this.#editedEntries();
  }

  keys(): Iterable<string> {
    return this.#edits.size === 0
      ? this.#items.keys()
      : Array.from(this.entries(), ([path]) => path);
  }

  values(): Iterable<Item> {
    return this.#edits.size === 0
      ? this.#items.values()
      : Array.from(this.entries(), ([, item]) => item);
  }

  /** Returns a snapshot with these edits, which must leave it a tree. */
  with(edits: Edits): Snapshot {
    if (edits.size === 0) return this;
    const all = this.#edits.size === 0 ? edits : new Map([...this.#edits, ...edits]);
    return new Snapshot(this.#items, all);
  }

  /**
   * Returns a snapshot with those of the updates that leave it a tree. A folder stays while it
   * holds anything, and a path is not added without its folder.
   */
  updated(updates: readonly { path: string; item?: Item }[]): Snapshot {
    const ordered = updates.toSorted(byPath);
    const edits = new Map<string, Item | undefined>();
    const now = (path: string) => edits.has(path) ? edits.get(path) : this.get(path);
    const removesFolder = ordered.some(({ path, item }) =>
      this.get(path)?.type === "folder" && item?.type !== "folder"
    );
    const childCounts = new Map<string, number>();
    const countChild = (path: string, by: number) =>
      childCounts.set(parentOf(path), (childCounts.get(parentOf(path)) ?? 0) + by);
    if (removesFolder) { for (const path of this.keys()) countChild(path, 1); }

    const set = (path: string, item: Item | undefined) => {
      // A stored folder's stamp lets a capture skip listing it. When it gains or loses a name, it
      // is replaced by an item without a stamp.
      if (!now(path) || !item) {
        edits.set(parentOf(path), itemOf("folder", now(parentOf(path))!.mode));
      }
      edits.set(path, item);
    };
    for (const { path, item } of ordered.toReversed()) {
      if (item || !now(path) || childCounts.get(path)) continue;
      set(path, undefined);
      if (removesFolder) countChild(path, -1);
    }
    for (const { path, item } of ordered) {
      if (!item || now(parentOf(path))?.type !== "folder") continue;
      if (item.type === "folder" || !childCounts.get(path)) set(path, item);
    }
    return this.with(edits);
  }

  /** Returns the paths at which the two may differ. */
  pathsToCompare(other: Snapshot): Set<string> {
    if (this.#items !== other.#items) return new Set([...this.keys(), ...other.keys()]);
    return new Set([...this.#edits.keys(), ...other.#edits.keys()]);
  }

  *#editedEntries(): Iterable<[string, Item]> {
    const added = [...this.#edits.keys()].filter((path) => !this.#items.has(path)).sort();
    for (const paths of [this.#items.keys(), added]) {
      for (const path of paths) {
        const item = this.get(path);
        if (item) yield [path, item];
      }
    }
  }
}

/** Returns how `b` differs from `a`, in order of path. */
export function compare(a: Snapshot, b: Snapshot): Difference[] {
  return Array.from(
    a.pathsToCompare(b),
    (path) => ({ path, before: a.get(path), after: b.get(path) }),
  )
    .filter(({ before, after }) => !same(before, after))
    .sort(byPath);
}
