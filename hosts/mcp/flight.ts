import type { Approval, ApprovalRequest } from "../../core/approvals.ts";
import type { CallOptions } from "../../core/calls.ts";
import type { Result } from "../../core/result.ts";

/** The request that waits on a call. */
export type Leg = Pick<CallOptions, "onOutput" | "onProgress"> & { signal: AbortSignal };

/**
 * One call, across the requests that carry it. From protocol 2026-07-28 a server cannot put a
 * question to the client: it answers with the question, and the client calls again with the reply.
 * The call stays in flight meanwhile, so that a yes covers exactly what was shown.
 */
export class Flight {
  #controller = new AbortController();
  #leg?: Leg;
  #onQuestion?: (request: ApprovalRequest) => void;
  #reply?: (granted: Approval | undefined) => void;
  #result?: Promise<Result>;
  #start: (options: CallOptions) => Promise<Result>;

  constructor(start: (options: CallOptions) => Promise<Result>) {
    this.#start = start;
  }

  /** Starts the call, or gives it the reply to its question. Resolves with its result or its next question. */
  async fly(leg: Leg, granted?: Approval): Promise<Result | ApprovalRequest> {
    const cancel = () => this.#controller.abort();
    leg.signal.addEventListener("abort", cancel);
    if (leg.signal.aborted) cancel();
    this.#leg = leg;
    const question = new Promise<ApprovalRequest>((resolve) => this.#onQuestion = resolve);
    this.#reply?.(granted);
    this.#result ??= this.#start({
      signal: this.#controller.signal,
      onOutput: (bytes, stream) => this.#leg?.onOutput?.(bytes, stream),
      onProgress: (progress) => this.#leg?.onProgress?.(progress),
      // Once the call is a job, no request is left to carry a question, and `weir approve` must do.
      approve: (request) =>
        this.#leg && new Promise<Approval | undefined>((reply) => {
          this.#reply = reply;
          this.#onQuestion?.(request);
        }),
    });
    try {
      return await Promise.race([this.#result, question]);
    } finally {
      this.#leg = undefined;
      leg.signal.removeEventListener("abort", cancel);
    }
  }
}
