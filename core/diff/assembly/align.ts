// Chooses how to align each part of the grid. Every method does a bounded amount of work for each
// line, and a line meets each method at most three times, so no input takes quadratic time.

import { findAnchors } from "./anchors.ts";
import { BitMatrix } from "./bit_matrix.ts";
import { Box, type Grid } from "./grid.ts";
import { Myers } from "./myers.ts";

/** Single lines anchor ordinary text. Long runs anchor text that has few distinct lines. */
const ANCHOR_SPANS: StaticArray<i32> = [1, 32];

/** Anchors nearer than this to the last cut are skipped, because an exact search is as quick. */
const MIN_GAP = 64;

/** Marks the lines that a short script through these boxes changes. */
export function align(grid: Grid, boxes: Box[]): void {
  const aligner = new Aligner(grid);
  for (let index = 0; index < boxes.length; index++) aligner.align(boxes[index], 0);
}

class Aligner {
  private readonly myers: Myers;
  private readonly matrix: BitMatrix;

  constructor(private readonly grid: Grid) {
    this.myers = new Myers(grid);
    this.matrix = new BitMatrix(grid);
  }

  align(box: Box, depth: i32): void {
    this.trim(box);
    if (!box.width) return this.grid.b.drop(box.y, box.height);
    if (!box.height) return this.grid.a.drop(box.x, box.width);

    // These two find a shortest script: one when edits are few, the other when the box is small.
    if (this.myers.align(box)) return;
    if (BitMatrix.fits(box)) return this.matrix.align(box);

    // These two find a short one.
    for (; depth < ANCHOR_SPANS.length; depth++) {
      const anchors = findAnchors(this.grid, box, ANCHOR_SPANS[depth]);
      if (anchors) return this.alignBetween(anchors, box, depth + 1);
    }
    this.matrix.alignByTiles(box);
  }

  /** Shrinks the box past the lines that match at either corner. */
  private trim(box: Box): void {
    const grid = this.grid;
    const head = grid.runFrom(box.x, box.y, min(box.width, box.height));
    box.advance(head, head);
    const tail = grid.runBefore(box.x + box.width, box.y + box.height, min(box.width, box.height));
    box.width -= tail;
    box.height -= tail;
  }

  private alignBetween(anchors: StaticArray<i32>, box: Box, depth: i32): void {
    const gap = new Box(0, 0, 0, 0);
    for (let i = 0; i < anchors.length; i += 2) {
      if (anchors[i] - box.x < MIN_GAP) continue;
      gap.x = box.x;
      gap.y = box.y;
      gap.width = anchors[i] - box.x;
      gap.height = anchors[i + 1] - box.y;
      box.advance(gap.width, gap.height);
      this.align(gap, depth);
    }
    this.align(box, depth);
  }
}
