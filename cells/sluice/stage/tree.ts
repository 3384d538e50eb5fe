import { WeirError } from "../../../core/errors.ts";
import { namesIn } from "../../../core/files.ts";
import { hasModes } from "../../../core/platform.ts";
import type { Runtime, Stat } from "../../../core/runtime/mod.ts";
import { encode, quoted } from "../../../core/text.ts";
import { type Item, NO_BYTES, REMEMBERED_BYTES } from "./item.ts";
import { ancestorsOf, nameOf, parentOf } from "./paths.ts";
import { stampOf } from "./stamp.ts";

/** How a side spells link targets, against the real folder's spelling. */
interface LinkSpelling {
  read(path: string, target: string): string;
  write(path: string, target: string): string;
}

/** The real folder or the staged tree, read without ever passing through a link. */
export class Tree {
  readonly runtime: Runtime;
  readonly root: string;
  readonly links: LinkSpelling;
  #folders = new Set<string>();
  #listings = new Map<string, Set<string>>();

  constructor(runtime: Runtime, root: string, links?: LinkSpelling) {
    this.runtime = runtime;
    this.root = root;
    this.links = links ?? { read: (_, target) => target, write: (_, target) => target };
  }

  full(path: string): string {
    return path === "" ? this.root : `${this.root}/${path}`;
  }

  /** The item that `lstat` has just found. */
  at(path: string, stat: Stat): Found {
    return new Found(this, path, stat);
  }

  /** What is at a path now. Nothing is, beneath a link. */
  item(path: string): Found | undefined {
    const stat = this.obstacle(path) === undefined ? this.#lstat(path) : undefined;
    return stat && this.at(path, stat);
  }

  /** The outermost path above this one that is not a folder. */
  obstacle(path: string): string | undefined {
    if (this.#folders.has(parentOf(path))) return undefined;
    for (const folder of ["", ...ancestorsOf(path)]) {
      if (!this.#folders.has(folder) && this.#lstat(folder)?.type !== "folder") return folder;
      this.#folders.add(folder);
    }
  }

  /** Drops what is remembered of folders: of one that has been removed, or of all. */
  forget(removed?: string): void {
    if (removed !== undefined) return void this.#folders.delete(removed);
    this.#folders.clear();
    this.#listings.clear();
  }

  /** On a disk that folds case, which any system can mount, `a.txt` would also find `A.txt`. */
  #lstat(path: string): Stat | undefined {
    const stat = this.runtime.lstat(this.full(path));
    if (!stat || path === "") return stat;
    const folder = parentOf(path);
    if (!this.#listings.get(folder)?.has(nameOf(path))) {
      this.#listings.set(folder, new Set(namesIn(this.runtime, this.full(folder))));
    }
    return this.#listings.get(folder)!.has(nameOf(path)) ? stat : undefined;
  }
}

/** An item on disk. Every read gives the same bytes, or throws. */
export class Found implements Item {
  readonly path: string;
  readonly stat: Stat;
  #side: Tree;
  #bytes?: Uint8Array;
  #wasRead = false;

  constructor(side: Tree, path: string, stat: Stat) {
    this.#side = side;
    this.path = path;
    this.stat = stat;
    if (stat.type === "link") {
      this.#bytes = encode(side.links.read(path, side.runtime.readLink(side.full(path))));
    } else if (stat.type !== "file") this.#bytes = NO_BYTES;
  }

  get type(): Item["type"] {
    return this.stat.type;
  }

  get mode(): number {
    if (this.type === "link") return 0;
    if (hasModes(this.#side.runtime.os)) return this.stat.mode;
    return this.type === "folder" ? 0o755 : 0o644;
  }

  get size(): number {
    return this.#bytes?.length ?? this.stat.size;
  }

  read(): Uint8Array {
    if (this.#bytes) return this.#bytes;
    const { runtime } = this.#side;
    const bytes = runtime.read(this.#side.full(this.path));
    if (this.#wasRead) {
      const now = runtime.lstat(this.#side.full(this.path));
      if (!now || stampOf(now) !== stampOf(this.stat)) {
        throw new WeirError(
          "refused",
          `${quoted(this.path)} is still being written. Try again when it has settled.`,
        );
      }
    }
    this.#wasRead = true;
    if (bytes.length <= REMEMBERED_BYTES) this.#bytes = bytes;
    return bytes;
  }
}
