/** Contents in pieces, so that a large file is never in memory whole. */
import { Buffer } from "node:buffer";
import type { Item } from "./item.ts";

/** The size of every chunk but the last, so that the chunks of two contents line up. */
const CHUNK_BYTES = 1024 * 1024;
const LARGE_BYTES = 16 * 1024 * 1024;
/** The garbage collector frees strings of this size soon, and lets larger ones pile up. */
const SEARCH_BYTES = 32 * 1024;

export function isLarge({ size }: Pick<Item, "size">): boolean {
  return size > LARGE_BYTES;
}

/**
 * Returns an item's content, in one chunk unless it is large. The next chunk may overwrite the
 * one before. Damage and changes are found only after the last, so act only once the loop has ended.
 */
export function chunksOf(item: Item): Iterable<Uint8Array> {
  if (!isLarge(item)) return [item.read()];
  return item.chunks?.() ?? split(item.read());
}

/** Reads `size` bytes, or fewer if the content is shorter. `fill` returns the part of its buffer that it filled. */
export function* readInChunks(
  size: number,
  fill: (offset: number, buffer: Uint8Array) => Uint8Array,
): Generator<Uint8Array> {
  // With a buffer for each chunk, hundreds would wait for the garbage collector.
  const buffer = new Uint8Array(CHUNK_BYTES);
  for (let offset = 0; offset < size; offset += CHUNK_BYTES) {
    const chunk = fill(offset, buffer.subarray(0, size - offset));
    yield chunk;
    if (chunk.length < CHUNK_BYTES) return;
  }
}

export function* split(bytes: Uint8Array, size = CHUNK_BYTES): Generator<Uint8Array> {
  for (let offset = 0; offset < bytes.length; offset += size) {
    yield bytes.subarray(offset, offset + size);
  }
}

export function sameChunks(a: Iterable<Uint8Array>, b: Iterable<Uint8Array>): boolean {
  const others = b[Symbol.iterator]();
  for (const chunk of a) {
    const other = others.next();
    if (other.done || Buffer.compare(chunk, other.value) !== 0) return false;
  }
  return others.next().done === true;
}

/** Whether a content holds this text, even across two chunks. */
export function holdsText(chunks: Iterable<Uint8Array>, text: string): boolean {
  // Strings are searched many times faster than buffers on Deno.
  const wanted = Buffer.from(text).toString("latin1");
  let tail = "";
  for (const chunk of chunks) {
    for (const { buffer, byteOffset, length } of split(chunk, SEARCH_BYTES)) {
      const part = tail + Buffer.from(buffer, byteOffset, length).toString("latin1");
      if (part.includes(wanted)) return true;
      tail = part.slice(-wanted.length);
    }
  }
  return false;
}
