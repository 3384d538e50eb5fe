/** `${name…}` and its operators. */
import type { Syntax } from "../../../core/shell/mod.ts";
import {
  ANY,
  BOUNDARY,
  CHARACTER,
  couldMatch,
  hasPlaceholder,
  NAME,
  startsUnknown,
  staysBelow,
  SUBPATH,
} from "./placeholders.ts";
import type { Analysis } from "./analysis.ts";

/** Expands an operand. With `asPattern`, its unquoted wildcards become placeholders. */
type Expand = (word: Syntax.Word, asPattern?: boolean) => string;

/**
 * Returns the value of `$name`, or undefined if it is unknown or unset. BOUNDARY separates the
 * elements of `$@`.
 */
export function valueOf(name: string, analysis: Analysis): string | undefined {
  if (name === "*") return analysis.scope.get("@")?.replaceAll(BOUNDARY, " ");
  if (name === "@") return analysis.scope.get("@");
  const positional = /^[1-9]\d*$/.test(name);
  const value = analysis.scope.get(positional ? "@" : name);
  if (positional) return value?.split(BOUNDARY)[+name - 1];
  return value?.includes(BOUNDARY) ? value.split(BOUNDARY)[0] : value;
}

/** Returns the value of a `${…}` expansion. */
export function expandParameter(
  { parameter, prefix, index, operation }: Syntax.ParameterExpansionPart,
  analysis: Analysis,
  expand: Expand,
): string {
  let value = valueOf(parameter, analysis);
  if (index) {
    const key = index.text === "@" || index.text === "*" ? index.text : expand(index);
    const all = analysis.scope.get(parameter);
    if (key === "*") value = all?.replaceAll(BOUNDARY, " ");
    // With an unknown index, every element is judged.
    else value = /^\d+$/.test(key) ? all?.split(BOUNDARY)[+key] ?? all : all;
  }
  if (prefix === "#" || (prefix === "!" && index)) return NAME;
  if (prefix === "!") value = value === undefined ? ANY : valueOf(value, analysis);
  const each = (change: (element: string) => string) =>
    (value ?? ANY).split(BOUNDARY).map(change).join(BOUNDARY);
  switch (operation?.type) {
    case undefined:
      return value ?? ANY;
    case "Default": {
      const { operator } = operation;
      const missing = value === undefined || (value === "" && operator[0] === ":");
      const operand = expand(operation.operand);
      if (operator.endsWith("+")) return missing ? "" : operand;
      if (operator.endsWith("?") || !missing) return value ?? ANY;
      if (operator.endsWith("=")) analysis.scope.set(parameter, [operand]);
      return operand;
    }
    case "Remove": {
      const pattern = expand(operation.operand, true);
      return each((element) => remove(element, pattern, operation.operator, analysis));
    }
    case "Replace": {
      const [pattern, by] = [expand(operation.pattern, true), expand(operation.replacement)];
      return each((element) => {
        analysis.charge(element.length * (1 + by.length) / 256);
        if (hasPlaceholder(pattern) || pattern === "") return unknownLike(element);
        if (operation.operator === "/#") {
          return element.startsWith(pattern) ? by + element.slice(pattern.length) : element;
        }
        if (operation.operator === "/%") {
          return element.endsWith(pattern) ? element.slice(0, -pattern.length) + by : element;
        }
        if (operation.operator === "/") return element.replace(pattern, () => by);
        const replaced = element.replaceAll(pattern, () => by);
        return pattern === "/" && startsUnknown(replaced) ? NAME : replaced;
      });
    }
    case "Slice": {
      const from = Number(expand(operation.offset));
      const length = operation.length ? Number(expand(operation.length)) : Infinity;
      const cut = <T extends string | string[]>(whole: T, start: number) =>
        whole.slice(start).slice(0, length) as T;
      if (value === undefined || Number.isNaN(from + length)) return each(unknownLike);
      if (parameter === "@") {
        return cut(value.split(BOUNDARY), from > 0 ? from - 1 : from).join(BOUNDARY);
      }
      if (index) return cut(value.split(BOUNDARY), from).join(BOUNDARY);
      return hasPlaceholder(value) ? unknownLike(value) : cut(value, from);
    }
    case "CaseModification": {
      const change = (text: string) =>
        operation.operator[0] === "^" ? text.toUpperCase() : text.toLowerCase();
      return each((text) => operation.operator[1] ? change(text) : text.replace(/^./, change));
    }
    default:
      return each(unknownLike);
  }
}

const unknownLike = (text: string) => staysBelow(text) ? SUBPATH : ANY;

function remove(text: string, pattern: string, operator: string, analysis: Analysis): string {
  const keepsLastPart = operator === "##" && (pattern === `${NAME}/` || pattern === `${NAME}.`);
  if (keepsLastPart && startsUnknown(text.slice(-1))) return NAME;
  analysis.charge(text.length * (text.length + pattern.length) / 1024);
  // Wildcards in the value itself, as in `src/*.ts`, are ordinary characters here.
  const plain = text.replaceAll(CHARACTER, "?");
  const fromEnd = operator[0] === "%";
  for (let step = 0; step <= text.length; step++) {
    const size = operator.length === 2 ? text.length - step : step;
    const at = fromEnd ? text.length - size : size;
    if (couldMatch(pattern, fromEnd ? plain.slice(at) : plain.slice(0, at))) {
      return fromEnd ? text.slice(0, at) : text.slice(at);
    }
  }
  return text;
}
