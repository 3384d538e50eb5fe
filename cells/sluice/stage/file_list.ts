import type { DiskItem, Tree } from "./tree.ts";

const FIELDS = 5;

/** Files of one tree, in a third of the memory that their items take. An item is made when it is asked for. */
export class FileList implements Iterable<DiskItem> {
  #tree: Tree;
  #paths: string[] = [];
  #stats: number[] = [];

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  get length(): number {
    return this.#paths.length;
  }

  push({ path, stat: { mode, size, mtime, ctime, ino } }: DiskItem): void {
    this.#paths.push(path);
    this.#stats.push(mode, size, mtime, ctime, ino);
  }

  *[Symbol.iterator](): Iterator<DiskItem> {
    for (const [index, path] of this.#paths.entries()) {
      const [mode, size, mtime, ctime, ino] = this.#stats.slice(
        FIELDS * index,
        FIELDS * (index + 1),
      );
      yield this.#tree.at(path, { type: "file", mode, size, mtime, ctime, ino });
    }
  }
}
