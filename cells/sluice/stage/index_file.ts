/** The index of a tree, in a binary form that loads quickly. docs/format.md has the layout. */
import { Buffer } from "node:buffer";
import { decode, encode } from "../../../core/text.ts";
import { checksumOf } from "./checksum.ts";
import type { Packed } from "./pack.ts";

/** One path of an index. An ignored file has stamps and no stored content. */
export interface Row extends Packed {
  stageStamp: number;
  realStamp: number;
}

export const TYPES = ["file", "folder", "link"] as const;

/** The bytes "WEIR". */
const MAGIC = 0x52494557;
const PREAMBLE = 16;
const ROW = 44;
export const CHECKSUM_BYTES = 8;

export function encodeIndex(header: unknown, rows: ReadonlyMap<string, Row>): Uint8Array {
  const json = encode(JSON.stringify(header));
  const paths = [...rows.keys()].join("\0");
  const pathsLength = Buffer.byteLength(paths);
  const end = PREAMBLE + rows.size * ROW + json.length + pathsLength;
  const bytes = new Uint8Array(end + CHECKSUM_BYTES);
  const view = new DataView(bytes.buffer);
  [MAGIC, rows.size, json.length, pathsLength].forEach((value, index) =>
    view.setUint32(4 * index, value, true)
  );
  let at = PREAMBLE;
  for (const { type, mode, size, offset, checksum, stageStamp, realStamp } of rows.values()) {
    view.setUint16(at, TYPES.indexOf(type as "file"), true);
    view.setUint16(at + 2, mode, true);
    view.setFloat64(at + 4, size, true);
    view.setFloat64(at + 12, offset, true);
    view.setFloat64(at + 20, checksum, true);
    view.setFloat64(at + 28, stageStamp, true);
    view.setFloat64(at + 36, realStamp, true);
    at += ROW;
  }
  bytes.set(json, at);
  new TextEncoder().encodeInto(paths, bytes.subarray(at + json.length));
  view.setFloat64(end, checksumOf(bytes.subarray(0, end)), true);
  return bytes;
}

/** Whether these bytes begin as an index of this format does. */
export function hasIndexMagic(bytes: Uint8Array): boolean {
  return bytes.length >= PREAMBLE + CHECKSUM_BYTES && viewOf(bytes).getUint32(0, true) === MAGIC;
}

/** Returns the checksum that ends an index. It tells one version of the file from another. */
export function indexChecksum(bytes: Uint8Array): number {
  return viewOf(bytes).getFloat64(bytes.length - CHECKSUM_BYTES, true);
}

/** Checks an index, and returns its header and a function that decodes its rows. */
export function decodeIndex<Header>(
  bytes: Uint8Array,
): { header: Header; rows<T>(make: (row: Row) => T): Map<string, T> } {
  const end = bytes.length - CHECKSUM_BYTES;
  if (!hasIndexMagic(bytes) || checksumOf(bytes.subarray(0, end)) !== indexChecksum(bytes)) {
    throw new Error("its checksum does not match");
  }
  const view = viewOf(bytes);
  const jsonAt = PREAMBLE + view.getUint32(4, true) * ROW;
  const pathsAt = jsonAt + view.getUint32(8, true);
  return {
    header: JSON.parse(decode(bytes.subarray(jsonAt, pathsAt))),
    rows(make) {
      const paths = decode(bytes.subarray(pathsAt, end)).split("\0");
      const rows = new Map();
      for (let index = 0, at = PREAMBLE; at < jsonAt; index++, at += ROW) {
        const row = {
          type: TYPES[view.getUint16(at, true)],
          mode: view.getUint16(at + 2, true),
          size: view.getFloat64(at + 4, true),
          offset: view.getFloat64(at + 12, true),
          checksum: view.getFloat64(at + 20, true),
          stageStamp: view.getFloat64(at + 28, true),
          realStamp: view.getFloat64(at + 36, true),
        };
        rows.set(paths[index], make(row));
      }
      return rows;
    },
  };
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
