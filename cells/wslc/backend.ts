/** The `wslc` backend of the `exec` point. */
import { messageOf, WeirError } from "../../core/errors.ts";
import { argumentLimit, isTooLongForArgument } from "../../core/platform.ts";
import type { ExecRequest, ExecResult } from "../../core/process/exec.ts";
import type { ProcessGroup } from "../../core/process/group.ts";
import { UNATTENDED } from "../../core/process/runner.ts";
import type { Stream } from "../../core/runtime/mod.ts";
import { quoted, randomName } from "../../core/text.ts";
import { sleep } from "../../core/wait.ts";
import { type Engine, runtimeFailure } from "./engine.ts";
import { Reports } from "./reports.ts";
import type { Sandbox, Sandboxes } from "./sandboxes.ts";
import { CARRIER, END, runScript, SEND } from "./scripts.ts";
import { VARIABLE } from "./settings.ts";

export async function runInContainer(
  sandboxes: Sandboxes,
  request: ExecRequest,
): Promise<ExecResult> {
  const sandbox = await sandboxes.sandboxFor(request);
  if (!sandbox.ready) {
    request.call?.progress({ message: `Starting a container of ${sandbox.plan.shape.image}` });
  }
  const attempt = async () => new Line(sandboxes, await sandboxes.engine(), sandbox, request).run();
  await sandboxes.start(sandbox, request.signal);
  const first = await attempt();
  if (!(first instanceof WeirError)) return first;

  // Try again only if the container was stopped or gone, because then the line cannot have run.
  const found = await sandboxes.start(sandbox, request.signal);
  const second = found === "running" ? first : await attempt();
  if (second instanceof WeirError) throw second;
  if (found === "absent") second.notes.push("The container was gone, so this ran in a new one.");
  return second;
}

/** One try at running a shell line in a container. */
class Line {
  #id = randomName(12);
  #reports = new Reports(this.#id);
  #sandboxes: Sandboxes;
  #engine: Engine;
  #sandbox: Sandbox;
  #request: ExecRequest;
  #ready: Sandbox["ready"];
  #ending?: Promise<void>;
  #notes: string[] = [];
  #endFailure?: string;

  constructor(sandboxes: Sandboxes, engine: Engine, sandbox: Sandbox, request: ExecRequest) {
    this.#sandboxes = sandboxes;
    this.#engine = engine;
    this.#sandbox = sandbox;
    this.#request = request;
    this.#ready = sandbox.ready;
  }

  /** If the runtime fails before the line starts, this returns the error instead of throwing it. */
  async run(): Promise<ExecResult | WeirError> {
    const { context: { runner }, settings } = this.#sandboxes;
    const request = this.#request;
    const reports = this.#reports;
    const long = isTooLongForArgument(this.#engine.os, request.line);
    const unsent = long && await this.#sendAhead();
    if (unsent) return unsent;

    const { script, flags, env } = this.#environment();
    const { cwd = "." } = request;
    const from = cwd.startsWith("/") ? "/" : settings.cwd ?? "";
    const args = [from, cwd.startsWith("/") ? cwd : `./${cwd}`, ...long ? [] : [request.line]];
    const filter = (stream: Stream) => reports.filter(request.filter?.(stream));
    const result = await runner.run({ ...request, filter }, {
      argv: [this.#engine.binary, ...this.#exec(script, args, flags)],
      env,
      finished: reports.finished,
      group: (client) => ({
        isAlive: async () => reports.left && await client.isAlive(),
        end: (graceMs) => this.#ending ??= this.#end(graceMs, client),
      }),
    });

    if (reports.isFolderMissing) {
      const folder = quoted(request.cwd ?? from);
      throw new WeirError("usage", `Cannot run in ${folder}: the container has no such folder.`);
    }
    if (result.ended === "exited" && !reports.begun) {
      return this.#failed(result.exitCode, reports.said);
    }
    if (result.ended === "exited" && reports.code === undefined && !this.#ending) {
      await this.#end(0);
      this.#forget();
      throw failedPartWay(
        result,
        `The command did not finish: its container stopped, or the runtime lost it (exit ${result.exitCode}). This is not the command's own status.`,
      );
    }
    if (this.#endFailure) {
      const reason = `The command was to be ended, but may still be running: ${this.#endFailure}`;
      throw failedPartWay(result, reason);
    }
    if (result.outputFile && !request.scratch) {
      this.#notes.push("That file is on the host, where the container cannot read it.");
    }
    const notes = [...result.notes, ...this.#notes];
    return { ...result, exitCode: reports.code ?? result.exitCode, notes };
  }

  #exec(script: string, args: string[], flags: string[] = []): string[] {
    return ["exec", ...flags, this.#sandbox.name, "sh", "-c", script, "sh", this.#id, ...args];
  }

  /**
   * Values travel in the CLI's environment and never in its arguments. Those that we set get a
   * prefix, so that a PATH or HOME meant for the container does not affect the CLI itself.
   */
  #environment() {
    const { context: { runtime }, settings } = this.#sandboxes;
    const changes = Object.entries({ ...UNATTENDED, ...settings.env, ...this.#request.env });
    const invalid = changes.find(([name]) => !VARIABLE.test(name));
    if (invalid) {
      throw new WeirError(
        "usage",
        `Cannot set ${quoted(invalid[0])}: it is not a valid variable name.`,
      );
    }
    const set = changes.filter(([, value]) => value !== undefined);
    const unset = changes.filter(([, value]) => value === undefined);
    const env = Object.fromEntries(set.map(([name, value]) => [CARRIER + name, value]));
    const forwarded = settings.forward_env.filter((name) => runtime.env(name) !== undefined);
    const names = [...forwarded, ...Object.keys(env)];
    return {
      script: runScript({ set: set.map(([name]) => name), unset: unset.map(([name]) => name) }),
      flags: names.flatMap((name) => ["-e", name]),
      env: this.#engine.acrossWsl ? { ...env, WSLENV: names.join(":") } : env,
    };
  }

  /** The CLI's input is closed, so a long line goes in as arguments, a piece at a time. */
  async #sendAhead(): Promise<WeirError | undefined> {
    const { line, signal } = this.#request;
    const characters = argumentLimit(this.#engine.os) / 4;
    for (const [piece] of line.matchAll(new RegExp(`[^]{1,${characters}}`, "gu"))) {
      const args = this.#exec(SEND, [piece]);
      const { code, stdout, stderr } = await this.#engine.run(args, { signal });
      if (code !== 0) return this.#failed(code, stderr + stdout);
    }
  }

  #failed(code: number, output: string): WeirError {
    this.#forget();
    return runtimeFailure("run the command", code, output);
  }

  /** Makes the next line check on the container, unless another already has. */
  #forget(): void {
    if (this.#sandbox.ready === this.#ready) this.#sandbox.ready = undefined;
  }

  async #end(graceMs: number, client?: ProcessGroup): Promise<void> {
    const ticks = String(Math.ceil(graceMs / 50));
    try {
      const how = { timeoutMs: graceMs + 10_000 };
      if ((await this.#engine.run(this.#exec(END, [ticks]), how)).code !== 0) {
        await this.#stopContainer();
      }
    } catch (error) {
      this.#endFailure = messageOf(error);
    }
    // The CLI ends by itself once it has passed on the last of the output.
    for (let waited = 0; waited < 500 && await client?.isAlive(); waited += 10) await sleep(10);
    await client?.end(100);
  }

  /** The last resort, as when the line has used up the container's processes. */
  async #stopContainer(): Promise<void> {
    const { name } = this.#sandbox;
    this.#forget();
    const containers = await this.#engine.list();
    if (!containers.some((it) => it.name === name && it.state === "running")) return;
    await this.#engine.must(`stop ${name}`, ["stop", "-t", "0", name]);
    this.#notes.push("The whole container had to be stopped to end it. Its files are kept.");
  }
}

function failedPartWay({ output }: ExecResult, reason: string): WeirError {
  const soFar = output === "" ? "" : `\nIts output so far:\n${output}`;
  return new WeirError("failed", reason + soFar, { data: { output } });
}
