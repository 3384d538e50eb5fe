/** The small shell scripts that set a sandbox up. They need only permission to run `sh`. */
import { type ProgramResult, runProgram } from "../../../core/process/program.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { shorten } from "../../../core/text.ts";

/** Runs one of Weir's own scripts. Paths are passed as arguments, never as part of the script. */
export function runScript(
  runtime: Runtime,
  script: string,
  ...args: string[]
): Promise<ProgramResult> {
  return runProgram(runtime, ["sh", "-c", script, "sh", ...args], { cwd: "/" });
}

/** The first line of a program's error output. */
export function complaintOf(stderr: string): string {
  return shorten(stderr.trim().split("\n")[0], 200) || "it did not start";
}
