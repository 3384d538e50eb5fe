import type { Mount } from "../../core/process/exec.ts";
import type { Answer } from "../../core/result.ts";
import type { Progress } from "../../core/tool.ts";
import type { Commits, CommitsOptions, Landed, LandOptions } from "./commits/data.ts";
import type {
  Applied,
  Discarded,
  Entrance,
  FileWritten,
  LogEntry,
  Review,
  Rewound,
  StageSummary,
  Status,
  Step,
  Synced,
  Undone,
} from "./data.ts";
import type { Finding } from "./gate/finding.ts";

/** What every verb takes. */
export interface VerbOptions {
  /** The session that reads and selects. The default is the operator. */
  session?: string;
  /** The folder that relative paths start from: absolute, or below the workspace. The default is its top. */
  cwd?: string;
  /** Cancels the verb, until it begins to write. */
  signal?: AbortSignal;
  /** Takes progress. */
  progress?: (progress: Progress) => void;
}

/** What `status` takes. */
export interface StatusOptions extends VerbOptions {
  /** False skips reading the real folder, so `drifted` is empty. */
  drift?: boolean;
}

/** What a review takes. */
export interface DiffOptions extends VerbOptions {
  /** Only this file or folder. An ignored one is brought into the review. */
  path?: string;
  /** The same, for several. */
  paths?: readonly string[];
  /** Brings every changed ignored file into the review. */
  ignored?: boolean;
  /** Gives one line for each file, and no `lines`. */
  stat?: boolean;
  /** Shows what this step changed, and not what is pending. */
  step?: number;
  /** Cuts nothing short, as in a review of one path. */
  full?: boolean;
  /** How many unchanged lines to show on each side of a hunk. The default is 3. */
  context?: number;
  /** Does not count as a review: it changes nothing about what the reader may select. */
  peek?: boolean;
  /**
   * For a reader who keeps looking: the `version` of their last review, or "" the first time. If
   * the stage is still the same, the answer has that version and nothing else, and comes quickly.
   */
  since?: string;
  /** Which page of the text, from 1. Without it the text is whole. */
  page?: number;
}

/** What an apply takes. */
export interface ApplyOptions extends VerbOptions {
  /** Merges the changes into files that the person has edited elsewhere, instead of refusing those. */
  merge?: boolean;
}

/** What a sync takes. */
export interface SyncOptions extends VerbOptions {
  /** The side that wins where the edits to `path` overlap. */
  keep?: "stage" | "real";
  /** The file or folder whose conflicts `keep` resolves. */
  path?: string;
}

/** What `restore` takes. */
export interface RestoreOptions extends VerbOptions {
  /** The path that the project had before it was moved. Takes over the stage that was left there. */
  from?: string;
}

/** What `check` takes. */
export interface CheckOptions extends VerbOptions {
  /** Variables that the command would have, beside this process's. */
  env?: Record<string, string | undefined>;
}

/** What `enter` takes. */
export interface EnterOptions extends VerbOptions {
  /**
   * The program is an agent's host, which sends its commands through Weir. A sandbox shows it the
   * stage, the real home read-only, the network and `mounts`. The stage's commands cannot see it.
   * The log has it only if it has a `label`, which is what lists show.
   */
  agent?: { mounts: readonly Mount[]; label?: string };
}

/** `all`, numbers, ranges, paths, `step:N` and `id:ID`, separated by commas or spaces. In a list, each item is tried as one path first. */
export type Selection = string | readonly string[];

/**
 * The operator's verbs. They work once the cell is in a Weir, and need no approval. Each throws a
 * `WeirError`. When an apply, landing, sync or undo meets a conflict, it is `refused`, and its `data` is what the answer's would be.
 * A landing that has already moved the branch succeeds, and lists any late conflicts.
 */
export interface SluiceVerbs {
  /** Returns the stage's state. Does not create a stage. */
  status(options?: StatusOptions): Promise<Answer<Status>>;
  /** The numbered changes. */
  diff(options?: DiffOptions): Promise<Answer<Review>>;
  /** The same changes as a patch that `git apply` accepts. */
  patch(options?: DiffOptions): Promise<Uint8Array>;
  /** Lands changes in the real folder. */
  apply(selection: Selection, options?: ApplyOptions): Promise<Answer<Applied>>;
  /** The commits that were made in the stage, with what to know before landing them. */
  commits(options?: CommitsOptions): Promise<Answer<Commits>>;
  /** Puts those commits on the real folder's current branch, or on another. */
  land(options?: LandOptions): Promise<Answer<Landed>>;
  /** Drops changes, or with no selection the whole stage. */
  discard(selection?: Selection, options?: VerbOptions): Promise<Answer<Discarded>>;
  /** Brings back what was last discarded: some changes, or a whole stage. */
  restore(options?: RestoreOptions): Promise<Answer<{ tree: string }>>;
  /** Brings the real folder's newer edits into the stage. */
  sync(options?: SyncOptions): Promise<Answer<Synced>>;
  /** Takes back the last apply or landing. */
  undo(options?: VerbOptions): Promise<Answer<Undone>>;
  /**
   * Lists the steps, oldest first. Unless `peek` is set, changes that are in no step are first
   * recorded as a new one.
   */
  steps(options?: VerbOptions & { peek?: boolean }): Promise<Answer<{ steps: Step[] }>>;
  /** Puts the pending work back as it was after a step. 0 is before the first. */
  rewind(step: number, options?: VerbOptions): Promise<Answer<Rewound>>;
  /** For a host whose agent edits the staged files itself: records what has changed as a step with this label. */
  recordStep(label: string): Promise<Step | undefined>;
  /** Leaves a message for the agent, which reads it with its next tool result. */
  note(message: string): Promise<Answer<{ waiting: number }>>;
  /**
   * For a host whose agent uses its own tools: removes the waiting messages, and returns them as
   * the agent should read them.
   */
  takeNotes(): string[];
  /** Returns what has happened to the stage, oldest first. Does not create a stage. */
  log(): Promise<Answer<{ entries: LogEntry[] }>>;
  /** Every stage in Weir's home, with its size. */
  stages(): Promise<Answer<{ stages: StageSummary[] }>>;
  /** What the gate would hold if the command were run in the stage. Runs nothing, and does not create a stage. */
  check(command: string, options?: CheckOptions): Promise<Answer<{ findings: Finding[] }>>;
  /**
   * Replaces a staged text file with what `change` makes of it. Edits that reach the file while
   * `change` runs are merged in. If they overlap, it is `refused`, and nothing is written.
   */
  revise(
    path: string,
    change: (bytes: Uint8Array) => Promise<Uint8Array>,
    options?: VerbOptions,
  ): Promise<Answer<FileWritten>>;
  /** Prepares to start a program in the stage, out of the gate's sight. With no program, the shell. */
  enter(argv: readonly string[], options?: EnterOptions): Promise<Entrance>;
}
