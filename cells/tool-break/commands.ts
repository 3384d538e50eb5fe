/** `/break`, `/again` and `/break-status`. */
import type { CommandContext } from "../../core/cell.ts";
import { WeirError } from "../../core/errors.ts";
import type { Answer } from "../../core/result.ts";
import { count, listFirst, quoted } from "../../core/text.ts";
import type { BreakStatus, MarkData, MarkKind } from "./data.ts";
import type { Flights } from "./flights.ts";
import { choose, refusal, statusOf, type Target } from "./in_flight.ts";
import { labelOf, MESSAGE_LIMIT, titleOf } from "./note.ts";

export const MARK_USAGE = "[--id ID] [--session NAME] [--now] [--] [MESSAGE]";

interface Order extends Target {
  now: boolean;
}

/** Marks a call. Whatever it refuses, it hands the message back. */
export function mark(
  flights: Flights,
  kind: MarkKind,
  args: string,
  context: CommandContext,
): Answer<MarkData> {
  const order = readOrder(kind, args);
  const rows = flights.list(scopeOf(context));
  const row = choose(rows, order, () => {
    const ids = listFirst(rows.map(({ call }) => call.id));
    return `That call is not in flight, and may have ended. In flight: ${ids}.`;
  });
  const { call } = row;
  if (kind === "again" && !flights.reissues(row).allowed) {
    const limit = count(flights.settings.again_limit, "time");
    const reason = `again_limit allows one call to be asked for again ${limit}`;
    throw refusal(`Cannot reissue ${titleOf(call)}: ${reason}. Use /break instead.`, order);
  }
  const message = [row.mark?.message, order.message].filter(Boolean).join("\n");
  if (message.length > MESSAGE_LIMIT) {
    const limit = count(MESSAGE_LIMIT, "character");
    throw refusal(`Cannot mark ${titleOf(call)}: its messages may take at most ${limit}.`, order);
  }
  const now = order.now || flights.settings.interrupt || row.mark?.now === true;
  row.mark = { kind, message, now };
  if (now) row.interrupt();

  const note = kind === "again" ? "a note that asks for it once more" : "your note";
  const effect = call.atomic
    ? `It cannot be left half done, so the model reads ${note} when it returns.`
    : now
    ? `It has been told to stop, and the model reads ${note} now.`
    : `The model reads ${note} when the call returns. To stop it at once: /${kind} --now`;
  const { id, name, session } = call;
  return {
    text: `Marked ${titleOf(call)}. ${effect}`,
    data: { id, name, session, kind, now, message },
  };
}

export function status(flights: Flights, context: CommandContext): Answer<BreakStatus> {
  const tools = flights.list(scopeOf(context)).map((row) => {
    const { id, name, session } = row.call;
    const reissues = flights.reissues(row);
    return {
      id,
      name,
      session,
      label: labelOf(row.call),
      elapsed_ms: row.elapsedMs(),
      again_count: reissues.count,
      again_disabled: !reissues.allowed,
      marked: row.mark?.kind ?? null,
    };
  });
  const data = statusOf(tools);
  return { text: JSON.stringify(data), data };
}

function scopeOf({ session, everySession }: CommandContext): string | undefined {
  return everySession ? undefined : session;
}

/** Options come first. The rest is the message, exactly as typed. */
function readOrder(kind: MarkKind, args: string): Order {
  const order: Order = { now: false, message: args };
  while (order.message.startsWith("--")) {
    const [taken, name, value, flag] =
      /^--(?:(id|session)(?:=|\s+(?!--))(\S+)|(now|))(?:\s+|$)/.exec(order.message) ?? [];
    if (taken === undefined) {
      const option = quoted(order.message.split(/\s/, 1)[0]);
      throw new WeirError("usage", `Cannot read ${option}. Usage: /${kind} ${MARK_USAGE}`);
    }
    order.message = order.message.slice(taken.length);
    if (name) order[name as "id" | "session"] = value;
    else if (flag) order.now = true;
    else break;
  }
  return order;
}
