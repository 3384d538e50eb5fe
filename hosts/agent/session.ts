/** One run of a host, as its hook and its shim meet it. */
import type { SluiceVerbs } from "../../cells/sluice/mod.ts";
import { WeirError } from "../../core/errors.ts";
import { below, spellings } from "../../core/platform.ts";
import { resolve } from "../../core/std/path.ts";
import { randomName } from "../../core/text.ts";
import type { AgentHost, Launch, Session, Shims, Verdict } from "./agent_host.ts";
import type { ShimCall } from "./calls.ts";
import { type Bounds, refusalFor } from "./file_tools.ts";
import { describeFindings, describeHold, type Lines, placeLine } from "./lines.ts";
import { NO_RELOAD, type ReloadWatch } from "./reload.ts";

export interface SessionParts {
  host: AgentHost;
  sluice: SluiceVerbs;
  launch: Launch;
  shims: Shims;
  lines: Lines;
  bounds: Bounds;
  /** Whether a person is there to answer the host's prompt. */
  attended: boolean;
  reloaded: ReloadWatch;
}

/** A line that the host never runs, because the person said no, is forgotten after this many others. */
const MOST_KEPT = 200;

export class AgentSession implements Session {
  readonly launch: Launch;
  readonly shims: Shims;
  #parts: SessionParts;
  /** The keys of the lines that may pass the gate once, each with a last check. */
  #allowed = new Map<string, { wasDeclined?: () => boolean }>();
  #kept = new Map<string, string>();
  #hasToldChange = false;

  constructor(parts: SessionParts) {
    this.#parts = parts;
    this.launch = parts.launch;
    this.shims = parts.shims;
  }

  /** Answers one run of a shim, and returns its exit status. */
  async answer(call: ShimCall): Promise<number> {
    const { host, lines, reloaded } = this.#parts;
    if (call.kind === "hook") {
      const output = await host.hook(JSON.parse(call.body), this);
      if (output) await call.write("stdout", JSON.stringify(output));
      return 0;
    }
    const shell = host.readLine(call.args, this);
    if (shell.line.trim() === "") return 0;
    const pass = this.#allowed.get(shell.key);
    this.#allowed.delete(shell.key);
    const isAllowed = pass !== undefined && !pass.wasDeclined?.() && !reloaded.change();
    return await lines.run(shell, isAllowed, call);
  }

  async judge(line: string, cwd: string): Promise<Verdict> {
    const { sluice, attended, reloaded } = this.#parts;
    const reason = this.checkPaths("read", [cwd], cwd) ?? this.#checkNames(line);
    if (reason) return { action: "refuse", reason };
    // With nobody to ask, the gate holds the line where it runs, and the stage's log has it.
    if (!attended && this.shims.line) return { action: "run" };
    const placed = placeLine(this.launch, line, cwd);
    const { findings } = (await sluice.check(placed.command, { cwd: placed.cwd })).data;
    if (findings.length === 0) return { action: "run" };
    if (!attended || findings.some((finding) => finding.protected)) {
      return { action: "refuse", reason: describeHold(findings) };
    }
    const [question, change] = [describeFindings(findings), reloaded.change()];
    if (!change) return { action: "ask", reason: question };
    const advice = 'The operator can quit and resume, or use "weir run --allow".';
    return {
      action: "refuse",
      reason: `${question}\nNothing ran. ${change} So its prompt cannot allow this. ${advice}`,
    };
  }

  checkReload({ once = false } = {}): string | undefined {
    const change = this.#parts.reloaded.change();
    if (!change || once && this.#hasToldChange) return undefined;
    this.#hasToldChange = true;
    return `${change} ${NO_RELOAD}`;
  }

  async askOnce(line: string, cwd: string, wasDeclined?: () => boolean): Promise<Verdict> {
    this.#allowed.delete(line.trim());
    const verdict = await this.judge(line, cwd);
    if (verdict.action === "ask") this.#allowed.set(line.trim(), { wasDeclined });
    return verdict;
  }

  /** In a copy nothing hides the launcher, and nothing redirects a line that the host runs itself. */
  #checkNames(line: string): string | undefined {
    const { runtime: { os }, confined, workspace, tree, home } = this.launch;
    if (confined) return undefined;
    const names = (path: string) => {
      const inHome = below(os, home, path);
      const short = inHome ? ["~", "$HOME", "${HOME}"].map((start) => `${start}/${inHome}`) : [];
      return [...spellings(os, path), ...short].some((spelling) =>
        line.replaceAll(tree, "").split(spelling).slice(1).some((rest) => !/^[\w.-]/.test(rest))
      );
    };
    if (names(this.#parts.bounds.launcher)) return "Nothing ran: the line names Weir's own files.";
    if (this.shims.line || !names(workspace)) return undefined;
    return `Nothing ran: the line names the real project. Use the staged copy: ${tree}`;
  }

  checkPaths(use: "read" | "write", paths: readonly unknown[], cwd: string): string | undefined {
    return paths.filter((path) => typeof path === "string")
      .map((path) => refusalFor(this.launch, this.#parts.bounds, use, path, cwd))
      .find((reason) => reason !== undefined);
  }

  allow(key: string): void {
    this.#allowed.set(key, {});
  }

  revoke(): void {
    this.#allowed.clear();
  }

  keep(line: string): string {
    const id = randomName();
    this.#kept.set(id, line);
    if (this.#kept.size > MOST_KEPT) this.#kept.delete(this.#kept.keys().next().value!);
    return id;
  }

  take(id: string): string {
    const line = this.#kept.get(id);
    if (this.#kept.delete(id)) return line!;
    throw new WeirError("refused", "Nothing ran: this call has already been made. Make a new one.");
  }

  async afterTool(edit?: readonly [tool: string, path: string]): Promise<string> {
    const { sluice } = this.#parts;
    const { runtime: { os }, confined, workspace, tree, cwd } = this.launch;
    if (edit) {
      const [tool, path = ""] = edit;
      const shown = below(os, confined ? workspace : tree, resolve(cwd, path)) ?? path;
      // The edit has been made. If it cannot be recorded now, it joins the next step.
      await sluice.recordStep(`${tool} ${shown}`).catch(() => {});
    }
    return sluice.takeNotes().join("\n");
  }
}
