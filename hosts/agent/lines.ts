/** Running a host's shell lines as ordinary staged calls. */
import { SHOWN_FINDINGS } from "../../cells/sluice/guard.ts";
import { listed } from "../../cells/sluice/listing.ts";
import type { Finding, Ran } from "../../cells/sluice/mod.ts";
import type { BrokenData } from "../../cells/tool-break/mod.ts";
import { createFile, makePrivateFolder } from "../../core/files.ts";
import { below } from "../../core/platform.ts";
import type { ExecRequest } from "../../core/process/exec.ts";
import type { Result } from "../../core/result.ts";
import type { Environment } from "../../core/runtime/mod.ts";
import { quote } from "../../core/shell/quote.ts";
import { dirname, join } from "../../core/std/path.ts";
import { endLine, randomName, visible } from "../../core/text.ts";
import type { Weir } from "../../core/weir.ts";
import type { Launch, ShellLine } from "./agent_host.ts";
import type { ShimCall } from "./calls.ts";
import { textIn } from "./settings_files.ts";
import { unmark } from "./staged_path.ts";

/** Every shell sets these for itself. */
const SHELL_VARIABLES = ["PWD", "OLDPWD", "SHLVL", "_"];

/** These load code into any program, and so into the one that starts the sandbox. */
const LOADER_VARIABLE = /^(LD_|DYLD_|GCONV_PATH$)/;

export interface LineOptions {
  /** The session that the calls belong to. */
  session: string;
  /** The environment that the host was started with. */
  started: Environment;
  /** Variables that a line never gets from the host. */
  withheld: readonly string[];
  /** The folder of the shims, which a line must not find on its PATH. */
  shims: string;
  /** Returns the file on disk that the host sees at a path. */
  onDisk(path: string): string;
}

export class Lines {
  #weir: Weir;
  #launch: Launch;
  #options: LineOptions;
  #running = new Map<string, { shell: ShellLine; env: Environment; prefix: string }>();
  /** The copies of the host's files that lines can read, by the host's path. */
  #shared = new Map<string, string>();

  constructor(weir: Weir, launch: Launch, options: LineOptions) {
    this.#weir = weir;
    this.#launch = launch;
    this.#options = options;
    // The gate sees the host's variables. The host's own shell code goes on last, after rtk.
    weir.bus.wrap("exec", "observe", (request, next) => next(this.#withVariables(request)));
    weir.bus.wrap("exec", "rewrite", async (request, next) => ({
      ...await next(this.#withHostCode(request)),
      line: request.line,
    }));
  }

  /** Runs a line, streams its output to the shim, and returns the shim's exit status. */
  async run(shell: ShellLine, allow: boolean, call: ShimCall): Promise<number> {
    const id = randomName(6);
    const { env, prefix } = this.#variablesOf(call.body);
    this.#running.set(id, { shell, env, prefix: call.isMerged ? `exec 2>&1; ${prefix}` : prefix });
    let isMidLine = false;
    const input = { ...placeLine(this.#launch, shell.line, call.cwd), ...allow && { allow } };
    const result = await this.#weir.call("sluice_run", input, {
      id,
      session: this.#options.session,
      signal: call.signal,
      approve: () => allow,
      onOutput(bytes, stream) {
        isMidLine = bytes.at(-1) !== 10;
        return call.write(stream, bytes);
      },
    }) as Result<Ran>;
    this.#running.delete(id);
    const { status, note } = outcomeOf(result);
    const { messages = [] } = Object(result.data);
    const text = [note, ...messages].filter(Boolean).join("\n");
    if (text) await call.write("stderr", `${isMidLine ? "\n" : ""}${endLine(text)}`);
    return status;
  }

  /** Removes the copies of the host's files. */
  close(): void {
    for (const path of this.#shared.values()) this.#launch.runtime.remove(path);
  }

  /** Returns what the host has changed in its environment since it started. */
  #variablesOf(listing: string): { env: Environment; prefix: string } {
    const { started, withheld, shims } = this.#options;
    const now: Environment = Object.fromEntries(
      listing.split("\0").map((entry) => /^([^=]*)=?([^]*)/.exec(entry)!.slice(1)),
    );
    const env: Environment = {};
    let prefix = "";
    for (const name of Object.keys({ ...started, ...now })) {
      const isOwn = SHELL_VARIABLES.includes(name) || withheld.includes(name);
      // `sh` drops a variable whose name it cannot spell.
      if (isOwn || now[name] === started[name] || !/^[a-z_]\w*$/i.test(name)) continue;
      const value = name === "PATH"
        ? now[name] &&
          unmark(now[name]).split(":").filter((folder) => !folder.startsWith(shims)).join(":")
        : now[name];
      if (value && LOADER_VARIABLE.test(name)) prefix += `export ${name}=${quote(value)}; `;
      else env[name] = value;
    }
    return { env, prefix };
  }

  #withVariables(request: ExecRequest): ExecRequest {
    const running = this.#running.get(request.call?.id ?? "");
    if (!running) return request;
    // The host has its own timeouts. In a copy it works at the stage's path, so output keeps that path.
    const env = { ...request.env, ...running.env };
    return { ...request, env, timeoutMs: Infinity, filter: undefined };
  }

  #withHostCode(request: ExecRequest): ExecRequest {
    const running = this.#running.get(request.call?.id ?? "");
    // rtk probes the sandbox with a line of its own, under the same call.
    const { command } = Object(request.call?.input);
    if (!running || request.command !== command) return request;
    const { shell: { wrap, shell = request.shell }, prefix } = running;
    const line = wrap?.(request.line, (path) => this.#share(path, request)) ?? request.line;
    return { ...request, shell, line: prefix + line };
  }

  #share(path: string, request: ExecRequest): string {
    const { runtime, confined } = this.#launch;
    if (!confined) return path;
    const known = this.#shared.get(path);
    if (known && runtime.lstat(known)) return known;
    const copy = join(this.#weir.context.runner.scratch(request), `${randomName()}.sh`);
    makePrivateFolder(runtime, dirname(copy));
    createFile(runtime, copy, unmark(textIn(runtime, this.#options.onDisk(path)) ?? ""));
    this.#shared.set(path, copy);
    return copy;
  }
}

/**
 * Returns a line and its folder as sluice takes them. A call must start in the project, so for a
 * folder outside it the line begins with a `cd`.
 */
export function placeLine(
  { runtime, workspace, tree, confined }: Launch,
  line: string,
  folder: string,
): { command: string; cwd: string } {
  const cwd = below(runtime.os, confined ? workspace : tree, folder);
  if (cwd !== undefined) return { command: line, cwd };
  return { command: `cd ${quote(folder)} || exit\n${line}`, cwd: "" };
}

/** Says why a line is held, to the person and to the model. */
export function describeFindings(findings: readonly Finding[]): string {
  const line = ({ category, detail }: Finding) => visible(`NOT CONTAINED (${category}): ${detail}`);
  return listed(findings, line, SHOWN_FINDINGS).join("\n");
}

/** What the model reads of a held line that nobody allowed. */
export function describeHold(findings: readonly Finding[]): string {
  const remedies = new Set(findings.slice(0, SHOWN_FINDINGS).map(({ remedy }) => visible(remedy)));
  const advice = findings.some((finding) => finding.protected)
    ? "Only an apply may change the real folder."
    : "Only the operator can allow it, and was not asked. Do not work around this.";
  return [describeFindings(findings), ...remedies, `Nothing ran. ${advice}`].join("\n");
}

/** The statuses are those of `weir run`. */
function outcomeOf(result: Result<Ran>): { status: number; note: string } {
  if (!result.isError) return { status: result.data.exitCode, note: result.data.notes.join("\n") };
  const { error: { kind, message }, findings = [], notes = [] } = result.data;
  if (kind === "held") return { status: 126, note: [describeHold(findings), ...notes].join("\n") };
  if (kind === "broken") return { status: 130, note: (result.data as Partial<BrokenData>).note! };
  return { status: kind === "cancelled" ? 130 : 125, note: message };
}
