/** Choosing among calls in flight, and summing them up: those of one Weir, or of several processes. */
import type { CallEvent } from "../../core/bus.ts";
import { WeirError } from "../../core/errors.ts";
import { listFirst, quoted, visibleLines } from "../../core/text.ts";
import type { BreakStatus, CallStatus } from "./data.ts";

/** Which call the operator means, and their message for it. */
export interface Target {
  id?: string;
  session?: string;
  message: string;
}

/** The first of the rows that the target names. `absent` says why there is none, when others are in flight. */
export function choose<Row extends { call: CallEvent }>(
  rows: readonly Row[],
  target: Target,
  absent: () => string,
): Row {
  const { id, session } = target;
  if (rows.length === 0) throw refusal("No call is in flight.", target);
  const named = rows.filter(({ call }) =>
    call.id === (id ?? call.id) && call.session === (session ?? call.session)
  );
  if (named.length === 0) throw refusal(absent(), target);
  const sessions = [...new Set(named.map(({ call }) => call.session))];
  if (id !== undefined && sessions.length > 1) {
    const advice = `Add --session with one of: ${listFirst(sessions)}.`;
    throw refusal(`Several sessions have a call ${quoted(id)}. ${advice}`, target);
  }
  return named[0];
}

/** An error that hands the message back. */
export function refusal(reason: string, { message }: Target): WeirError {
  const back = message && ` Your message was not sent:\n${visibleLines(message)}`;
  return new WeirError("refused", reason + back, { data: { message } });
}

/** Takes the calls newest first. */
export function statusOf(tools: CallStatus[]): BreakStatus {
  return {
    inflight: tools.length > 0,
    count: tools.length,
    name: tools[0]?.name ?? null,
    elapsed_ms: tools[0]?.elapsed_ms ?? null,
    tools,
  };
}
