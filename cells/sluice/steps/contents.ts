/** The file contents that steps refer to. An edited file is stored as its difference from the version before. */
import { Buffer } from "node:buffer";
import { checksumOf, contentChecksum } from "../stage/checksum.ts";
import { isLarge, split } from "../stage/chunks.ts";
import { TYPES, viewOf } from "../stage/index_file.ts";
import { type Item, itemOf, same } from "../stage/item.ts";
import { type Pack, StoredItem } from "../stage/pack.ts";
import { UNKNOWN } from "../stage/stamp.ts";

/** A place in the pack. */
type Blob = [offset: number, size: number, checksum: number];

/** A version as the log stores it. `depth` is how many differences lie between it and a whole copy. */
export type VersionRef = [
  type: number,
  mode: number,
  size: number,
  checksum: number,
  depth: number,
  ...Blob,
];

/** Past this depth a file is stored whole again, so that reading it stays quick. */
const DEEPEST = 128;
/** A difference starts with five numbers: the earlier blob, and the lengths of the common start and end. */
const HEADER_BYTES = 40;
const RECENT_BYTES = 8 * 1024 * 1024;

/** One version of a path. */
export class Version implements Item {
  readonly ref: VersionRef;
  stageStamp = UNKNOWN;
  #contents: Contents;

  constructor(contents: Contents, ref: VersionRef) {
    this.#contents = contents;
    this.ref = ref;
  }

  get type(): Item["type"] {
    return TYPES[this.ref[0]];
  }

  get mode(): number {
    return this.ref[1];
  }

  get size(): number {
    return this.ref[2];
  }

  get checksum(): number {
    return this.ref[3];
  }

  read(): Uint8Array {
    return this.#contents.read(this.ref);
  }

  chunks(): Iterable<Uint8Array> {
    const [depth, offset, size, checksum] = this.ref.slice(4);
    return depth === 0
      ? this.#contents.pack.chunks({ offset, size, checksum })
      : split(this.read());
  }

  isIn(contents: Contents): boolean {
    return this.#contents === contents;
  }

  toJSON(): VersionRef {
    return this.ref;
  }
}

/** `same`, without reading what has a checksum. */
export function sameVersion(a: Item | undefined, b: Item | undefined): boolean {
  const hasChecksum = (item?: Item) => item instanceof Version || item instanceof StoredItem;
  if (!a || !b || !hasChecksum(a) && !hasChecksum(b)) return same(a, b);
  const checksum = (item: Item) => hasChecksum(item) ? item.checksum : contentChecksum(item);
  return a.type === b.type && a.mode === b.mode && a.size === b.size && checksum(a) === checksum(b);
}

export class Contents {
  readonly pack: Pack;
  /** Contents that were lately read or added, by offset. The next edit is usually to one of them. */
  #recent = new Map<number, Uint8Array>();
  #recentBytes = 0;

  constructor(pack: Pack) {
    this.pack = pack;
  }

  /** Stores an item, as a difference from `earlier` if that is smaller. */
  add(item: Item, earlier?: Version): Version {
    if (item instanceof Version && item.isIn(this)) return item;
    if (isLarge(item)) return this.#addLarge(item, earlier);
    const bytes = item.read();
    const facts = [
      TYPES.indexOf(item.type as "file"),
      item.mode,
      bytes.length,
      checksumOf(bytes),
    ] as const;
    if (earlier?.size === bytes.length && earlier.checksum === facts[3]) {
      return new Version(this, [...facts, ...earlier.ref.slice(4) as [number, ...Blob]]);
    }
    const difference = earlier && !isLarge(earlier) && earlier.ref[4] < DEEPEST
      ? differenceFrom(earlier, bytes)
      : undefined;
    const { offset, size, checksum } = this.pack.add(itemOf("file", 0, difference ?? bytes));
    if (size > 0) this.#remember(offset, bytes);
    const depth = difference ? earlier!.ref[4] + 1 : 0;
    return new Version(this, [...facts, depth, offset, size, checksum]);
  }

  /** A large file is stored whole, because a difference would need both versions in memory. */
  #addLarge(item: Item, earlier?: Version): Version {
    const [type, mode] = [TYPES.indexOf("file"), item.mode];
    if (earlier?.size === item.size && earlier.checksum === contentChecksum(item)) {
      return new Version(this, earlier.ref.with(1, mode) as VersionRef);
    }
    const { offset, size, checksum } = this.pack.add(item);
    return new Version(this, [type, mode, size, checksum, 0, offset, size, checksum]);
  }

  read([, , size, , depth, ...top]: VersionRef): Uint8Array {
    if (size === 0) return new Uint8Array();
    const differences = [];
    let [blob, bytes] = [top, this.#recent.get(top[0])];
    while (!bytes) {
      const stored = this.pack.read({ offset: blob[0], size: blob[1], checksum: blob[2] });
      if (differences.length === depth) bytes = stored;
      else {
        differences.push(stored);
        blob = headerOf(stored).slice(0, 3) as Blob;
        bytes = this.#recent.get(blob[0]);
      }
    }
    for (const difference of differences.reverse()) {
      const [start, end] = headerOf(difference).slice(3);
      const middle = difference.subarray(HEADER_BYTES);
      bytes = Buffer.concat([bytes.subarray(0, start), middle, bytes.subarray(bytes.length - end)]);
    }
    this.#remember(top[0], bytes);
    return bytes;
  }

  #remember(offset: number, bytes: Uint8Array): void {
    if (this.#recent.has(offset) || bytes.length > RECENT_BYTES) return;
    if (this.#recentBytes + bytes.length > RECENT_BYTES) {
      this.#recent.clear();
      this.#recentBytes = 0;
    }
    this.#recent.set(offset, bytes);
    this.#recentBytes += bytes.length;
  }
}

function headerOf(difference: Uint8Array): number[] {
  return [0, 8, 16, 24, 32].map((at) => viewOf(difference).getFloat64(at, true));
}

/** Returns undefined if the difference would not be much smaller than the whole. */
function differenceFrom(earlier: Version, bytes: Uint8Array): Uint8Array | undefined {
  const old = earlier.read();
  const shorter = Math.min(old.length, bytes.length);
  let [start, end] = [0, 0];
  while (start < shorter && old[start] === bytes[start]) start++;
  while (end < shorter - start && old[old.length - 1 - end] === bytes[bytes.length - 1 - end]) {
    end++;
  }
  const middle = bytes.subarray(start, bytes.length - end);
  if (HEADER_BYTES + middle.length > bytes.length * 0.75) return undefined;
  const difference = new Uint8Array(HEADER_BYTES + middle.length);
  [...earlier.ref.slice(5), start, end].forEach((value, index) =>
    viewOf(difference).setFloat64(8 * index, value, true)
  );
  difference.set(middle, HEADER_BYTES);
  return difference;
}
