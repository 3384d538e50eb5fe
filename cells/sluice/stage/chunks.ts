/** Contents in pieces, so that a large file is never in memory whole. */
import { Buffer } from "node:buffer";
import type { Item } from "./item.ts";

/** The size of every chunk but the last, so that the chunks of two contents line up. */
const CHUNK_BYTES = 1024 * 1024;
const LARGE_BYTES = 16 * 1024 * 1024;

export function isLarge({ size }: Pick<Item, "size">): boolean {
  return size > LARGE_BYTES;
}

/**
 * Returns an item's content, in one chunk unless it is large. Damage and changes are found only
 * after the last chunk, so act on the content only once the iteration has ended.
 */
export function chunksOf(item: Item): Iterable<Uint8Array> {
  if (!isLarge(item)) return [item.read()];
  return item.chunks?.() ?? split(item.read());
}

/** Calls `read` for each chunk of a content of `size` bytes. Stops early if the content is shorter. */
export function* readInChunks(
  size: number,
  read: (offset: number, length: number) => Uint8Array,
): Generator<Uint8Array> {
  for (let offset = 0; offset < size; offset += CHUNK_BYTES) {
    const chunk = read(offset, Math.min(CHUNK_BYTES, size - offset));
    yield chunk;
    if (chunk.length < CHUNK_BYTES) return;
  }
}

export function split(bytes: Uint8Array): Iterable<Uint8Array> {
  return readInChunks(bytes.length, (offset, length) => bytes.subarray(offset, offset + length));
}

export function sameChunks(a: Iterable<Uint8Array>, b: Iterable<Uint8Array>): boolean {
  const others = b[Symbol.iterator]();
  for (const chunk of a) {
    const other = others.next();
    if (other.done || Buffer.compare(chunk, other.value) !== 0) return false;
  }
  return others.next().done === true;
}

/** Whether an item's content holds this text, even across two chunks. */
export function holdsText(item: Item, text: string): boolean {
  const reach = Buffer.byteLength(text);
  let tail = Buffer.alloc(0);
  for (const { buffer, byteOffset, length } of chunksOf(item)) {
    const chunk = Buffer.from(buffer as ArrayBuffer, byteOffset, length);
    if (chunk.includes(text)) return true;
    if (tail.length > 0 && Buffer.concat([tail, chunk.subarray(0, reach)]).includes(text)) {
      return true;
    }
    tail = chunk.subarray(-reach);
  }
  return false;
}
