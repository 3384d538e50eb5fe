// Turns lines into numbers, so that aligning never looks at bytes. A line's id is the number of
// the first old line in its gap with the same bytes.

import { powerOfTwo, uninitialized } from "./arrays.ts";
import { hash } from "./bytes.ts";
import { Box, Grid, Sequence } from "./grid.ts";
import type { Lines } from "./lines.ts";

const NONE = -1;

/** Only lines made to collide reach this. They then count as changed, which is still correct. */
const MAX_PROBES = 128;

/** A hash set of old lines. A slot holds an id plus one, above eight bits of the line's hash. */
class LineSet {
  private readonly slots: StaticArray<u32>;

  constructor(private readonly before: Lines, size: i32) {
    this.slots = new StaticArray<u32>(powerOfTwo(3 * size + 2));
  }

  /** The id of a line. With `add`, a line not seen before becomes its own id. */
  @inline
  find(text: Lines, line: i32, add: bool): i32 {
    const slots = this.slots;
    const mask = slots.length - 1;
    const code = hash(text.starts[line], text.size(line));
    const tag = u32(code >> 32) & 0xff;
    const home = i32(code >> (32 + clz(mask)));
    for (let probe = 0; probe < MAX_PROBES; probe++) {
      const slot = (home + probe) & mask;
      const entry = slots[slot];
      if (!entry) {
        if (!add) break;
        slots[slot] = (line + 1) << 8 | tag;
        return line;
      }
      const id = i32(entry >> 8) - 1;
      if ((entry & 0xff) == tag && text.equals(line, this.before, id)) return id;
    }
    return add ? line : NONE;
  }
}

/**
 * Builds the grid from the lines in `gaps`, and turns each gap into its box there. A line that only
 * one side of a gap has can match nothing, so it is marked as changed and left out.
 */
export function identify(before: Lines, after: Lines, gaps: Box[]): Grid {
  const a = new Sequence(before), b = new Sequence(after);
  const ids = uninitialized<i32>(before.count), shared = new StaticArray<bool>(before.count);
  for (let index = 0; index < gaps.length; index++) {
    const gap = gaps[index];
    const oldEnd = gap.x + gap.width, newEnd = gap.y + gap.height;
    const left = a.length, top = b.length;
    const set = new LineSet(before, gap.width);
    for (let line = gap.x; line < oldEnd; line++) ids[line] = set.find(before, line, true);

    for (let line = gap.y, old = gap.x; line < newEnd;) {
      // A new line usually equals the next old line, and comparing is quicker than hashing.
      const run = after.runFrom(line, before, old, min(newEnd - line, oldEnd - old));
      for (const end = line + run; line < end; line++, old++) {
        shared[ids[old]] = true;
        b.push(line, ids[old]);
      }
      for (; line < newEnd; line++) {
        const id = set.find(after, line, false);
        if (id != NONE) {
          shared[id] = true;
          b.push(line++, id);
          old = id + 1;
          break;
        }
        after.changed[line] = true;
      }
    }

    for (let line = gap.x; line < oldEnd; line++) {
      if (shared[ids[line]]) a.push(line, ids[line]);
      else before.changed[line] = true;
    }
    gaps[index] = new Box(left, top, a.length - left, b.length - top);
  }
  return new Grid(a, b, before.count);
}
