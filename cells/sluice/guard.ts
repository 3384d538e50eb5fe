/** The gate's place on the `exec` point. */
import type { Wrapper } from "../../core/bus.ts";
import { WeirError } from "../../core/errors.ts";
import { resolveLinks } from "../../core/files.ts";
import { fromShellPath, toShellPath } from "../../core/platform.ts";
import type { ExecRequest } from "../../core/process/exec.ts";
import type { Answer } from "../../core/result.ts";
import { join } from "../../core/std/path.ts";
import { visible, visibleLines } from "../../core/text.ts";
import type { ToolCall } from "../../core/tool.ts";
import type { Finding, Inspection, Where } from "./gate/finding.ts";
import { type Staged, stagedOf } from "./isolation/isolation.ts";
import { listed } from "./listing.ts";
import type { Project } from "./project.ts";

const SHOWN = 12;

async function judge(
  project: Project,
  line: string,
  where: Pick<Where, "workspace" | "cwd"> & Partial<Where>,
): Promise<Inspection> {
  const { runtime } = project.context;
  const spell = (path: string) => toShellPath(runtime.os, path);
  const { inspect } = await import("./gate/mod.ts");
  return inspect(line, {
    home: spell(runtime.env("HOME") ?? runtime.env("USERPROFILE") ?? "/nonexistent"),
    env: runtime.environment(),
    os: runtime.os,
    allowPaths: project.allowPaths().map(spell),
    allowCommands: project.settings.allow_commands,
    ...where,
  });
}

/** For a line that runs on this machine and outside any stage. */
function unstaged({ context: { runtime }, settings }: Project, cwd: string) {
  const spell = (path: string) => toShellPath(runtime.os, path);
  const realPath = (path: string) => spell(resolveLinks(runtime, fromShellPath(runtime.os, path)));
  return { workspace: spell(settings.workspace), cwd: spell(cwd), realPath };
}

function notContained(findings: readonly Finding[]): string[] {
  const line = ({ category, detail, remedy }: Finding) =>
    visible(`NOT CONTAINED (${category}): ${detail} ${remedy}`);
  return listed(findings, line, SHOWN);
}

/** The `check` verb. */
export async function check(
  project: Project,
  command: string,
  cwd = "",
): Promise<Answer<{ findings: Finding[] }>> {
  const where = unstaged(project, join(project.settings.workspace, project.locate(cwd) ?? ""));
  const findings = (await judge(project, command, where)).findings.filter(({ allowed }) =>
    !allowed
  );
  return {
    text: notContained(findings).join("\n") || "The gate finds nothing to hold.",
    data: { findings },
  };
}

/** Judges every line before any rewriter sees it. */
export function guard(project: Project): Wrapper<"exec"> {
  const { context: { bus, runtime }, settings, store } = project;

  function whereOf(request: ExecRequest, run: Staged | undefined) {
    const env = { ...runtime.environment(), ...request.env };
    if (run) return { env, ...run.isolation.where(run.site, run.cwd) };
    if (request.backend === "local") {
      return { env, ...unstaged(project, request.cwd ?? runtime.cwd()) };
    }
    return {
      workspace: "/",
      cwd: request.cwd ?? "/",
      home: "/root",
      env: request.env,
      container: true,
    };
  }

  function howToAllow(call: ToolCall | undefined): string {
    if (call?.operator) return "To run it anyway, repeat it with --allow.";
    const asks = settings.approval === "operator" ? ", which asks the operator" : "";
    return `To run it anyway, if that effect is wanted, repeat the call with allow: true${asks}.`;
  }

  return async (request, next) => {
    const { command, call } = request;
    const run = stagedOf(request);
    const unstage = run?.unstage ?? String;
    const passed = await judge(project, request.line, whereOf(request, run));
    const findings = passed.findings
      .filter((finding) => !finding.allowed && !run?.isolation.contains?.(run.site, finding))
      .map((finding) => ({
        ...finding,
        detail: unstage(finding.detail),
        part: unstage(finding.part),
        remedy: unstage(finding.remedy),
      }));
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
        await project.requireApproval(call, {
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
    const stage: Staged = { ...run, passed };
    return await next({ ...request, stage });
  };
}
