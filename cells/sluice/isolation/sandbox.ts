/** Gets the parts of a bubblewrap sandbox that outlast one command ready. */
import { withLock } from "../../../core/claims.ts";
import { createFile, readText } from "../../../core/files.ts";
import { join } from "../../../core/std/path.ts";
import { homeOverlays } from "./home.ts";
import type { Sandbox, SandboxState, Site } from "./isolation.ts";
import { holdKeeper, type Keeper, NoKeeper } from "./keeper.ts";
import { stageFolder } from "./layers.ts";
import { type Machine, readMachine } from "./machine.ts";
import { mountOverlays, type Overlay } from "./overlay.ts";

/** How long the lists of mounts and sockets are trusted. */
const MACHINE_MS = 2000;

const folderOf = (site: Site) => join(stageFolder(site), "sandbox");

/** Holds the stage's keeper in `state`, and mounts its overlays. What cannot be had is in `missing`. */
export async function prepareSandbox(
  site: Site,
  state: SandboxState,
  wanted: readonly Overlay[] = homeOverlays(site),
): Promise<Sandbox> {
  const { runtime } = site.context;
  const folder = folderOf(site);
  const machine = await machineOf(site, state);
  return await withLock(runtime, join(folder, "lock"), async () => {
    const keeper = machine && await keeperOf(site, state, machine);
    const tried = keeper ? await mountOverlays(site, keeper, wanted, machine.mountPoints) : [];
    const missing = tried.filter(({ problem }) => problem)
      .map(({ path, problem }) => `a copy-on-write ${path} (${problem})`);
    if (!keeper) {
      const cause = state.problem ?? "/proc cannot be read";
      missing.push(`a copy-on-write home, shared processes and a shared loopback (${cause})`);
    }
    saveMissing(site, missing);
    return { machine, keeper, overlays: tried.filter(({ problem }) => !problem), missing };
  });
}

async function machineOf(site: Site, state: SandboxState): Promise<Machine | undefined> {
  if (!state.seen || performance.now() - state.seen.at > MACHINE_MS) {
    state.seen = { machine: await readMachine(site.context.runtime), at: performance.now() };
  }
  return state.seen.machine;
}

/** Takes a new hold each time, because the keeper may have been killed or the stage replaced. */
async function keeperOf(
  site: Site,
  state: SandboxState,
  { uid }: Machine,
): Promise<Keeper | undefined> {
  if (state.problem) return undefined;
  const earlier = state.keeper;
  try {
    state.keeper = await holdKeeper(site.context.runtime, folderOf(site), uid);
  } catch (error) {
    if (!(error instanceof NoKeeper)) throw error;
    state.keeper = undefined;
    state.problem = error.message;
  }
  earlier?.release();
  return state.keeper;
}

/** The overlays that are mounted, or before `prepareSandbox`, those that are likely to be. */
export function expectedOverlays(site: Site): readonly Overlay[] {
  return site.sandbox?.overlays ?? (readMissing(site).length > 0 ? [] : homeOverlays(site));
}

/** What the sandbox lacked when a command last ran in it. */
export function readMissing(site: Site): string[] {
  return JSON.parse(readText(site.context.runtime, join(folderOf(site), "missing.json")) || "[]");
}

function saveMissing(site: Site, missing: string[]): void {
  const { runtime } = site.context;
  const [path, text] = [join(folderOf(site), "missing.json"), JSON.stringify(missing)];
  if (text === JSON.stringify(readMissing(site))) return;
  runtime.remove(path);
  createFile(runtime, path, text);
}
