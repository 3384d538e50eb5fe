import { WeirError } from "./errors.ts";
import type { ExecRequest, ExecResult } from "./process/exec.ts";
import type { Result } from "./result.ts";
import type { Stream } from "./runtime/mod.ts";
import { quoted } from "./text.ts";
import type { Progress, ToolCall } from "./tool.ts";

/** Which call an event is about. */
export interface CallEvent {
  /** The call's id. */
  id: string;
  /** The tool's name. */
  name: string;
  /** The session that made the call. */
  session: string;
}

/** The events of every Weir. Each cell adds its own. */
export interface CoreEvents {
  /** A call began. */
  "call:started": CallEvent & { input: unknown };
  /** A call wrote output. */
  "call:output": CallEvent & { stream: Stream; bytes: Uint8Array };
  /** A call reported progress. */
  "call:progress": CallEvent & Progress;
  /** A call ended. */
  "call:ended": CallEvent & { result: Result };
  /** A call has waited over a second for a lock. `pid` is the process that holds it. */
  "lock:waiting": { pid: number; purpose?: string; message: string };
  /** A listener threw. The call went on regardless. */
  "listener:failed": { event: string; error: unknown };
}

/** The two points that a cell may wrap. */
export interface Points {
  /** Around every tool call. */
  tool: { input: ToolCall; output: Result };
  /** Around every shell line. */
  exec: { input: ExecRequest; output: ExecResult };
}

/** The order of wrappers: observers are outermost, then guards, then rewriters. */
export type Phase = "observe" | "guard" | "rewrite";

/** Calls the next wrapper, or the tool or backend itself. */
export type Next<P extends keyof Points> = (
  input: Points[P]["input"],
) => Promise<Points[P]["output"]>;

/** Middleware. It may change the input, answer without calling `next`, or throw to refuse. */
export type Wrapper<P extends keyof Points> = (
  input: Points[P]["input"],
  next: Next<P>,
) => Promise<Points[P]["output"]>;

const PHASES: Phase[] = ["observe", "guard", "rewrite"];

/** The events and middleware through which cells work together. `Events` maps each event's name to its payload. */
export class Bus<Events = CoreEvents> {
  #listeners = new Map<keyof Events, ((event: never) => unknown)[]>();
  #wrappers: { [P in keyof Points]: { phase: Phase; wrapper: Wrapper<P> }[] } = {
    tool: [],
    exec: [],
  };
  #backends = new Map<string, Next<"exec">>();

  /** Listens until the returned function is called. A listener that throws does not fail any call. */
  on<Name extends keyof Events>(
    name: Name,
    listener: (event: Events[Name]) => unknown,
  ): () => void {
    const others = () => this.#listeners.get(name) ?? [];
    this.#listeners.set(name, [...others(), listener]);
    return () => void this.#listeners.set(name, others().filter((other) => other !== listener));
  }

  /** Calls every listener, without waiting for them. */
  emit<Name extends keyof Events>(name: Name, event: Events[Name]): void {
    for (const listener of this.#listeners.get(name) ?? []) {
      (async () => await listener(event as never))().catch((error) => {
        if (name === "listener:failed") return;
        (this as unknown as Bus).emit("listener:failed", { event: String(name), error });
      });
    }
  }

  /** Wraps a point, inside the wrappers of earlier phases. */
  wrap<P extends keyof Points>(point: P, phase: Phase, wrapper: Wrapper<P>): void {
    // Make a new list, because a running call may be part way through the old one.
    this.#wrappers[point] = [...this.#wrappers[point], { phase, wrapper }]
      .sort((a, b) => PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase)) as never;
  }

  /** Sends `input` through a point's wrappers, and then to `last`. */
  through<P extends keyof Points>(
    point: P,
    input: Points[P]["input"],
    last: Next<P>,
  ): Promise<Points[P]["output"]> {
    const wrappers = this.#wrappers[point];
    const from = (index: number): Next<P> => async (input) =>
      await (wrappers[index]?.wrapper ?? last)(input, from(index + 1));
    return from(0)(input);
  }

  /** Registers a place where shell lines run. */
  serve(backend: string, run: Next<"exec">): void {
    if (this.serves(backend)) {
      throw new WeirError("usage", `Two cells serve the backend ${quoted(backend)}.`);
    }
    this.#backends.set(backend, run);
  }

  /** Whether a backend of this name is registered. */
  serves(backend: string): boolean {
    return this.#backends.has(backend);
  }

  /** Runs a shell line: through the `exec` point, then on its backend. */
  async exec(request: ExecRequest): Promise<ExecResult> {
    if (request.line.includes("\0")) {
      throw new WeirError("usage", "Cannot run the command: it holds a NUL character.");
    }
    return await this.through("exec", request, (final) => {
      const run = this.#backends.get(final.backend);
      if (run) return run(final);
      throw new WeirError(
        "usage",
        `Cannot run the command: no cell serves the backend ${quoted(final.backend)}.`,
      );
    });
  }
}
