/**
 * The gate: would a shell line's effect escape a copy of the project?
 *
 * @module
 */
import { Unreadable } from "../../../core/shell/mod.ts";
import type { Finding, Inspection, Where } from "./finding.ts";
import { removePlaceholders } from "./placeholders.ts";
import { Analysis } from "./analysis.ts";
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
  // A container runs Linux, whatever its host is.
  if (where.container) where = { ...where, os: "linux" };
  // Git Bash drops every carriage return, even inside quotes, before it parses a line.
  const line = where.os === "windows" ? command.replaceAll("\r", "") : command;
  const analysis = new Analysis(where, command.length, (analysis) => new Walker(analysis));
  try {
    analysis.shell.spawn(removePlaceholders(line), "");
  } catch (error) {
    // A RangeError means that the stack overflowed, or that a string grew too long.
    if (!(error instanceof Unreadable || error instanceof RangeError)) throw error;
    const why = error instanceof Unreadable ? error.message : "is too large to follow";
    analysis.report.unreadable(command, why);
    analysis.programs.clear();
  }
  return { findings: analysis.report.list(), programs: [...analysis.programs] };
}
