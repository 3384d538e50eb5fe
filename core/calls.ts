import type { Approver } from "./approvals.ts";
import type { Bus } from "./bus.ts";
import { stopIfAborted, WeirError } from "./errors.ts";
import { OUTPUT_LIMIT } from "./process/capture.ts";
import { reportJob } from "./process/job_tools.ts";
import type { Job, Jobs } from "./process/jobs.ts";
import { TextWindow } from "./process/text_window.ts";
import { attempt, failure, type Result } from "./result.ts";
import type { Stream } from "./runtime/mod.ts";
import { encode, randomName } from "./text.ts";
import type { Progress, Tool, ToolCall } from "./tool.ts";
import { unlessAborted, within } from "./wait.ts";

/** The session of a caller that does not name one. */
export const DEFAULT_SESSION = "default";

/** How a tool is called. */
export interface CallOptions {
  /** Who makes the call. Reviews, breaks and jobs belong to a session. */
  session?: string;
  /** Cancels the call. */
  signal?: AbortSignal;
  /** The host's own id for the call, as `/break --id` takes it. */
  id?: string;
  /** A person makes this call: it needs no approval, and counts as the operator's review. */
  operator?: boolean;
  /** Asks the person, in place of the Weir's own approver. */
  approve?: Approver;
  /** Receives output as it comes. If it returns a promise, the command waits for that. */
  onOutput?: (bytes: Uint8Array, stream: Stream) => void | Promise<void>;
  /** Receives progress reports. */
  onProgress?: (progress: Progress) => void;
}

/** How long a stopped job's call has to answer. Ending a line in a container can take seconds. */
const STOP_TIMEOUT_MS = 3000;

/** Returns the call's result, or a failure if it keeps running long after its signal. */
async function resultOrStopTimeout(running: Promise<Result>, signal: AbortSignal): Promise<Result> {
  const message = "The call was told to stop and has not answered. It may still be running.";
  return await unlessAborted(running, signal) ?? await within(running, STOP_TIMEOUT_MS) ??
    failure(new WeirError("cancelled", message));
}

/** The running calls of one Weir. */
export class Calls {
  #bus: Bus;
  #jobs: Jobs;
  #prefix = randomName(4);
  #started = 0;
  #inFlight = new Map<AbortController, Promise<Result>>();

  constructor(bus: Bus, jobs: Jobs) {
    this.#bus = bus;
    this.#jobs = jobs;
  }

  /** Sends a call through the `tool` point. */
  run(
    tool: Tool,
    input: unknown,
    options: CallOptions,
    isDetached?: () => boolean,
  ): Promise<Result> {
    const about = {
      id: options.id ?? `${this.#prefix}-${++this.#started}`,
      name: tool.name,
      session: options.session ?? DEFAULT_SESSION,
    };
    return this.track(options.signal, async (signal) => {
      const call: ToolCall = {
        ...about,
        input,
        signal,
        operator: options.operator ?? false,
        atomic: tool.atomic ?? false,
        approve: options.approve,
        isDetached,
        output: (data, stream = "stdout") => {
          const bytes = typeof data === "string" ? encode(data) : data;
          this.#bus.emit("call:output", { ...about, stream, bytes });
          return this.#callBack("onOutput", () => options.onOutput?.(bytes, stream));
        },
        progress: (progress) => {
          this.#bus.emit("call:progress", { ...about, ...progress });
          this.#callBack("onProgress", () => options.onProgress?.(progress));
        },
      };
      this.#bus.emit("call:started", { ...about, input });
      const perform = (final: ToolCall) =>
        attempt(() => {
          stopIfAborted(final.signal);
          return tool.run(final.input, final);
        });
      const result = await this.#bus.through("tool", call, perform).catch(failure);
      this.#bus.emit("call:ended", { ...about, result });
      return result;
    });
  }

  /** Runs a caller's callback. Its failure must not stop a tool half way through its writes. */
  async #callBack(event: string, callback: () => unknown): Promise<void> {
    try {
      await callback();
    } catch (error) {
      this.#bus.emit("listener:failed", { event, error });
    }
  }

  /** Like `run`, but a call that takes longer than `ms` answers with its output so far, and goes on as a job. */
  async runWithin(ms: number, tool: Tool, input: unknown, options: CallOptions): Promise<Result> {
    const controller = new AbortController();
    const stop = () => controller.abort();
    if (options.signal?.aborted) stop();
    options.signal?.addEventListener("abort", stop);
    const early = new TextWindow(OUTPUT_LIMIT - 200);
    const decoder = new TextDecoder();
    const later: { job?: Job; progress?: Progress } = {};
    const running = this.run(tool, input, {
      ...options,
      signal: controller.signal,
      onOutput(bytes, stream) {
        if (later.job) return later.job.write(bytes);
        early.push(decoder.decode(bytes, { stream: true }));
        return options.onOutput?.(bytes, stream);
      },
      onProgress(progress) {
        later.progress = progress;
        if (!later.job) options.onProgress?.(progress);
      },
    }, () => later.job !== undefined);
    const result = await within(running, ms);
    options.signal?.removeEventListener("abort", stop);
    if (result) return result;

    const { command = tool.name } = (input ?? {}) as { command?: string };
    const session = options.session ?? DEFAULT_SESSION;
    const job = later.job = this.#jobs.add({
      command: String(command),
      session,
      stop,
      watch: () => tool.atomic ? running : resultOrStopTimeout(running, controller.signal),
    });
    job.write(early.render() || (later.progress?.message ?? ""));
    return { isError: false, ...reportJob(job) };
  }

  /** Runs work with a signal that both the caller and `abortAll` can abort. */
  async track(
    outer: AbortSignal | undefined,
    work: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const controller = new AbortController();
    const abort = () => controller.abort(outer?.reason);
    if (outer?.aborted) abort();
    outer?.addEventListener("abort", abort);
    try {
      const running = work(controller.signal);
      this.#inFlight.set(controller, running);
      return await running;
    } finally {
      this.#inFlight.delete(controller);
      outer?.removeEventListener("abort", abort);
    }
  }

  /** Aborts every call, and resolves when all have answered. */
  async abortAll(): Promise<void> {
    for (const controller of this.#inFlight.keys()) controller.abort();
    await Promise.allSettled(this.#inFlight.values());
  }
}
