/** Judges one command: through its wrappers, and then by the rules of its program. */
import {
  type Option,
  type OptionSyntax,
  programName,
  readOptions,
  unwrap,
  type Wrapped,
} from "../../../core/shell/mod.ts";
import { Call, type Launch, namesIn } from "./call.ts";
import { ANY, FETCHED, hasUnknownRoot, isMarked, linesOf, wordsOf } from "./marks.ts";
import { runScript } from "./programs/interpreters.ts";
import { findProgram } from "./programs/mod.ts";
import { type Effect, fits, type Judge, type Program, verbOf } from "./rule.ts";
import { CWD } from "./scope.ts";
import type { Trace } from "./trace.ts";

const PRIVILEGED = "sudo doas su runuser pkexec run0 gosu su-exec";
const PACKAGE_RUNNERS = "npx bunx pnpx npm pnpm yarn bun uvx pipx";
const PACKAGE_OPTIONS = "-p --package --from --spec --with --with-requirements";
const DRY = "--dry-run --dryrun --help";
/** Options that name a place to write in nearly every program that has them. */
const OUTPUT =
  /^--?(?:out(?:put)?|dest(?:ination)?|report|cache|build|save)[-_]?(?:dir(?:ectory)?|file|path|folder)$|^--(?:out(?:put)?|dest(?:ination)?|junit-?xml|basetemp)$/i;
const UNKNOWN_PROGRAM: Program = {};

/** Runs `action` with the `NAME=value` words in the environment. */
export function withEnvironment(
  words: readonly string[],
  trace: Trace,
  action: () => string,
): string {
  if (words.length === 0) return action();
  const before = trace.scope.variables;
  const names = words.map((word) => {
    const name = word.slice(0, word.indexOf("="));
    const value = word.slice(name.length + 1);
    trace.scope.set(name, [value], true);
    trace.mentionVariable(name, value);
    return name;
  });
  const output = action();
  trace.scope.restore(names, before);
  return output;
}

function inFolders(folders: readonly string[], trace: Trace, action: () => string): string {
  if (folders.length === 0) return action();
  const before = trace.scope.variables;
  for (const folder of folders) trace.scope.set(CWD, [trace.locate(folder)]);
  trace.guard(trace.scope.cwd, "runs in");
  const output = action();
  trace.scope.variables = before;
  return output;
}

/** Judges the command `words`, and returns what is known of its output. */
export function invoke(words: readonly string[], input: string, trace: Trace): string {
  if (words.length === 0) return "";
  trace.spend(0.3 + words.length / 16 + input.length / 256);
  const { commands, privileged, action } = trace;
  if (!privileged) trace.commands = [...commands, words];
  const output = trace.nested(() => dispatch(words[0], words.slice(1), input, trace));
  trace.commands = commands;
  trace.privileged = privileged;
  trace.action = action;
  return output;
}

function dispatch(path: string, args: readonly string[], input: string, trace: Trace): string {
  const run = (words: readonly string[], { input: given = input, directory }: Launch = {}) =>
    inFolders(directory === undefined ? [] : [directory], trace, () => invoke(words, given, trace));
  const script = path.includes("/") ? trace.contentOf(path) : undefined;
  if (path[0] === FETCHED || script?.startsWith(FETCHED)) {
    trace.hold("remote-code");
    return ANY;
  }
  // A script of the real project finds its way about from its own path.
  if (path.includes("/")) trace.mention(path);
  if (script !== undefined && !script.startsWith(ANY)) {
    const call = new Call({ trace, path, args, options: [], operands: args, input, run });
    return runScript(script, call);
  }
  const name = programName(path);
  if (!isMarked(name)) trace.programs.add(name);
  trace.action = name;
  const wrapped = unwrap(name, args);
  if (wrapped) return throughWrapper(name, args, wrapped, input, trace);

  const program = findProgram(name, path) ?? UNKNOWN_PROGRAM;
  const { options, operands, folders } = parse(program, args);
  const call = new Call({ trace, path, args, options, operands, input, run });
  return inFolders(folders, trace, () => {
    const output = judge(program, call);
    if (!program.exact) {
      for (const arg of args) trace.mention(arg);
      if (input.includes("/")) trace.mention(input);
      if (!isDry(program, call)) guessOutputs(program, call);
    }
    return output ?? program.prints?.(call) ?? call.opaque;
  });
}

function throughWrapper(
  name: string,
  args: readonly string[],
  { options, verb, start, line, assignments, directory }: Wrapped,
  input: string,
  trace: Trace,
): string {
  const has = (names: string) => options.some((option) => namesIn(names).has(option.name));
  if (has("--help")) return ANY;
  if (namesIn(PRIVILEGED).has(name)) {
    trace.hold("privilege");
    trace.privileged = true;
  }
  const words = args.slice(start);
  const runner = namesIn(PACKAGE_RUNNERS).has(name);
  const downloads = verb === "dlx" || namesIn("uvx pipx pnpx").has(name) ||
    (runner && has("-y --yes")) ||
    (name === "uv" && has("--with -w --with-requirements"));
  if (downloads) {
    const target = options.find((option) => namesIn(PACKAGE_OPTIONS).has(option.name))?.value;
    trace.hold("install", { why: "downloads a package and runs it", target: target ?? words[0] });
  }
  if (name === "uv" && /^https?:\/\//.test(words[0])) trace.hold("remote-code");
  if (runner && words.length > 0) words[0] = words[0].replace(/(?<=.)(?:@|==)[^/]*$/, "");
  for (const { name: option, value } of options) {
    if (value === undefined || value === line) continue;
    if (namesIn("time strace ltrace").has(name) && namesIn("-o --output").has(option)) {
      trace.write(value);
    } else if (!name.endsWith("xargs")) trace.mention(value);
  }
  if (name === "flock" || name === "script") {
    // Their own operand is a file that they create.
    const file = readOptions(args, { valued: namesIn("-w --timeout -E -c --command") }).operands[0];
    if (file && !/^\d+$/.test(file)) trace.write(file);
  }
  const runWrapped = () => {
    if (line !== undefined) return trace.shell.spawn(line, input);
    if (name.endsWith("xargs")) return xargs(words, options, input, trace);
    const isRtkRead = name === "rtk" && words[0] === "read";
    return invoke(isRtkRead ? words.with(0, "cat") : words, input, trace);
  };
  const folders = directory === undefined ? [] : [directory];
  return inFolders(folders, trace, () => withEnvironment(assignments, trace, runWrapped));
}

function xargs(words: string[], options: readonly Option[], input: string, trace: Trace): string {
  const find = (names: string) => options.find(({ name }) => namesIn(names).has(name));
  const file = find("-a --arg-file")?.value;
  const text = (file === undefined ? input : trace.contentOf(file)) || ANY;
  const replace = find("-I -J -i --replace");
  const each = (items: string[], command: (item: string) => string[]) =>
    [...new Set(items)].map((item) => invoke(command(item), "", trace)).join("");
  if (replace) {
    const token = replace.value || "{}";
    const size = words.join(" ").length;
    return each(linesOf(text), (item) => {
      trace.spend(size * (1 + item.length / 16) / 64);
      return words.map((word) => word.replaceAll(token, () => item.trim()));
    });
  }
  const items = find("-0 --null -d --delimiter") ? linesOf(text) : wordsOf(text);
  if (find("-n --max-args")?.value === "1") return each(items, (item) => [...words, item]);
  return invoke(words.concat(items), "", trace);
}

const SYNTAXES = new WeakMap<Program, OptionSyntax>();

function parse(program: Program, args: readonly string[]) {
  const { valued = "", outputs = "", directory = "", leading, whole, stop } = program;
  let syntax = SYNTAXES.get(program);
  if (!syntax) {
    const all = namesIn(`${valued} ${outputs} ${leading === undefined ? directory : ""}`);
    SYNTAXES.set(program, syntax = { valued: all, joined: namesIn(program.joined), whole, stop });
  }
  const first = leading === undefined
    ? undefined
    : readOptions(args, { valued: namesIn(`${leading} ${directory}`), stop: true });
  const read = readOptions(args, syntax, first?.rest);
  const folders = (first ?? read).options.flatMap(({ name, value }) =>
    value && namesIn(directory).has(name) ? [value] : []
  );
  const kept = first?.options.filter(({ name }) => name.startsWith("--")) ?? [];
  const operands = stop ? args.slice(read.rest) : read.operands;
  return { options: kept.concat(read.options), operands, folders };
}

const forwards = (program: Program, call: Call) =>
  program.forwards !== undefined && fits(program.forwards, call);

function isDry(program: Program, call: Call): boolean {
  const isDryOption = ({ name, value }: Option) => {
    // As a value, it follows a flag that takes one only with other subcommands: `docker rm -f`.
    if (value === "--dry-run") return true;
    const isNamed = namesIn(DRY).has(name) || namesIn(program.dry).has(name);
    return isNamed && value !== "false" && value !== "none";
  };
  return call.options.some(isDryOption) && !forwards(program, call);
}

/** Whether the first operand is no subcommand but an unlisted option's value: `--retries 0 install`. */
function startsWithValue({ args, operands, trace }: Call): boolean {
  trace.spend(args.length / 16);
  return operands.length > 1 && !/^[a-z][\w:-]*$/.test(operands[0]) &&
    /^-[\w-]+$/.test(args[args.indexOf(operands[0]) - 1] ?? "");
}

function judge(program: Program, call: Call): string | void {
  if (!program.rules && !program.outputs) return;
  if (isDry(program, call)) return;
  const rule = program.rules?.find(([pattern]) => fits(pattern, call));
  if (!rule && startsWithValue(call)) {
    return judge(program, new Call({ ...call, operands: call.operands.slice(1) }));
  }
  const effect = rule?.[1] ?? "pass";
  if (rule && effect !== "pass") {
    call.trace.action = [call.name, ...verbOf(rule[0], call)].join(" ");
  }
  const asksHelp = !forwards(program, call) && call.args.at(-1) === "-h" &&
    !namesIn(program.valued).has("-h");
  const output = typeof effect === "function" ? effect(call) : undefined;
  if (typeof effect !== "function" && !asksHelp) apply(effect, call);
  for (const path of call.values(program.outputs ?? "")) if (path !== "-") call.trace.write(path);
  return output;
}

function apply(effect: Exclude<Effect, Judge>, { trace }: Call): void {
  switch (effect) {
    case "pass":
      return;
    case "global-install":
      return trace.hold("install", { writes: "anywhere" });
    case "install":
      trace.hold("install");
      return void trace.write(".", { ifKnown: true });
    case "signal":
      return trace.signal();
    case "here":
      return void trace.write(".", { ifKnown: true });
    case "publish":
    case "network-write":
    case "outside-write":
    case "privilege":
    case "remote-code":
    case "system":
    case "unreadable":
      return trace.hold(effect);
    default:
      trace.write(trace.withHome(effect));
  }
}

/** Judges `--output /etc/x` for a program whose options are not known. */
function guessOutputs(program: Program, { args, trace }: Call): void {
  for (const [index, arg] of args.entries()) {
    if (arg[0] !== "-") continue;
    const equals = arg.indexOf("=");
    const [name, value = ""] = equals < 0
      ? [arg, args[index + 1]]
      : [arg.slice(0, equals), arg.slice(equals + 1)];
    const names = OUTPUT.test(name) || (name === "-o" && program === UNKNOWN_PROGRAM);
    if (names && hasUnknownRoot(value)) trace.write(value);
    else if (names && /^(?:~?\/|\.\.\/)/.test(value)) {
      trace.write(trace.withHome(value), { ifKnown: true });
    }
  }
}
