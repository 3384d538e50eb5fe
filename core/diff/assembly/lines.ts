import { uninitialized } from "./arrays.ts";
import { commonPrefix, countNewlines, newlines, newlinesBefore } from "./bytes.ts";

/** The last step of a split can find sixty-four lines, and the end comes after them. */
const SPARE_STARTS = 64 + 4;

/** A stretch of text as lines, and whether each has changed. A line includes its ending. */
export class Lines {
  readonly count: i32;
  /** The address of each line, and then of the end. */
  readonly starts: StaticArray<usize>;
  /** Whether the script removes or adds each line. One more, always false, stands for the end. */
  readonly changed: StaticArray<bool>;

  /** Stops soon after `maxLines`. Only its `count` is then valid. */
  constructor(readonly start: usize, readonly end: usize, maxLines: i32) {
    const starts = uninitialized<usize>(min(i32(end - start), maxLines) + SPARE_STARTS);
    starts[0] = start;
    let line = 1;
    // The last byte ends a line, whether it is a newline or not.
    for (let at = start; at + 1 < end && line <= maxLines; at += 64) {
      let bits = newlinesBefore(at, end - 1);
      const next = line + i32(popcnt(bits));
      // Four at a time, found or not: a wasted store costs less than a mispredicted branch.
      do {
        starts[line] = at + usize(ctz(bits)) + 1;
        starts[line + 1] = at + usize(ctz(bits &= bits - 1)) + 1;
        starts[line + 2] = at + usize(ctz(bits &= bits - 1)) + 1;
        starts[line + 3] = at + usize(ctz(bits &= bits - 1)) + 1;
        bits &= bits - 1;
        line += 4;
      } while (bits);
      line = next;
    }
    const count = start == end ? 0 : line;
    starts[count] = end;
    this.count = count;
    this.starts = starts;
    this.changed = new StaticArray<bool>(count + 1);
  }

  has(line: i32): bool {
    return line >= 0 && line < this.count;
  }

  size(line: i32): usize {
    return this.starts[line + 1] - this.starts[line];
  }

  @inline
  equals(line: i32, other: Lines, otherLine: i32): bool {
    const size = this.size(line);
    return size == other.size(otherLine) &&
      commonPrefix(this.starts[line], other.starts[otherLine], size) == size;
  }

  /** How many lines in a row, from `line` on, equal those of `other` from `otherLine` on, up to `limit`. */
  runFrom(line: i32, other: Lines, otherLine: i32, limit: i32): i32 {
    const starts = this.starts;
    const start = starts[line], otherStart = other.starts[otherLine];
    const size = starts[line + limit] - start;
    const otherSize = other.starts[otherLine + limit] - otherStart;
    const same = commonPrefix(start, otherStart, min(size, otherSize));
    if (same == size && same == otherSize) return limit;
    // Only newlines count, since a last line without one is no match for a longer line.
    return countNewlines(start, start + same);
  }

  /** The first unchanged line from `line` on, or `count`. */
  nextKept(line: i32): i32 {
    while (this.changed[line]) line++;
    return line;
  }

  /** Where the changed lines just before `line` begin. */
  changedSince(line: i32): i32 {
    while (line > 0 && this.changed[line - 1]) line--;
    return line;
  }
}

/** How many lines are unchanged in both texts, from line `i` of one and line `j` of the other. */
export function keptInBoth(a: Lines, i: i32, b: Lines, j: i32): i32 {
  const limit = min(a.count - i, b.count - j);
  for (let lines = 0; lines < limit; lines += 8) {
    const flags = load<u64>(changetype<usize>(a.changed) + i + lines) |
      load<u64>(changetype<usize>(b.changed) + j + lines);
    if (flags) return min(lines + i32(ctz(flags) / 8), limit);
  }
  return limit;
}

/** The start of the line that holds the byte before `at`, in a text that begins at `start`. */
export function lineStart(start: usize, at: usize): usize {
  for (at--; at > start; at -= 16) {
    const bits = newlines(at - 16) << 16;
    if (bits) return max(at - clz(bits), start);
  }
  return start;
}

/** The end of the line that holds the byte at `at`, in a text that stops at `end`. */
export function lineEnd(at: usize, end: usize): usize {
  for (; at < end; at += 16) {
    const bits = newlines(at);
    if (bits) return min(at + ctz(bits) + 1, end);
  }
  return end;
}
