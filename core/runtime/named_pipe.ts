/** Writing to a named pipe without ever blocking. On both runtimes only `node:fs` has the flag for it. */
import fs from "node:fs";
import { errorCode } from "../errors.ts";
import { sleep } from "../wait.ts";

/** A pipe takes this many bytes whole or not at all. After a partial write, Deno does not say how far it got. */
const WHOLE_WRITE = 512;

/** The writing end of a named pipe. */
export interface PipeWriter {
  /** Resolves once the pipe has taken every byte, or its reader has gone. Writes keep their order. */
  write(bytes: Uint8Array): Promise<void>;
  /** Closes the pipe, and drops whatever it has not taken yet. */
  close(): void;
}

/** Opens a named pipe for writing. Returns undefined if nothing reads it, or if `path` is no pipe. */
export function openPipe(path: string): PipeWriter | undefined {
  const { O_WRONLY, O_NONBLOCK, O_NOFOLLOW } = fs.constants;
  let fd: number;
  try {
    fd = fs.openSync(path, O_WRONLY | O_NONBLOCK | O_NOFOLLOW);
  } catch {
    return undefined;
  }
  if (!fs.fstatSync(fd).isFIFO()) return void fs.closeSync(fd);

  let isOpen = true;
  let queue = Promise.resolve();
  async function send(bytes: Uint8Array): Promise<void> {
    for (let sent = 0, pause = 1; isOpen && sent < bytes.length;) {
      try {
        sent += fs.writeSync(fd, bytes.subarray(sent, sent + WHOLE_WRITE));
        pause = 1;
      } catch (error) {
        if (errorCode(error) !== "EAGAIN") return;
        await sleep(pause);
        pause = Math.min(pause * 2, 50);
      }
    }
  }
  return {
    write: (bytes) => queue = queue.then(() => send(bytes)),
    close() {
      if (isOpen) fs.closeSync(fd);
      isOpen = false;
    },
  };
}
