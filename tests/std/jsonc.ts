// deno-lint-ignore no-import-prefix -- in deno.json, it would make every install need JSR
import { parse as parseJsonc } from "jsr:@std/jsonc@1";

/** Parses JSON with comments and trailing commas. A `SyntaxError` gives a line, not an offset. */
export function parse(text: string): unknown {
  try {
    return parseJsonc(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const [cause, offset = text.length] = error.message.replace("Cannot parse JSONC: ", "")
      .split(/ in JSONC at position (\d+)$/);
    throw new SyntaxError(`${cause} on line ${text.slice(0, Number(offset)).split("\n").length}`);
  }
}
