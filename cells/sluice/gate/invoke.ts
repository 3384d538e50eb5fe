/** Judges one command: first its wrappers, then its program. */
import {
  type Option,
  type OptionSyntax,
  programName,
  readOptions,
  unwrap,
  type Wrapped,
} from "../../../core/shell/mod.ts";
import { Call, type Launch, nameSet } from "./call.ts";
import { guessKnownClient, guessOutputs, guessUnknownClient } from "./guesses.ts";
import { ANY, DOWNLOADED, hasPlaceholder, linesOf, wordsOf } from "./placeholders.ts";
import { runScript } from "./programs/interpreters.ts";
import { findProgram } from "./programs/mod.ts";
import { type Effect, type Judge, matchesPattern, type Program, verbOf } from "./rule.ts";
import { CWD } from "./scope.ts";
import type { Analysis } from "./analysis.ts";

const PRIVILEGED = "sudo doas su runuser pkexec run0 gosu su-exec";
const PACKAGE_RUNNERS = "npx bunx pnpx npm pnpm yarn bun uvx pipx";
const PACKAGE_OPTIONS = "-p --package --from --spec --with --with-requirements";
const DRY_RUN = "--dry-run --dryrun --help";
const UNKNOWN_PROGRAM: Program = {};

/** Runs `action` with the `NAME=value` words in the environment. */
export function withEnvironment(
  words: readonly string[],
  analysis: Analysis,
  action: () => string,
): string {
  if (words.length === 0) return action();
  const before = analysis.scope.variables;
  const names = words.map((word) => {
    const name = word.slice(0, word.indexOf("="));
    const value = word.slice(name.length + 1);
    analysis.scope.set(name, [value], true);
    analysis.checkVariable(name, value);
    return name;
  });
  const output = action();
  analysis.scope.restore(names, before);
  return output;
}

function inFolders(folders: readonly string[], analysis: Analysis, action: () => string): string {
  if (folders.length === 0) return action();
  const before = analysis.scope.variables;
  for (const folder of folders) analysis.scope.set(CWD, [analysis.resolve(folder)]);
  analysis.checkProtected(analysis.scope.cwd, "runs in");
  const output = action();
  analysis.scope.variables = before;
  return output;
}

/** Judges the command `words`, and returns its predicted output. */
export function invoke(words: readonly string[], input: string, analysis: Analysis): string {
  if (words.length === 0) return "";
  analysis.charge(0.3 + words.length / 16 + input.length / 256);
  return analysis.inCommand(words, () => dispatch(words[0], words.slice(1), input, analysis));
}

function dispatch(
  path: string,
  args: readonly string[],
  input: string,
  analysis: Analysis,
): string {
  const run = (words: readonly string[], { input: given = input, directory }: Launch = {}) =>
    inFolders(
      directory === undefined ? [] : [directory],
      analysis,
      () => invoke(words, given, analysis),
    );
  const script = analysis.hasFolder(path) || /\.(?:bat|cmd)$/i.test(path)
    ? analysis.contentOf(path)
    : undefined;
  if (path[0] === DOWNLOADED || script?.startsWith(DOWNLOADED)) {
    analysis.hold("remote-code");
    return ANY;
  }
  // A script in the real project may use its own location to find files there.
  if (analysis.hasFolder(path)) analysis.checkArgument(path);
  if (script !== undefined && !script.startsWith(ANY)) {
    const call = new Call({ analysis, path, args, options: [], operands: args, input, run });
    return runScript(script, call);
  }
  const name = programName(path);
  if (!hasPlaceholder(name)) analysis.programs.add(name);
  analysis.action = name;
  const wrapped = unwrap(name, args);
  if (wrapped) return judgeWrapper(name, args, wrapped, input, analysis);

  const program = findProgram(name, path) ?? UNKNOWN_PROGRAM;
  const { options, operands, folders } = parse(program, args);
  const call = new Call({ analysis, path, args, options, operands, input, run });
  return inFolders(folders, analysis, () => {
    const output = judge(program, call);
    if (!program.fullyKnown) {
      for (const arg of args) analysis.checkArgument(arg);
      if (analysis.hasFolder(input)) analysis.checkArgument(input);
      if (!isDryRun(program, call)) guessOutputs(call, program !== UNKNOWN_PROGRAM);
    }
    return output ?? program.prints?.(call) ?? call.unknownOutput;
  });
}

function judgeWrapper(
  name: string,
  args: readonly string[],
  { options, verb, start, line, assignments, directory }: Wrapped,
  input: string,
  analysis: Analysis,
): string {
  const has = (names: string) => options.some((option) => nameSet(names).has(option.name));
  if (has("--help")) return ANY;
  if (nameSet(PRIVILEGED).has(name)) {
    analysis.hold("privilege");
    analysis.privileged = true;
  }
  const words = args.slice(start);
  const runner = nameSet(PACKAGE_RUNNERS).has(name);
  const downloads = verb === "dlx" || nameSet("uvx pipx pnpx").has(name) ||
    (runner && has("-y --yes")) ||
    (name === "uv" && has("--with -w --with-requirements"));
  if (downloads) {
    const target = options.find((option) => nameSet(PACKAGE_OPTIONS).has(option.name))?.value;
    analysis.hold("install", {
      why: "downloads a package and runs it",
      target: target ?? words[0],
    });
  }
  if (name === "uv" && /^https?:\/\//.test(words[0])) analysis.hold("remote-code");
  if (runner && words.length > 0) words[0] = words[0].replace(/(?<=.)(?:@|==)[^/]*$/, "");
  for (const { name: option, value } of options) {
    if (value === undefined || value === line) continue;
    if (nameSet("time strace ltrace").has(name) && nameSet("-o --output").has(option)) {
      analysis.write(value);
    } else if (name !== "xargs") analysis.checkArgument(value);
  }
  if (name === "flock" || name === "script") {
    // The first operand of these two is a file that they create.
    const file =
      readOptions(args, { takesValue: nameSet("-w --timeout -E -c --command") }).operands[0];
    if (file && !/^\d+$/.test(file)) analysis.write(file);
  }
  const runWrapped = () => {
    if (line !== undefined) return analysis.shell.spawn(line, input);
    if (name === "xargs") return xargs(words, options, input, analysis);
    const isRtkRead = name === "rtk" && words[0] === "read";
    return invoke(isRtkRead ? words.with(0, "cat") : words, input, analysis);
  };
  const folders = directory === undefined ? [] : [directory];
  return inFolders(folders, analysis, () => withEnvironment(assignments, analysis, runWrapped));
}

function xargs(
  words: string[],
  options: readonly Option[],
  input: string,
  analysis: Analysis,
): string {
  const find = (names: string) => options.find(({ name }) => nameSet(names).has(name));
  const file = find("-a --arg-file")?.value;
  const text = (file === undefined ? input : analysis.contentOf(file)) || ANY;
  const replace = find("-I -J -i --replace");
  const each = (items: string[], command: (item: string) => string[]) =>
    [...new Set(items)].map((item) => invoke(command(item), "", analysis)).join("");
  if (replace) {
    const token = replace.value || "{}";
    const size = words.join(" ").length;
    return each(linesOf(text), (item) => {
      analysis.charge(size * (1 + item.length / 16) / 64);
      return words.map((word) => word.replaceAll(token, () => item.trim()));
    });
  }
  const items = find("-0 --null -d --delimiter") ? linesOf(text) : wordsOf(text);
  if (find("-n --max-args")?.value === "1") return each(items, (item) => [...words, item]);
  return invoke(words.concat(items), "", analysis);
}

const SYNTAXES = new WeakMap<Program, OptionSyntax>();

/**
 * Rewrites `/Name:value` as `-name=value`. Git Bash needs the slash doubled, so `//Name` works too.
 */
function withDash(arg: string): string {
  const [, name, value] = /^(?:\/\/?|-)([\w?*+-]+)(?:[:=]([^]*))?$/.exec(arg) ?? [];
  if (name === undefined) return arg;
  if (name === "?") return "--help";
  return value === undefined ? `-${name.toLowerCase()}` : `-${name.toLowerCase()}=${value}`;
}

function parse(program: Program, given: readonly string[]) {
  const args = program.slashOptions ? given.map(withDash) : given;
  const { takesValue = "", outputs = "", directory = "", leading, stopAtOperand } = program;
  const singleDash = program.singleDash ?? program.slashOptions;
  let syntax = SYNTAXES.get(program);
  if (!syntax) {
    const all = nameSet(`${takesValue} ${outputs} ${leading === undefined ? directory : ""}`);
    SYNTAXES.set(
      program,
      syntax = { takesValue: all, joined: nameSet(program.joined), singleDash, stopAtOperand },
    );
  }
  const first = leading === undefined
    ? undefined
    : readOptions(args, { takesValue: nameSet(`${leading} ${directory}`), stopAtOperand: true });
  const read = readOptions(args, syntax, first?.rest);
  const folders = (first ?? read).options.flatMap(({ name, value }) =>
    value && nameSet(directory).has(name) ? [value] : []
  );
  const kept = first?.options.filter(({ name }) => name.startsWith("--")) ?? [];
  const operands = stopAtOperand ? args.slice(read.rest) : read.operands;
  return { options: kept.concat(read.options), operands, folders };
}

const forwards = (program: Program, call: Call) =>
  program.forwards !== undefined && matchesPattern(program.forwards, call);

function isDryRun(program: Program, call: Call): boolean {
  const { args } = call;
  // Among other arguments, `--version` usually picks a version, and `-v` means verbose.
  const alone = args.length === 1 ? args[0] : "";
  if (nameSet("--version -V /?").has(alone) || nameSet(program.version).has(alone)) return true;
  const isDryRunOption = ({ name, value }: Option) => {
    // In `docker rm -f --dry-run` it is read as the value of `-f`, which other subcommands take.
    if (value === "--dry-run") return true;
    if (!nameSet(DRY_RUN).has(name) && !nameSet(program.dryRun).has(name)) return false;
    if (value !== undefined) return !/^(?:false|none|no|0)$/i.test(value);
    return args[args.indexOf(name) + 1] !== "false";
  };
  return call.options.some(isDryRunOption) && !forwards(program, call);
}

/**
 * Whether the first operand is really the value of an unlisted option, as in `--retries 0 install`.
 */
function startsWithValue({ args, operands, analysis }: Call): boolean {
  analysis.charge(args.length / 16);
  return operands.length > 1 && !/^[a-z][\w:-]*$/.test(operands[0]) &&
    /^-[\w-]+$/.test(args[args.indexOf(operands[0]) - 1] ?? "");
}

function judge(program: Program, call: Call): string | void {
  if (!program.rules && !program.outputs && !program.client && program !== UNKNOWN_PROGRAM) return;
  if (isDryRun(program, call)) return;
  if (program === UNKNOWN_PROGRAM) return guessUnknownClient(call);
  const subject = program.slashOptions
    ? new Call({ ...call, operands: call.operands.map((word) => word.toLowerCase()) })
    : call;
  const rule = program.rules?.find(([pattern]) => matchesPattern(pattern, subject));
  if (!rule && startsWithValue(call)) {
    return judge(program, new Call({ ...call, operands: call.operands.slice(1) }));
  }
  if (!rule && program.client) guessKnownClient(call);
  const effect = rule?.[1] ?? "pass";
  if (rule && rule[0] !== "" && effect !== "pass") {
    call.analysis.action = [call.name, ...verbOf(rule[0], subject)].join(" ");
  }
  const asksHelp = !forwards(program, call) && call.args.at(-1) === "-h" &&
    !nameSet(program.takesValue).has("-h");
  const output = typeof effect === "function" ? effect(call) : undefined;
  if (typeof effect !== "function" && !asksHelp) apply(effect, call);
  for (const path of call.values(program.outputs ?? "")) {
    if (path !== "-") call.analysis.write(path);
  }
  return output;
}

function apply(effect: Exclude<Effect, Judge>, { analysis }: Call): void {
  switch (effect) {
    case "pass":
      return;
    case "global-install":
      return analysis.hold("install", { writes: "anywhere" });
    case "install":
      analysis.hold("install");
      return void analysis.write(".", { ifKnown: true });
    case "here":
      return void analysis.write(".", { ifKnown: true });
    case "publish":
    case "network-write":
    case "outside-write":
    case "privilege":
    case "remote-code":
    case "system":
    case "unreadable":
      return analysis.hold(effect);
    default:
      analysis.write(analysis.expandHome(effect));
  }
}
