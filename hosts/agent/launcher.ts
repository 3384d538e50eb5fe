/** Starts an agent host in the stage, and serves its hook and its shell until it exits. */
import type { SluiceVerbs } from "../../cells/sluice/mod.ts";
import { stopIfAborted, WeirError } from "../../core/errors.ts";
import { absolute, createFile } from "../../core/files.ts";
import { resolveLinks } from "../../core/links.ts";
import { below } from "../../core/platform.ts";
import type { Mount } from "../../core/process/exec.ts";
import { findProgram, startFailure } from "../../core/process/program.ts";
import { loadHost } from "../../core/runtime/host.ts";
import { quote } from "../../core/shell/quote.ts";
import { join } from "../../core/std/path.ts";
import { quoted, randomName } from "../../core/text.ts";
import type { Progress } from "../../core/tool.ts";
import type { Weir } from "../../core/weir.ts";
import type { AgentHost, Launch } from "./agent_host.ts";
import { type Apart, prepareApart } from "./apart.ts";
import { serveCalls } from "./calls.ts";
import { findHost } from "./hosts/mod.ts";
import { Lines } from "./lines.ts";
import { describeStart } from "./notices.ts";
import { proofCommand, requireProof } from "./proof.ts";
import { watchReloaded } from "./reload.ts";
import { makeRunFolder } from "./run_folder.ts";
import { AgentSession } from "./session.ts";
import { findFlag } from "./settings_files.ts";
import { writeFiles, writeShims } from "./shims.ts";
import { makeStandIns } from "./stand_in.ts";
import { hostPath } from "./staged_path.ts";
import { coverUnreviewed, findUnreviewed } from "./unreviewed.ts";

/** What `launchAgent` takes. */
export interface AgentOptions {
  /** `claude`, `codex`, `gemini`, `opencode` or `pi`. */
  host: string;
  /** The sluice cell of the Weir. */
  sluice: SluiceVerbs;
  /** The host's own arguments. */
  args?: readonly string[];
  /** The folder that it starts in: absolute, or below the workspace. The default is the top. */
  cwd?: string;
  /** Ends the host, with SIGHUP or on Windows SIGTERM. */
  signal?: AbortSignal;
  /** Receives the progress of the first copy. */
  progress?: (progress: Progress) => void;
  /** Receives notices for the person. */
  onNotice?: (text: string) => void;
  /** Called just before the host gets the terminal, and Ctrl-C with it. */
  onStart?: () => void | Promise<void>;
}

/** Work to undo, last first. */
type Cleanup = (() => unknown)[];

/**
 * Runs an agent host on this process's terminal, with the stage as its project. Its shell lines pass
 * through every cell of the Weir. Resolves to the host's exit status, once its leftovers have ended.
 * Throws a `refused` error if a flag or a setting would switch Weir off.
 *
 * @example
 * ```ts ignore
 * import { createWeir, sluice, toolBreak } from "@weir/cells";
 * import { launchAgent } from "@weir/cells/agent";
 *
 * const stage = sluice({ workspace: "." });
 * await using weir = await createWeir({ cells: [stage, toolBreak()], reachable: true });
 * await launchAgent(weir, { host: "claude", sluice: stage, onNotice: console.error });
 * console.log((await stage.diff()).text);
 * ```
 */
export async function launchAgent(weir: Weir, options: AgentOptions): Promise<number> {
  const cleanup: Cleanup = [];
  try {
    return await launchWith(weir, options, cleanup);
  } finally {
    await cleanup.reduceRight<Promise<unknown>>(
      (done, step) => done.finally(step),
      Promise.resolve(),
    );
  }
}

async function launchWith(weir: Weir, options: AgentOptions, cleanup: Cleanup): Promise<number> {
  const { runtime } = weir.context;
  const { sluice, args = [], cwd, signal, progress, onNotice = () => {} } = options;
  const [name, host] = findHost(options.host);
  const flag = findFlag(args, host.refusedFlags);
  if (flag) throw refusal(host, quoted(flag));
  // On Windows npm installs a script, which only a shell finds.
  const program = runtime.os === "windows" ? name : findProgram(runtime, name);
  if (!program) {
    throw new WeirError(
      "failed",
      `Cannot start ${host.title}: ${name} is not on PATH. Install it.`,
    );
  }

  const enter = async (argv: readonly string[], mounts: Mount[], label?: string) => {
    const entrance = await sluice.enter(argv, { cwd, signal, progress, agent: { mounts, label } });
    cleanup.push(() => entrance[Symbol.dispose]());
    entrance.notes.forEach((note) => onNotice(note));
    return entrance;
  };
  // The mounts and arguments depend on the isolation, which only entering the stage tells.
  const first = await enter([program], []);
  const { workspace, tree, confined, realPath } = first;
  const start = join(confined ? workspace : tree, below(runtime.os, tree, first.cwd ?? tree) ?? "");
  const home = absolute(runtime, "~");
  const found = hostPath({ runtime, workspace, confined }, program);
  const { path } = found;
  const launch: Launch = {
    runtime,
    args,
    home,
    workspace,
    tree,
    confined,
    realPath,
    path,
    cwd: start,
  };
  const obstacle = host.obstacle?.(launch);
  if (obstacle) throw refusal(host, obstacle);

  const launcher = join(resolveLinks(runtime, weir.context.home), "agents");
  const own = makeRunFolder(runtime, launcher);
  cleanup.push(() => own[Symbol.dispose]());
  const folders = host.folders(launch);
  const apart: Apart = confined
    ? prepareApart(found.runtime, folders, own)
    : { argv: [], mounts: [] };
  const shims = writeShims(found.runtime, {
    folder: own.scripts,
    calls: own.calls,
    // The launcher would run a line outside the host's own sandbox, which in a copy is the only one.
    runsLines: confined || !host.hasSandbox?.(launch),
    confined,
    apart: apart.argv,
    git: apart.git,
  });
  const setup = await host.setUp(launch, shims);
  writeFiles(runtime, shims.folder, setup.files ?? {});
  const standIns = await makeStandIns(host, launch, own.homes, setup.added);
  cleanup.push(async () => (await standIns.finish()).forEach((warning) => onNotice(warning)));
  const unreviewed = findUnreviewed(host, launch);
  const reloaded = watchReloaded(host, launch, standIns);
  cleanup.push(() => reloaded[Symbol.dispose]());
  const covers = { ...coverUnreviewed(launch, unreviewed), ...setup.covers };
  const mounts = !confined ? [] : [
    { source: own.scripts, target: own.scripts, readOnly: true },
    ...[own.calls, own.cache].map((path) => ({ source: path, target: path })),
    ...apart.mounts,
    ...standIns.mounts,
    ...Object.entries(covers).map(([target, text], index) => {
      const source = join(own.covers, String(index));
      createFile(runtime, source, text);
      return { source, target, readOnly: true };
    }),
  ];
  // The home is read-only for the host, and it may start an MCP server through npx or uvx.
  const caches = { npm_config_cache: own.cache, UV_CACHE_DIR: own.cache };
  const variables = { ...confined && { ...caches, PATH: path }, ...standIns.env, ...setup.env };

  if (setup.proof) {
    using probe = await enter(proofCommand(program, setup.proof), mounts);
    const env = { ...probe.env, ...variables };
    await requireProof(runtime, host.title, setup.proof, { ...probe, env, signal });
  }
  const concluded = setup.proof?.conclude?.();
  const entrance = await enter(
    [program, ...(concluded ?? setup).args],
    mounts,
    [name, ...args].map(quote).join(" "),
  );
  first[Symbol.dispose]();
  const env = { ...entrance.env, ...variables };

  const terminal = await loadHost();
  const id = `${name}-${randomName(4)}`;
  const lines = new Lines(weir, launch, {
    session: id,
    started: { ...runtime.environment(), ...env },
    withheld: host.privateVariables ?? [],
    shims: shims.folder,
    onDisk: standIns.onDisk,
  });
  const attended = terminal.isTerminal("stdin") && terminal.isTerminal("stdout") &&
    !findFlag(args, host.unattendedFlags);
  const bounds = { launcher, folders };
  const session = new AgentSession({
    host,
    sluice,
    launch,
    shims,
    lines,
    bounds,
    attended,
    reloaded,
  });
  cleanup.push(
    () => lines.close(),
    () =>
      Promise.all(weir.jobs.list().filter((job) => job.session === id).map((job) => job.stop())),
    serveCalls(runtime, own.calls, (call) => session.answer(call)),
  );

  const notices = [
    ...describeStart(host, launch, shims, { unreviewed, programs: found.staged }),
    ...setup.notices ?? [],
    ...concluded?.notices ?? [],
  ];
  notices.forEach((notice) => onNotice(notice));
  await options.onStart?.();
  stopIfAborted(signal);
  const where = { cwd: entrance.cwd, env, signal: signal ?? new AbortController().signal };
  const exit = await terminal.attach(entrance.argv, where).catch((error) => {
    throw startFailure(entrance.argv[0], error);
  });
  return exit.code;
}

function refusal({ title }: AgentHost, cause: string): WeirError {
  const effect = "would switch Weir off, or take the work out of the stage";
  return new WeirError("refused", `Cannot start ${title}: ${cause} ${effect}. Leave it out.`);
}
