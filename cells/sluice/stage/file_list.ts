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

  at(index: number): DiskItem | undefined {
    if (index >= this.length) return undefined;
    const [mode, size, mtime, ctime, ino] = this.#stats.slice(FIELDS * index, FIELDS * (index + 1));
    return this.#tree.at(this.#paths[index], { type: "file", mode, size, mtime, ctime, ino });
  }

  *[Symbol.iterator](): Iterator<DiskItem> {
    for (let index = 0; index < this.length; index++) yield this.at(index)!;
  }
}

/** Items to copy, by type. A folder comes before those in it. */
export interface Listed {
  file: FileList | DiskItem[];
  folder: DiskItem[];
  link: DiskItem[];
}

export function listedOf(items: readonly DiskItem[]): Listed {
  const ofType = (wanted: keyof Listed) => items.filter(({ type }) => type === wanted);
  return { file: ofType("file"), folder: ofType("folder"), link: ofType("link") };
}
