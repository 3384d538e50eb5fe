/**
 * The one place where Weir runs git. It is always told which repository to use, and that is never
 * one in the stage, whose configuration could name programs to run.
 */
import { stopIfAborted, WeirError } from "../../../core/errors.ts";
import { gitBashCall } from "../../../core/process/git_bash.ts";
import {
  findProgram,
  findShell,
  type ProgramResult,
  runProgram,
} from "../../../core/process/program.ts";
import type { Environment, Runtime } from "../../../core/runtime/mod.ts";
import { shorten } from "../../../core/text.ts";

/** Inherited from a hook or a script, these would point git at the real repository from anywhere. */
export const NO_GIT_POINTERS: Environment = {
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_OBJECT_DIRECTORY: undefined,
  GIT_ALTERNATE_OBJECT_DIRECTORIES: undefined,
};

/** The real repository's settings may name a hook or a monitor in the project, which an agent can have written. */
const NO_PROGRAMS = ["core.fsmonitor=false", "core.hooksPath=/dev/null"];

/** Git reads only what is on the disk, as it is stored, and takes no lock just to look. */
const AS_STORED: Environment = {
  GIT_NO_LAZY_FETCH: "1",
  GIT_ALLOW_PROTOCOL: "",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_OPTIONAL_LOCKS: "0",
};

const TIMEOUT_MS = 10 * 60_000;

/** Where git runs. */
export interface GitPlace {
  gitDir: string;
  /** The work tree, which is also the current folder. */
  top: string;
  env?: Environment;
  /** Settings as `name=value`, which outrank the repository's. */
  settings?: readonly string[];
  signal?: AbortSignal;
  /** Keeps Ctrl-C away from git. */
  mustFinish?: boolean;
}

export interface GitOptions {
  /** A file to read as standard input. */
  from?: string;
  /** A file to write standard output to, for bytes that may not be text. */
  to?: string;
  env?: Environment;
}

export function hasGit(runtime: Runtime): boolean {
  return findProgram(runtime, "git") !== undefined;
}

/** Runs git, and returns its result whatever the exit status. */
export async function tryGit(
  runtime: Runtime,
  { gitDir, top, env, settings = [], signal, mustFinish }: GitPlace,
  args: readonly string[],
  { from, to, ...options }: GitOptions = {},
): Promise<ProgramResult> {
  const git = findProgram(runtime, "git");
  if (!git) throw new WeirError("failed", "Cannot find git on PATH. Install it, and try again.");
  const flags = [...settings, ...NO_PROGRAMS].flatMap((setting) => ["-c", setting]);
  const direct = {
    argv: [git, ...flags, ...args],
    env: {
      ...NO_GIT_POINTERS,
      ...AS_STORED,
      GIT_DIR: gitDir,
      GIT_WORK_TREE: top,
      ...env,
      ...options.env,
    },
  };
  const call = from || to ? redirected(runtime, direct, { from, to }) : direct;
  const result = await runProgram(runtime, call.argv, {
    cwd: top,
    env: call.env,
    timeoutMs: TIMEOUT_MS,
    signal,
    sharesGroup: !mustFinish,
  });
  stopIfAborted(signal);
  // Callers take a failure for an answer, such as "there is no such branch".
  if (result.signal && !result.cutShort) {
    throw new WeirError("failed", `git ${args[0]} was ended by ${result.signal}.`);
  }
  return result;
}

interface Call {
  argv: string[];
  env: Environment;
}

/** The runtime starts programs with no input, so a shell opens the files. */
function redirected(runtime: Runtime, call: Call, { from, to }: GitOptions): Call {
  const script = `exec "$@"${from ? ' <"$WEIR_GIT_FROM"' : ""}${to ? ' >"$WEIR_GIT_TO"' : ""}`;
  const args = ["-c", script, "sh", ...call.argv];
  const env = { ...call.env, WEIR_GIT_FROM: from, WEIR_GIT_TO: to, BASH_ENV: undefined };
  const shell = runtime.os === "windows"
    ? gitBashCall(args, { ...env, MSYS2_ARG_CONV_EXCL: "*" })
    : { args, env };
  return { argv: [findShell(runtime), ...shell.args], env: shell.env };
}

/** Runs git, and returns its output. Throws git's own complaint when it fails. */
export async function runGit(
  runtime: Runtime,
  place: GitPlace,
  args: readonly string[],
  options?: GitOptions,
): Promise<string> {
  const result = await tryGit(runtime, place, args, options);
  if (result.code === 0 && !result.cutShort) return result.stdout;
  throw new WeirError("failed", `git ${args[0]} failed: ${complaintOf(result)}`);
}

/** Returns why git failed, on one line that is safe to print. */
export function complaintOf({ stderr, cutShort }: ProgramResult): string {
  if (cutShort) return "it took too long, or printed too much";
  return shorten(stderr.trim().split("\n\n")[0].replaceAll("\n", " ").replace(/\.$/, ""), 400);
}

/** Splits output in which `end` follows each item. */
export function itemsOf(output: string, end: "\n" | "\0" = "\n"): string[] {
  return output.split(end).slice(0, -1);
}
