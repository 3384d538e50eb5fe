/** Starts an agent host in the stage, and serves its hook and its shell until it exits. */
import type { SluiceVerbs } from "../../cells/sluice/mod.ts";
import { claim, liveClaims } from "../../core/claims.ts";
import { stopIfAborted, WeirError } from "../../core/errors.ts";
import {
  absolute,
  makePrivateFolder,
  namesIn,
  removeTree,
  resolveLinks,
} from "../../core/files.ts";
import { below } from "../../core/platform.ts";
import type { Mount } from "../../core/process/exec.ts";
import { findProgram, startFailure } from "../../core/process/program.ts";
import { loadHost } from "../../core/runtime/host.ts";
import type { Environment, Runtime } from "../../core/runtime/mod.ts";
import { basename, join } from "../../core/std/path.ts";
import { listFirst, quoted, randomName } from "../../core/text.ts";
import type { Progress } from "../../core/tool.ts";
import type { Weir } from "../../core/weir.ts";
import type { AgentHost, HostFolder, Launch, Setup } from "./agent_host.ts";
import { prepareApart } from "./apart.ts";
import { serveCalls } from "./calls.ts";
import { findHost } from "./hosts/mod.ts";
import { Lines } from "./lines.ts";
import { copyLogin } from "./logins.ts";
import { proofCommand, requireProof } from "./proof.ts";
import { AgentSession } from "./session.ts";
import { findFlag } from "./settings_files.ts";
import { writeFiles, writeShims } from "./shims.ts";
import { linkStandIn, mountStandIn } from "./stand_in.ts";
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
  /** Hangs the host up. */
  signal?: AbortSignal;
  /** Takes the progress of the first copy. */
  progress?: (progress: Progress) => void;
  /** Takes what the person should know. The host gets the terminal once the promise has resolved. */
  onNotice?: (text: string) => void | Promise<void>;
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

  const notices: string[] = [];
  const enter = async (argv: readonly string[], mounts: Mount[]) => {
    const entrance = await sluice.enter(argv, { cwd, signal, progress, agent: { mounts } });
    cleanup.push(() => entrance[Symbol.dispose]());
    notices.push(...entrance.notes);
    return entrance;
  };
  const first = await enter([program], []);
  const { workspace, tree, confined } = first;
  const start = join(confined ? workspace : tree, below(runtime.os, tree, first.cwd ?? tree) ?? "");
  const home = absolute(runtime, "~");
  const launch: Launch = { runtime, args, home, workspace, tree, confined, cwd: start };
  const obstacle = host.obstacle?.(launch);
  if (obstacle) throw refusal(host, obstacle);
  const unreviewed = findUnreviewed(host, launch);

  const launcher = join(resolveLinks(runtime, weir.context.home), "agents");
  const own = makeRunFolder(runtime, launcher, cleanup);
  const places = {
    calls: join(own, "calls"),
    scripts: join(own, "bin"),
    cache: join(own, "cache"),
  };
  for (const path of Object.values(places)) makePrivateFolder(runtime, path);
  const folders = host.folders(launch);
  const apart = confined ? prepareApart(runtime, folders, places) : { argv: [], mounts: [] };
  const shims = writeShims(runtime, {
    folder: places.scripts,
    calls: places.calls,
    // The launcher would run a line outside the host's own sandbox, which in a copy is the only one.
    runsLines: confined || !host.hasSandbox?.(launch),
    confined,
    apart: apart.argv,
  });
  const setup = host.setUp(launch, shims);
  writeFiles(runtime, shims.folder, setup.files ?? {});
  const standIns = await replaceFolders(host, launch, { folders, setup, own, cleanup, onNotice });
  const mounts = !confined ? [] : [
    { source: places.scripts, target: places.scripts, readOnly: true },
    ...[places.calls, places.cache].map((path) => ({ source: path, target: path })),
    ...apart.mounts,
    ...standIns.mounts,
    ...coverUnreviewed(launch, unreviewed, join(own, "covers")),
  ];
  const entrance = await enter([program, ...setup.args], mounts);
  // The home is read-only for the host, and it may start an MCP server through npx or uvx.
  const caches = confined ? { npm_config_cache: places.cache, UV_CACHE_DIR: places.cache } : {};
  const env = { ...entrance.env, ...caches, ...standIns.env, ...setup.env };

  if (setup.proof) {
    const probe = await enter(proofCommand(program, setup.proof), mounts);
    await requireProof(runtime, host.title, setup.proof, { ...probe, env, signal });
  }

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
  const session = new AgentSession({ host, sluice, launch, shims, lines, bounds, attended });
  cleanup.push(
    () => lines.close(),
    () =>
      Promise.all(weir.jobs.list().filter((job) => job.session === id).map((job) => job.stop())),
    serveCalls(runtime, places.calls, (call) => session.answer(call)),
  );

  notices.push(...describeStart(host, launch, shims.line, unreviewed), ...setup.notices ?? []);
  for (const notice of notices) await onNotice(notice);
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

/** Makes this run's folder, and removes those of launchers that were killed. */
function makeRunFolder(runtime: Runtime, launcher: string, cleanup: Cleanup): string {
  const [claims, runs] = [join(launcher, "claims"), join(launcher, "runs")];
  const id = randomName();
  const presence = claim(runtime, claims, id);
  cleanup.push(presence.release, () => removeTree(runtime, join(runs, id)));
  // Runs are listed first, because a claim comes before its folder.
  const names = namesIn(runtime, runs);
  const alive = liveClaims<string>(runtime, claims).map(({ data }) => data);
  for (const name of names) if (!alive.includes(name)) removeTree(runtime, join(runs, name));
  return join(runs, id);
}

/** Gives the host stand-ins for its folders. In a copy it keeps the real ones, unless it must find a file of Weir's. */
async function replaceFolders(
  host: AgentHost,
  { runtime, confined }: Launch,
  { folders, setup, own, cleanup, onNotice }: {
    folders: HostFolder[];
    setup: Setup;
    own: string;
    cleanup: Cleanup;
    onNotice: NonNullable<AgentOptions["onNotice"]>;
  },
) {
  const mounts: Mount[] = [];
  let env: Environment = {};
  const replaced = (confined ? folders : folders.slice(0, setup.added ? 1 : 0))
    .map((folder, index) => ({
      folder,
      standIn: join(own, `home-${index}`, basename(folder.path)),
    }));
  for (const [index, { folder, standIn }] of replaced.entries()) {
    const added = index === 0 && setup.added || {};
    if (confined) mounts.push(...mountStandIn(runtime, folder, standIn, added));
    else {
      linkStandIn(runtime, folder, standIn, added);
      env = host.moveFolder!(standIn);
    }
    for (const file of folder.logins ?? []) {
      const real = file.realPath ?? join(folder.path, file.name);
      const login = await copyLogin(runtime, real, join(standIn, file.name), file);
      cleanup.push(async () => {
        const warning = await login.finish();
        if (warning) await onNotice(warning);
      });
    }
  }
  const onDisk = (path: string) =>
    replaced.flatMap(({ folder, standIn }) => {
      const rest = below(runtime.os, folder.path, path);
      return rest === undefined ? [] : join(standIn, rest);
    })[0] ?? path;
  return { mounts, env, onDisk };
}

function describeStart(
  { title }: AgentHost,
  { confined, tree }: Launch,
  lineShim: string | undefined,
  unreviewed: readonly string[],
): string[] {
  const notices = [`${title} works in the stage. Nothing lands until you apply it.`];
  if (!confined) {
    notices.push(
      `The stage is a plain copy, at ${tree}. Its conversations belong to that folder.`,
      lineShim
        ? "A copy is no sandbox: a script can still write outside it, read your secrets and reach Weir."
        : `${title} runs its commands itself, under its own sandbox settings. So rtk, jobs and break do not apply, ` +
          "the gate depends on a hook, and it cannot see what is typed into an open shell.",
    );
  }
  if (unreviewed.length > 0) {
    const effect = confined ? `${title} gets the real version, read-only` : `${title} will obey it`;
    notices.push(`The stage differs from the project in ${listFirst(unreviewed)}. ${effect}.`);
  }
  return notices;
}
