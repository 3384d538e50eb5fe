import { lacksPermission, stopIfAborted } from "../errors.ts";
import type { Exit, Runtime, SpawnOptions } from "../runtime/mod.ts";
import { join } from "../std/path.ts";
import { quoted } from "../text.ts";
import { within } from "../wait.ts";
import { Capture } from "./capture.ts";
import type { ExecRequest, ExecResult } from "./exec.ts";
import { localGroup, type ProcessGroup } from "./group.ts";
import type { Job, Jobs } from "./jobs.ts";
import { startFailure } from "./program.ts";
import { Pump } from "./pump.ts";

/** Variables that keep a command from waiting for a person. Every backend adds them to a line's environment. */
export const UNATTENDED: Readonly<Record<string, string>> = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  EDITOR: "false",
  VISUAL: "false",
  // An editor that changes nothing: a commit with no message fails, and a rebase goes on.
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
};

/** How a backend starts a line. */
export interface Launch extends SpawnOptions {
  /** The program and its arguments. */
  argv: readonly string[];
  /** For a line whose processes are not the program's own, such as those in a container. */
  group?: (local: ProcessGroup) => ProcessGroup;
  /** Resolves when the line has ended, for a program that stays to carry its background output. */
  finished?: Promise<Exit>;
}

/** The time between TERM and KILL. A person who breaks a call is waiting, so that grace is short. */
const GRACE_MS = { timeout: 1000, aborted: 100 };
const ESCAPED =
  "A process that left the command's group still holds its output. Weir cannot end it.";

/** Runs shell lines for backends: streaming, timeout, bounded capture, and jobs for background processes. */
export class Runner {
  #runtime: Runtime;
  #jobs: Jobs;
  #home: () => string;
  #running = new Set<ProcessGroup>();

  /** Made by `createWeir`. */
  constructor(runtime: Runtime, jobs: Jobs, home: () => string) {
    this.#runtime = runtime;
    this.#jobs = jobs;
    this.#home = home;
  }

  /** Returns the folder for a request's long output and long lines. */
  scratch(request: ExecRequest): string {
    return request.scratch ?? join(this.#home(), "output");
  }

  /** Runs a request. Throws only when the program cannot be started. */
  async run(request: ExecRequest, launch: Launch): Promise<ExecResult> {
    stopIfAborted(request.signal);
    const started = performance.now();
    const child = await this.#runtime.spawn(launch.argv, launch).catch((cause) => {
      if (lacksPermission(cause)) throw cause;
      const { argv: [program], cwd } = launch;
      const lost = cwd !== undefined && !this.#runtime.realPath(cwd);
      throw startFailure(program, cause, lost ? `there is no folder ${quoted(cwd)}` : undefined);
    });
    const local = localGroup(this.#runtime, child);
    const group = launch.group?.(local) ?? local;
    const capture = new Capture(this.#runtime, () => this.scratch(request));
    const pump = new Pump(child, request, (bytes, stream) => {
      capture.push(bytes, stream);
      return request.call?.output(bytes, stream);
    });

    this.#running.add(group);
    try {
      const exited = Promise.race([child.exited, launch.finished ?? child.exited]);
      const exit = await within(exited, request.timeoutMs, request.signal);
      const ended = exit ? "exited" : request.signal.aborted ? "aborted" : "timeout";
      if (ended !== "exited") await group.end(GRACE_MS[ended]);
      await pump.drain();
      const allGone = request.holdsOutput && pump.closed;
      const leftRunning = ended === "exited" && !allGone && await group.isAlive();
      const job = leftRunning ? this.#startJob(request, group, pump) : undefined;
      const escaped = ended === "exited" && !leftRunning && !pump.closed;
      const notes = escaped ? [ESCAPED] : [];
      if (!job) await pump.close();
      const durationMs = Math.round(performance.now() - started);
      const exitCode = (await exited).code;
      return { line: request.line, exitCode, ended, ...capture.finish(), durationMs, job, notes };
    } finally {
      this.#running.delete(group);
    }
  }

  /** Ends every line that is still running. */
  async close(): Promise<void> {
    await Promise.allSettled(Array.from(this.#running, (group) => group.end(GRACE_MS.aborted)));
  }

  #startJob(request: ExecRequest, group: ProcessGroup, pump: Pump): Job {
    const stopped = new AbortController();
    const job = this.#jobs.add({
      command: request.command,
      session: request.call?.session,
      stop: () => stopped.abort(),
      async watch() {
        const never = new Promise(() => {});
        for (let pause = 100; !stopped.signal.aborted; pause = Math.min(pause * 2, 2000)) {
          await within(pump.closed ? never : pump.done, pause, stopped.signal);
          if (!await group.isAlive()) break;
        }
        if (stopped.signal.aborted) await group.end(GRACE_MS.timeout);
        await pump.drain();
        await pump.close();
        return undefined;
      },
    });
    pump.sink = (bytes) => job.write(bytes);
    return job;
  }
}
