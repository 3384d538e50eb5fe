/** Keeps an oversized message from the MCP library, which would close the connection. */
import { Buffer } from "node:buffer";
import { Transform } from "node:stream";

/** The most bytes in one message, with its newline. */
export const MESSAGE_LIMIT: number = 10 * 1024 * 1024;

/** What is known of a message that was dropped. */
export interface Dropped {
  bytes: number;
  /** Its id, if it is a request. */
  requestId?: string | number;
}

const [NEWLINE, QUOTE, BACKSLASH] = Buffer.from('\n"\\');
const OPENING = [...Buffer.from("{[")];
const CLOSING = [...Buffer.from("}]")];

/** Finds a request's id without keeping the request. Clients write it before or after `params`. */
class RequestIdScanner {
  /** The message with its nested objects and arrays emptied. */
  #outline: number[] = [];
  #depth = 0;
  #inString = false;
  #isEscaped = false;

  push(bytes: Uint8Array): void {
    for (const byte of bytes) {
      if (!this.#inString && CLOSING.includes(byte)) this.#depth--;
      if (this.#depth <= 1 && this.#outline.length < 4096) this.#outline.push(byte);
      if (!this.#inString && OPENING.includes(byte)) this.#depth++;
      if (byte === QUOTE && !this.#isEscaped) this.#inString = !this.#inString;
      this.#isEscaped = byte === BACKSLASH && !this.#isEscaped;
    }
  }

  finish(): Dropped["requestId"] {
    try {
      const { id, method } = JSON.parse(Buffer.from(this.#outline).toString());
      return method && ["string", "number"].includes(typeof id) ? id : undefined;
    } catch {
      return undefined;
    }
  }
}

/** Returns a stream that passes whole lines, and drops each one that is over `MESSAGE_LIMIT`. */
export function limitMessages(onDropped: (message: Dropped) => void): Transform {
  let parts: Uint8Array[] = [];
  let bytes = 0;
  let oversized: RequestIdScanner | undefined;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      for (let start = 0, end; start < chunk.length; start = end) {
        end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
        parts.push(chunk.subarray(start, end));
        bytes += end - start;
        if (bytes > MESSAGE_LIMIT) {
          oversized ??= new RequestIdScanner();
          for (const part of parts.splice(0)) oversized.push(part);
        }
        if (chunk[end - 1] !== NEWLINE) break;
        if (oversized) onDropped({ bytes, requestId: oversized.finish() });
        else this.push(Buffer.concat(parts));
        [parts, bytes, oversized] = [[], 0, undefined];
      }
      done();
    },
  });
}
