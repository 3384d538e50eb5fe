/** What `weir doctor` tries. Each probe does the real thing, and one that throws has failed. */
import type { RtkStatus } from "../../cells/rtk-backends/status.ts";
import type { Ran } from "../../cells/sluice/data.ts";
import { sluice, type SluiceSettings } from "../../cells/sluice/mod.ts";
import type { SluiceVerbs } from "../../cells/sluice/verbs.ts";
import type { WslcStatus } from "../../cells/wslc/data.ts";
import { wslc } from "../../cells/wslc/mod.ts";
import type { AnyCell } from "../../core/cell.ts";
import { causeOf, messageOf } from "../../core/errors.ts";
import { createFile, makePrivateFolder, readText, removeTree } from "../../core/files.ts";
import { findPeers } from "../../core/peers.ts";
import { hasModes, toShellPath } from "../../core/platform.ts";
import { findProgram, runProgram } from "../../core/process/program.ts";
import { answerOf } from "../../core/result.ts";
import { quote } from "../../core/shell/quote.ts";
import { join } from "../../core/std/path.ts";
import { count, listFirst, randomName, shorten } from "../../core/text.ts";
import { createWeir } from "../../core/weir.ts";
import { mcpSettings } from "../mcp/settings.ts";
import type { Invocation } from "./invocation.ts";
import type { Opened } from "./open.ts";
import { unreadSections } from "./sections.ts";
import { permissionsOf } from "./verbs/permissions.ts";

/** A `note` is about something that Weir can do without. */
export interface Finding {
  state: "ok" | "note" | "fail";
  /** What was found, and how to fix it. */
  detail: string;
  /** Set when commands would run with nothing to stop a write outside the stage. */
  unconfined?: true;
}

/** Undefined when these settings have no use for what it tries. */
type Probe = (
  opened: Opened,
  invocation: Invocation,
) => Finding | undefined | Promise<Finding | undefined>;

const ok = (detail: string): Finding => ({ state: "ok", detail });
const note = (detail: string): Finding => ({ state: "note", detail });
const fail = (detail: string): Finding => ({ state: "fail", detail });

const NAMESPACES = [
  "On Ubuntu 24.04 and later, AppArmor refuses user namespaces. To allow them, put this line in /etc/apparmor.d/bwrap:",
  `"abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }",`,
  `then run "sudo apparmor_parser -r /etc/apparmor.d/bwrap".`,
  `Elsewhere, see that "sysctl user.max_user_namespaces kernel.unprivileged_userns_clone" shows no 0.`,
].join(" ");
const OVERLAYS =
  "Those need util-linux, Linux 5.11 or later, and Weir's home on a local disk that is not itself an overlay.";

export const PROBES: Record<string, Probe> = {
  settings({ settings: { config } }) {
    mcpSettings(config);
    const unread = unreadSections(config);
    if (unread.length > 0) {
      return note(`${config.path}, of which Weir ignores: ${listFirst(unread)}`);
    }
    return ok(config.text === "" ? `the defaults, with none in ${config.path}` : config.path);
  },

  permissions(opened, { host }) {
    const { runtime } = opened.settings;
    if (runtime.name !== "deno") return undefined;
    const isInstalled = (program: string) => findProgram(runtime, program) !== undefined;
    const lacking = host.lacks(permissionsOf(opened), isInstalled);
    if (lacking.length === 0) return ok("Deno grants all that is needed");
    const advice = `Start Deno with ${lacking.map(quote).join(" ")}`;
    return runtime.os === "windows" && lacking.every((flag) => flag.startsWith("--allow-ffi"))
      ? note(`${advice}, or what a Windows program leaves running can outlive Weir`)
      : fail(advice);
  },

  home({ settings: { runtime, home } }) {
    const trial = join(home, `doctor-${randomName()}`);
    try {
      makePrivateFolder(runtime, home);
      createFile(runtime, trial, "");
      runtime.remove(trial);
    } catch (error) {
      return fail(`Cannot write in ${home}: ${causeOf(error)}. Set WEIR_HOME to another folder.`);
    }
    const shared = hasModes(runtime.os) && runtime.lstat(runtime.realPath(home)!)!.mode & 0o077;
    return shared ? note(`Others can look in it. Run: chmod 700 ${quote(home)}`) : ok(home);
  },

  async workspace({ cells }) {
    const status = await (cells.sluice as SluiceVerbs | undefined)?.status();
    if (!status) return undefined;
    const { workspace, pending, tree } = status.data;
    return ok(`${workspace}, ${tree ? `${count(pending, "change")} pending` : "not yet staged"}`);
  },

  async stage(opened, { signal }) {
    if (!opened.cells.sluice) return undefined;
    const { isolation, isConfined } = await rehearse(opened, {}, signal);
    const done = `a trial change was made and applied, in ${isolation} isolation`;
    return isConfined ? ok(done) : { ...ok(`${done}, which is no sandbox here`), unconfined: true };
  },

  async bubblewrap(opened, { signal }) {
    if (!opened.cells.sluice || opened.settings.runtime.os !== "linux") return undefined;
    let trial;
    try {
      trial = await rehearse(opened, { isolation: "bubblewrap" }, signal);
    } catch (error) {
      const isInstalled = findProgram(opened.settings.runtime, "bwrap") !== undefined;
      return note(isInstalled ? `${messageOf(error)} ${NAMESPACES}` : messageOf(error));
    }
    if (!trial.isConfined) {
      return fail("It ran a script that then wrote outside the project. Install it again.");
    }
    const confines = "it confines commands: a script could not change a file outside the project";
    if (trial.missing.length === 0) return ok(confines);
    return note(`${confines}. It lacks ${trial.missing.join("; ")}. ${OVERLAYS}`);
  },

  async git({ cells, settings: { runtime } }, { signal }) {
    if (!cells.sluice) return undefined;
    const git = findProgram(runtime, "git");
    if (!git) return note("It is not on PATH. Install it if your projects are repositories.");
    const { code, stdout, stderr } = await runProgram(runtime, [git, "--version"], { signal });
    return code === 0 ? ok(stdout.trim()) : fail(`${git} fails: ${shorten(stderr.trim(), 200)}`);
  },

  async rtk({ weir, cells }, { signal }) {
    if (!cells["rtk-backends"]) return undefined;
    const answer = answerOf(await weir.command("/rtk-backends check", { signal }));
    const { state, detail } = answer.data as RtkStatus;
    return state === "ready" ? ok(detail) : note(`${detail} (Weir works without it.)`);
  },

  async wslc({ weir, cells }, { signal }) {
    if (!cells.wslc) return undefined;
    const answer = answerOf(await weir.command("/wslc", { signal }));
    const { problem, version, name, changed } = answer.data as WslcStatus;
    if (problem) return fail(problem);
    return changed.length > 0
      ? fail(`The sandbox was made with other settings. Run: weir wslc rm ${quote(name)}`)
      : ok(`${version} answers`);
  },

  async processes({ settings: { runtime, home } }) {
    await using _listener = await createWeir({ cells: [], runtime, home, reachable: true });
    const peers = findPeers(runtime, home);
    const replies = await Promise.all(peers.map((peer) => peer.ask("/jobs")));
    const silent = peers.filter((_, index) => !replies[index]).map(({ pid }) => pid);
    if (silent.includes(runtime.pid)) {
      return fail("A break cannot get through. Set WEIR_HOME to a folder on a local disk.");
    }
    return silent.length > 0
      ? note(`These do not answer, and may be suspended: ${silent.join(", ")}`)
      : ok(`breaks and approvals get through; ${peers.length - 1} running`);
  },
};

interface Trial {
  isolation: string;
  /** Whether a script tried to change a real file outside the project, and could not. */
  isConfined: boolean;
  missing: readonly string[];
}

/** Takes a project of one file through Weir's main job, with the person's settings. */
async function rehearse(
  { cells, settings: { runtime, home, config } }: Opened,
  settings: Partial<SluiceSettings>,
  signal: AbortSignal,
): Promise<Trial> {
  const folder = join(home, `doctor-${randomName()}`);
  const workspace = join(folder, "project");
  const file = join(workspace, "trial");
  const outside = join(folder, "outside");
  try {
    makePrivateFolder(runtime, workspace);
    createFile(runtime, file, "before\n");
    createFile(runtime, outside, "before\n");
    // In a script, where the gate cannot see it.
    createFile(runtime, join(workspace, "trial.sh"), 'echo after > "$1"; echo after > trial\n');
    const cell = sluice({ workspace, exclude: [], allow_paths: [], ...settings });
    const all: AnyCell[] = cells.wslc ? [cell, wslc({ persistent: false })] : [cell];
    await using weir = await createWeir({
      cells: all,
      runtime,
      config,
      home: join(folder, "home"),
    });
    const input = { command: `sh trial.sh ${quote(toShellPath(runtime.os, outside))}` };
    const ran = answerOf(await weir.call("sluice_run", input, { operator: true, signal }));
    const { exitCode, isolation } = ran.data as Ran;
    if (exitCode !== 0) throw new Error(`A trial command failed: ${ran.text}`);
    if (readText(runtime, file) !== "before\n") throw new Error("A trial reached the real folder.");
    await cell.apply("all");
    if (readText(runtime, file) !== "after\n") throw new Error("A trial change did not land.");
    const { missing = [] } = (await cell.status({ drift: false })).data;
    return { isolation, isConfined: readText(runtime, outside) === "before\n", missing };
  } finally {
    removeTree(runtime, folder);
  }
}
