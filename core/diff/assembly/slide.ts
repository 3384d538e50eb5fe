// A block of changed lines can move down by one when its first line equals the line after it, and
// the script stays as short. Of the places open to a block, this picks the one a reader expects.

import { Cut } from "./cut.ts";
import { keptInBoth, type Lines } from "./lines.ts";

/** The most places that are judged for one block. */
export const MAX_SLIDE = 100;

/** Some inputs make blocks cross the same lines again and again, so sliding has a budget. */
const STEPS_PER_LINE = 32;

/** Moves every block of changed lines in `text` to its best place. */
export function slide(text: Lines, other: Lines): void {
  const block = new Block(text, other);
  for (let i = 0, j = 0; i < text.count; i++, j++) {
    const kept = keptInBoth(text, i, other, j);
    i += kept;
    j = other.nextKept(j + kept);
    if (!text.changed[i]) continue;
    block.start = i;
    block.end = text.nextKept(i);
    block.partner = j;
    settle(block);
    i = block.end;
    j = block.partner;
  }
}

function settle(block: Block): void {
  // Sweep to the top and then to the bottom, joining the blocks on the way, until none is met.
  let highestEnd = 0, facingEnd = 0;
  for (let size = 0; size != block.size;) {
    size = block.size;
    while (block.canRise) block.rise();
    highestEnd = block.end;
    facingEnd = block.facesChange ? block.end : 0;
    while (block.canSink) {
      block.sink();
      if (block.facesChange) facingEnd = block.end;
    }
  }
  if (block.end == highestEnd) return;

  // One replacement reads better than a deletion here and an insertion there.
  const end = facingEnd ? facingEnd : bestEnd(block, highestEnd);
  while (block.end > end) block.rise();
}

/** Where a block that is at its lowest should end, so that both its edges fall well. */
function bestEnd(block: Block, highestEnd: i32): i32 {
  const cut = block.cut;
  let best = 0, bestIndent = 0, bestPenalty = 0;
  const highest = max(highestEnd, block.end - min(block.size + 1, MAX_SLIDE));
  for (let end = highest; end <= block.end; end++) {
    cut.judge(block.text, end - block.size, end);
    if (best && !cut.isAsGoodAs(bestIndent, bestPenalty)) continue;
    best = end;
    bestIndent = cut.indent;
    bestPenalty = cut.penalty;
  }
  return best;
}

/** The changed lines from `start` up to `end`. */
class Block {
  start: i32 = 0;
  end: i32 = 0;
  /** The line of the other text that is paired with line `end`. */
  partner: i32 = 0;
  readonly cut: Cut = new Cut();
  private budget: i32;

  constructor(readonly text: Lines, private readonly other: Lines) {
    this.budget = STEPS_PER_LINE * (text.count + other.count) + i32(text.end - text.start);
  }

  get size(): i32 {
    return this.end - this.start;
  }

  get facesChange(): bool {
    return this.partner > 0 && this.other.changed[this.partner - 1];
  }

  get canRise(): bool {
    return this.start > 0 && this.canSwap(this.start - 1, this.end - 1);
  }

  get canSink(): bool {
    return this.end < this.text.count && this.canSwap(this.start, this.end);
  }

  rise(): void {
    const text = this.text;
    text.changed[this.start - 1] = true;
    text.changed[this.end - 1] = false;
    const partner = this.other.changedSince(this.partner) - 1;
    this.moveTo(text.changedSince(this.start), this.end - 1, partner);
  }

  sink(): void {
    const text = this.text;
    text.changed[this.start] = false;
    text.changed[this.end] = true;
    const partner = this.other.nextKept(this.partner + 1);
    this.moveTo(this.start + 1, text.nextKept(this.end), partner);
  }

  private canSwap(line: i32, otherLine: i32): bool {
    if (this.budget <= 0) return false;
    this.budget -= i32(this.text.size(line) / 32);
    return this.text.equals(line, this.text, otherLine);
  }

  private moveTo(start: i32, end: i32, partner: i32): void {
    this.budget -= abs(start - this.start) + abs(end - this.end) + abs(partner - this.partner);
    this.start = start;
    this.end = end;
    this.partner = partner;
  }
}
