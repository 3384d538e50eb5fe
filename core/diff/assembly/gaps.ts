// Most of an edited text is long stretches that both versions have. Finding those by the sizes of
// their lines is much quicker than hashing each line, and leaves only the gaps between to align.

import { commonPrefix } from "./bytes.ts";
import { Box } from "./grid.ts";
import type { Lines } from "./lines.ts";

const NONE = -1;

/** A probe looks for this many old lines in the new text. */
const PROBE_LINES = 4;
/** Probes start this far apart, and look this far to each side. Both grow with the gap. */
const STRIDE = 8;
const REACH = 32;
/** A shorter stretch may be there by chance. */
const MIN_STRETCH = 16;
/** A stretch whose probe recurs within this many lines may be paired with the wrong copy. */
const NEARBY = 256;

/** The parts of `rest`, which counts in lines, that lie between such stretches. */
export function findGaps(before: Lines, after: Lines, rest: Box): Box[] {
  const gaps: Box[] = [];
  for (let ahead = STRIDE; ahead + PROBE_LINES <= rest.width; ahead += STRIDE + ahead / 8) {
    const x = rest.x + ahead;
    const last = min(3 * ahead + REACH, rest.height - PROBE_LINES);
    const y = onlyMatch(before, x, after, rest.y, rest.y + last);
    if (y == NONE) continue;

    const down = y - rest.y;
    let back = 0;
    while (back < min(ahead, down) && before.equals(x - back - 1, after, y - back - 1)) back++;
    const on = before.runFrom(x, after, y, min(rest.width - ahead, rest.height - down));
    // A stretch that is not much longer than its offset may be a block that has moved.
    const isLong = back + on >= max(MIN_STRETCH, 2 * abs(ahead - down));
    if (!isLong || recursNearby(before, x) || recursNearby(after, y)) {
      ahead += on;
      continue;
    }
    gaps.push(new Box(rest.x, rest.y, ahead - back, down - back));
    rest.advance(ahead + on, down + on);
    ahead = 0;
  }
  gaps.push(rest);
  return gaps;
}

function recursNearby(text: Lines, line: i32): bool {
  const last = min(line + NEARBY, text.count - PROBE_LINES);
  return onlyMatch(text, line, text, max(line - NEARBY, 0), last) != line;
}

/** The one line of `text`, from `first` to `last`, that begins the same probe as line `x` of `source`. */
function onlyMatch(source: Lines, x: i32, text: Lines, first: i32, last: i32): i32 {
  const probe = source.starts[x], size = source.starts[x + PROBE_LINES] - probe;
  const starts = text.starts;
  // Sizes are no guide where many lines have the same size.
  let patience = 8 + (last - first) / 16;
  let found = NONE;
  for (let y = first; y <= last; y++) {
    for (; y + 8 <= last; y += 8) {
      const bits = sized(starts, y, size) | sized(starts, y + 4, size) << 4;
      if (!bits) continue;
      y += ctz(bits);
      break;
    }
    if (starts[y + PROBE_LINES] - starts[y] != size) continue;
    if (patience-- == 0) return NONE;
    if (commonPrefix(probe, starts[y], size) < size) continue;
    if (found != NONE) return NONE;
    found = y;
  }
  return found;
}

/** One bit for each of four lines from `line` on, set if the probe that it begins has this size. */
function sized(starts: StaticArray<usize>, line: i32, size: usize): i32 {
  const at = changetype<usize>(starts) + 4 * line;
  const sizes = i32x4.sub(v128.load(at + 4 * PROBE_LINES), v128.load(at));
  return i32x4.bitmask(i32x4.eq(sizes, i32x4.splat(i32(size))));
}
