/** The commands that change the shell itself. */
import { readOptions, type Syntax, wordSet } from "../../../core/shell/mod.ts";
import { expandFields, expandText } from "./expand.ts";
import {
  ANY,
  BOUNDARY,
  DOWNLOADED,
  hasPlaceholder,
  linesOf,
  maySpanFolders,
  NAME,
  staysBelow,
  SUBPATH,
  wordsOf,
} from "./placeholders.ts";
import { format } from "./programs/readers.ts";
import { EXPORT_ALL } from "./scope.ts";
import type { Analysis } from "./analysis.ts";

/** Performs `NAME=value`, `NAME+=value` or `NAME=(…)`. */
export function assign(node: Syntax.Assignment, analysis: Analysis, exported = false): void {
  const { name, value, append, index } = node;
  // A list that is built up, as in `pids="$pids $!"`, starts empty.
  const gathers = value.type === "Word" && /^"\$\{?(\w+)\}? /.exec(value.text)?.[1] === name;
  if (gathers && analysis.scope.get(name) === undefined) analysis.scope.set(name, [""]);
  const text = value.type === "Word"
    ? expandText(value, analysis)
    : expandArray(value.elements, analysis);
  if (index) expandText(index, analysis);
  const earlier = append || index ? analysis.scope.get(name) : undefined;
  const joint = index || value.type === "ArrayValue" ? BOUNDARY : "";
  setVariable(name, earlier ? earlier + joint + text : text, analysis, exported);
}

function expandArray(words: readonly Syntax.Word[], analysis: Analysis): string {
  const elements = words.flatMap((word) => expandFields(word, analysis));
  return elements.map((element) => element.replace(/^(?:\[[^\]]*\]|\uFDD4)=/, "")).join(BOUNDARY);
}

function setVariable(name: string, value: string, analysis: Analysis, exported: boolean): void {
  analysis.charge(value.length / 64);
  analysis.scope.set(name, [value], exported);
  // Any program that runs later can read it.
  if (analysis.scope.isExported(name)) analysis.checkVariable(name, value);
}

type Declare = (args: readonly Syntax.CommandArgument[], analysis: Analysis) => string;

const declare = (exports: boolean): Declare => (args, analysis) => {
  const exported = exports || args.some((arg) => /^-\w*x/.test(arg.text));
  for (const arg of args) {
    if (arg.type === "Assignment") {
      if (!exports) analysis.locals.push(arg.name);
      assign(arg, analysis, exported);
      continue;
    }
    for (const word of expandFields(arg, analysis)) {
      const [, name, given] = /^(\w+)(?:=([^]*))?$/.exec(word) ?? [];
      if (!name) continue;
      if (!exports) analysis.locals.push(name);
      const value = given ?? analysis.scope.get(name);
      if (value !== undefined) setVariable(name, value, analysis, exported);
      else if (exported) analysis.scope.set(name, [], true);
    }
  }
  return "";
};

/** The builtins whose arguments are assignments. */
export const DECLARATIONS: ReadonlyMap<string, Declare> = new Map([
  ["export", declare(true)],
  ...["declare", "typeset", "local", "readonly"].map((name) => [name, declare(false)] as const),
]);

/** Returns its output, or undefined to let the tables of programs judge the command. */
type Builtin = (args: string[], input: string, analysis: Analysis) => string | undefined;

const READ = { takesValue: wordSet("-a -d -i -n -N -p -t -u") };

function read(args: string[], input: string, analysis: Analysis): string {
  const { options, operands } = readOptions(args, READ);
  const array = options.find(({ name }) => name === "-a")?.value;
  const names = array ? [array] : operands.length > 0 ? operands : ["REPLY"];
  analysis.charge(names.length * input.length / 64);
  const lines = [...new Set(linesOf(input))];
  const separators = (analysis.scope.get("IFS") ?? " \t").slice(0, 16);
  const rows = (lines.length > 0 ? lines : [ANY]).map((line) => {
    let text = line.trim();
    for (const separator of separators) text = text.replaceAll(separator, BOUNDARY);
    return { line, fields: text.split(BOUNDARY).filter(Boolean) };
  });
  for (const [index, name] of names.entries()) {
    const values = rows.map(({ line, fields }) => {
      if (array) return fields.join(BOUNDARY);
      if (names.length === 1) return line.trim();
      // An unknown part may contain any number of fields.
      if (index >= fields.length) {
        if (!hasPlaceholder(line)) return "";
        return staysBelow(line) ? SUBPATH : fields.at(-1)!;
      }
      return index === names.length - 1 ? fields.slice(index).join(" ") : fields[index];
    });
    analysis.scope.set(name, values);
  }
  return "";
}

function mapfile(args: string[], input: string, analysis: Analysis): string {
  const { operands } = readOptions(args, { takesValue: wordSet("-d -n -O -s -u -C -c") });
  analysis.charge(input.length / 64);
  analysis.scope.set(operands[0] ?? "MAPFILE", [linesOf(input).join(BOUNDARY) || ANY]);
  return "";
}

function source([path, ...args]: string[], input: string, analysis: Analysis): string {
  if (path === undefined) return "";
  analysis.checkArgument(path);
  for (const arg of args) analysis.checkArgument(arg);
  const environment = /^(.*)\/(?:bin|Scripts)\/activate$/.exec(path);
  if (environment) {
    analysis.scope.set("VIRTUAL_ENV", [analysis.absolute(environment[1])], true);
  }
  const text = path === "/dev/stdin" ? input : analysis.contentOf(path);
  if (text?.startsWith(DOWNLOADED)) analysis.hold("remote-code");
  else if (text !== undefined) return analysis.shell.evaluate(text, "");
  return "";
}

const silent: Builtin = () => "";
const SILENT =
  ": true false test [ exit return break continue wait sleep shopt umask ulimit hash disown";

/** The builtins that change the shell's folder, set its variables or run code in it. */
export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(Object.entries<Builtin>({
  cd(args, _input, analysis) {
    const { options, operands: [path] } = readOptions(args, { takesValue: wordSet() });
    const to = path === undefined || path === "-"
      ? analysis.scope.get(path ? "OLDPWD" : "HOME")
      : path;
    analysis.changeFolder(to ?? ANY, options.some(({ name }) => name === "-P"));
    return "";
  },
  pushd(args, _input, analysis) {
    const path = args.find((arg) => !/^[-+]/.test(arg));
    analysis.pushFolder(path ?? (args.length === 0 ? analysis.popFolder() : undefined) ?? ANY);
    return "";
  },
  popd(_args, _input, analysis) {
    const folder = analysis.popFolder();
    if (folder) analysis.changeFolder(folder);
    return "";
  },
  eval(args, input, analysis) {
    const text = args.join(" ");
    if (!text.startsWith(DOWNLOADED)) return analysis.shell.evaluate(text, input);
    analysis.hold("remote-code");
    return ANY;
  },
  source,
  ".": source,
  trap(args, _input, analysis) {
    const [text, signal] = args[0] === "--" ? args.slice(1) : args;
    if (signal !== undefined && text[0] !== "-") analysis.shell.defer(text);
    return "";
  },
  read,
  mapfile,
  readarray: mapfile,
  unset(args, _input, analysis) {
    if (args[0] === "-f") return "";
    for (const name of args) analysis.scope.set(name, []);
    return "";
  },
  set(args, _input, { scope }) {
    const { options, rest } = readOptions(args, { takesValue: wordSet("-o"), stopAtOperand: true });
    if (options.some(({ name, value }) => name === "-a" || value === "allexport")) {
      scope.set(EXPORT_ALL, [""]);
    }
    if (rest < args.length && args[rest][0] !== "+") {
      scope.set("@", [args.slice(rest).join(BOUNDARY)]);
    }
    return "";
  },
  shift([count = "1"], _input, analysis) {
    const all = analysis.scope.get("@") ?? ANY;
    analysis.charge(all.length / 64);
    const rest = all.split(BOUNDARY).slice(Number(count) || 1).join(BOUNDARY);
    analysis.scope.set("@", [rest || (maySpanFolders(all) ? all : "")]);
    return "";
  },
  printf(args, _input, analysis) {
    if (args[0] !== "-v" || args.length < 3) return undefined;
    analysis.scope.set(args[1], [format(args.slice(2), analysis)]);
    return "";
  },
  let(args, _input, { scope }) {
    for (const arg of args) scope.set(/^\w*/.exec(arg)![0], [NAME]);
    return "";
  },
  ...Object.fromEntries(wordsOf(SILENT).map((name) => [name, silent])),
}));
