/** What the verbs on commits take and answer. */
import type { Conflict } from "../data.ts";
import type { VerbOptions } from "../verbs.ts";

/** A file that a commit changes. */
export interface CommitFile {
  /** From the top of the repository. */
  path: string;
  /** What the commit does to it. */
  kind: "create" | "delete" | "edit";
  /** Lines added. */
  added: number;
  /** Lines removed. */
  removed: number;
}

/** A commit that was made in the stage. */
export interface Commit {
  /** Its full id. */
  id: string;
  /** The first line of its message, safe to print. */
  subject: string;
  /** The whole message, as written. */
  message: string;
  /** `Name <address>`, safe to print. */
  author: string;
  /** When it was written, as an ISO time. */
  at: string;
  /** Whether it has a signature. The signature is not verified. */
  signed: boolean;
  /** What it changes. A merge is compared with its first parent. */
  files: CommitFile[];
  /** Things to know before landing it, safe to print. */
  warnings: string[];
  /** The lines of its unified diff, safe to print. Present when asked for. */
  diff?: string[];
}

/** The stage's own commits. */
export interface Commits {
  /** Oldest first. */
  commits: Commit[];
  /** The real folder's current branch. Absent when it has none, or when there are no commits. */
  branch?: string;
  /** Sentences about the commits as a whole, safe to print. */
  notes: string[];
}

/** What a landing did. */
export interface Landed {
  /** The commits that were added, oldest first. One that was replayed has a new id. */
  landed: { id: string; subject: string }[];
  /** The branch that they are on. Absent for a detached HEAD. */
  branch?: string;
  /** The real files that changed. */
  paths: string[];
  /**
   * In a refusal, what stopped the landing, and nothing has changed. In an answer, the files that
   * were edited during the landing: the commits have landed, and those files are left as they are.
   */
  conflicts: Conflict[];
}

/** What `commits` takes. */
export interface CommitsOptions extends VerbOptions {
  /** Only the commit whose id starts with this, with its diff. */
  commit?: string;
  /** Adds every commit's diff. */
  patch?: boolean;
  /** Does not count as having seen the commits. */
  peek?: boolean;
}

/** What `land` takes. */
export interface LandOptions extends VerbOptions {
  /** Makes or fast-forwards this branch instead, and touches no file. */
  branch?: string;
  /** The id of the newest commit that the caller has shown. Any other tip is refused. */
  tip?: string;
}
