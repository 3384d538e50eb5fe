/**
 * The one place where Weir runs git. It is always told which repository to use, and that is never
 * one in the stage, whose configuration could name programs to run.
 */
import { WeirError } from "../../../core/errors.ts";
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
const NO_PROGRAMS = ["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"];

const TIMEOUT_MS = 10 * 60_000;

/** Where git runs. */
export interface GitPlace {
  gitDir: string;
  /** The work tree, which is also the current folder. */
  top: string;
  env?: Environment;
}

export interface GitOptions {
  /** A file to read as standard input. */
  from?: string;
  /** A file to write standard output to, for bytes that may not be text. */
  to?: string;
  env?: Environment;
  signal?: AbortSignal;
}

export function hasGit(runtime: Runtime): boolean {
  return findProgram(runtime, "git") !== undefined;
}

/** Runs git, and returns its result whatever the exit status. */
export async function tryGit(
  runtime: Runtime,
  { gitDir, top, env }: GitPlace,
  args: readonly string[],
  { from, to, signal, ...options }: GitOptions = {},
): Promise<ProgramResult> {
  const git = findProgram(runtime, "git");
  if (!git) throw new WeirError("failed", "Cannot find git on PATH. Install it, and try again.");
  const redirects = `${from ? ' <"$WEIR_GIT_FROM"' : ""}${to ? ' >"$WEIR_GIT_TO"' : ""}`;
  const shell = redirects ? [findShell(runtime), "-c", `exec "$@"${redirects}`, "sh"] : [];
  return await runProgram(runtime, [...shell, git, ...NO_PROGRAMS, ...args], {
    cwd: top,
    env: {
      ...NO_GIT_POINTERS,
      GIT_DIR: gitDir,
      GIT_WORK_TREE: top,
      WEIR_GIT_FROM: from,
      WEIR_GIT_TO: to,
      ...env,
      ...options.env,
    },
    timeoutMs: TIMEOUT_MS,
    signal,
  });
}

/** Runs git, and returns its output. Throws git's own complaint when it fails. */
export async function runGit(
  runtime: Runtime,
  place: GitPlace,
  args: readonly string[],
  options?: GitOptions,
): Promise<string> {
  const { code, stdout, stderr, cutShort } = await tryGit(runtime, place, args, options);
  if (code === 0 && !cutShort) return stdout;
  const cause = cutShort ? "it was stopped" : shorten(stderr.trim().replaceAll("\n", " "), 400);
  throw new WeirError("failed", `git ${args[0]} failed: ${cause}`);
}
