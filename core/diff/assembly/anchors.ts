// Cuts a large box into small ones, as patience diff does: a run of lines that occurs once in each
// text is very likely the same run, and the longest chain of such runs in order is the path.

import { powerOfTwo, uninitialized } from "./arrays.ts";
import type { Box, Grid } from "./grid.ts";

const ABSENT = 0;
const REPEATED = -1;
const BASE = 0x01000193;

/** Shuffled text has short chains by chance. A chain is trusted if it covers one line in this many. */
const MAX_LINES_PER_ANCHOR = 32;

/** Points on the path through `box` as x, y, x, y…, from runs of `span` lines, or else null. */
export function findAnchors(grid: Grid, box: Box, span: i32): StaticArray<i32> | null {
  const slots = powerOfTwo(2 * box.width);
  const inA = new Runs(grid.a.ids, box.x, box.width, span, slots);
  const inB = new Runs(grid.b.ids, box.y, box.height, span, slots);

  const shorter = min(box.width, box.height);
  const xs = uninitialized<i32>(shorter), ys = uninitialized<i32>(shorter);
  let count = 0;
  for (let i = 0; i + span <= box.width; i++) {
    const slot = inA.slotOf[i];
    if (inA.places[slot] <= ABSENT || inB.places[slot] <= ABSENT) continue;
    const x = box.x + i, y = box.y + inB.places[slot] - 1;
    if (grid.runFrom(x, y, span) < span) continue;
    xs[count] = x;
    ys[count++] = y;
  }

  const chain = longestChain(xs, ys, count);
  return chain.length / 2 > shorter / MAX_LINES_PER_ANCHOR ? chain : null;
}

/** The runs of one text by rolling hash. Two runs that share a slot look like a repeat, and are not used. */
class Runs {
  readonly slotOf: StaticArray<i32>;
  /** For each slot: ABSENT, REPEATED, or where its only run starts, counting from one. */
  readonly places: StaticArray<i32>;

  constructor(ids: StaticArray<i32>, start: i32, length: i32, span: i32, slots: i32) {
    const slotOf = uninitialized<i32>(length), places = new StaticArray<i32>(slots);
    const oldestWeight = BASE ** (span - 1);
    let hash = 0;
    for (let last = 0; last < length; last++) {
      hash = hash * BASE + ids[start + last];
      const first = last + 1 - span;
      if (first < 0) continue;
      const slot = hash & (slots - 1);
      slotOf[first] = slot;
      places[slot] = places[slot] == ABSENT ? first + 1 : REPEATED;
      hash -= ids[start + first] * oldestWeight;
    }
    this.slotOf = slotOf;
    this.places = places;
  }
}

/** Returns the longest chain of points that rises in y. The points are given in order of x. */
function longestChain(xs: StaticArray<i32>, ys: StaticArray<i32>, count: i32): StaticArray<i32> {
  // Of the chains of n + 1 points, `ends[n]` ends the one that ends lowest.
  const ends = uninitialized<i32>(count), previous = uninitialized<i32>(count);
  let length = 0;
  for (let point = 0; point < count; point++) {
    let low = length && ys[ends[length - 1]] < ys[point] ? length : 0;
    for (let high = length; low < high;) {
      const middle = (low + high) >> 1;
      if (ys[ends[middle]] < ys[point]) low = middle + 1;
      else high = middle;
    }
    previous[point] = low ? ends[low - 1] : -1;
    ends[low] = point;
    length = max(length, low + 1);
  }

  const chain = uninitialized<i32>(2 * length);
  for (let point = length ? ends[length - 1] : -1; length--; point = previous[point]) {
    chain[2 * length] = xs[point];
    chain[2 * length + 1] = ys[point];
  }
  return chain;
}
