/**
 * The gate: would a shell line's effect escape a copy of the project?
 *
 * @module
 */
import { Unreadable } from "../../../core/shell/mod.ts";
import type { Finding, Inspection, Where } from "./finding.ts";
import { withoutMarks } from "./marks.ts";
import { Trace } from "./trace.ts";
import { Walker } from "./walk.ts";

export type { Category, Finding, Inspection, Where } from "./finding.ts";

/**
 * Lists the ways in which `command` would reach beyond the workspace. An empty list means that it
 * passes. Nothing is run, and no line makes it throw: one that cannot be read is `unreadable`.
 *
 * ```ts
 * const where = { workspace: "/srv/app", cwd: "/srv/app", home: "/home/me", allowPaths: [] };
 * classify("npm test | tee test.log", where); // []
 * classify("npm test && git push", where).map((finding) => finding.category); // ["publish"]
 * ```
 */
export function classify(command: string, where: Where): Finding[] {
  return inspect(command, where).findings;
}

/**
 * Like {@link classify}, but also lists the programs that the line names.
 *
 * ```ts
 * const where = { workspace: "/srv/app", cwd: "/srv/app", home: "/home/me", allowPaths: [] };
 * inspect("timeout 60 git fetch | tail", where).programs; // ["timeout", "git", "tail"]
 * ```
 */
export function inspect(command: string, where: Where): Inspection {
  const trace = new Trace(where, command.length, (trace) => new Walker(trace));
  try {
    trace.shell.spawn(withoutMarks(command), "");
  } catch (error) {
    // The stack and the length of a string are limits too.
    if (!(error instanceof Unreadable || error instanceof RangeError)) throw error;
    const why = error instanceof Unreadable ? error.message : "is too large to follow";
    trace.report.unreadable(command, why);
    trace.programs.clear();
  }
  return { findings: trace.report.list(), programs: [...trace.programs] };
}
