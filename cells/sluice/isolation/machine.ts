/** What the sandbox must know about this machine. Deno cannot read `/proc`, so `cat` does. */
import { findProgram } from "../../../core/process/program.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { runScript } from "./script.ts";

export interface Machine {
  uid: number;
  gid: number;
  mountPoints: string[];
  /** The socket files that some process has bound. */
  sockets: string[];
  /** The path of each program that the sandbox uses, or undefined if it is not on PATH. */
  programs: Record<string, string | undefined>;
}

const PROGRAMS = ["bwrap", "nsenter", "flock", "mount", "sh"];

export async function readMachine(runtime: Runtime): Promise<Machine | undefined> {
  const files = ["/proc/self/status", "/proc/self/mountinfo", "/proc/net/unix"];
  const reading = runScript(runtime, 'exec cat "$@"', ...files);
  const programs = Object.fromEntries(PROGRAMS.map((name) => [name, findProgram(runtime, name)]));
  const { stdout } = await reading;
  const all = (pattern: RegExp) => Array.from(stdout.matchAll(pattern), (match) => match[1]);
  const [uid, gid] = all(/^[UG]id:\s+(\d+)/gm).map(Number);
  if (gid === undefined) return undefined;
  const unescape = (path: string) =>
    path.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(parseInt(octal, 8)));
  return {
    uid,
    gid,
    programs,
    mountPoints: all(/^\d+ \d+ \d+:\d+ \S+ (\S+)/gm).map(unescape),
    sockets: [...new Set(all(/^[0-9a-f]+:(?: +\w+){6} (\/.*)$/gm))],
  };
}
