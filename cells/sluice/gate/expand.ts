/** Expands words as far as their values are known, and walks the substitutions in them. */
import { forEachChild, parseLine, type Syntax } from "../../../core/shell/mod.ts";
import { alternatives, product } from "./braces.ts";
import { ANY, BOUNDARY, CHARACTER, NAME, SUBPATH, wildcards } from "./placeholders.ts";
import { expandParameter, valueOf } from "./parameter.ts";
import { baseName, parentOf } from "./paths.ts";
import type { Analysis } from "./analysis.ts";

/** Keeps a quoted empty word from vanishing when fields are split. */
const QUOTED = "\0";

/**
 * `text` leaves a value as it is. `pattern` turns wildcards into placeholders. `fields` also splits
 * it into words.
 */
type Mode = "text" | "pattern" | "fields";

/** Returns the arguments that `word` expands to. */
export function expandFields(word: Syntax.Word, analysis: Analysis): string[] {
  const braced = word.parts?.some((part) => part.type === "BraceExpansion");
  return (braced ? expandBraces(word, analysis) : [word]).flatMap((each) => {
    const text = expandWord(each, analysis, "fields");
    if (!text.includes(BOUNDARY) && !text.includes(QUOTED)) return text ? [text] : [];
    const fields = text.split(BOUNDARY).filter(Boolean);
    analysis.charge(fields.length / 8);
    return fields.map((field) => field.replaceAll(QUOTED, ""));
  });
}

/** Expands `word` without splitting it, as in an assignment. */
export function expandText(word: Syntax.Word, analysis: Analysis): string {
  return expandWord(word, analysis, "text").replaceAll(BOUNDARY, " ");
}

/** Returns the text that a heredoc supplies. */
export function expandHereDoc(
  { body, delimiter, operator }: Syntax.HereDoc,
  analysis: Analysis,
): string {
  let text = body.text;
  if (body.parts) text = body.parts.map((part) => expandPart(part, analysis, "text")).join("");
  else if (!delimiter?.quoted) text = text.replace(/\\([$`\\])|\\\n/g, "$1");
  analysis.charge(text.length / 64);
  return operator === "<<-" ? text.replace(/^\t+/gm, "") : text;
}

/** Walks the substitutions anywhere in `node`, without working out its value. */
export function followSubstitutions(node: Syntax.SyntaxNode, analysis: Analysis): void {
  analysis.charge(0.05);
  if ("script" in node) analysis.shell.substitute(node.script!, node);
  else forEachChild(node, (child) => followSubstitutions(child, analysis));
}

function expandBraces(word: Syntax.Word, analysis: Analysis): Syntax.Word[] {
  const charge = (steps: number) => analysis.charge(steps);
  let texts = [""];
  for (const part of word.parts!) {
    const ends = part.type === "BraceExpansion" ? alternatives(part.text, charge) : [part.text];
    texts = product(texts, ends, charge);
  }
  const line = `: ${texts.map((text) => text.replace(/^#/, "\\#")).join(" ")}`;
  charge(line.length / 16);
  const { command } = parseLine(line, analysis.depth).commands[0];
  return command.type === "Command" ? command.args.filter((arg) => arg.type === "Word") : [word];
}

function expandWord(word: Syntax.Word, analysis: Analysis, mode: Mode): string {
  const { parts } = word;
  let text = parts ? parts.map((part) => expandPart(part, analysis, mode)).join("") : word.value;
  if (word.text.includes("~")) {
    // Bash also expands the tilde in an argument that looks like an assignment: `of=~/disk`.
    const tilde = /^(\w+=)?~([\w.+-]*)(?=\/|$)/.exec(word.text);
    if (tilde) text = (tilde[1] ?? "") + homeOf(tilde[2], analysis) + text.slice(tilde[0].length);
  }
  analysis.charge(0.05 + text.length / 64);
  return text.replaceAll(NAME + NAME, SUBPATH);
}

function homeOf(user: string, analysis: Analysis): string {
  const { scope, where: { home } } = analysis;
  if (user === "") return scope.get("HOME") ?? home;
  if (user === "+") return scope.cwd;
  if (user === "-") return scope.get("OLDPWD") ?? ANY;
  if (user === baseName(home) || user === scope.get("USER")) return home;
  if (user === "root") return "/root";
  return `${parentOf(home) === "/" ? "/home" : parentOf(home)}/${user}`;
}

function expandPart(part: Syntax.WordPart, analysis: Analysis, mode: Mode): string {
  const quoted = mode === "fields" ? QUOTED : "";
  switch (part.type) {
    case "Literal":
      return part.value;
    case "SingleQuoted":
    case "AnsiCQuoted":
      return quoted + part.value;
    case "DoubleQuoted":
    case "LocaleString": {
      const text = part.parts.map((child) => expandPart(child, analysis, "text")).join("");
      return text === "" && part.text.includes("@") ? "" : quoted + text;
    }
    case "Glob":
      followSubstitutions(part, analysis);
      if (mode === "text") return part.value;
      return part.kind === "star" ? NAME : CHARACTER;
    case "ExtendedGlob":
    case "BraceExpansion":
      followSubstitutions(part, analysis);
      return part.type === "ExtendedGlob" && mode !== "text" ? NAME : part.text;
    case "ArithmeticExpansion":
      followSubstitutions(part, analysis);
      return NAME;
    case "ProcessSubstitution": {
      const path = `/dev/fd/${part.pos + 10}`;
      analysis.setContent(path, analysis.shell.substitute(part.script!, part));
      return path;
    }
    case "CommandExpansion":
      return unquoted(analysis.shell.substitute(part.script!, part).trimEnd(), analysis, mode);
    case "SimpleExpansion":
      return unquoted(valueOf(part.text.slice(1), analysis) ?? ANY, analysis, mode);
    case "ParameterExpansion": {
      const value = expandParameter(part, analysis, (word, asPattern) => {
        const text = expandWord(word, analysis, asPattern ? "pattern" : "text");
        // The parser leaves the wildcards of an operand, as in `${f%.*}`, as plain text.
        return asPattern && !/["'\\]/.test(word.text) ? wildcards(text) : text;
      });
      return unquoted(value, analysis, mode);
    }
  }
}

function unquoted(value: string, analysis: Analysis, mode: Mode): string {
  analysis.charge(value.length / 64);
  if (mode === "text") return value;
  if (mode === "pattern") return wildcards(value);
  const separators = analysis.scope.get("IFS") ?? " \t\n";
  let text = wildcards(value);
  for (const separator of new Set(separators.slice(0, 16))) {
    text = text.replaceAll(separator, BOUNDARY);
  }
  return text;
}
