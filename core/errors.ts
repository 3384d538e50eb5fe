/**
 * Why something did not happen: a wrong call or setting (`usage`), a conflict or a rule (`refused`),
 * the gate (`held`), the operator (`broken`), the caller's signal (`cancelled`), or a fault (`failed`).
 */
export type ErrorKind = "usage" | "refused" | "held" | "broken" | "cancelled" | "failed";

/** The one error type. Its message is written for a person or a model, and needs no stack trace. */
export class WeirError extends Error {
  /** Why it did not happen. */
  readonly kind: ErrorKind;
  /** Details for programs. They are added to the `data` of a failed call. */
  readonly data: object;

  /** Takes a message that says what failed, why, and what to do next. */
  constructor(kind: ErrorKind, message: string, options: { data?: object; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.name = "WeirError";
    this.kind = kind;
    this.data = options.data ?? {};
  }
}

/** Returns the system's code for an error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "string" ? code : undefined;
}

/** Whether an error, or what caused it, is a full disk or a used-up quota. */
export function isDiskFull(error: unknown): boolean {
  if (["ENOSPC", "EDQUOT"].includes(errorCode(error) ?? "")) return true;
  return error instanceof Error && error.cause !== undefined && isDiskFull(error.cause);
}

/** Whether Deno refused because a permission is missing. Its message names the flag. */
export function lacksPermission(error: unknown): boolean {
  return error instanceof Error && error.name === "NotCapable";
}

const CAUSES: Record<string, string> = {
  EACCES: "permission denied",
  EPERM: "not permitted",
  ENOENT: "no such file or folder",
  ENOTDIR: "a part of the path is not a folder",
  EISDIR: "it is a folder",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EROFS: "the file system is read-only",
  ELOOP: "its links form a loop",
  ENAMETOOLONG: "the name is too long",
};

/** Returns the cause of an error in a few words, for a message that already names the file. */
export function causeOf(error: unknown): string {
  return CAUSES[errorCode(error) ?? ""] ?? messageOf(error);
}

/** Returns the message of any thrown value. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Throws a `cancelled` error once the signal is aborted. */
export function stopIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new WeirError("cancelled", "Cancelled.");
}
