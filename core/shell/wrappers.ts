/** Programs whose job is to run another one. */
import { type Option, type OptionSyntax, readOptions, wordSet } from "./options.ts";

interface Wrapper {
  /** Options that take a value. */
  takesValue?: string;
  /** Short options with an optional, joined value. */
  joined?: string;
  /** Subcommands, one of which comes before the command. */
  verbs?: string;
  /** Subcommands that may come before the command. */
  optionalVerbs?: string;
  /** How many operands of its own come before the command. */
  operands?: number;
  /** Options that take the place of those operands. */
  replacesOperand?: string;
  /** Options with which it runs nothing. */
  runsNothing?: string;
  /** Options whose value is a shell line. */
  line?: string;
  /** Its long options have one dash. */
  singleDash?: true;
  /** It joins its operands into a shell line. */
  joins?: true;
  /** Options with which it joins its operands into a shell line. */
  joinsWith?: string;
  /** Options that name the command's directory. */
  directory?: string;
}

const UV_VALUED = "--with -w --with-requirements --with-editable -p --python --project --package " +
  "--directory --extra --group --only-group --no-group --env-file --from --index --index-url " +
  "--extra-index-url --cache-dir --config-file --color";
const CONDA: Wrapper = {
  verbs: "run",
  takesValue: "-n --name -p --prefix --cwd",
  directory: "--cwd",
};
const NPX: Wrapper = {
  takesValue: "-p --package -c --call -w --workspace --prefix --registry --cache --node-options",
  line: "-c --call",
};
const SU: Wrapper = {
  takesValue: "-c --command -s --shell -g --group -G -u --user -w",
  operands: 1,
  replacesOperand: "-u --user",
  line: "-c --command",
};

const WRAPPERS: Record<string, Wrapper> = {
  sudo: {
    takesValue: "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -T -U -r -t",
    directory: "-D --chdir",
    runsNothing: "-l --list -e --edit",
  },
  doas: { takesValue: "-u -C" },
  pkexec: { takesValue: "--user" },
  run0: { takesValue: "-u --user -g --group -D --chdir", directory: "-D --chdir" },
  gosu: { operands: 1 },
  "su-exec": { operands: 1 },
  su: SU,
  runuser: SU,
  env: {
    takesValue: "-u --unset -C --chdir -S --split-string -a --argv0 -P",
    line: "-S --split-string",
    directory: "-C --chdir",
  },
  command: { runsNothing: "-v -V" },
  builtin: {},
  exec: { takesValue: "-a" },
  time: { takesValue: "-f --format -o --output" },
  timeout: { takesValue: "-k --kill-after -s --signal", operands: 1 },
  nohup: {},
  setsid: {},
  nice: { takesValue: "-n --adjustment" },
  ionice: { takesValue: "-c --class -n --classdata", runsNothing: "-p" },
  chrt: { operands: 1, runsNothing: "-p" },
  taskset: { operands: 1, runsNothing: "-p" },
  numactl: { takesValue: "-C -N -m -i" },
  prlimit: { runsNothing: "-p --pid" },
  stdbuf: { takesValue: "-i -o -e" },
  unbuffer: {},
  chronic: {},
  caffeinate: { takesValue: "-t -w" },
  busybox: {},
  shx: {},
  winpty: {},
  fakeroot: {},
  torsocks: {},
  proxychains: { takesValue: "-f" },
  proxychains4: { takesValue: "-f" },
  sshpass: { takesValue: "-p -f -d -P" },
  "xvfb-run": { takesValue: "-n -s --server-args -e -f -p -w" },
  "dbus-run-session": {},
  strace: { takesValue: "-e -o -p -s -u -E -P -a -I" },
  ltrace: { takesValue: "-e -o -p -s -u" },
  valgrind: {},
  flock: { takesValue: "-w --timeout -E -c --command", operands: 1, line: "-c --command" },
  script: { takesValue: "-c --command -T -O -I -B", operands: 1, line: "-c --command" },
  watch: { takesValue: "-n --interval", joins: true },
  xargs: {
    takesValue:
      "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars",
    joined: "-i -e -l",
  },
  entr: { joinsWith: "-s" },
  watchexec: {
    takesValue: "-w --watch -e --exts -i --ignore -f --filter -d --debounce",
    joins: true,
  },
  sem: { takesValue: "-j --jobs --id", joins: true },
  retry: { takesValue: "-t --times -d --delay" },
  unshare: { takesValue: "--map-user --map-group --propagation" },
  setarch: { operands: 1 },
  firejail: {},
  cpulimit: { takesValue: "-l --limit", runsNothing: "-p --pid" },
  "systemd-inhibit": { takesValue: "--what --who --why --mode" },
  "cross-env-shell": { joins: true },
  "env-cmd": { takesValue: "-f --file -e --environments" },
  infisical: {
    verbs: "run",
    takesValue: "-e --env --path --projectId -c --command",
    line: "-c --command",
  },
  chamber: { verbs: "exec", operands: 1 },
  sops: { verbs: "exec-env", operands: 1, joins: true },
  lerna: { verbs: "exec", takesValue: "--scope --ignore --concurrency", joins: true },
  devbox: { verbs: "run", takesValue: "-c --config", joins: true },
  rtk: { optionalVerbs: "proxy err test summary run", takesValue: "-c", line: "-c" },
  "cross-env": {},
  dotenv: { takesValue: "-e -f -v -c", optionalVerbs: "run" },
  dotenvx: { verbs: "run", takesValue: "-f -e --env --env-file" },
  direnv: { verbs: "exec", operands: 1 },
  doppler: { verbs: "run", takesValue: "-p --project -c --config" },
  op: { verbs: "run", takesValue: "--env-file" },
  "aws-vault": { verbs: "exec", operands: 1, takesValue: "-d --duration --region" },
  npx: NPX,
  bunx: NPX,
  pnpx: NPX,
  npm: { ...NPX, verbs: "exec x" },
  pnpm: {
    verbs: "exec dlx",
    takesValue: "-C --dir -F --filter --package",
    joinsWith: "-c --shell-mode",
    directory: "-C --dir",
  },
  yarn: { verbs: "exec dlx", takesValue: "--cwd -p --package", directory: "--cwd" },
  bun: { verbs: "x", takesValue: "-p --package" },
  uv: { verbs: "run", takesValue: UV_VALUED, directory: "--directory" },
  uvx: { takesValue: UV_VALUED, directory: "--directory" },
  pipx: { verbs: "run", takesValue: "--spec --python --index-url --pip-args" },
  poetry: { verbs: "run", takesValue: "-C --directory -P --project", directory: "-C --directory" },
  pipenv: { verbs: "run" },
  pdm: { verbs: "run", takesValue: "-p --project" },
  rye: { verbs: "run" },
  hatch: { verbs: "run", takesValue: "-e --env" },
  pixi: { verbs: "run", takesValue: "-e --environment --manifest-path" },
  conda: CONDA,
  mamba: CONDA,
  micromamba: CONDA,
  bundle: { verbs: "exec", takesValue: "--gemfile" },
  pyenv: { verbs: "exec" },
  rbenv: { verbs: "exec" },
  asdf: { verbs: "exec" },
  rustup: { verbs: "run", operands: 1 },
  xcrun: {
    takesValue: "--sdk -sdk --toolchain -toolchain",
    singleDash: true,
    runsNothing: "-f --find -find",
  },
  arch: { takesValue: "-arch -d -e", singleDash: true },
  "sandbox-exec": { takesValue: "-f -n -p -D" },
  taskpolicy: { takesValue: "-c -d -g -t -l", runsNothing: "-p" },
  lockf: { takesValue: "-t", operands: 1 },
  dtruss: { takesValue: "-t -b", runsNothing: "-p -n" },
};

const SYNTAXES = new Map<Wrapper, OptionSyntax>();

function syntaxOf(wrapper: Wrapper): OptionSyntax {
  let syntax = SYNTAXES.get(wrapper);
  if (!syntax) {
    syntax = {
      takesValue: wordSet(wrapper.takesValue),
      joined: wordSet(wrapper.joined),
      singleDash: wrapper.singleDash,
      stopAtOperand: true,
    };
    SYNTAXES.set(wrapper, syntax);
  }
  return syntax;
}

/** What a wrapper runs. Indexes count from its first argument. */
export interface Wrapped {
  /** The wrapper's own options. */
  readonly options: readonly Option[];
  /** The subcommand that made it a wrapper, such as `run` or `dlx`. */
  readonly verb?: string;
  /** The `NAME=value` words that it puts in the environment. */
  readonly assignments: readonly string[];
  /** The directory that it changes to. */
  readonly directory?: string;
  /** The index of the wrapped program, or the number of arguments if it runs a `line`. */
  readonly start: number;
  /** The shell line that it runs in place of a program. */
  readonly line?: string;
}

/** GNU tools, which Homebrew installs with a `g` before the usual name. */
const GNU_TOOLS = wordSet(
  "awk base64 basename cat chgrp chmod chown cp cut date dd dirname du echo env find grep head " +
    "install ln ls make mkdir mkfifo mktemp mv nice nohup patch printf readlink realpath rm rmdir " +
    "sed shred sort split stat stdbuf tail tar tee time timeout touch tr truncate unlink xargs",
);

/**
 * Returns a program's usual name: without its folder or `.exe`, and `rm` for `grm`. It is in lower
 * case, because Windows and macOS ignore case.
 */
export function programName(word: string): string {
  const file = word.slice(Math.max(word.lastIndexOf("/"), word.lastIndexOf("\\")) + 1);
  const name = file.toLowerCase().replace(/(?<=.)\.(?:exe|com|cmd|bat|ps1)$/, "");
  return name[0] === "g" && GNU_TOOLS.has(name.slice(1)) ? name.slice(1) : name;
}

const listed = (list: string | undefined, word: string) =>
  list !== undefined && ` ${list} `.includes(` ${word} `);

/**
 * Returns what a wrapper runs. Undefined if `program` is not a wrapper, or runs nothing with
 * `args`.
 */
export function unwrap(program: string, args: readonly string[]): Wrapped | undefined {
  if (!Object.hasOwn(WRAPPERS, program)) return undefined;
  const wrapper = WRAPPERS[program];
  const options: Option[] = [];
  let start = 0;
  const skipOptions = () => {
    const read = readOptions(args, syntaxOf(wrapper), start);
    for (const option of read.options) options.push(option);
    start = read.rest;
  };
  skipOptions();
  let verb: string | undefined;
  if (listed(wrapper.verbs ?? wrapper.optionalVerbs, args[start])) {
    verb = args[start++];
    skipOptions();
  } else if (wrapper.verbs) return undefined;
  if (args[start] === "-") start++;
  if (wrapper.operands && !options.some(({ name }) => listed(wrapper.replacesOperand, name))) {
    start += wrapper.operands;
    skipOptions();
  }
  if (options.some(({ name }) => listed(wrapper.runsNothing, name))) return undefined;
  const assignments: string[] = [];
  while (start < args.length && /^[A-Za-z_][\w.]*=/.test(args[start])) {
    assignments.push(args[start++]);
  }
  const valueOf = (names?: string) => options.findLast(({ name }) => listed(names, name))?.value;
  const common = { options, verb, assignments, directory: valueOf(wrapper.directory) };
  const given = valueOf(wrapper.line);
  const joins = wrapper.joins || options.some(({ name }) => listed(wrapper.joinsWith, name));
  if (given !== undefined || (joins && start < args.length && !runsShellLine(args.slice(start)))) {
    const line = [given ?? [], args.slice(start)].flat().join(" ");
    return { ...common, start: args.length, line };
  }
  return start < args.length ? { ...common, start } : undefined;
}

const SHELLS = wordSet("sh bash dash zsh ksh ash mksh fish csh tcsh");
const SHELL_SYNTAX = { takesValue: wordSet("-o -O --rcfile --init-file"), stopAtOperand: true };

/** Where a shell gets its program from. `index` is that of the line or file among its arguments. */
export type ShellInput =
  | { readonly from: "line" | "file" | "stdin"; readonly index: number }
  | { readonly from: "nowhere" };

/** Returns where a shell gets its code, or undefined if `program` is not a shell. */
export function shellInput(program: string, args: readonly string[]): ShellInput | undefined {
  if (!SHELLS.has(program)) return undefined;
  const plain = args.map((arg) => /^\+[a-zA-Z]+$/.test(arg) ? arg.replace("+", "-") : arg);
  const { options, rest } = readOptions(plain, SHELL_SYNTAX);
  const has = (name: string) => options.some((option) => option.name === name);
  if (has("-n") || has("--version") || has("--help")) return { from: "nowhere" };
  if (has("-c")) return rest < args.length ? { from: "line", index: rest } : { from: "nowhere" };
  if (has("-s") || rest >= args.length) return { from: "stdin", index: rest - 1 };
  return {
    from: args[rest] === "-" || args[rest] === "/dev/stdin" ? "stdin" : "file",
    index: rest,
  };
}

/**
 * Whether `words` contain `sh -c LINE`. A wrapper that joins its words would lose the quotes
 * around LINE, but the author means LINE to run, and with some options it does.
 */
export function runsShellLine(words: readonly string[]): boolean {
  const at = words.findIndex((word) => SHELLS.has(programName(word)));
  return at >= 0 && shellInput(programName(words[at]), words.slice(at + 1))?.from === "line";
}
