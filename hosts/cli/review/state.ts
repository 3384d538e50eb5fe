/** The review screen as a value. Keys and news from the stage make a new one, and drawing only reads it. */
import type { Commit } from "../../../cells/sluice/commits/data.ts";
import type { ShownChange } from "../../../cells/sluice/data.ts";
import type { Choice } from "../choices.ts";

/** What there is to review. */
export interface Contents {
  changes: readonly ShownChange[];
  /** Sentences to read first. */
  notes: readonly string[];
  /** The label of each step, by its number. */
  steps: ReadonlyMap<number, string>;
  /** The stage's own, oldest first. */
  commits: readonly Pick<Commit, "id" | "subject" | "warnings">[];
}

/** Where a change is, which is how it is recognised after its content has changed. */
export interface Place {
  path: string;
  /** The first and last line that it touches in the old file. Absent when it is not a hunk. */
  lines?: readonly [number, number];
}

export interface Comment {
  /** The change that it was written on, which may be gone by now. */
  id: string;
  path: string;
  /** In the staged file. */
  line: number;
  text: string;
}

/** A change that was not there when the review began. */
export interface Arrival {
  /** `changed` when it took the place of another. */
  kind: "new" | "changed";
  /** When it was first shown, in milliseconds. */
  at: number;
}

/** One file's changes, within one step when the view is by step. */
export interface Section {
  path: string;
  changes: readonly ShownChange[];
  /** The title of the step that it belongs to. */
  step?: string;
  /** The index of its first block. */
  start: number;
}

/** What the cursor stands on and a key answers: one change, or a file's folded changes of whitespace. */
export interface Block {
  changes: readonly ShownChange[];
  folded: boolean;
  section: Section;
}

/** A row of the diff: which block, which of its lines, and which row of that line. */
export interface Position {
  block: number;
  line: number;
  row: number;
}

export interface View {
  byStep: boolean;
  foldsWhitespace: boolean;
  showsList: boolean;
  /** Unset, it is side by side whenever there is room. */
  sideBySide?: boolean;
}

/** What is asked before a review ends. */
export type Question = "commits" | "merge" | "drop";

/** What the person said to each question. */
export type Consent = Partial<Record<Question, boolean>>;

/** Text being typed, on either side of the caret. */
export interface Draft {
  before: string;
  after: string;
}

/** What the next key means. */
export type Mode =
  | { name: "reading" }
  | { name: "help"; top: number }
  | { name: "search" | "comment"; draft: Draft; about?: Omit<Comment, "text"> }
  /** `consent` holds the earlier answers, once the review is ending. */
  | { name: "question"; question: Question; consent?: Consent };

export interface Size {
  columns: number;
  rows: number;
}

export interface State extends Contents {
  /** Set when the screen answers an agent's request, and not a stage. */
  request?: { expiresAt: number };
  /** By the change's id. */
  answers: ReadonlyMap<string, Choice>;
  comments: readonly Comment[];
  /** The paths that may be merged with the person's own edits. */
  merges: ReadonlySet<string>;
  arrivals: ReadonlyMap<string, Arrival>;
  /** For each answering key, the answers that it replaced. */
  history: readonly ReadonlyMap<string, Choice | undefined>[];
  /** The ids of the changes answered since the cursor was last moved by hand. */
  trail: readonly string[];
  /** The lines of context around a change, where the person has asked for more or fewer. */
  context: ReadonlyMap<string, number>;

  size: Size;
  view: View;
  sections: readonly Section[];
  blocks: readonly Block[];
  /** The index of the current block. */
  cursor: number;
  /** When the stage last moved the cursor to another change. */
  displacedAt: number;
  /** The first row on the screen. */
  top: Position;
  mode: Mode;
  /** The last search, and the line where it matched. */
  search?: { text: string; block: number; line: number };
  /** Shown until the next key. */
  message?: string;
  /** An error, shown until the next key. Unlike `message`, it is not replaced when the stage changes. */
  problem?: string;
}

/** What a key asks of the world outside the screen. */
export type Effect =
  | { type: "finish"; consent: Consent }
  | { type: "edit"; path: string; line: number }
  | { type: "widen"; path: string };

/** What comes of a key. */
export type Next = State & { effect?: Effect };
