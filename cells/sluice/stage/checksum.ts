/**
 * The checksum of everything that a stage stores: 53 bits of XXH64, so that it fits in a number.
 * It finds damage and repeated contents. What must not be forged uses `digest`, which is slower.
 */
import xxhash from "xxhash-wasm";
import { chunksOf, isLarge, split } from "./chunks.ts";
import type { Item } from "./item.ts";

/** The library copies its input, and never gives that memory back. */
const CHUNK = 1024 * 1024;

let hasher: Awaited<ReturnType<typeof xxhash>>;

/** Must have resolved before `checksumOf` is called. Taking a stage's lock does that. */
export async function loadChecksum(): Promise<void> {
  hasher ??= await xxhash();
}

export function checksumOf(bytes: Uint8Array): number {
  if (bytes.length <= CHUNK) return Number(hasher.h64Raw(bytes) >> 11n);
  return checksumOfChunks(split(bytes));
}

export function contentChecksum(item: Item): number {
  return isLarge(item) ? checksumOfChunks(chunksOf(item)) : checksumOf(item.read());
}

function checksumOfChunks(chunks: Iterable<Uint8Array>): number {
  const stream = hasher.create64();
  for (const chunk of chunks) stream.update(chunk);
  return Number(stream.digest() >> 11n);
}

/** Passes chunks on. After the last, it calls `onEnd` with their size and checksum. */
export function* summing(
  chunks: Iterable<Uint8Array>,
  onEnd: (whole: { size: number; checksum: number }) => void,
): Generator<Uint8Array> {
  const stream = hasher.create64();
  let size = 0;
  for (const chunk of chunks) {
    stream.update(chunk);
    size += chunk.length;
    yield chunk;
  }
  onEnd({ size, checksum: Number(stream.digest() >> 11n) });
}
