/** The rtk program: whether it works, and what it makes of a line. */
import { causeOf, errorCode, lacksPermission } from "../../core/errors.ts";
import { createFile, makePrivateFolder, readText } from "../../core/files.ts";
import { toShellPath } from "../../core/platform.ts";
import {
  findProgram,
  programOf,
  type ProgramResult,
  runProgram,
} from "../../core/process/program.ts";
import type { Runtime } from "../../core/runtime/mod.ts";
import { join } from "../../core/std/path.ts";
import { shorten } from "../../core/text.ts";
import { unlessAborted } from "../../core/wait.ts";
import type { Settings } from "./settings.ts";
import type { RtkState } from "./status.ts";

/** rtk may send telemetry whenever it starts. Asking it about a line should not cause that. */
export const NO_TELEMETRY = { RTK_TELEMETRY_DISABLED: "1" };
/** A line that every rtk rewrites, unless its user has excluded it. */
export const PROBE = "git status";
/** How long a faulty rtk is left alone. Each hang in a row doubles it. */
export const REST_MS = 60_000;
const LONGEST_REST_MS = 3_600_000;

export interface Health {
  state: RtkState;
  detail: string;
}

/** How rtk is asked about a line. */
export interface AskOptions {
  signal: AbortSignal;
  /** Its folder, if that is on this machine. */
  cwd?: string;
  /** Where to record a hang, so that later processes do not wait for rtk again. */
  hangFolder?: string;
}

/** rtk's answer. With neither member, it has no rewrite. */
export interface Reply {
  line?: string;
  fault?: string;
}

export class Rtk {
  #runtime: Runtime;
  #settings: Settings;
  #now: () => number;
  #closed = new AbortController();
  #health?: Health;
  #probing?: Promise<Health>;
  #restUntil = 0;
  #restMs = REST_MS;

  constructor(runtime: Runtime, settings: Settings, now: () => number = Date.now) {
    this.#runtime = runtime;
    this.#settings = settings;
    this.#now = now;
  }

  /** Returns the result of the last probe, and probes if there was none. */
  async health(): Promise<Health> {
    return this.#health ?? await this.probe();
  }

  probe(): Promise<Health> {
    return this.#probing ??= this.#examine().then((health) => {
      this.#probing = undefined;
      this.#restUntil = this.#now() + this.#restMs;
      return this.#health = health;
    });
  }

  /** Asks for a rewrite. Once rtk is known to be faulty, this returns without waiting for it. */
  async ask(line: string, options: AskOptions): Promise<Reply> {
    const { hangFolder } = options;
    if (hangFolder === undefined || this.#health) return await this.#ask(line, options);
    const runtime = this.#runtime;
    const note = join(hangFolder, "rtk-hung");
    const fresh = this.#now() - (runtime.lstat(note)?.mtime ?? -Infinity) < REST_MS;
    if (fresh && readText(runtime, note) === this.#settings.binary) {
      return { fault: this.#hanging().detail };
    }
    const reply = await this.#ask(line, options);
    if (this.#isHanging()) {
      makePrivateFolder(runtime, hangFolder);
      runtime.remove(note);
      createFile(runtime, note, this.#settings.binary);
    }
    return reply;
  }

  async #ask(line: string, { signal, cwd }: AskOptions): Promise<Reply> {
    const health = await unlessAborted(this.health(), signal);
    if (!health) return {};
    if (health.state !== "ready" && health.state !== "unconfirmed") {
      if (this.#now() >= this.#restUntil) this.probe();
      return { fault: health.detail };
    }
    let result;
    try {
      result = await this.#run(["rewrite", "--", line], signal, cwd);
    } catch (error) {
      // The fault may be the line's folder, so the probe decides whether rtk has gone.
      await unlessAborted(this.probe(), signal);
      return { fault: `rtk could not be started: ${causeOf(error)}` };
    }
    if (signal.aborted) return {};
    if (result.cutShort) {
      // Lines that were waiting together count as one hang.
      if (!this.#isHanging()) {
        this.#restUntil = this.#now() + this.#restMs;
        this.#restMs = Math.min(this.#restMs * 2, LONGEST_REST_MS);
      }
      this.#health = this.#hanging();
      return { fault: this.#health.detail };
    }
    this.#restMs = REST_MS;
    if (offersRewrite(result)) return { line: result.stdout.trim() };
    return declines(result) ? {} : { fault: `rtk ${complaint(result)}` };
  }

  /** Returns the name or path that a shell can run. Undefined if a path is needed and can't be found. */
  nameForShell(keepsPath: boolean): string | undefined {
    const runtime = this.#runtime;
    const program = programOf(runtime, this.#settings.binary);
    if (/[\\/]/.test(program)) return toShellPath(runtime.os, program);
    if (keepsPath) return program;
    try {
      const found = findProgram(runtime, program);
      return found && toShellPath(runtime.os, found);
    } catch (error) {
      if (!lacksPermission(error)) throw error;
    }
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.#probing;
  }

  async #examine(): Promise<Health> {
    let probe, version;
    try {
      [probe, version] = await Promise.all([
        this.#run(["rewrite", "--", PROBE], this.#closed.signal),
        this.#run(["--version"], this.#closed.signal),
      ]);
    } catch (error) {
      if (lacksPermission(error)) return { state: "denied", detail: causeOf(error) };
      return errorCode(error) === "ENOENT"
        ? { state: "missing", detail: 'rtk was not found. Install it, or set "binary".' }
        : { state: "unusable", detail: `rtk could not be started: ${causeOf(error)}.` };
    }
    if (probe.cutShort) return this.#hanging();
    const name = shorten(version.stdout.trim(), 60) || "it";
    if (offersRewrite(probe) && probe.stdout.trim() === `rtk ${PROBE}`) {
      return { state: "ready", detail: name };
    }
    if (declines(probe)) {
      return { state: "unconfirmed", detail: `${name} has no rewrite for "${PROBE}".` };
    }
    const detail = isUsageError(probe)
      ? `${name} has no "rewrite" command. It is older than 0.25, or another program of that name, such as Rust Type Kit. Install rtk-ai/rtk, or set "binary".`
      : `asked to rewrite "${PROBE}", ${name} ${complaint(probe)}`;
    return { state: "unusable", detail };
  }

  #isHanging(): boolean {
    return this.#health?.state === "hanging";
  }

  #hanging(): Health {
    const seconds = this.#settings.timeout_seconds;
    return { state: "hanging", detail: `rtk did not finish its answer in ${seconds} s.` };
  }

  async #run(args: string[], signal: AbortSignal, cwd?: string): Promise<ProgramResult> {
    const { binary, timeout_seconds } = this.#settings;
    return await runProgram(this.#runtime, [programOf(this.#runtime, binary), ...args], {
      cwd,
      signal,
      env: NO_TELEMETRY,
      timeoutMs: timeout_seconds * 1000,
      maxBytes: 1024 * 1024,
    });
  }
}

/** Exit 3 is the ordinary success: it only says that no rule of Claude Code's allows the line. */
function offersRewrite({ code }: ProgramResult): boolean {
  return code === 0 || code === 3;
}

function declines(result: ProgramResult): boolean {
  return (result.code === 1 || result.code === 2) && !isUsageError(result);
}

/** A deny rule and a usage error share exit 2. */
function isUsageError({ stderr }: ProgramResult): boolean {
  return /^usage:|unrecognized subcommand|unexpected argument/im.test(stderr);
}

function complaint({ code, stdout, stderr }: ProgramResult): string {
  const said = shorten((stderr || stdout).trim(), 120);
  return `exited with ${code}${said && `: ${said}`}`;
}
