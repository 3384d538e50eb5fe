import { causeOf, errorCode } from "../../../core/errors.ts";
import type { Conflict } from "../data.ts";

/** Why a path is left out of the stage or the review, or cannot be written. */
export type ProblemCode =
  | "excluded"
  | "special"
  | "too-large"
  | "no-room"
  | "bad-name"
  | "tied-build"
  | "needs-privilege"
  | "repository"
  | "unreadable"
  | "being-written"
  | "changed"
  | "open-database"
  | "unwritable"
  /** Format 1 stored only the reason. */
  | "unknown";

/** A path that is left alone. Code decides on `code`, and people read `reason`. */
export interface Problem extends Conflict {
  code: ProblemCode;
}

/** Returns problems as the public interface has them. */
export function asConflicts(problems: readonly Conflict[]): Conflict[] {
  return problems.map(({ path, reason }) => ({ path, reason }));
}

/** A file no longer has the content that it had when this verb first read it. */
export class FileChangedError extends Error {
  readonly path: string;

  constructor(path: string) {
    super("a program is still writing it");
    this.path = path;
  }
}

const FILE_ERRORS = [
  "EACCES",
  "EPERM",
  "ENOENT",
  "EISDIR",
  "EINVAL",
  "EFTYPE",
  "ELOOP",
  "ENAMETOOLONG",
  "EBUSY",
];

/** Describes a failed read of one file. Any other error is thrown again, so that it hides no change. */
export function unreadable(path: string, error: unknown): Problem {
  if (error instanceof FileChangedError) {
    return { path, code: "being-written", reason: error.message };
  }
  const isAboutFile = FILE_ERRORS.includes(errorCode(error) ?? "") ||
    (error as Error).name === "InvalidData";
  if (!isAboutFile) throw error;
  return { path, code: "unreadable", reason: `it cannot be read: ${causeOf(error)}` };
}
