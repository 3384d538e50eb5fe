/** Finding and running the outside programs that Weir itself needs. No shell is involved. */
import { Buffer } from "node:buffer";
import { causeOf, lacksPermission, WeirError } from "../errors.ts";
import { absolute } from "../files.ts";
import { endTreeCommand, hasModes, programCandidates, shellCandidates } from "../platform.ts";
import type { Exit, Runtime, SpawnOptions } from "../runtime/mod.ts";
import { decode, quoted } from "../text.ts";
import { within } from "../wait.ts";

/** Turns a setting into a name to look up on PATH, or an absolute path. */
export function programOf(runtime: Runtime, setting: string): string {
  return /[\\/]/.test(setting) ? absolute(runtime, setting) : setting;
}

/** Returns the executable file for a program's name or path, if there is one. */
export function findProgram(runtime: Runtime, name: string): string | undefined {
  const candidates = programCandidates(runtime.os, name, runtime.env);
  return candidates.find((path) => isExecutable(runtime, path));
}

/** Returns the shell for local lines: the named one, or else bash, or else sh. */
export function findShell(runtime: Runtime, name?: string): string {
  const found = name === undefined
    ? shellCandidates(runtime.os, runtime.env).find((path) => isExecutable(runtime, path))
    : findProgram(runtime, name);
  if (found) return found;
  const advice = runtime.os === "windows" ? "Install Git for Windows" : "Install it";
  throw new WeirError(
    "failed",
    `Cannot find the shell ${quoted(name ?? "bash")}. ${advice}, or set "shell".`,
  );
}

function isExecutable(runtime: Runtime, path: string): boolean {
  try {
    const found = runtime.lstat(path);
    const stat = found?.type === "link" ? runtime.lstat(runtime.realPath(path) ?? path) : found;
    return stat?.type === "file" && (!hasModes(runtime.os) || (stat.mode & 0o111) !== 0);
  } catch (error) {
    if (lacksPermission(error)) throw error;
    return false;
  }
}

/** Returns the error for a program that did not start. Deno's permission error is kept, because it names the flag. */
export function startFailure(program: string, cause: unknown, reason = causeOf(cause)): unknown {
  if (lacksPermission(cause)) return cause;
  return new WeirError("failed", `Cannot start ${quoted(program)}: ${reason}.`, { cause });
}

export interface ProgramOptions extends SpawnOptions {
  /** The default is 30 seconds. */
  timeoutMs?: number;
  signal?: AbortSignal;
  /** The most bytes of output, after which the program is ended. The default is 256 MB. */
  maxBytes?: number;
}

export interface ProgramResult extends Exit {
  stdout: string;
  stderr: string;
  /** Set when it was ended: by the timeout, the signal or `maxBytes`. */
  cutShort: boolean;
}

/** Runs a program to its end. Rejects when it cannot be started, with `ENOENT` if it is missing. */
export async function runProgram(
  runtime: Runtime,
  argv: readonly string[],
  options: ProgramOptions = {},
): Promise<ProgramResult> {
  const { timeoutMs = 30_000, maxBytes = 256 * 1024 * 1024, signal } = options;
  const child = await runtime.spawn(argv, options);
  const chunks = { stdout: [] as Uint8Array[], stderr: [] as Uint8Array[] };
  let size = 0;
  const read = child.read((bytes, stream) => {
    if ((size += bytes.length) > maxBytes) child.stopReading();
    else chunks[stream].push(bytes);
  });
  const ended = read.then(() => size > maxBytes ? undefined : child.exited);
  const exit = await within(ended, timeoutMs, signal);
  if (!exit) {
    // A program that shares this process's group has no tree to signal.
    await signalTree(runtime, child.pid, "SIGKILL").catch(() => {});
    child.kill();
    child.stopReading();
  }
  const { code, signal: endedBy } = await child.exited;
  return {
    code,
    ...endedBy && { signal: endedBy },
    stdout: decode(Buffer.concat(chunks.stdout)),
    stderr: decode(Buffer.concat(chunks.stderr)),
    cutShort: !exit,
  };
}

/** Signals a spawned program and all that it started. */
export async function signalTree(
  runtime: Runtime,
  pid: number,
  signal: "SIGTERM" | "SIGKILL",
): Promise<void> {
  const command = endTreeCommand(runtime.os, pid);
  if (command) await runProgram(runtime, command);
  else runtime.kill(-pid, signal);
}
