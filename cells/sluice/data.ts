/** What sluice's verbs answer. Paths are relative to the workspace, with slashes. */
import type { ExecData } from "../../core/process/exec.ts";
import type { Finding } from "./gate/finding.ts";
import type { IsolationName } from "./settings.ts";

/** The six kinds of change. */
export type ChangeKind = "hunk" | "create" | "delete" | "rename" | "replace" | "mode";

/** A numbered change. */
export interface Change {
  /** What selects it. It never comes to mean another change while anything is pending. In the review of a step, 0 is a change that is not pending. */
  number: number;
  /** Names exactly this change, also after the numbers start again. `id:ID` selects it. */
  id: string;
  /** Its kind. */
  kind: ChangeKind;
  /** The path that it changes. For a rename, the new one. */
  path: string;
  /** For a rename, the old path. */
  from?: string;
  /** A few words that are safe to print, such as `line 12` or `644 → 755`. */
  summary: string;
  /** Lines added. */
  added: number;
  /** Lines removed. */
  removed: number;
  /** The numbers that must land with it. */
  needs?: number[];
  /** Something to know before approving it, safe to print. */
  warning?: string;
  /** Set if a rule ignores the file. It is in the review because it was named, or a file moved to it. */
  ignored?: true;
  /** Why it would not land now, safe to print. */
  conflict?: string;
  /** Set if an apply with `merge` would resolve that conflict. */
  mergeable?: true;
  /** Set for a hunk that changes only spaces, tabs and line breaks, and joins or splits no word. */
  whitespace?: true;
  /** The steps that made it. Empty for an ignored file, and while the command that made it still runs. */
  steps?: number[];
}

/** A change with its lines. */
export interface ShownChange extends Change {
  /**
   * The lines as in a unified diff, context included, safe to print and with very long ones cut. Each
   * starts with a space, `-` or `+`, or with `\` for a remark.
   */
  lines: string[];
  /** The number, from 1, of the first of those lines in the old file. */
  oldLine: number;
  /** The same in the new file. */
  newLine: number;
}

/** What is pending. */
export interface Review {
  /** In order of path. */
  changes: ShownChange[];
  /** Sentences on what the review leaves out, and on git work in the stage. Safe to print. */
  notes: string[];
  /** Set when `since` was given. Pass it as `since` the next time. */
  version?: string;
}

/** A path that was left alone. */
export interface Conflict {
  /** The path. */
  path: string;
  /** Why, and safe to print. */
  reason: string;
}

/** What an apply did. */
export interface Applied {
  /** The numbers that landed. */
  applied: number[];
  /** What did not. */
  conflicts: Conflict[];
  /** The paths that landed. */
  paths: string[];
  /** How many changes are still pending. */
  pending: number;
  /** The conflicts that `merge` would land. Absent when there are none. */
  mergeable?: string[];
}

/** What a discard dropped. */
export interface Discarded {
  /** The numbers that were dropped. */
  discarded: number[];
  /** Their paths. */
  paths: string[];
  /** Whether the whole stage went. */
  whole: boolean;
  /** Whether `restore` can bring it back. */
  restorable: boolean;
}

/** What a sync did. */
export interface Synced {
  /** Paths that took the real folder's state. */
  updated: string[];
  /** Paths that now hold the edits of both sides. */
  merged: string[];
  /** Paths whose edits overlap. Both sides are as they were. */
  conflicts: Conflict[];
}

/** What an undo did. */
export interface Undone {
  /** Paths that are back as they were. */
  undone: string[];
  /** Paths that were edited since, and so left. */
  left: Conflict[];
}

/** What one call changed in the stage. */
export interface Step {
  /** From 1. */
  number: number;
  /** The command, or what else made it. */
  label: string;
  /** An ISO time. */
  at: string;
  /** The reviewable paths that it changed. */
  paths: string[];
  /** Set if no one call made it: a job, a shell or calls that overlapped. The label says which. */
  unclaimed?: true;
}

/** What a rewind did. */
export interface Rewound {
  /** The step that it went back to. */
  to: number;
  /** The rewind's own step. Absent if nothing had to change. */
  step?: number;
  /** The paths that it changed. */
  paths: string[];
  /** The paths that it had to leave. */
  conflicts: Conflict[];
  /** How many changes are now pending. */
  pending: number;
}

/** A command or job that is using a stage, in any process. */
export interface StageUser {
  /** The Weir process that started it. */
  pid: number;
  /** As written. */
  command: string;
  /** Its id, once its call has returned. */
  job?: string;
  /** Set for a program that has a terminal, as `weir shell` starts. */
  terminal?: true;
  /** Set if that program is an agent's host, whose calls go through Weir. */
  agent?: true;
}

/** The state of a stage. */
export interface Status {
  /** The real folder. */
  workspace: string;
  /** The stage's name. */
  stage: string;
  /** The staged copy. Absent until the first run. */
  tree?: string;
  /** The isolation in force. Absent until the first run. */
  isolation?: IsolationName;
  /** How many changes are pending. */
  pending: number;
  /** Whether it has no pending change, no git work of its own and no job. */
  clean: boolean;
  /** Paths that have changed in the real folder since they were last copied or synced. */
  drifted: string[];
  /** What was not copied, and why. */
  leftOut: Conflict[];
  /** What is running in it. */
  jobs: StageUser[];
  /** Whether a discarded stage can be brought back. */
  restorable: boolean;
  /** The paths in the home that commands have written. They stay with the stage, and never land. */
  written?: string[];
  /** The parts of the sandbox that this machine could not give, each with the cause. */
  missing?: string[];
  /** Set when `auto` has no sandbox to use on Linux: a warning that names the cause. */
  noSandbox?: string;
}

/** One stage in a listing. */
export interface StageSummary {
  /** Its name. */
  name: string;
  /** Its real folder. */
  workspace: string;
  /** All that is kept for it. */
  bytes: number;
  /** Absent when only a discarded stage is kept. */
  isolation?: IsolationName;
  /** When it was last used, as an ISO time. */
  usedAt?: string;
  /** How many changes are pending. Absent if the stage is discarded, busy or cannot be opened. */
  pending?: number;
  /** Why it cannot be opened, or what in it cannot be read. */
  problem?: string;
}

/** One line of a stage's log. */
export interface LogEntry {
  /** An ISO time. */
  at: string;
  /** What happened. */
  event:
    | "taken"
    | "run"
    | "read"
    | "wrote"
    | "edited"
    | "held"
    | "allowed"
    | "applied"
    | "landed"
    | "discarded"
    | "restored"
    | "synced"
    | "undone"
    | "rewound"
    | "recovered";
  /** The command, or the paths. */
  detail: string;
  /** For a run, its status. */
  exitCode?: number;
  /** For a held or allowed command, what the gate found. */
  categories?: string[];
}

/** What `sluice_read` answers. */
export interface FileRead {
  /** Below the workspace. */
  path: string;
  /** The lines shown, or a folder's names. */
  lines: string[];
  /** How many there are in all. */
  total: number;
}

/** What `sluice_write` and `sluice_edit` answer. */
export interface FileWritten {
  /** Below the workspace. */
  path: string;
  /** The file's new size. */
  bytes: number;
}

/** The arguments of `sluice_run`. */
export interface RunInput {
  /** One shell line. */
  command: string;
  /** Its directory: relative to the workspace, or a real path inside it. */
  cwd?: string;
  /** In seconds. */
  timeout?: number;
  /** Runs it though the gate would hold it. */
  allow?: boolean;
  /** Keeps any cell from rewriting it. */
  raw?: boolean;
}

/** What came of `sluice_run`. A held command fails with `findings` alone. */
export interface Ran extends ExecData {
  /** The isolation in force. */
  isolation: IsolationName;
  /** The text without the output, for a host that has streamed it. */
  footer: string;
  /** The sentences of the footer that a person should see too. Safe to print. */
  notes: string[];
  /** What the gate found. */
  findings?: Finding[];
  /** Its step, if it changed a reviewable file. */
  step?: number;
}

/** How to start a program of the operator's in the stage, which stays in use until this is disposed. */
export interface Entrance extends Disposable {
  /** The program and its arguments, inside the stage's isolation. */
  argv: string[];
  /** Its directory. */
  cwd?: string;
  /** Changes to its environment. */
  env: Record<string, string | undefined>;
  /** The isolation in force. */
  isolation: IsolationName;
  /** The real project folder. */
  workspace: string;
  /** Its staged copy on disk. */
  tree: string;
  /** Whether the program sees the stage at the workspace's path, and cannot write outside it. */
  confined: boolean;
  /** Follows a path's links as the stage's commands would meet them. */
  realPath?: (path: string) => string;
  /** Warnings for the person, such as files that were left out of the stage. */
  notes: string[];
}

/** The events of the sluice cell. */
export interface SluiceEvents {
  /** A stage was created. */
  "sluice:staged": { workspace: string; tree: string; isolation: IsolationName };
  /** A stage was discarded or pruned, so nothing runs in this folder any more. */
  "sluice:removed": { folder: string };
  /** A step was recorded. */
  "sluice:step": Step;
  /** The pending work was put back as it was after a step. */
  "sluice:rewound": { to: number; paths: string[] };
  /** The gate held a command. */
  "sluice:held": { command: string; findings: Finding[] };
  /** Changes landed in the real folder. */
  "sluice:applied": { numbers: number[]; paths: string[] };
  /** A file was written or edited in the stage, other than by a command. */
  "sluice:written": { path: string };
  /** Changes were dropped from the stage. `whole` says that the stage went with them. */
  "sluice:discarded": { numbers: number[]; paths: string[]; whole: boolean };
  /** Discarded changes were brought back. For a whole stage, `paths` is empty. */
  "sluice:restored": { paths: string[]; whole: boolean };
  /** The real folder's changes were brought into the stage. */
  "sluice:synced": { updated: string[]; merged: string[] };
  /** An apply or a landing was taken back in the real folder. */
  "sluice:undone": { paths: string[] };
  /** Commits landed on a branch of the real repository. */
  "sluice:landed": { commits: string[]; branch?: string; paths: string[] };
}
