/** The one file that imports the parser. */
import { forEachChild, parse, type ParsedScript, type SyntaxNode } from "unbash";

export { forEachChild };
export type * as Syntax from "unbash";

/** The longest line that is read, in UTF-16 code units. */
export const MAX_LINE_LENGTH: number = 4 * 1024 * 1024;
/** How deeply groups, substitutions and shell strings may be nested. */
export const MAX_NESTING = 48;

/** Thrown for a line that cannot be read. The message completes "The line …". */
export class Unreadable extends Error {}

const NESTS = new Set<SyntaxNode["type"]>([
  "Script",
  "CompoundList",
  "ParameterExpansion",
  "ArithmeticGroup",
  "TestGroup",
]);

/**
 * Parses `line` and everything nested in it. `depth` is how deeply the line itself is nested.
 *
 * @throws {Unreadable} If any part has a syntax error, or the line is past the limits.
 */
export function parseLine(line: string, depth = 0): ParsedScript {
  if (line.length > MAX_LINE_LENGTH) {
    throw new Unreadable(`is longer than ${MAX_LINE_LENGTH / 1024 / 1024} MiB`);
  }
  if (line.includes("\0")) throw new Unreadable("contains a NUL character");
  // The parser recovers from errors and parses nested scripts lazily, so check each of them.
  const check = (node: SyntaxNode): void => {
    const nests = NESTS.has(node.type);
    if (nests && ++depth > MAX_NESTING) throw tooDeep();
    if (node.type === "Script" && node.errors?.length) {
      throw new Unreadable(`does not parse: ${node.errors[0].message}`);
    }
    if ("script" in node && node.script === undefined) throw tooDeep();
    forEachChild(node, check);
    if (nests) depth--;
  };
  try {
    const script = parse(line);
    check(script);
    return script;
  } catch (error) {
    // A long chain of operators is a deep tree without being nested in the source.
    throw error instanceof RangeError ? tooDeep() : error;
  }
}

/** Returns the error for a line that exceeds {@link MAX_NESTING}. */
export function tooDeep(): Unreadable {
  return new Unreadable(`is nested more than ${MAX_NESTING} levels deep`);
}
