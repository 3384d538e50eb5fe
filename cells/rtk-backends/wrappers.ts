/** Where lines come from: the `exec` point, and the embedding program's own shell tools. */
import type { Next } from "../../core/bus.ts";
import type { CellContext } from "../../core/cell.ts";
import type { ExecRequest, ExecResult } from "../../core/process/exec.ts";
import type { Result } from "../../core/result.ts";
import { isObject } from "../../core/schema.ts";
import { quote } from "../../core/shell/quote.ts";
import { endLine, shorten } from "../../core/text.ts";
import type { ToolCall } from "../../core/tool.ts";
import type { Offer, Place, Rewriter } from "./rewriter.ts";
import { NO_TELEMETRY, PROBE, REST_MS } from "./rtk.ts";
import type { Settings } from "./settings.ts";
import { findShellCalls } from "./snippet.ts";
import type { RtkBackendsEvents } from "./status.ts";

const SHELL_TOOLS = ["terminal", "sh", "bash", "shell", "exec_command", "run"];
/** How many of a snippet's rewrites its result shows. */
const NOTES_SHOWN = 5;

type ToolOffer = Offer & { takenBack?: boolean };

const noteOf = (line: string) => `Rewritten by rtk: ${line}`;

/** For the commands where rtk does not say that it left something out. */
const CUT_WARNING = {
  exec: "rtk may have cut the output. A raw run shows all.",
  tool: "rtk may have cut the output. RTK_DISABLED=1 before the command shows all.",
};
const ENDED_EARLY = "rtk prints when its command ends, so the output until then may be missing.";

function isSandboxed({ backend, launcher }: ExecRequest): boolean {
  return backend !== "local" || launcher !== undefined;
}

/**
 * Tells rtk to save what it cuts where later commands can read it. Its default is in the user's home,
 * which a sandbox makes read-only.
 */
function withSavedOutput(request: ExecRequest): ExecRequest {
  const folder = request.env?.TMPDIR ?? (isSandboxed(request) ? undefined : request.scratch);
  if (folder === undefined) return request;
  // rtk makes the parent of each private, so that must not be the temporary folder itself.
  const saved = { RTK_TEE_DIR: `${folder}/rtk/tee`, RTK_RECALL_DB: `${folder}/rtk/recall.db` };
  return { ...request, env: { ...saved, ...request.env } };
}

export class Wrappers {
  #context: CellContext<RtkBackendsEvents>;
  #rewriter: Rewriter;
  #settings: Settings;
  #shellTools: Set<string>;
  /** The lines of shell tools in flight, which may yet come to the `exec` point. */
  #offers = new Set<ToolOffer>();
  /** For each backend, the result of the last probe and when it expires. */
  #probes = new Map<string, { works: boolean; until: number }>();

  constructor(context: CellContext<RtkBackendsEvents>, rewriter: Rewriter, settings: Settings) {
    const { bus } = this.#context = context;
    this.#rewriter = rewriter;
    this.#settings = settings;
    this.#shellTools = new Set([...SHELL_TOOLS, ...settings.extra_tools]);
    bus.wrap("exec", "observe", (request, next) => next(this.#restore(request)));
    bus.wrap("exec", "rewrite", (request, next) => this.#exec(request, next));
    bus.wrap("tool", "rewrite", (given, next) => {
      const call = this.#restoreCall(given);
      const covered = this.#shellTools.has(call.name) ||
        (call.name === "eval" && settings.rewrite_eval);
      return covered && isObject(call.input) ? this.#tool(call, next) : next(call);
    });
  }

  /** Makes the next line probe its sandbox or container again. */
  forget(): void {
    this.#probes.clear();
  }

  /**
   * A shell tool may hand its line on, to another tool or to the `exec` point. Its rewrite is then
   * taken back, so that guards judge the line as written, and rtk is asked again where the line runs.
   */
  #takeBack(line: unknown): string | undefined {
    for (const offer of this.#offers) {
      if (offer.line !== line) continue;
      if (!offer.takenBack) offer.uncount();
      offer.takenBack = true;
      return offer.written;
    }
  }

  #restore(request: ExecRequest): ExecRequest {
    const command = this.#takeBack(request.command);
    if (command === undefined) return request;
    return { ...request, command, line: request.line === request.command ? command : request.line };
  }

  #restoreCall(call: ToolCall): ToolCall {
    const { input } = call;
    if (this.#offers.size === 0 || !isObject(input)) return call;
    // A line that was left as written needs no undoing, and may well be another caller's.
    const isRewrite = ({ written, line }: Offer) => line === input.command && line !== written;
    if (![...this.#offers].some(isRewrite)) return call;
    return { ...call, input: { ...input, command: this.#takeBack(input.command) } };
  }

  async #exec(request: ExecRequest, next: Next<"exec">): Promise<ExecResult> {
    const { command, backend, signal } = request;
    const operator = request.call?.operator;
    const notes: string[] = [];
    const { line, hidesCuts } = await this.#rewriter.offer(request.line, {
      backend,
      signal,
      cwd: backend === "local" ? request.cwd : undefined,
      raw: request.raw ?? operator,
      // `weir run` is a new process for each line, so a hang must be recorded on disk.
      hangFolder: operator ? this.#context.runner.scratch(request) : undefined,
      ownPath: "PATH" in (request.env ?? {}),
      canRun: isSandboxed(request)
        ? (program) => this.#canRun(program, request, next, notes)
        : undefined,
    });
    const isRewritten = line !== request.line;
    if (isRewritten) this.#context.bus.emit("rtk:rewritten", { command, line, backend });
    // A model may run rtk itself, as in `rtk recall`, to see what was cut.
    const runsRtk = isRewritten || /\brtk\b/.test(line);
    const result = await next(runsRtk ? withSavedOutput({ ...request, line }) : request);
    if (isRewritten) {
      if (result.ended !== "exited") notes.push(ENDED_EARLY);
      if (hidesCuts) notes.push(CUT_WARNING.exec);
      notes.push(noteOf(line));
    }
    return { ...result, notes: [...result.notes, ...notes] };
  }

  /** Probes rtk where the line will run. The backend's notes are added to `notes`. */
  async #canRun(
    program: string,
    request: ExecRequest,
    next: Next<"exec">,
    notes: string[],
  ): Promise<boolean> {
    const known = this.#probes.get(request.backend);
    if (known && performance.now() < known.until) return known.works;
    // A sandbox runs this machine's rtk if it can see it. A container's may be any program.
    const local = request.backend === "local";
    const args = local ? "--version" : `rewrite -- ${quote(PROBE)}`;
    const line = `${quote(program)} ${args} 2>/dev/null`;
    const result = await next({
      ...request,
      command: line,
      line,
      env: { ...request.env, ...NO_TELEMETRY },
      timeoutMs: this.#settings.timeout_seconds * 1000,
      call: request.call && { ...request.call, output() {} },
    });
    notes.push(...result.notes);
    const works = result.ended === "exited" &&
      (local ? result.exitCode === 0 : result.output.trim() === `rtk ${PROBE}`);
    // A container's files can change with any line, so its success is not remembered.
    if (result.ended !== "aborted" && (!works || local)) {
      this.#probes.set(request.backend, { works, until: performance.now() + REST_MS });
    }
    return works;
  }

  async #tool(call: ToolCall, next: Next<"tool">): Promise<Result> {
    const input: Record<string, unknown> = { ...call.input as object };
    const raw = call.operator || input.raw === true;
    const place: Place = { backend: "local", signal: call.signal, raw };
    const offers: ToolOffer[] = [];
    const offer = async (written: string) => {
      offers.push(await this.#rewriter.offer(written, place));
      return offers.at(-1)!.line;
    };
    if (!this.#shellTools.has(call.name)) {
      for (const [key, value] of Object.entries(input)) {
        if (typeof value === "string") input[key] = await rewriteSnippet(value, offer);
      }
    } else if (typeof input.command === "string") input.command = await offer(input.command);

    const rewritten = offers.filter(({ written, line }) => line !== written);
    for (const { written: command, line } of rewritten) {
      this.#context.bus.emit("rtk:rewritten", { command, line, backend: "local" });
    }
    for (const one of offers) this.#offers.add(one);
    // A tool that ignores its signal may never return.
    const withdraw = () => offers.forEach((one) => this.#offers.delete(one));
    call.signal.addEventListener("abort", withdraw);
    const result = await next(rewritten.length > 0 ? { ...call, input } : call).finally(withdraw);
    call.signal.removeEventListener("abort", withdraw);

    const used = rewritten.filter(({ takenBack }) => !takenBack);
    const notes = used.slice(0, NOTES_SHOWN).map(({ line }) => shorten(noteOf(line), 500));
    if (used.length > NOTES_SHOWN) notes.push(`And ${used.length - NOTES_SHOWN} more.`);
    if (used.some(({ hidesCuts }) => hidesCuts)) notes.unshift(CUT_WARNING.tool);
    if (notes.length === 0) return result;
    return { ...result, text: endLine(result.text) + notes.join("\n") };
  }
}

/** One line at a time, so that a hanging rtk is waited for once. */
async function rewriteSnippet(
  snippet: string,
  offer: (line: string) => Promise<string>,
): Promise<string> {
  let text = "";
  let from = 0;
  for (const { start, end, line, literal } of findShellCalls(snippet)) {
    const rewritten = await offer(line);
    if (rewritten === line) continue;
    text += snippet.slice(from, start) + literal(rewritten);
    from = end;
  }
  return text + snippet.slice(from);
}
