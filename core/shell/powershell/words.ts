/** PowerShell's strings, variables and bare words. */
import type { Scanner } from "../scanner.ts";
import type { PowerShellNode as Node } from "./tree.ts";

/** Reads the `$(…)` that comes next. */
type ReadGroup = () => Node;

const VARIABLE = /\$(?:\{([^}]*)\}|((?:\w+:(?=[\p{L}\w]))?[\p{L}\w?]+|[$^]))/uy;
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t", 0: "\0", e: "\x1b" };

/** Reads `$name`, `${name}` or `$env:NAME`, if one comes next. */
export function readVariable(scanner: Scanner): Node | undefined {
  const match = scanner.take(VARIABLE);
  if (!match) return undefined;
  const name = (match[1] ?? match[2]).toLowerCase().replace(/^(?:global|script|local|using):/, "");
  return { type: "Variable", name };
}

const text = (value: string): Node => ({ type: "Text", value });

/** Joins `parts` into one node, which is plain text if they all are. */
function joined(parts: readonly Node[]): Node {
  let value = "";
  for (const part of parts) {
    if (part.type !== "Text") return { type: "Template", parts };
    value += part.value;
  }
  return text(value);
}

/** Reads an escape, a variable, a `$(…)` or else one character. */
function readExpansion(scanner: Scanner, readGroup: ReadGroup): Node {
  const escaped = scanner.take(/`([^])/y)?.[1];
  if (escaped !== undefined) return text(ESCAPES[escaped] ?? escaped);
  if (scanner.peek(/\$\(/y)) return readGroup();
  return readVariable(scanner) ?? text(scanner.text[scanner.position++]);
}

function readExpanding(scanner: Scanner, end: RegExp, readGroup: ReadGroup): Node {
  const parts: Node[] = [];
  while (!scanner.take(end)) {
    if (scanner.isAtEnd) throw scanner.error("a string is not closed");
    const plain = scanner.take(/[^"`$\n]+/y)?.[0] ?? (scanner.take(/""/y) ? '"' : undefined);
    parts.push(plain === undefined ? readExpansion(scanner, readGroup) : text(plain));
  }
  return joined(parts);
}

function readUpTo(scanner: Scanner, end: string): string {
  const index = scanner.text.indexOf(end, scanner.position);
  if (index < 0) throw scanner.error("a string is not closed");
  const value = scanner.text.slice(scanner.position, index);
  scanner.position = index + end.length;
  return value;
}

/** Reads a quoted string or a here-string, if one comes next. */
export function readString(scanner: Scanner, readGroup: ReadGroup): Node | undefined {
  if (scanner.take(/@'[ \t]*(?=\n)/y)) return text(readUpTo(scanner, "\n'@").slice(1));
  if (scanner.take(/@"[ \t]*\n/y)) return readExpanding(scanner, /\n"@|(?<=\n)"@/y, readGroup);
  if (scanner.take(/"/y)) return readExpanding(scanner, /"(?!")/y, readGroup);
  if (!scanner.take(/'/y)) return undefined;
  let value = readUpTo(scanner, "'");
  while (scanner.take(/'/y)) value += `'${readUpTo(scanner, "'")}`;
  return text(value);
}

/** Reads a word without quotes around it, such as `..\out` or `--tag="v$n"`. */
export function readBareWord(scanner: Scanner, readGroup: ReadGroup): Node {
  const parts: Node[] = [];
  while (scanner.peek(/[^\s;|&(){},]/y)) {
    const plain = scanner.take(/[^\s;|&(){},"'`$]+/y);
    if (plain) parts.push(text(plain[0]));
    else parts.push(readString(scanner, readGroup) ?? readExpansion(scanner, readGroup));
  }
  if (parts.length === 0) throw scanner.error("expected a value");
  return joined(parts);
}
