import { withCore } from "./wasm.ts";

/** One block of old lines, and the new lines that replace it. Either may be empty. */
export interface Hunk {
  /** The first line removed, or for an insertion the line that it goes before. From zero. */
  oldStart: number;
  /** How many lines are removed. */
  oldLines: number;
  /** The first line added, or for a deletion the line that follows it. From zero. */
  newStart: number;
  /** How many lines are added. */
  newLines: number;
}

/** The largest text that {@linkcode diffLines} takes: 256 MiB. */
export const MAX_DIFF_BYTES = 268_435_456;

/** The most lines that {@linkcode diffLines} compares, not counting an unchanged head and tail. */
export const MAX_DIFF_LINES = 4_000_000;

/**
 * Finds the hunks that turn `before` into `after`: in order, without context, and with at least one
 * unchanged line between any two. A line includes its ending, and no encoding is assumed.
 *
 * @example
 * ```ts
 * import { diffLines } from "@weir/cells/diff";
 *
 * const bytes = (text: string) => new TextEncoder().encode(text);
 * console.log(diffLines(bytes("a\nb\nc\n"), bytes("a\nB\nc\n")));
 * // [{ oldStart: 1, oldLines: 1, newStart: 1, newLines: 1 }]
 * ```
 *
 * @throws {RangeError} Past {@linkcode MAX_DIFF_BYTES} or {@linkcode MAX_DIFF_LINES}.
 */
export function diffLines(before: Uint8Array, after: Uint8Array): Hunk[] {
  // A string would be copied in as zeros, so two strings of the same length would look equal.
  if (!isBytes(before) || !isBytes(after)) {
    throw new TypeError("Cannot diff: both texts must be a Uint8Array. Use TextEncoder on strings");
  }
  const largest = Math.max(before.length, after.length);
  if (largest > MAX_DIFF_BYTES) throw tooLarge(`${largest} bytes`, `${MAX_DIFF_BYTES} bytes`);

  return withCore((core) => {
    const input = core.reserve(before.length + after.length);
    const memory = new Uint8Array(core.memory.buffer);
    memory.set(before, input);
    memory.set(after, input + before.length);
    const output = core.diff(input, before.length, after.length, MAX_DIFF_LINES) >>> 0;
    if (!output) throw tooLarge("so many lines", `${MAX_DIFF_LINES} lines`);

    const numbers = new Int32Array(core.memory.buffer, output);
    const hunks: Hunk[] = [];
    for (let at = 1; hunks.length < numbers[0]; at += 4) {
      hunks.push({
        oldStart: numbers[at],
        oldLines: numbers[at + 1],
        newStart: numbers[at + 2],
        newLines: numbers[at + 3],
      });
    }
    return hunks;
  });
}

/** Unlike `instanceof`, this recognises an array from another realm, such as a test runner's. */
function isBytes(value: Uint8Array): boolean {
  return value?.[Symbol.toStringTag] === "Uint8Array";
}

function tooLarge(size: string, limit: string): RangeError {
  return new RangeError(
    `Cannot diff a text of ${size}: the limit is ${limit}. Treat it as replaced whole`,
  );
}
