/** What the model reads in place of a broken call's result. */
import { WeirError } from "../../core/errors.ts";
import { failure, type Result } from "../../core/result.ts";
import { formatSeconds, MODEL_LIMIT, shorten } from "../../core/text.ts";
import type { ToolCall } from "../../core/tool.ts";
import { argumentsOf } from "./budget.ts";
import type { BreakOutcome, BrokenData, MarkKind } from "./data.ts";

/** The most characters of messages for one call. With the arguments, they leave room for output. */
export const MESSAGE_LIMIT = 4000;
const ARGUMENTS_LIMIT = 4000;

export interface Mark {
  kind: MarkKind;
  message: string;
  /** Whether the call's signal has been aborted. */
  now: boolean;
}

export interface Broken {
  call: ToolCall;
  mark: Mark;
  elapsedMs: number;
  /** The end of what it printed. */
  streamed: string;
  /** Its own answer, unless it was abandoned. */
  result?: Result;
}

/** A call's command, else its first text argument. */
export function labelOf({ input }: ToolCall): string {
  const values = typeof input === "object" && input !== null
    ? [(input as { command?: unknown }).command, ...Object.values(input)]
    : [input];
  return shorten(values.find((value) => typeof value === "string") ?? "", 100);
}

/** A call as a sentence names it. */
export function titleOf(call: ToolCall): string {
  const label = labelOf(call);
  return `${shorten(call.name, 100)}${label && ` (${label})`}`;
}

export function noteFor(broken: Broken, salvageChars: number): Result {
  const { call, mark: { kind, message }, elapsedMs, result } = broken;
  const outcome = outcomeOf(broken);
  const ran = `It ran for ${formatSeconds(elapsedMs)}.`;
  const head = [
    ...message ? [`The operator says: ${message}`, ""] : [],
    `The operator broke the call ${titleOf(call)}. ${ran} ${account(outcome, broken)}`,
    kind === "again" ? reissue(call) : "Do not retry the same call.",
  ].join("\n");

  const whole = outputOf(broken);
  const room = Math.min(salvageChars, MODEL_LIMIT - head.length - 40);
  // A cut may split a surrogate pair.
  const output = room > 0 ? whole.slice(-room).replace(/^\p{Surrogate}/u, "") : "";
  const heading = output.length < whole.length ? "The end of its output" : "Its output";
  const text = output ? `${head}\n\n${heading}:\n${output}` : head;
  const data: BrokenData = { kind, message, outcome, elapsed_ms: elapsedMs, note: head, output };
  if (result) data.result = result.data;
  if (kind === "again") data.reissue = { name: call.name, input: call.input };
  return failure(new WeirError("broken", text, { data }));
}

function outcomeOf({ call, mark, result }: Broken): BreakOutcome {
  if (!result) return "abandoned";
  if (!mark.now) return "finished";
  const ended = endOfLine(result);
  if (ended === "exited" || ended === "timeout") return "finished";
  if (call.atomic) {
    return result.isError && result.data.error.kind === "cancelled" ? "stopped" : "finished";
  }
  return result.isError || ended === "aborted" ? "stopped" : "returned";
}

/** The result of a shell line says how it ended. */
function endOfLine(result: Result | undefined): unknown {
  return (result?.data as { ended?: unknown } | null | undefined)?.ended;
}

function account(outcome: BreakOutcome, { call, mark, result }: Broken): string {
  if (endOfLine(result) === "timeout") return "It ran until its timeout ended it.";
  const finished = call.atomic && mark.now ? "It was let finish" : "It had finished";
  return {
    finished: result?.isError
      ? `${finished}, and reported an error.`
      : `${finished}, so what it did stands.`,
    stopped: "It was stopped before it finished. What it had done by then is not undone.",
    returned: "It was told to stop and answered without an error, so it may have finished.",
    abandoned: "It was told to stop and has not answered, so it may still be running.",
  }[outcome];
}

function reissue(call: ToolCall): string {
  const json = argumentsOf(call.input);
  const what = json !== undefined && json.length <= ARGUMENTS_LIMIT
    ? json
    : "with the same arguments, which cannot be repeated here.";
  return `Make this exact call once more: ${shorten(call.name, 100)} ${what}`;
}

/** A result often repeats what was streamed, and adds to it. */
function outputOf({ streamed, result }: Broken): string {
  const text = result?.text ?? "";
  if (text.includes(streamed.slice(-200).trim())) return text;
  return text && !streamed.endsWith("\n") ? `${streamed}\n${text}` : streamed + text;
}
