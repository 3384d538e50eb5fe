/** A small reader for the lines and batch files of Windows's `cmd`. */
import { Scanner } from "./scanner.ts";

/** One word of a command. Variables such as `%TEMP%` are still in it. */
export interface CmdWord {
  /** The word without its quotes and carets. */
  readonly value: string;
  readonly isQuoted: boolean;
}

/** One command of a `cmd` script, with its redirections. */
export interface CmdStatement {
  readonly text: string;
  readonly redirects: readonly { readonly operator: string; readonly path: string }[];
  /** Its output goes to the next statement. */
  readonly isPiped: boolean;
  readonly command:
    | { readonly type: "Simple"; readonly words: readonly CmdWord[] }
    /** Statements in brackets, or one branch of an `if`, which may not run. */
    | { readonly type: "Group" | "Branch"; readonly body: readonly CmdStatement[] }
    /** `for OPTIONS %v in (ITEMS) do BODY`. */
    | {
      readonly type: "For";
      readonly options: readonly string[];
      readonly variable: string;
      readonly items: string;
      readonly body: readonly CmdStatement[];
    };
}

const SPACE = /(?:[^\S\n]|\^\n)*/y;
const REDIRECT = /\d?(>>?|<)(&\d)?/y;
const COMMENT = /(?:rem(?=\s|$)|:)[^\n]*/iy;
const OPERAND = String.raw`(?:"[^"\n]*"|[^\s"=])+`;
/** `else`, or `if` with its condition. */
const CONDITION = new RegExp(
  String
    .raw`else(?=[\s(])|if\s+(?:\/i\s+)?(?:not\s+)?(?:(?:exist|defined|errorlevel)\s+${OPERAND}|` +
    String.raw`${OPERAND}(?:\s*==\s*|\s+(?:equ|neq|lss|leq|gtr|geq)\s+)${OPERAND})`,
  "iy",
);
const LOOP = /for\s([^(\n]{0,400}?)%%?(\w)\s+in\s*\(((?:"[^"\n]*"|\^.|[^")^])*)\)\s*do\b/iy;

/**
 * Parses a `cmd` script into its statements. Like `cmd`, it accepts an open quote or bracket.
 *
 * @throws {Unreadable} If the script is nested too deeply.
 */
export function parseCmd(script: string, depth = 0): CmdStatement[] {
  const scanner = new Scanner(script.replace(/^\uFEFF/, "").replaceAll("\r", ""), "cmd", depth);
  return readStatements(scanner, false, false);
}

/** Reads up to the end of the script, of the brackets, or with `oneLine`, of the line. */
function readStatements(scanner: Scanner, inBrackets: boolean, oneLine: boolean): CmdStatement[] {
  const statements: CmdStatement[] = [];
  for (;;) {
    scanner.take(oneLine ? /(?:[^\S\n]|[&|@])*/y : /[\s&|@]*/y);
    if (scanner.peek(inBrackets ? /[)\n]|$/y : /\n|$/y)) return statements;
    if (!scanner.take(COMMENT)) statements.push(readStatement(scanner, inBrackets));
  }
}

function readStatement(scanner: Scanner, inBrackets: boolean): CmdStatement {
  const start = scanner.position;
  const compound = scanner.nested(() => readCompound(scanner, inBrackets));
  const words: CmdWord[] = [];
  const redirects = [];
  for (;;) {
    scanner.take(SPACE);
    const redirect = scanner.take(REDIRECT);
    if (redirect?.[2]) continue;
    scanner.take(SPACE);
    const word = redirect || !compound ? readWord(scanner, inBrackets) : undefined;
    if (!word) break;
    if (redirect) redirects.push({ operator: redirect[1], path: word.value });
    else words.push(word);
  }
  return {
    text: scanner.text.slice(start, scanner.position).trim(),
    redirects,
    isPiped: scanner.peek(/\|(?!\|)/y) !== null,
    command: compound ?? { type: "Simple", words },
  };
}

function readCompound(scanner: Scanner, inBrackets: boolean): CmdStatement["command"] | undefined {
  if (scanner.take(/\(/y)) {
    const body = readStatements(scanner, true, false);
    scanner.take(/\)/y);
    return { type: "Group", body };
  }
  if (scanner.take(CONDITION)) {
    return { type: "Branch", body: readStatements(scanner, inBrackets, true) };
  }
  const loop = scanner.take(LOOP);
  if (!loop) return undefined;
  const [, options, variable, items] = loop;
  return {
    type: "For",
    options: options.match(/"[^"]*"|\S+/g)?.map((word) => word.replaceAll('"', "")) ?? [],
    variable,
    items: items.replace(/\^(.)/g, "$1").trim(),
    body: readStatements(scanner, inBrackets, true),
  };
}

function readWord(scanner: Scanner, inBrackets: boolean): CmdWord | undefined {
  const piece = inBrackets
    ? /"([^"\n]*)"?|\^([^]?)|[^\s&|<>"^)]+/y
    : /"([^"\n]*)"?|\^([^]?)|[^\s&|<>"^]+/y;
  const start = scanner.position;
  let value = "";
  for (let match; (match = scanner.take(piece));) value += match[1] ?? match[2] ?? match[0];
  if (scanner.position === start) return undefined;
  return { value, isQuoted: scanner.text[start] === '"' };
}
