/** The commands that are better run without rtk, even though it only adds its name to them. */
import type { Settings } from "./settings.ts";

interface Exclusion {
  /** Patterns, as `matches` reads them, separated by commas. */
  commands: string;
  /** Arguments that rtk handles well. It is tested on those that follow the pattern's words. */
  unless?: RegExp;
}

/** Revisions and paths, with no option that changes the form of a diff. */
const PLAIN_DIFF = /^((--cached|--staged|--|[^-\s]\S*)( |$))*$/;

/** Each row gives what rtk 0.43, or its source of August 2026, did with such a command. */
const EXCLUSIONS: readonly Exclusion[] = [
  // It runs something else.
  // `find . -name '*.yml'` skips hidden and ignored files, and `tree` skips `dist`.
  { commands: "find, tree" },
  // `git add` alone adds everything, and `git add -n .` prints nothing.
  { commands: "git add", unless: /^((-A|--all|-u|--|[^-\s]\S*)( |$))+$/ },
  // `git branch` gains `-a`, `curl` gains `-s`, and `jest` gains `--json`.
  { commands: "git branch, curl, jest, vitest" },
  // `mvn` becomes `./mvnw`, `rspec` goes through Bundler, `pip` may become `uv`, and `tsc`, `npx tsc`.
  { commands: "mvn, gradle, rake, rspec, rubocop, pip, pip3, tsc, playwright, prisma, prettier" },
  // `grep -h a x y` prints rtk's own help.
  { commands: "* --help, * --version, grep -h, rg -h, git -h, cargo -h, go -h, psql" },

  // It turns a failure into exit 0.
  { commands: "diff, git stash, golangci-lint, pnpm" },

  // It drops what was asked for, and keeps no copy.
  // `git log` shows 10 commits, and `docker logs` the last 100 lines.
  { commands: "git log, docker logs, kubectl logs, oc logs, gh, glab" },
  // `git diff --exit-code` prints nothing, and `git show --name-only` fails.
  { commands: "git diff, git show", unless: PLAIN_DIFF },
  // `git commit` answers "ok", whatever its hooks said, and cannot be run again to see more.
  { commands: "git commit, git pull, git fetch, git checkout, git worktree, wget" },
  { commands: "cargo --nocapture, cargo --show-output, cargo --list, cargo --message-format" },
  { commands: "pytest -s, pytest --collect-only, pytest --co" },
  // `ls -l` hides `node_modules`, `ls -la a b` merges the folders, and plain `ls` grows.
  { commands: "ls", unless: /^-(?=\w*l)(?=\w*a)[lah]+( [^-\s*?[{$][^\s*?[{$]*)?$/ },

  // It prints nothing until the command ends, which a dev server never does.
  { commands: "npm, npx, make, uv run, php, sbt run, ping" },

  // The output is no shorter, so Weir's note about the rewrite makes it longer.
  { commands: "git status", unless: /^$/ },
  { commands: "grep -c, grep -l, grep -q, rg -c, rg -l, rg -q, wc, df, du -s, stat, jq" },
];

/** The commands for which rtk either lists every entry, or says how many it left out. */
const MARKS_CUTS = ["git status", "git diff", "git show", "ls", "grep", "rg"];

/**
 * Returns the arguments that follow a pattern's words, or undefined if the command does not match.
 * A pattern is a program or `*`, then words that must occur in that order and options that may occur
 * anywhere. So `git log` matches `git -C src log -5`, and `grep -h` matches `grep -rh a .`.
 */
function matches(pattern: string, program: string, args: readonly string[]): string[] | undefined {
  const [name, ...words] = pattern.trim().split(/\s+/);
  if (name !== "*" && name !== program) return undefined;
  let next = 0;
  for (const word of words) {
    if (word.startsWith("-")) {
      if (!args.some((arg) => hasOption(arg, word))) return undefined;
    } else {
      next = args.indexOf(word, next) + 1;
      if (next === 0) return undefined;
    }
  }
  return args.slice(next);
}

function hasOption(arg: string, option: string): boolean {
  if (/^-\w$/.test(option) && /^-\w+$/.test(arg)) return arg.includes(option[1]);
  return arg === option || arg.startsWith(`${option}=`);
}

/** Whether a command must run without rtk. A person's lists outrank Weir's, and `exclude` wins. */
export function isExcluded(
  program: string,
  args: readonly string[],
  settings: Pick<Settings, "exclude_commands" | "include_commands">,
): boolean {
  const isMatch = (pattern: string) => matches(pattern, program, args) !== undefined;
  if (settings.exclude_commands.some(isMatch)) return true;
  if (settings.include_commands.some(isMatch)) return false;
  return isOnOwnList(program, args);
}

/** Whether rtk may leave out part of this command's output without saying so. */
export function mayHideCuts(program: string, args: readonly string[]): boolean {
  return isOnOwnList(program, args) || !MARKS_CUTS.some((known) => matches(known, program, args));
}

function isOnOwnList(program: string, args: readonly string[]): boolean {
  return EXCLUSIONS.some(({ commands, unless }) =>
    commands.split(",").some((pattern) => {
      const rest = matches(pattern, program, args);
      return rest !== undefined && !unless?.test(rest.join(" "));
    })
  );
}
