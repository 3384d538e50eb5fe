// The line diff, in AssemblyScript. The host calls `reserve`, copies both texts in, and calls
// `diff`. Nothing is freed along the way: the next `reserve` resets the whole heap.

import { align } from "./align.ts";
import { uninitialized } from "./arrays.ts";
import { commonPrefix, commonSuffix, countNewlines, OVERREAD } from "./bytes.ts";
import { findGaps } from "./gaps.ts";
import { Box } from "./grid.ts";
import { identify } from "./identify.ts";
import { keptInBoth, lineEnd, Lines, lineStart } from "./lines.ts";
import { MAX_SLIDE, slide } from "./slide.ts";

/** Makes room for `size` bytes of input, and returns their address. */
export function reserve(size: usize): usize {
  heap.reset();
  return heap.alloc(OVERREAD + size + OVERREAD) + OVERREAD;
}

/**
 * Compares the two texts that lie end to end at `a`. Returns the number of hunks followed by four
 * numbers for each, or null when either text has more than `maxLines` lines to compare.
 */
export function diff(
  a: usize,
  aSize: usize,
  bSize: usize,
  maxLines: i32,
): StaticArray<i32> | null {
  const b = a + aSize;

  // Most of an edited file is its untouched head and tail, which need never be split into lines.
  const shorter = min(aSize, bSize);
  const prefix = commonPrefix(a, b, shorter);
  if (prefix == aSize && prefix == bSize) return new StaticArray<i32>(1);
  const suffix = commonSuffix(a + aSize, b + bSize, shorter - prefix);

  // A few lines of each are still split, so that hunks have room to slide.
  let from = lineStart(a, a + prefix + 1), headLines = 0;
  let to = lineEnd(b - suffix, b), tailLines = 0;
  for (; headLines < MAX_SLIDE && from > a; headLines++) from = lineStart(a, from);
  for (; tailLines < MAX_SLIDE && to < b; tailLines++) to = lineEnd(to, b);

  const before = new Lines(from, to, maxLines);
  const after = new Lines(from + aSize, to + bSize, maxLines);
  if (max(before.count, after.count) > maxLines) return null;

  const untouched = headLines + tailLines;
  const middle = new Box(headLines, headLines, before.count - untouched, after.count - untouched);
  const gaps = findGaps(before, after, middle);
  align(identify(before, after, gaps), gaps);
  slide(before, after);
  slide(after, before);
  return hunks(before, after, countNewlines(a, from));
}

/** Gathers each stretch of changed lines into a hunk, numbering the lines from `firstLine`. */
function hunks(before: Lines, after: Lines, firstLine: i32): StaticArray<i32> {
  const found = uninitialized<i32>(1 + 4 * (min(before.count, after.count) + 1));
  let size = 1;
  for (let i = 0, j = 0;;) {
    const kept = keptInBoth(before, i, after, j);
    i += kept;
    j += kept;
    const oldLines = before.nextKept(i) - i;
    const newLines = after.nextKept(j) - j;
    if (!oldLines && !newLines) break;
    found[size++] = firstLine + i;
    found[size++] = oldLines;
    found[size++] = firstLine + j;
    found[size++] = newLines;
    i += oldLines;
    j += newLines;
  }
  found[0] = size / 4;
  return found;
}
