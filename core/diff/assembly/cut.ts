// How well a block's edges fall, judged by the blank lines and indentation around them. The
// weights are those of git's indent heuristic, so that hunks look as they do in `git diff`.

import type { Lines } from "./lines.ts";

const AT_START = 1;
const AT_END = 21;
const PER_BLANK_ABOVE = -30;
const PER_BLANK_BELOW = -24;
const INTO_BODY = -4;
const INTO_BODY_AT_BLANK = 10;
const BEFORE_NEXT_BODY = 24;
const OUT_OF_BODY = 23;
const OUT_OF_BODY_AT_BLANK = 17;
const DEEPER = 60;

const MAX_INDENT = 200;
const MAX_BLANKS = 20;

/** The indent of a blank line, and of what lies beyond the text. */
const NONE = -1;

/** The score of cutting a block out of a text. Lower is better, for both parts. */
export class Cut {
  indent: i32 = 0;
  penalty: i32 = 0;

  judge(text: Lines, start: i32, end: i32): void {
    this.indent = this.penalty = 0;
    this.addEdge(text, start);
    this.addEdge(text, end);
  }

  isAsGoodAs(indent: i32, penalty: i32): bool {
    return DEEPER * (i32(this.indent > indent) - i32(this.indent < indent)) + this.penalty <=
      penalty;
  }

  /** Scores the edge just above `line`. */
  private addEdge(text: Lines, line: i32): void {
    const blanksAbove = countBlanks(text, line - 1, -1);
    const above = blanksAbove == MAX_BLANKS ? 0 : indentOf(text, line - 1 - blanksAbove);
    const blanksAfter = countBlanks(text, line + 1, 1);
    const next = blanksAfter == MAX_BLANKS ? 0 : indentOf(text, line + 1 + blanksAfter);
    const own = indentOf(text, line);
    const blanksBelow = own == NONE ? 1 + blanksAfter : 0;
    const below = own == NONE ? next : own;

    this.indent += below;
    this.penalty += PER_BLANK_ABOVE * blanksAbove + PER_BLANK_BELOW * blanksBelow;
    if (line == 0) this.penalty += AT_START;
    if (line == text.count) this.penalty += AT_END;
    if (above == NONE || below == NONE || above == below) return;

    const atBlank = blanksAbove + blanksBelow > 0;
    if (below > above) this.penalty += atBlank ? INTO_BODY_AT_BLANK : INTO_BODY;
    else if (atBlank) this.penalty += OUT_OF_BODY_AT_BLANK;
    else this.penalty += next > below ? BEFORE_NEXT_BODY : OUT_OF_BODY;
  }
}

function countBlanks(text: Lines, line: i32, step: i32): i32 {
  let count = 0;
  for (; count < MAX_BLANKS && text.has(line) && indentOf(text, line) == NONE; line += step) {
    count++;
  }
  return count;
}

function indentOf(text: Lines, line: i32): i32 {
  if (!text.has(line)) return NONE;
  const start = text.starts[line];
  const size = i32(text.size(line));
  let indent = 0;
  for (let i = 0; i < size; i++) {
    const byte = load<u8>(start + i);
    if (byte == 0x20) indent++;
    else if (byte == 0x09) indent += 8 - indent % 8;
    else if (byte != 0x0a && byte != 0x0d) return indent;
    if (max(indent, i) >= MAX_INDENT) return MAX_INDENT;
  }
  return NONE;
}
