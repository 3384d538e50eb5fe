import { type ErrorKind, messageOf, WeirError } from "./errors.ts";

/** What a tool or verb answers: typed data, and the text that a model reads. */
export interface Answer<Data = unknown> {
  /** For a model or a person. */
  text: string;
  /** For programs. It survives `JSON.stringify`. */
  data: Data;
}

/** The part of `data` that every failure has. */
export interface Failure {
  /** What went wrong. */
  error: { kind: ErrorKind; message: string };
}

/** What `call` and `command` resolve to. They never reject. */
export type Result<Data = unknown> =
  | { isError: false; text: string; data: Data }
  | { isError: true; text: string; data: Failure & Partial<Data> };

/** Turns any thrown value into a failed result. */
export function failure<Data = unknown>(error: unknown): Result<Data> {
  const aborted = error instanceof Error && error.name === "AbortError";
  const { kind, data } = error instanceof WeirError
    ? error
    : { kind: aborted ? "cancelled" as const : "failed" as const, data: {} };
  const message = messageOf(error);
  return {
    isError: true,
    text: message,
    data: { ...data as Partial<Data>, error: { kind, message } },
  };
}

/** Runs `work`, and turns its answer or its error into a result. A bare string is an answer with no data. */
export async function attempt<Data>(
  work: () => Answer<Data> | string | Promise<Answer<Data> | string>,
): Promise<Result<Data>> {
  try {
    const answer = await work();
    if (typeof answer === "string" || answer === undefined) {
      return { isError: false, text: answer ?? "", data: null as Data };
    }
    if (typeof answer?.text === "string") {
      return { isError: false, text: answer.text, data: answer.data ?? null as Data };
    }
    const message = "The tool ran, but answered with neither a string nor { text, data }.";
    throw new WeirError("failed", message, { data: { answer } });
  } catch (error) {
    return failure(error);
  }
}

/** Returns a result's answer, or throws its failure. */
export function answerOf<Data>(result: Result<Data>): Answer<Data> {
  if (!result.isError) return result;
  throw new WeirError(result.data.error.kind, result.text, { data: result.data });
}
