/** Running in the stage. */
import { WeirError } from "../../../core/errors.ts";
import { describeExec, type ExecRequest } from "../../../core/process/exec.ts";
import { gitBashCall } from "../../../core/process/git_bash.ts";
import { findShell } from "../../../core/process/program.ts";
import type { Answer } from "../../../core/result.ts";
import { quote } from "../../../core/shell/quote.ts";
import { basename } from "../../../core/std/path.ts";
import { quoted } from "../../../core/text.ts";
import type { ToolCall } from "../../../core/tool.ts";
import type { Entrance, Ran, RunInput } from "../data.ts";
import type { Finding } from "../gate/finding.ts";
import { NO_GIT_POINTERS } from "../git/run.ts";
import { loadIsolation } from "../isolation/choose.ts";
import type { Isolation, Site, Staged } from "../isolation/isolation.ts";
import { redirectText } from "../isolation/redirect.ts";
import { traitsOf } from "../isolation/traits.ts";
import type { Project } from "../project.ts";
import type { EnterOptions, VerbOptions } from "../verbs.ts";
import { resolveInStage } from "./files.ts";
import { acquireStage, type Use } from "./acquire.ts";

export async function folderIn(project: Project, site: Site, cwd = ""): Promise<string> {
  const { path, stat } = await resolveInStage(project, site, "run in", cwd);
  if (stat?.type === "folder") return path;
  const cause = stat ? "it is not a folder" : "the stage has no such folder";
  throw new WeirError("usage", `Cannot run in ${quoted(cwd)}: ${cause}.`);
}

export function stagedAt(site: Site, isolation: Isolation, cwd: string): Staged {
  const { context: { runtime }, settings, tree, workspace } = site;
  const unstage = (text: string) => redirectText(runtime.os, text, tree, workspace);
  return { workspace, name: settings.stage, site, isolation, cwd, unstage };
}

/** Gets the stage's sandbox ready for a command that starts in `options.cwd`. */
async function prepare(project: Project, use: Use, options: VerbOptions): Promise<Staged> {
  const { settings, sandbox: state } = project;
  const isolation = await loadIsolation(use.isolation);
  const hide = settings.hide ?? (state.hasAgent ? ["secrets"] : []);
  if (use.site.overlaid.all.length > 0) {
    await (await import("../overlaid/builds.ts")).touchAfterRealBuild(project, use.site, options);
  }
  const sandbox = await isolation.prepare?.(use.site, state);
  const site = { ...use.site, settings: { ...settings, hide }, sandbox };
  return stagedAt(site, isolation, await folderIn(project, site, options.cwd));
}

/** Adds the waiting notices to an error, since this may be the last answer of this process. */
function withNotices(project: Project, error: unknown): unknown {
  if (!(error instanceof WeirError)) return error;
  const notes = project.takeNotices();
  if (notes.length === 0) return error;
  const message = [error.message, ...notes].join("\n");
  return new WeirError(error.kind, message, { data: { ...error.data, notes }, cause: error });
}

export async function run(
  project: Project,
  input: RunInput,
  call: ToolCall,
): Promise<Answer<Ran>> {
  const { context: { bus }, settings, store } = project;
  const { command, allow, raw, timeout = settings.timeout_seconds } = input;
  project.inside("run in", input.cwd ?? "");
  // The gate loads while the stage gets ready. `guard` reports a failure.
  import("../gate/mod.ts").catch(() => {});
  const use = await acquireStage(project, { command }, call);
  const { isolation: name } = use;
  try {
    let findings: Finding[] | undefined;
    const stage = await prepare(project, use, { cwd: input.cwd, signal: call.signal });
    stage.onAllowed = (allowed) => findings = allowed;
    const { site, isolation, cwd, unstage } = stage;
    const placement = isolation.place(site, command, cwd);
    const observed = await isolation.observe?.(site, command);
    const result = await bus.exec({
      ...placement,
      env: { ...NO_GIT_POINTERS, ...placement.env },
      command,
      allow,
      raw,
      call,
      stage,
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
    const step = (await use.finish(result.job?.id))?.number;

    const notes = [
      ...project.takeNotices(),
      ...result.notes.map(unstage),
      ...isolation.explain?.(site, result) ?? [],
      ...await observed?.() ?? [],
    ];
    const line = result.line === placement.line ? command : unstage(result.line);
    const { text, data } = describeExec({ ...result, line, notes }, `${name} isolation`);
    return { text, data: { ...data, isolation: name, notes, findings, step } };
  } catch (error) {
    await use.finish();
    throw withNotices(project, error);
  } finally {
    // Restarts the idle timer that triggers an automatic sync.
    project.lastUse.at = Date.now();
  }
}

export async function enter(
  project: Project,
  argv: readonly string[],
  options: EnterOptions,
): Promise<Entrance> {
  const { runtime } = project.context;
  const shell = findShell(runtime, project.settings.shell);
  const program = argv.length > 0 ? argv : [runtime.env("SHELL") || shell];
  const command = program.map(quote).join(" ");
  const shown = options.agent?.label ?? command;
  const use = await acquireStage(
    project,
    { command: shown, terminal: true, agent: options.agent && true },
    options,
  );
  const { isolation, claim } = use;
  try {
    const { runsLocally, containsWrites } = traitsOf(isolation);
    if (!runsLocally) {
      throw new WeirError(
        "refused",
        `Cannot start a terminal program in ${isolation} isolation. Use "weir run", or a stage with another isolation.`,
      );
    }
    if (options.agent) project.sandbox.hasAgent = true;
    const stage = await prepare(project, use, options);
    stage.passed = { findings: [], programs: [basename(program[0])] };
    const { site, cwd, isolation: { place, placeHost } } = stage;
    const placement = options.agent && placeHost
      ? placeHost(site, command, cwd, options.agent.mounts)
      : place(site, command, cwd);
    const request: ExecRequest = {
      ...placement,
      command,
      stage,
      timeoutMs: Infinity,
      signal: new AbortController().signal,
    };
    const { launcher = [] } = placement;
    if (!options.agent || options.agent.label) project.store.log({ event: "run", detail: shown });
    const sandbox = typeof launcher === "function" ? launcher(request) : launcher;
    const args = ["-c", `exec ${placement.line}`];
    const env = { ...NO_GIT_POINTERS, ...placement.env, WEIR_STAGE: project.settings.stage };
    const call = runtime.os === "windows" ? gitBashCall(args, env) : { args, env };
    return {
      argv: [...sandbox, shell, ...call.args],
      cwd: placement.cwd,
      env: call.env,
      isolation,
      workspace: site.workspace,
      tree: site.tree,
      confined: containsWrites,
      realPath: stage.isolation.where(site, cwd).realPath,
      notes: project.takeNotices(),
      [Symbol.dispose]: claim.release,
    };
  } catch (error) {
    claim.release();
    throw withNotices(project, error);
  }
}
