import { messageOf, stopIfAborted, WeirError } from "../../core/errors.ts";
import { programFiles } from "../../core/platform.ts";
import {
  findProgram,
  programOf,
  type ProgramResult,
  runProgram,
  startFailure,
} from "../../core/process/program.ts";
import type { Os, Runtime } from "../../core/runtime/mod.ts";
import { quoted, shorten } from "../../core/text.ts";
import {
  diagnose,
  type Dialect,
  dialectOf,
  type Inspected,
  type Listed,
  parseInspect,
  parseList,
} from "./dialects.ts";

/** The names and paths at which the CLI is looked for, in order. */
export function binaryCandidates(runtime: Runtime, binary: string | undefined): string[] {
  if (binary !== undefined) return [programOf(runtime, binary)];
  const installed = runtime.os === "windows" ? [`${programFiles(runtime.env)}\\WSL\\wslc.exe`] : [];
  return ["wslc", "wslc.exe", "container.exe", ...installed];
}

export function findBinary(runtime: Runtime, binary: string | undefined): string | undefined {
  for (const candidate of binaryCandidates(runtime, binary)) {
    const found = findProgram(runtime, candidate);
    if (found) return found;
  }
}

/** The error for a failure of the CLI itself. `hint` is given when its error symbol has no advice. */
export function runtimeFailure(
  doing: string,
  code: number,
  output: string,
  hint?: string,
): WeirError {
  const { symbol, advice = hint } = diagnose(output);
  const tail = output.slice(-600).trim().replace(/\s*\n\s*/g, " ").replace(/\.$/, "");
  const reason = shorten(tail, 700) || "it gave no reason";
  const message = `Cannot ${doing}: the container runtime failed (exit ${code}): ${reason}.`;
  const data = { runtime: { exitCode: code, symbol } };
  return new WeirError("failed", advice ? `${message} ${advice}` : message, { data });
}

interface CallOptions {
  timeoutMs?: number;
  signal?: AbortSignal;
  /** What to add to the error, if the call fails for no known reason. */
  hint?: string;
}

/** A container CLI. For the sake of wslc, a flag and its value are two arguments, and `--` is never sent. */
export class Engine {
  #runtime: Runtime;
  #flags?: Set<string>;
  readonly binary: string;
  dialect: Dialect = dialectOf("");
  version = "";

  private constructor(runtime: Runtime, binary: string) {
    this.#runtime = runtime;
    this.binary = binary;
  }

  /** Finds the CLI and asks for its version, which succeeds even if the engine behind it is down. */
  static async open(
    runtime: Runtime,
    name: string | undefined,
    options: CallOptions,
  ): Promise<Engine> {
    const binary = findBinary(runtime, name);
    if (!binary) {
      const missing = name === undefined
        ? 'Cannot find wslc. It comes with WSL 2.9.3 and later ("wsl --update"); elsewhere, set "binary" to podman or docker.'
        : `Cannot find the container CLI ${quoted(name)}. Install it, or change "binary".`;
      throw new WeirError("failed", missing);
    }
    const engine = new Engine(runtime, binary);
    const output = await engine.must("ask the container CLI its version", ["--version"], options);
    engine.version = shorten(output.trim().split(/\r?\n/)[0], 100);
    engine.dialect = dialectOf(output);
    return engine;
  }

  /** Whether this is a Windows program run from inside WSL, with other paths and variables than ours. */
  get acrossWsl(): boolean {
    return this.#runtime.os !== "windows" && /\.exe$/i.test(this.binary);
  }

  /** The system whose limit on a command line applies to the CLI. */
  get os(): Os {
    return this.acrossWsl ? "windows" : this.#runtime.os;
  }

  /** Runs a verb, and returns its result whatever its status. */
  async run(args: readonly string[], options: CallOptions = {}): Promise<ProgramResult> {
    const { timeoutMs = 60_000, signal } = options;
    stopIfAborted(signal);
    const argv = [this.binary, ...args];
    const result = await runProgram(this.#runtime, argv, { timeoutMs, signal }).catch((cause) => {
      throw startFailure(this.binary, cause);
    });
    stopIfAborted(signal);
    if (!result.cutShort) return result;
    return { ...result, code: 124, stderr: `no answer to "${args[0]}" in ${timeoutMs / 1000} s` };
  }

  /** Runs a verb and returns its output, or throws "Cannot `doing`". */
  async must(doing: string, args: readonly string[], options?: CallOptions): Promise<string> {
    const { code, stdout, stderr } = await this.run(args, options);
    if (code === 0) return stdout;
    throw runtimeFailure(doing, code, stderr.trim() || stdout, options?.hint);
  }

  /** The long flags that `run` accepts. */
  async flags(options?: CallOptions): Promise<Set<string>> {
    return this.#flags ??= new Set(
      (await this.must("read the container CLI's help", ["run", "--help"], options))
        .match(/(?<=^\s*(?:-\S,\s*)?)--[a-z][a-z-]*/gm),
    );
  }

  /** Every container, stopped ones too, or those that have `label`. */
  async list(label?: string, options?: CallOptions): Promise<Listed[]> {
    const filter = label ? ["--filter", `label=${label}`] : [];
    const args = ["ps", "--all", "--no-trunc", ...this.dialect.listFlags, ...filter];
    return read(parseList, await this.must("list containers", args, options));
  }

  /** The containers that have `label`, with their labels, which `ps` does not give reliably. */
  async inspect(label: string, options?: CallOptions): Promise<Inspected[]> {
    for (let tries = 1;; tries++) {
      const ids = (await this.list(label, options)).map(({ id }) => id);
      if (ids.length === 0) return [];
      // This fails if a container has just been removed. The next list leaves that one out.
      const { code, stdout, stderr } = await this.run(["container", "inspect", ...ids], options);
      if (code === 0) return read(parseInspect, stdout);
      if (tries === 3) throw runtimeFailure("inspect containers", code, stderr);
    }
  }
}

function read<T>(parse: (text: string) => T, text: string): T {
  try {
    return parse(text);
  } catch (cause) {
    const reason = shorten(messageOf(cause), 200);
    const message = `Cannot read the container runtime's answer ${quoted(text.trim())}: ${reason}.`;
    throw new WeirError("failed", message, { cause });
  }
}
