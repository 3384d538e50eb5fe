/** Prepares the parts of a bubblewrap sandbox that outlast one command. */
import { withLock } from "../../../core/claims.ts";
import { createFile, makePrivateFolder, readText, replaceWith } from "../../../core/files.ts";
import type { ProgramResult } from "../../../core/process/program.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { dirname, join } from "../../../core/std/path.ts";
import { homeOverlays } from "./home.ts";
import type { Sandbox, SandboxState, Site } from "./isolation.ts";
import { holdKeeper, type Keeper, NoKeeper, runInKeeper } from "./keeper.ts";
import { groundOf } from "./layers.ts";
import { type Machine, readMachine } from "./machine.ts";
import {
  type Ground,
  type Mounted,
  mountOverlays,
  type Overlay,
  refreshCommand,
} from "./overlay.ts";

/** How long the lists of mounts and sockets are trusted. */
const MACHINE_MS = 2000;

const folderOf = ({ folder }: Ground) => join(folder, "sandbox");
const missingFile = (site: Site) => join(folderOf(groundOf(site)), "missing.json");

/** Holds the stage's keeper in `state`, and mounts its overlays. What cannot be had is in `missing`. */
export async function prepareSandbox(site: Site, state: SandboxState): Promise<Sandbox> {
  const { overlaid } = site;
  const ignored = overlaid.attached().map(({ path }) => overlaid.overlayOf(path));
  const wanted = [...homeOverlays(site), ...ignored];
  const { machine, keeper, tried } = await mountInKeeper(groundOf(site), state, wanted);
  const missing = tried.filter(({ problem }) => problem)
    .map(({ path, problem }) => `a copy-on-write ${path} (${problem})`);
  if (!keeper) {
    const parts = ["home", ...ignored.map(({ path }) => path)].join(", ");
    const cause = state.problem ?? "/proc cannot be read";
    missing.push(`a copy-on-write ${parts}, shared processes and a shared loopback (${cause})`);
  }
  await saveMissing(site, missing);
  function repeats(mounts: string): boolean {
    const { lastMounts } = state;
    state.lastMounts = mounts;
    return mounts === lastMounts;
  }
  return { machine, keeper, overlays: tried.filter(({ problem }) => !problem), missing, repeats };
}

/** Holds the stage's keeper in `state`, if there can be one, and has it mount `wanted`. */
export async function mountInKeeper(
  ground: Ground,
  state: SandboxState,
  wanted: readonly Overlay[],
): Promise<{ machine?: Machine; keeper?: Keeper; tried: Mounted[] }> {
  const { runtime } = ground;
  const machine = await machineOf(runtime, state);
  if (!machine) return { tried: [] };
  return await withLock(runtime, join(folderOf(ground), "lock"), async () => {
    const keeper = await keeperOf(ground, state, machine);
    const tried = keeper ? await mountOverlays(ground, keeper, wanted, machine.mountPoints) : [];
    return { machine, keeper, tried };
  });
}

/** Runs one of Weir's own scripts at the top of an overlay. It fails if that cannot be mounted. */
export async function runInOverlay(
  ground: Ground,
  overlay: Overlay,
  script: string,
  args: readonly string[],
): Promise<ProgramResult> {
  const state: SandboxState = {};
  try {
    const { keeper, tried: [mounted] } = await mountInKeeper(ground, state, [overlay]);
    if (!keeper || mounted.problem) {
      const stderr = `it cannot be mounted (${mounted?.problem ?? state.problem})`;
      return { code: 1, stdout: "", stderr, cutShort: false };
    }
    const inView = `${refreshCommand("mount")}; cd "$1" || exit; shift; ${script}`;
    return await runInKeeper(ground.runtime, keeper, inView, mounted.view, ...args);
  } finally {
    state.keeper?.release();
  }
}

async function machineOf(runtime: Runtime, state: SandboxState): Promise<Machine | undefined> {
  if (!state.seen || performance.now() - state.seen.at > MACHINE_MS) {
    state.seen = { machine: await readMachine(runtime), at: performance.now() };
  }
  return state.seen.machine;
}

/** Takes a new hold each time, because the keeper may have been killed or the stage replaced. */
async function keeperOf(
  ground: Ground,
  state: SandboxState,
  machine: Machine,
): Promise<Keeper | undefined> {
  if (state.problem) return undefined;
  let keeper;
  try {
    keeper = await holdKeeper(ground.runtime, folderOf(ground), machine);
  } catch (error) {
    if (!(error instanceof NoKeeper)) throw error;
    state.problem = error.message;
  }
  state.keeper?.release();
  return state.keeper = keeper;
}

/** The overlays that are mounted, or before `prepareSandbox`, those that are likely to be. */
export function expectedOverlays(site: Site): readonly Overlay[] {
  return site.sandbox?.overlays ?? (readMissing(site).length > 0 ? [] : homeOverlays(site));
}

/** What the sandbox lacked when a command last ran in it. */
export function readMissing(site: Site): string[] {
  return JSON.parse(readText(site.context.runtime, missingFile(site)) || "[]");
}

async function saveMissing(site: Site, missing: string[]): Promise<void> {
  const { runtime } = site.context;
  const [path, text] = [missingFile(site), JSON.stringify(missing)];
  if (text === JSON.stringify(readMissing(site))) return;
  makePrivateFolder(runtime, dirname(path));
  await replaceWith(runtime, path, (draft) => createFile(runtime, draft, text));
}
