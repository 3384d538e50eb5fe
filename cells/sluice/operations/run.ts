/** Running in the stage. */
import { WeirError } from "../../../core/errors.ts";
import { describeExec, type ExecRequest } from "../../../core/process/exec.ts";
import { findShell } from "../../../core/process/program.ts";
import type { Answer } from "../../../core/result.ts";
import { quote } from "../../../core/shell/quote.ts";
import { quoted } from "../../../core/text.ts";
import type { ToolCall } from "../../../core/tool.ts";
import type { Entrance, Ran, RunInput } from "../data.ts";
import { NO_GIT_POINTERS } from "../git/tracked.ts";
import type { Staged } from "../guard.ts";
import { ISOLATIONS } from "../isolation/choose.ts";
import type { Site } from "../isolation/isolation.ts";
import { redirectText } from "../isolation/redirect.ts";
import type { Project } from "../project.ts";
import type { VerbOptions } from "../verbs.ts";
import { resolveInStage } from "./files.ts";
import { acquireStage } from "./acquire.ts";

function folderIn(project: Project, site: Site, cwd = ""): string {
  const { path, stat } = resolveInStage(project, site, "run in", cwd);
  if (stat?.type === "folder") return path;
  const cause = stat ? "it is not a folder" : "the stage has no such folder";
  throw new WeirError("usage", `Cannot run in ${quoted(cwd)}: ${cause}.`);
}

export async function run(
  project: Project,
  staged: WeakMap<ToolCall, Staged>,
  input: RunInput,
  call: ToolCall,
): Promise<Answer<Ran>> {
  const { context: { bus, runtime }, settings, store } = project;
  const { command, allow, raw, timeout = settings.timeout_seconds } = input;
  project.inside("run in", input.cwd ?? "");
  const { site, isolation: name, claim } = await acquireStage(project, { command }, call);
  try {
    const isolation = ISOLATIONS[name];
    const cwd = folderIn(project, site, input.cwd);
    const unstage = (text: string) => redirectText(runtime.os, text, site.tree, site.workspace);
    const state: Staged = { site, isolation, cwd, unstage };
    staged.set(call, state);
    const placement = isolation.place(site, command, cwd);
    const result = await bus.exec({
      ...placement,
      env: { ...NO_GIT_POINTERS, ...placement.env },
      command,
      allow,
      raw,
      call,
      signal: call.signal,
      timeoutMs: timeout * 1000,
      shell: settings.shell,
      scratch: site.scratch,
    });
    if (result.job) {
      const held = store.use({ command, job: result.job.id });
      result.job.done.then(held.release).catch(() => {});
    }
    store.log({ event: "run", detail: command, exitCode: result.exitCode });

    const notes = [
      ...project.takeNotices(),
      ...result.notes.map(unstage),
      ...isolation.explain?.(site, result) ?? [],
    ];
    const line = result.line === placement.line ? command : unstage(result.line);
    const { text, data } = describeExec({ ...result, line, notes }, `${name} isolation`);
    return { text, data: { ...data, isolation: name, notes, findings: state.findings } };
  } finally {
    // A long command is no rest.
    project.lastUse.at = Date.now();
    claim.release();
  }
}

export async function enter(
  project: Project,
  argv: readonly string[],
  options: VerbOptions,
): Promise<Entrance> {
  const { runtime } = project.context;
  const shell = findShell(runtime, project.settings.shell);
  const program = argv.length > 0 ? argv : [runtime.env("SHELL") || shell];
  const command = program.map(quote).join(" ");
  const { site, isolation, claim } = await acquireStage(
    project,
    { command, terminal: true },
    options,
  );
  try {
    const cwd = folderIn(project, site, options.cwd);
    const placement = ISOLATIONS[isolation].place(site, command, cwd);
    if (placement.backend !== "local") {
      throw new WeirError(
        "refused",
        `Cannot start a terminal program in ${isolation} isolation. Use "weir run", or a stage with another isolation.`,
      );
    }
    const request: ExecRequest = {
      ...placement,
      command,
      timeoutMs: Infinity,
      signal: new AbortController().signal,
    };
    const { launcher = [] } = placement;
    project.store.log({ event: "run", detail: command });
    const sandbox = typeof launcher === "function" ? launcher(request) : launcher;
    return {
      argv: [...sandbox, shell, "-c", `exec ${placement.line}`],
      cwd: placement.cwd,
      env: { ...NO_GIT_POINTERS, ...placement.env, WEIR_STAGE: project.settings.stage },
      isolation,
      [Symbol.dispose]: claim.release,
    };
  } catch (error) {
    claim.release();
    throw error;
  }
}
