import type { Child, Stream } from "../runtime/mod.ts";
import { unlessAborted, within } from "../wait.ts";
import type { ExecRequest } from "./exec.ts";

/** After this long with no output, a stream that is still open must belong to a background process. */
const QUIET_MS = 25;

/** Carries a child's output, through the request's filters, to a sink that can be changed. */
export class Pump {
  sink: (bytes: Uint8Array, stream: Stream) => void | Promise<void>;
  closed = false;
  readonly done: Promise<void>;
  #child: Child;
  #chunks = 0;
  #busy = 0;

  constructor(child: Child, request: ExecRequest, sink: Pump["sink"]) {
    this.#child = child;
    this.sink = sink;
    const filters = { stdout: request.filter?.("stdout"), stderr: request.filter?.("stderr") };
    const send = async (bytes: Uint8Array | undefined, stream: Stream) => {
      this.#chunks++;
      this.#busy++;
      // A reader that has failed must not leave the command blocked on a full pipe.
      // A reader that has stalled must not keep an aborted line from answering.
      if (bytes?.length) {
        const taken = (async () => await this.sink(bytes, stream))().catch(() => {});
        await unlessAborted(taken, request.signal);
      }
      this.#busy--;
    };
    this.done = child.read((bytes, stream) => send(filters[stream]?.push(bytes) ?? bytes, stream))
      .catch(() => {})
      .then(async () => {
        for (const stream of ["stdout", "stderr"] as const) {
          await send(filters[stream]?.flush(), stream);
        }
        this.closed = true;
      });
  }

  /** Waits for the output that is already in the pipes. A noisy background process cannot prolong the wait. */
  async drain(): Promise<void> {
    let seen = -1;
    let rounds = 0;
    while (!this.closed && (this.#busy > 0 || seen !== this.#chunks && rounds++ < 8)) {
      seen = this.#chunks;
      await within(this.done, QUIET_MS);
      // A timer can fire before input that was ready, when the thread has been busy.
      if (!this.closed) await within(this.done, 1);
    }
  }

  async close(): Promise<void> {
    if (!this.closed) this.#child.stopReading();
    await this.done;
  }
}
