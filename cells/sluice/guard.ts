/** The gate's place on the `exec` point. */
import type { Wrapper } from "../../core/bus.ts";
import { WeirError } from "../../core/errors.ts";
import { resolveLinks } from "../../core/links.ts";
import { fromShellPath, toShellPath } from "../../core/platform.ts";
import type { ExecRequest } from "../../core/process/exec.ts";
import { join } from "../../core/std/path.ts";
import { visible, visibleLines } from "../../core/text.ts";
import type { ToolCall } from "../../core/tool.ts";
import type { Finding, Inspection } from "./gate/finding.ts";
import { type Staged, stagedOf } from "./isolation/isolation.ts";
import { listed } from "./listing.ts";
import type { Project } from "./project.ts";

export const SHOWN_FINDINGS = 12;

type Line = Pick<ExecRequest, "line" | "backend" | "cwd" | "env" | "stage">;

function whereOf({ context: { runtime }, settings }: Project, request: Line) {
  const run = stagedOf(request);
  const env = { ...runtime.environment(), ...request.env };
  if (run) return { env, ...run.isolation.where(run.site, run.cwd) };
  if (request.backend !== "local") {
    const cwd = request.cwd ?? "/";
    return { workspace: "/", cwd, home: "/root", env: request.env, container: true };
  }
  const spell = (path: string) => toShellPath(runtime.os, path);
  return {
    env,
    workspace: spell(settings.workspace),
    cwd: spell(request.cwd ?? runtime.cwd()),
    realPath: (path: string) => spell(resolveLinks(runtime, fromShellPath(runtime.os, path))),
  };
}

/** Returns all that the gate learns of a line, and the `findings` that hold it, worded for the caller. */
export async function judge(
  project: Project,
  request: Line,
): Promise<{ inspection: Inspection; findings: Finding[] }> {
  const { runtime } = project.context;
  const spell = (path: string) => toShellPath(runtime.os, path);
  const { inspect } = await import("./gate/mod.ts");
  const inspection = inspect(request.line, {
    home: spell(runtime.env("HOME") ?? runtime.env("USERPROFILE") ?? "/nonexistent"),
    os: runtime.os,
    allowPaths: project.allowPaths().map(spell),
    allowCommands: project.settings.allow_commands,
    ...whereOf(project, request),
  });
  const run = stagedOf(request);
  const unstage = run?.unstage ?? String;
  const findings = inspection.findings
    .filter((finding) => !finding.allowed && !run?.isolation.contains?.(run.site, finding))
    .map((finding) => ({
      ...finding,
      detail: unstage(finding.detail),
      part: unstage(finding.part),
      remedy: unstage(finding.remedy),
    }));
  return { inspection, findings };
}

export function notContained(findings: readonly Finding[]): string[] {
  const line = ({ category, detail, remedy }: Finding) =>
    visible(`NOT CONTAINED (${category}): ${detail} ${remedy}`);
  return listed(findings, line, SHOWN_FINDINGS);
}

/**
 * Returns the kinds of command that the person may approve for the whole session. Undefined if some
 * part of the line needs approval every time.
 */
function likeOf(findings: readonly Finding[]): string[] | undefined {
  if (findings.some(({ like }) => like === undefined)) return undefined;
  return [...new Set(findings.map(({ like, category }) => visible(`${like} (${category})`)))];
}

/** Judges every line before any rewriter sees it. */
export function guard(project: Project): Wrapper<"exec"> {
  const { context: { approvals, bus }, settings, store } = project;

  function howToAllow(call: ToolCall | undefined): string {
    if (call?.operator) return "To run it anyway, repeat it with --allow.";
    const asks = settings.approval === "operator" ? ", which asks the operator" : "";
    return `To run it anyway, if that effect is wanted, repeat the call with allow: true${asks}.`;
  }

  return async (request, next) => {
    const { command, call } = request;
    const run = stagedOf(request);
    const { inspection: passed, findings } = await judge(project, request);
    const categories = [...new Set(findings.map(({ category }) => category))];
    const reachesRealFolder = findings.some((finding) => finding.protected);
    if (findings.length > 0 && (!request.allow || reachesRealFolder)) {
      store.log({ event: "held", detail: command, categories });
      bus.emit("sluice:held", { command, findings });
      const advice = reachesRealFolder
        ? "Only an apply may change the real folder, so allowing this does not help."
        : howToAllow(call);
      const lines = [...notContained(findings), `Nothing ran. ${advice}`];
      throw new WeirError("held", lines.join("\n"), { data: { findings } });
    }

    if (findings.length > 0) {
      if (project.needsApproval(call)) {
        const place = run ? join(settings.workspace, run.cwd) : request.cwd ?? request.backend;
        await approvals.require(call, {
          seconds: settings.approval_seconds,
          like: likeOf(findings),
          subject: visibleLines(command),
          title: `Run a command that is not contained (${categories.join(", ")})?`,
          detail: [
            `In ${visible(place)}:`,
            visibleLines(command),
            "",
            ...findings.map(({ detail }) => visible(detail)),
          ].join("\n"),
        });
      }
      store.log({ event: "allowed", detail: command, categories });
    }
    if (!run) return await next(request);
    if (passed.findings.some((finding) => finding.allowed) || findings.length > 0) {
      run.onAllowed?.(findings);
    }
    const admitted = await run.isolation.admit?.(run.site, request.line, run.cwd, passed.findings);
    const stage: Staged = { ...run, passed: { ...passed, findings: admitted ?? passed.findings } };
    return await next({ ...request, stage });
  };
}
