import type { CallEvent } from "../../core/bus.ts";

/** What a mark asks of the model: to leave the call, or to make it once more. */
export type MarkKind = "break" | "again";

/**
 * What became of a broken call: it ran to its own end (`finished`), ended on its signal (`stopped`),
 * answered normally after its signal, so that it may have done either (`returned`), or did not
 * answer (`abandoned`).
 */
export type BreakOutcome = "finished" | "stopped" | "returned" | "abandoned";

/** One call in flight. */
export interface CallStatus {
  /** For `--id`. */
  id: string;
  /** The tool's name. */
  name: string;
  /** Who waits on it. */
  session: string;
  /** Its command or first text argument, on one line and safe to print. */
  label: string;
  /** How long it has run. */
  elapsed_ms: number;
  /** How many times this call has been asked for again. */
  again_count: number;
  /** Whether `/again` would be refused. */
  again_disabled: boolean;
  /** How it is marked, if it is. */
  marked: MarkKind | null;
}

/** What `/break-status` answers. */
export interface BreakStatus {
  /** Whether any call is in flight. */
  inflight: boolean;
  /** How many are. */
  count: number;
  /** The newest call's tool. */
  name: string | null;
  /** How long the newest call has run. */
  elapsed_ms: number | null;
  /** The calls, newest first. */
  tools: CallStatus[];
}

/** What `/break` and `/again` answer. */
export interface MarkData extends CallEvent {
  /** What the note will ask. */
  kind: MarkKind;
  /** Whether the call's signal has been aborted. */
  now: boolean;
  /** All the operator's messages for this call. */
  message: string;
}

/** The data of a broken call's result, beside `error`. */
export interface BrokenData {
  /** What the note asks. */
  kind: MarkKind;
  /** The operator's messages. */
  message: string;
  /** What became of the call. */
  outcome: BreakOutcome;
  /** How long it ran. */
  elapsed_ms: number;
  /** The text without the output, for a host that has streamed it. */
  note: string;
  /** The tail of its output, as the note shows it. */
  output: string;
  /** The data that the call answered with, unless it was abandoned. */
  result?: unknown;
  /** After `/again`, the call to make. */
  reissue?: { name: string; input: unknown };
}

/** The events of tool-break. */
export interface ToolBreakEvents {
  /** The operator marked a call. */
  "break:marked": MarkData;
}
