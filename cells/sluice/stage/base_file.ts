import { replaceDurably } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { Coverage, type StoredCoverage } from "./coverage.ts";
import { CHECKSUM_BYTES, decodeIndex, encodeIndex, indexChecksum, type Row } from "./index_file.ts";
import { itemOf } from "./item.ts";
import { Pack, StoredItem } from "./pack.ts";
import { readStored } from "./record.ts";
import { Snapshot } from "./snapshot.ts";

export interface BaseHeader {
  /** Which of `0.pack` and `1.pack` holds the contents. */
  pack: number;
  /** The pack is at least this long. */
  packSize: number;
  coverage: StoredCoverage;
}

interface Parts {
  runtime: Runtime;
  folder: string;
  packNumber: number;
  pack: Pack;
  base: Snapshot;
  /** What `base` holds, once it has been stored. */
  items?: Map<string, StoredItem>;
  coverage: Coverage;
  /** The pack's size when the index was written, and how much of that the base uses. */
  packSize: number;
  usedBytes: number;
  /** Of the index. */
  checksum: number;
}

const INDEX = "base.index";
const PACK_SLACK = 16 * 1024 * 1024;

/** One stored version of the base and the coverage: `base.index` and its pack. */
export class BaseFile {
  readonly base: Snapshot;
  readonly coverage: Coverage;
  readonly pack: Pack;
  readonly #parts: Parts;

  private constructor(parts: Parts) {
    this.#parts = parts;
    this.base = parts.base;
    this.coverage = parts.coverage;
    this.pack = parts.pack;
  }

  /** The base of a stage that is being created: only the top folder. */
  static empty(runtime: Runtime, folder: string): BaseFile {
    return new BaseFile({
      runtime,
      folder,
      packNumber: 0,
      pack: packIn(runtime, folder, 0),
      base: new Snapshot(new Map([["", itemOf("folder", 0)]])),
      coverage: new Coverage(),
      packSize: 0,
      usedBytes: 0,
      checksum: 0,
    });
  }

  /** Returns `known` if it is still the stored version. */
  static read(runtime: Runtime, folder: string, known?: BaseFile): BaseFile {
    const file = readStored(folder, INDEX, (path) => {
      const parts = known && known.#parts;
      const isCurrent = parts?.folder === folder &&
        parts.checksum === storedChecksum(runtime, path);
      return isCurrent ? known! : BaseFile.#decode(runtime, folder, runtime.read(path));
    });
    const { packNumber, packSize } = file.#parts;
    readStored(folder, `${packNumber}.pack`, (path) => {
      if ((runtime.lstat(path)?.size ?? -1) < packSize) throw new Error("it is cut short");
    });
    return file;
  }

  static #decode(runtime: Runtime, folder: string, bytes: Uint8Array): BaseFile {
    const { header, rows } = decodeIndex<BaseHeader>(bytes);
    const pack = packIn(runtime, folder, header.pack);
    const items = rows((row) => withStamps(new StoredItem(pack, row), row));
    return new BaseFile({
      runtime,
      folder,
      packNumber: header.pack,
      pack,
      base: new Snapshot(items),
      items,
      coverage: new Coverage(header.coverage),
      packSize: header.packSize,
      usedBytes: totalSize(items),
      checksum: indexChecksum(bytes),
    });
  }

  /** Stores a new version, and returns it. */
  write(base: Snapshot, coverage: Coverage): Promise<BaseFile> {
    const { pack } = this;
    const { items: stored } = this.#parts;
    if (stored && base === this.base) return this.writeStored(stored, coverage);
    let isPackTold = false;
    const items = new Map<string, StoredItem>();
    for (const [path, item] of base.entries()) {
      if (item instanceof StoredItem && item.isIn(pack)) {
        items.set(path, item);
        continue;
      }
      if (!isPackTold && item.size > 0) pack.remember(this.base.values());
      isPackTold ||= item.size > 0;
      items.set(path, pack.add(item));
    }
    return this.writeStored(items, coverage);
  }

  /** Like `write`, for items that are all in the pack already. */
  writeStored(items: Map<string, StoredItem>, coverage: Coverage): Promise<BaseFile> {
    return this.#store({ ...this.#parts, coverage }, items);
  }

  /** Moves the base to a fresh pack, if most of this one is old contents. */
  async compacted(): Promise<BaseFile> {
    const { runtime, folder, packSize, usedBytes } = this.#parts;
    if (packSize <= 2 * usedBytes + PACK_SLACK) return this;
    const packNumber = this.#parts.packNumber ^ 1;
    using pack = packIn(runtime, folder, packNumber);
    runtime.remove(pack.path);
    const items = new Map<string, StoredItem>();
    for (const [path, item] of this.base.entries()) {
      items.set(path, withStamps(pack.add(item), item as StoredItem));
    }
    const file = await this.#store({ ...this.#parts, packNumber, pack }, items);
    this.pack[Symbol.dispose]();
    runtime.remove(this.pack.path);
    return file;
  }

  async #store(parts: Parts, items: Map<string, StoredItem>): Promise<BaseFile> {
    const { runtime, folder, pack, packNumber, coverage } = parts;
    await pack.sync();
    const header: BaseHeader = {
      pack: packNumber,
      packSize: pack.size,
      coverage: coverage.toJSON(),
    };
    const bytes = encodeIndex(header, items);
    await replaceDurably(runtime, join(folder, INDEX), bytes);
    return new BaseFile({
      ...parts,
      base: new Snapshot(items),
      items,
      packSize: header.packSize,
      usedBytes: totalSize(items),
      checksum: indexChecksum(bytes),
    });
  }
}

export function packIn(runtime: Runtime, folder: string, number: number): Pack {
  return new Pack(runtime, join(folder, `${number}.pack`));
}

function withStamps(item: StoredItem, { stageStamp, realStamp }: Row): StoredItem {
  item.stageStamp = stageStamp;
  item.realStamp = realStamp;
  return item;
}

function totalSize(items: Map<string, StoredItem>): number {
  let total = 0;
  for (const { size } of items.values()) total += size;
  return total;
}

function storedChecksum(runtime: Runtime, path: string): number | undefined {
  const size = runtime.lstat(path)?.size ?? 0;
  if (size < CHECKSUM_BYTES) return undefined;
  const file = runtime.open(path, "read");
  try {
    return indexChecksum(file.read(size - CHECKSUM_BYTES, CHECKSUM_BYTES));
  } finally {
    file.close();
  }
}
