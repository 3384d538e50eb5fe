import { namesIn } from "../../../core/files.ts";
import { hasModes } from "../../../core/platform.ts";
import type { Runtime, Stat } from "../../../core/runtime/mod.ts";
import { encode } from "../../../core/text.ts";
import { checksumOf, summing } from "./checksum.ts";
import { readInChunks, split } from "./chunks.ts";
import { type Item, NO_BYTES } from "./item.ts";
import { ancestorsOf, nameOf, parentOf } from "./paths.ts";
import { FileChangedError } from "./problem.ts";

/** Translates link targets between the staged tree and the real folder. */
interface LinkTargets {
  /** Returns the real folder's form of a staged target. */
  read(path: string, target: string): string;
  /** Returns the staged form of a real target. */
  write(path: string, target: string): string;
}

/** A file this small always stays in memory once it is read. */
const SMALL_BYTES = 256 * 1024;
/** Larger files stay in memory too, up to this much for each tree. */
const LARGE_FILES_BYTES = 32 * 1024 * 1024;

/** Whether this is the device file with which an overlay marks a real path as removed. */
export function isWhiteout(stat: Stat | undefined): boolean {
  return stat?.type === "special" && stat.mode === 0;
}

/** The real folder or the staged tree, on disk. It is read without ever passing through a link. */
export class Tree {
  readonly runtime: Runtime;
  readonly root: string;
  /** A staged tree is untrusted: a command may put a pipe in place of any file, at any time. */
  readonly isStaged: boolean;
  readonly links: LinkTargets;
  #folders = new Set<string>();
  #listings = new Map<string, Set<string>>();
  #stats?: Map<string, Stat | undefined>;
  #memoryLeft = LARGE_FILES_BYTES;

  /** Only the staged tree has `links`. */
  constructor(runtime: Runtime, root: string, links?: LinkTargets) {
    this.runtime = runtime;
    this.root = root;
    this.isStaged = links !== undefined;
    this.links = links ?? { read: (_, target) => target, write: (_, target) => target };
  }

  /** What messages call it. */
  get name(): string {
    return this.isStaged ? "the stage" : "the real folder";
  }

  full(path: string): string {
    return path === "" ? this.root : `${this.root}/${path}`;
  }

  /** Like `lstat`, except that a whiteout in the stage counts as a missing path. */
  stat(path: string): Stat | undefined {
    if (this.#stats?.has(path)) return this.#stats.get(path);
    const found = this.runtime.lstat(this.full(path));
    const stat = this.isStaged && isWhiteout(found) ? undefined : found;
    this.#stats?.set(path, stat);
    return stat;
  }

  /** Runs `look` on the tree as it is now, and asks the disk about each path once. It must not write. */
  inOneLook<T>(look: () => T): T {
    this.forget();
    this.#stats = new Map();
    try {
      return look();
    } finally {
      this.#stats = undefined;
    }
  }

  /** Makes room for a new item where the stage has removed an overlaid one. */
  clearWhiteout(path: string): void {
    const at = this.full(path);
    if (this.isStaged && isWhiteout(this.runtime.lstat(at))) this.runtime.remove(at);
  }

  /** Returns the item that `lstat` has just found. */
  at(path: string, stat: Stat): DiskItem {
    return new DiskItem(this, path, stat);
  }

  /** Returns what is at a path now. A path beneath a link has nothing. */
  item(path: string): DiskItem | undefined {
    const stat = this.obstacle(path) === undefined ? this.#lstat(path) : undefined;
    return stat && this.at(path, stat);
  }

  /** Returns the outermost path above this one that is not a folder. */
  obstacle(path: string): string | undefined {
    if (this.#folders.has(parentOf(path))) return undefined;
    for (const folder of ["", ...ancestorsOf(path)]) {
      if (!this.#folders.has(folder) && this.#lstat(folder)?.type !== "folder") return folder;
      this.#folders.add(folder);
    }
  }

  /** The names in the path's folder when it was last listed. Cheaper than `item` for absent paths. */
  namesBeside(path: string): ReadonlySet<string> {
    const folder = parentOf(path);
    const known = this.#listings.get(folder);
    if (known) return known;
    if (this.obstacle(path) === undefined) return this.#list(folder);
    return this.#listings.set(folder, new Set()).get(folder)!;
  }

  /** Records that Weir has just made this path, so that its folder need not be listed again. */
  noteCreated(path: string): void {
    this.#listings.get(parentOf(path))?.add(nameOf(path));
  }

  /** Forgets one folder that has been removed, or all that is cached. */
  forget(removed?: string): void {
    if (removed !== undefined) return void this.#folders.delete(removed);
    this.#folders.clear();
    this.#listings.clear();
  }

  /** Whether a file of this size may stay in memory. */
  reserveMemory(bytes: number): boolean {
    if (bytes <= SMALL_BYTES) return true;
    if (bytes > this.#memoryLeft) return false;
    this.#memoryLeft -= bytes;
    return true;
  }

  /** The listing decides, because on a disk that ignores case `a.txt` would also find `A.txt`. */
  #lstat(path: string): Stat | undefined {
    const stat = this.stat(path);
    if (!stat || path === "") return stat;
    const [folder, name] = [parentOf(path), nameOf(path)];
    return this.#listings.get(folder)?.has(name) || this.#list(folder).has(name) ? stat : undefined;
  }

  #list(folder: string): Set<string> {
    const names = new Set(namesIn(this.runtime, this.full(folder)));
    this.#listings.set(folder, names);
    return names;
  }
}

/** An item on disk. Every read returns what the first one did, or throws a `FileChangedError`. */
export class DiskItem implements Item {
  readonly path: string;
  readonly stat: Stat;
  #tree: Tree;
  #bytes?: Uint8Array;
  /** Describes the first read of a file that is too large to keep in memory. */
  #first?: { size: number; checksum: number };

  constructor(tree: Tree, path: string, stat: Stat) {
    this.#tree = tree;
    this.path = path;
    this.stat = stat;
    if (stat.type === "link") {
      this.#bytes = encode(tree.links.read(path, tree.runtime.readLink(tree.full(path))));
    } else if (stat.type !== "file") this.#bytes = NO_BYTES;
  }

  get type(): Item["type"] {
    return this.stat.type;
  }

  get mode(): number {
    if (this.type === "link") return 0;
    if (hasModes(this.#tree.runtime.os)) return this.stat.mode;
    return this.type === "folder" ? 0o755 : 0o644;
  }

  get size(): number {
    return this.#bytes?.length ?? this.#first?.size ?? this.stat.size;
  }

  read(): Uint8Array {
    if (this.#bytes) return this.#bytes;
    const tree = this.#tree;
    const bytes = tree.runtime.read(tree.full(this.path), {
      regular: tree.isStaged,
      size: this.stat.size,
    });
    if (this.#first) {
      // A log that has only grown still begins with the same bytes.
      const start = bytes.subarray(0, this.#first.size);
      if (checksumOf(start) !== this.#first.checksum) throw new FileChangedError(this.path);
      return start;
    }
    if (tree.reserveMemory(bytes.length)) this.#bytes = bytes;
    else this.#first = { size: bytes.length, checksum: checksumOf(bytes) };
    return bytes;
  }

  chunks(): Iterable<Uint8Array> {
    const { runtime } = this.#tree;
    if (this.#bytes || !runtime.readInto) return split(this.read());
    const path = this.#tree.full(this.path);
    const chunks = readInChunks(this.size, (offset, into) => runtime.readInto!(path, offset, into));
    return summing(chunks, (whole) => {
      this.#first ??= whole;
      if (whole.checksum !== this.#first.checksum) throw new FileChangedError(this.path);
    });
  }
}
