import type fs from "node:fs";
import { errorCode } from "../errors.ts";

/** Implements `Runtime.holdPipe`. Only `node:fs` can open a pipe without waiting for a reader. */
export function holdPipe(files: typeof fs, path: string): (() => void) | undefined {
  try {
    const fd = files.openSync(path, files.constants.O_WRONLY | files.constants.O_NONBLOCK);
    return () => files.closeSync(fd);
  } catch (error) {
    if (["ENXIO", "ENOENT"].includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}
