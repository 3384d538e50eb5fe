import type { Child, Runtime } from "../runtime/mod.ts";
import { sleep } from "../wait.ts";
import { runProgram, signalTree } from "./program.ts";

/** All the processes of one shell line, wherever they run. */
export interface ProcessGroup {
  /** Whether any is still running. */
  isAlive(): Promise<boolean>;
  /** Sends TERM, and KILL after `graceMs`. Resolves when all have ended. */
  end(graceMs: number): Promise<void>;
}

/** Linux's PF_EXITING. A sandbox's first process has this flag while its mounts are being removed. */
const EXITING = 4;

/** Asks `isAlive` until it says no. Returns false if `ms` passed first. */
export async function endsWithin(ms: number, isAlive: () => Promise<boolean>): Promise<boolean> {
  for (const end = performance.now() + ms; await isAlive(); await sleep(10)) {
    if (performance.now() >= end) return false;
  }
  return true;
}

/** The process group that a child leads. On Windows, it is the child and its descendants while the child runs. */
export function localGroup(runtime: Runtime, child: Child): ProcessGroup {
  let leaderAlive = true;
  child.exited.then(() => leaderAlive = false);

  async function isAlive(): Promise<boolean> {
    if (leaderAlive || runtime.os === "windows") return leaderAlive;
    if (!runtime.kill(-child.pid, 0)) return false;
    if (runtime.os !== "linux") return true;
    // A dead process stays in its group until it is reaped, which in a container may be never. Deno
    // reads /proc only with every permission, so a shell does.
    const { stdout } = await runProgram(runtime, ["sh", "-c", "exec cat /proc/[0-9]*/stat"]);
    const member = new RegExp(`\\) [^ZX] \\d+ ${child.pid} (?:\\S+ ){3}(\\d+)`, "g");
    const members = [...stdout.matchAll(member)];
    return stdout === "" || members.some(([, flags]) => (+flags & EXITING) === 0);
  }

  return {
    isAlive,
    async end(graceMs) {
      await signalTree(runtime, child.pid, "SIGTERM");
      if (await endsWithin(graceMs, isAlive)) return;
      await signalTree(runtime, child.pid, "SIGKILL");
      await endsWithin(2000, isAlive);
    },
  };
}
