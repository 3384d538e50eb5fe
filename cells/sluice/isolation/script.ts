/** The small shell scripts that set a sandbox up. They need only permission to run `sh`. */
import { type ProgramResult, runProgram } from "../../../core/process/program.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { shorten } from "../../../core/text.ts";

/**
 * Runs one of Weir's own scripts. Paths are passed as arguments, never as part of the script.
 * It stays in this process's group, which starts it sooner, and so must ignore the terminal's signals.
 */
export function runScript(
  runtime: Runtime,
  script: string,
  ...args: string[]
): Promise<ProgramResult> {
  const argv = ["sh", "-c", `trap '' INT HUP QUIT; ${script}`, "sh", ...args];
  return runProgram(runtime, argv, { cwd: "/", sharesGroup: true });
}

/** The first line of a program's error output. */
export function complaintOf(stderr: string): string {
  return shorten(stderr.trim().split("\n")[0], 200) || "it did not start";
}
