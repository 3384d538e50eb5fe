/** What the sandbox must know about this machine. Deno cannot read `/proc`, so `cat` does. */
import type { Runtime } from "../../../core/runtime/mod.ts";
import { runScript } from "./keeper.ts";

export interface Machine {
  uid: number;
  gid: number;
  mountPoints: string[];
  /** The socket files that some process has bound. */
  sockets: string[];
}

export async function readMachine(runtime: Runtime): Promise<Machine | undefined> {
  const files = ["/proc/self/status", "/proc/self/mountinfo", "/proc/net/unix"];
  const { stdout } = await runScript(runtime, 'exec cat "$@"', ...files);
  const all = (pattern: RegExp) => Array.from(stdout.matchAll(pattern), (match) => match[1]);
  const [uid, gid] = all(/^[UG]id:\s+(\d+)/gm).map(Number);
  if (gid === undefined) return undefined;
  const unescape = (path: string) =>
    path.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(parseInt(octal, 8)));
  return {
    uid,
    gid,
    mountPoints: all(/^\d+ \d+ \d+:\d+ \S+ (\S+)/gm).map(unescape),
    sockets: [...new Set(all(/^[0-9a-f]+:(?: +\w+){6} (\/.*)$/gm))],
  };
}
