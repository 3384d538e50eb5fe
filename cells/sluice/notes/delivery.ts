import type { Wrapper } from "../../../core/bus.ts";
import type { Answer } from "../../../core/result.ts";
import { count, endLine, shorten } from "../../../core/text.ts";
import type { LogEntry } from "../data.ts";
import type { Project } from "../project.ts";

/** What the agent is told when the person has done one of these. */
const NEWS: Partial<Record<LogEntry["event"], string>> = {
  applied: "applied:",
  landed: "landed commits:",
  discarded: "discarded:",
  restored: "restored:",
  undone: "took back the last apply or landing:",
  rewound: "rewound",
};

/** Returns a line for the agent on what the operator did, or none if it is not worth telling. */
export function newsOf({ event, detail }: Omit<LogEntry, "at">): string[] {
  const did = NEWS[event];
  return did ? [`Since your last call, the operator ${did} ${shorten(detail, 300)}.`] : [];
}

/** Returns the waiting notes for an agent. A fault of the disk leaves them for the next call. */
export function takeNotes({ notes, store }: Project): string[] {
  try {
    if (!store.exists) return [];
    notes.noteAgent();
  } catch {
    // Without the marker only the news is lost.
  }
  try {
    return notes.take();
  } catch {
    return [];
  }
}

/** Adds the waiting notes to the result of each call that a model makes, whatever the tool. */
export function deliverNotes(project: Project): Wrapper<"tool"> {
  return async (call, next) => {
    const result = await next(call);
    const isUnread = call.signal.aborted || call.isDetached?.();
    const messages = call.operator || isUnread ? [] : takeNotes(project);
    if (messages.length === 0) return result;
    const text = `${endLine(result.text)}\n${messages.join("\n")}`;
    const hasFields = typeof result.data === "object" && !Array.isArray(result.data);
    const data = hasFields ? { ...result.data as object, messages } : result.data;
    return { ...result, text, data } as typeof result;
  };
}

export async function leaveNote(
  { notes }: Project,
  message: string,
): Promise<Answer<{ waiting: number }>> {
  const waiting = await notes.add(message);
  const others = waiting > 1 ? ` ${count(waiting, "note")} are waiting.` : "";
  return {
    text: `The agent will read that with its next tool result.${others}`,
    data: { waiting },
  };
}
