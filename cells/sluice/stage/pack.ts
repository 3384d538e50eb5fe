import { Buffer } from "node:buffer";
import type { OpenFile, Runtime } from "../../../core/runtime/mod.ts";
import { basename, dirname } from "../../../core/std/path.ts";
import { checksumOf, contentChecksum, summing } from "./checksum.ts";
import { chunksOf, isLarge, readInChunks, sameChunks } from "./chunks.ts";
import { type Item, NO_BYTES } from "./item.ts";
import { damaged } from "./record.ts";
import { UNKNOWN } from "./stamp.ts";

/** Where an item's content is in a pack. */
export interface Packed {
  type: Item["type"];
  mode: number;
  size: number;
  offset: number;
  checksum: number;
}

/** An item in a pack. Its content is checked whenever it is read from the disk. */
export class StoredItem implements Item, Packed {
  readonly type: Item["type"];
  readonly mode: number;
  readonly size: number;
  readonly offset: number;
  readonly checksum: number;
  stageStamp = UNKNOWN;
  realStamp = UNKNOWN;
  readonly #pack: Pack;

  constructor(pack: Pack, { type, mode, size, offset, checksum }: Packed) {
    this.#pack = pack;
    this.type = type;
    this.mode = mode;
    this.size = size;
    this.offset = offset;
    this.checksum = checksum;
  }

  read(): Uint8Array {
    return this.#pack.read(this);
  }

  chunks(): Iterable<Uint8Array> {
    return this.#pack.chunks(this);
  }

  isIn(pack: Pack): boolean {
    return this.#pack === pack;
  }

  toJSON(): Packed {
    const { type, mode, size, offset, checksum } = this;
    return { type, mode, size, offset, checksum };
  }
}

const WRITE_BYTES = 256 * 1024;
const CACHE_BYTES = 16 * 1024 * 1024;

/** One file of contents, end to end. It only grows, and holds equal contents once. */
export class Pack implements Disposable {
  readonly path: string;
  #runtime: Runtime;
  #file?: OpenFile;
  #size = 0;
  #written = 0;
  #synced = 0;
  /** Holds the bytes from `#written` to `#size`. */
  #buffer?: Uint8Array;
  /** The offset of each known content, by checksum. */
  #offsets = new Map<number, number>();
  #cache = new Map<number, Uint8Array>();
  #cachedBytes = 0;
  #isReadOnly: boolean;

  /** A read-only pack is open only during a read, so that its folder can be renamed or removed at any time. */
  constructor(runtime: Runtime, path: string, { readOnly = false } = {}) {
    this.#runtime = runtime;
    this.#isReadOnly = readOnly;
    this.path = path;
  }

  get size(): number {
    this.#open();
    return this.#size;
  }

  /** Tells the pack what it holds, so that `add` does not store that again. */
  remember(items: Iterable<Item>): void {
    for (const item of items) {
      if (item instanceof StoredItem && item.isIn(this) && item.size > 0) {
        this.#offsets.set(item.checksum, item.offset);
      }
    }
  }

  /** Stores an item. After this has thrown, the pack must be disposed. */
  add(item: Item): StoredItem {
    if (item instanceof StoredItem && item.isIn(this)) return item;
    if (isLarge(item)) return this.#addLarge(item);
    const bytes = item.read();
    const size = bytes.length;
    const checksum = item instanceof StoredItem ? item.checksum : checksumOf(bytes);
    let offset = size === 0 ? 0 : this.#offsets.get(checksum);
    if (offset === undefined || size > 0 && !this.#holds(offset, bytes)) {
      this.#offsets.set(checksum, offset = this.size);
      this.#append(bytes);
      // A journal reads back all that it adds.
      if (this.#size <= CACHE_BYTES) this.#keep(offset, bytes);
    }
    return new StoredItem(this, { type: item.type, mode: item.mode, size, offset, checksum });
  }

  #addLarge(item: Item): StoredItem {
    const checksum = item instanceof StoredItem ? item.checksum : contentChecksum(item);
    const { type, mode, size } = item;
    let offset = this.#offsets.get(checksum);
    if (offset === undefined || !sameChunks(this.#uncheckedChunks(offset, size), chunksOf(item))) {
      this.#offsets.set(checksum, offset = this.size);
      for (const chunk of chunksOf(item)) this.#append(chunk);
    }
    return new StoredItem(this, { type, mode, size, offset, checksum });
  }

  /** Throws after the last chunk if the content is not what was stored. */
  chunks({ offset, size, checksum }: Omit<Packed, "type" | "mode">): Iterable<Uint8Array> {
    return summing(this.#uncheckedChunks(offset, size), (whole) => {
      if (whole.checksum !== checksum) throw this.#mismatch();
    });
  }

  /** Throws if the content is not what was stored. */
  read({ offset, size, checksum }: Omit<Packed, "type" | "mode">): Uint8Array {
    if (size === 0) return NO_BYTES;
    const cached = this.#cache.get(offset);
    if (cached) return cached;
    const bytes = this.#bytes(offset, size);
    if (checksumOf(bytes) !== checksum) throw this.#mismatch();
    this.#keep(offset, bytes);
    return bytes;
  }

  /** Returns the checksum of whatever is at this place. For contents that were stored without one. */
  checksumAt({ offset, size }: Pick<Packed, "offset" | "size">): number {
    const bytes = size === 0 ? NO_BYTES : this.#bytes(offset, size);
    if (bytes.length === size) return checksumOf(bytes);
    throw damaged(dirname(this.path), basename(this.path), "it is cut short");
  }

  /** Resolves once all that was added would survive a power cut. */
  async sync(): Promise<void> {
    const file = this.#open();
    this.flush();
    const size = this.#written;
    if (size > this.#synced) await file.sync();
    this.#synced = size;
  }

  /** Closes the file, and drops what was never synced. A later read opens it again. */
  [Symbol.dispose](): void {
    this.#file?.close();
    this.#file = undefined;
    this.#buffer = undefined;
    this.#offsets.clear();
    this.#dropCache();
  }

  #open(): OpenFile {
    if (!this.#file) {
      this.#size = this.#written = this.#synced = this.#runtime.lstat(this.path)?.size ?? 0;
      this.#file = this.#runtime.open(this.path, "append");
    }
    return this.#file;
  }

  #mismatch(): Error {
    return damaged(dirname(this.path), basename(this.path), "a checksum does not match");
  }

  #uncheckedChunks(offset: number, size: number): Iterable<Uint8Array> {
    if (this.#file) this.flush();
    return readInChunks(
      size,
      (start, into) =>
        this.#runtime.readInto?.(this.path, offset + start, into) ??
          this.#bytes(offset + start, into.length),
    );
  }

  #bytes(offset: number, size: number): Uint8Array {
    const file = this.#isReadOnly ? this.#runtime.open(this.path, "read") : this.#open();
    try {
      if (offset + size > this.#written) this.flush();
      return file.read(offset, size);
    } finally {
      if (this.#isReadOnly) file.close();
    }
  }

  /** Writes what was added, and does not wait for the disk. */
  flush(): void {
    if (!this.#buffer || this.#size === this.#written) return;
    this.#open().append(this.#buffer.subarray(0, this.#size - this.#written));
    this.#written = this.#size;
  }

  #append(bytes: Uint8Array): void {
    if (this.#size - this.#written + bytes.length > WRITE_BYTES) this.flush();
    if (bytes.length < WRITE_BYTES) {
      (this.#buffer ??= new Uint8Array(WRITE_BYTES)).set(bytes, this.#size - this.#written);
    } else {
      this.#open().append(bytes);
      this.#written += bytes.length;
    }
    this.#size += bytes.length;
  }

  /** Whether these very bytes are at `offset`. Two contents can have the same checksum. */
  #holds(offset: number, bytes: Uint8Array): boolean {
    const start = offset - this.#written;
    const stored = this.#buffer && start >= 0
      ? this.#buffer.subarray(start, Math.min(start + bytes.length, this.#size - this.#written))
      : this.#bytes(offset, bytes.length);
    return Buffer.compare(stored, bytes) === 0;
  }

  #keep(offset: number, bytes: Uint8Array): void {
    if (this.#cachedBytes + bytes.length > CACHE_BYTES) this.#dropCache();
    this.#cache.set(offset, bytes);
    this.#cachedBytes += bytes.length;
  }

  #dropCache(): void {
    this.#cache.clear();
    this.#cachedBytes = 0;
  }
}
