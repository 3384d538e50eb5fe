import { errorCode } from "../errors.ts";

/** Returns the call's value, or undefined if the path that it uses does not exist. */
export function unlessAbsent<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    return ignoreAbsent(error);
  }
}

/** Throws the error again, unless it says that a path does not exist. */
export function ignoreAbsent(error: unknown): undefined {
  if (!["ENOENT", "ENOTDIR", "ELOOP"].includes(errorCode(error) ?? "")) throw error;
}
