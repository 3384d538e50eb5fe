/**
 * The checksum of everything that a stage stores: 53 bits of XXH64, so that it fits in a number.
 * It finds damage and repeated contents. What must not be forged uses `digest`, which is slower.
 */
import xxhash from "xxhash-wasm";

/** The library copies its input, and never gives that memory back. */
const CHUNK = 1024 * 1024;

let hasher: Awaited<ReturnType<typeof xxhash>>;

/** Must have resolved before `checksumOf` is called. Taking a stage's lock does that. */
export async function loadChecksum(): Promise<void> {
  hasher ??= await xxhash();
}

export function checksumOf(bytes: Uint8Array): number {
  if (bytes.length <= CHUNK) return Number(hasher.h64Raw(bytes) >> 11n);
  const stream = hasher.create64();
  for (let start = 0; start < bytes.length; start += CHUNK) {
    stream.update(bytes.subarray(start, start + CHUNK));
  }
  return Number(stream.digest() >> 11n);
}
