/**
 * Nothing keeps a script in a copy from writing the real folder by its path. This notices when one
 * has, by comparing the folder before and after a command.
 */
import { errorCode } from "../../../core/errors.ts";
import type { Stat } from "../../../core/runtime/mod.ts";
import { SEPARATOR } from "../../../core/std/path.ts";
import { listFirst } from "../../../core/text.ts";
import { sleep } from "../../../core/wait.ts";
import { runsNoScript } from "../plain_lines.ts";
import { isDependency } from "../stage/ignore_rules.ts";
import { childOf, parentOf } from "../stage/paths.ts";
import type { Site } from "./isolation.ts";

/** Git changes these when it only reads or fetches, as an editor makes it do all the time. */
const GIT_NOISE =
  /(^|\/)\.git\/(?!(HEAD|config|packed-refs|refs|hooks)(\/|$))|\.git\/refs\/remotes$/;

/**
 * `paths` are always watched. Beyond them, the search goes on until `ms` have passed. Below their top,
 * dependency folders are watched only while fewer than `withDependencies` paths are.
 */
const BUDGET = { paths: 5000, ms: 150, withDependencies: 1000 };

/** After this many folders, other calls get their turn. */
const PAUSE_EVERY = 250;

const FOLDER = "folder";

/** For each folder that was listed, the state of each of its entries by name. */
type Listing = Map<string, Map<string, string>>;

/** Looks at the real folder. The returned function looks again, and returns a note if it has changed. */
export async function watchRealFolder(
  site: Site,
  command: string,
): Promise<() => Promise<string[]>> {
  if (runsNoScript(command)) return () => Promise.resolve([]);
  const { listing, isWhole } = await listShallowFirst(site);
  return async () => {
    const changed = await changesSince(site, listing);
    if (changed.length === 0) return [];
    const which = isWhole
      ? "Changed"
      : "The folder is too large to check it all. Changed, at least";
    return [
      "The real folder changed while this command ran. If the command did that, it wrote outside the " +
      `stage, and no review or undo covers it. ${which}: ${listFirst(changed, 8)}`,
    ];
  };
}

async function listShallowFirst(site: Site): Promise<{ listing: Listing; isWhole: boolean }> {
  const listing: Listing = new Map();
  const deadline = performance.now() + BUDGET.ms;
  const [own, dependencies] = [[""], [] as string[]];
  let paths = 0;
  async function add(folder: string): Promise<void> {
    if (listing.size % PAUSE_EVERY === PAUSE_EVERY - 1) await sleep(0);
    const entries = entriesOf(site, folder);
    listing.set(folder, entries);
    paths += entries.size;
    const queue = isDependency(folder) ? dependencies : own;
    for (const [name, state] of entries) if (state === FOLDER) queue.push(childOf(folder, name));
  }

  for (const folder of own) {
    if (paths > BUDGET.paths && performance.now() > deadline) return { listing, isWhole: false };
    await add(folder);
  }
  for (const folder of dependencies) {
    if (paths > BUDGET.withDependencies) break;
    await add(folder);
  }
  return { listing, isWhole: true };
}

async function changesSince(site: Site, listing: Listing): Promise<string[]> {
  const changed = [];
  const replaced = new Set<string>();
  let listed = 0;
  for (const [folder, before] of listing) {
    if (++listed % PAUSE_EVERY === 0) await sleep(0);
    // A folder that is gone is named once, not with all that it held.
    if (replaced.has(folder) || replaced.has(parentOf(folder))) {
      replaced.add(folder);
      continue;
    }
    const after = entriesOf(site, folder);
    for (const name of new Set([...before.keys(), ...after.keys()])) {
      if (before.get(name) === after.get(name)) continue;
      const path = childOf(folder, name);
      replaced.add(path);
      if (before.has(name) || after.get(name) !== FOLDER) changed.push(path);
      else changed.push(...filesOfNewFolder(site, path));
    }
  }
  return changed.sort();
}

/** A few files are named. More than that are named by their folder. */
function filesOfNewFolder(site: Site, folder: string): string[] {
  const entries = [...entriesOf(site, folder)];
  if (entries.length === 0 || entries.length > 3) return [`${folder}/`];
  return entries.flatMap(([name, state]) =>
    state === FOLDER ? filesOfNewFolder(site, childOf(folder, name)) : childOf(folder, name)
  );
}

function entriesOf({ context: { runtime }, workspace }: Site, folder: string): Map<string, string> {
  const full = [workspace, ...folder === "" ? [] : folder.split("/")].join(SEPARATOR);
  const mayBeGit = folder.includes(".git");
  const entries = new Map<string, string>();
  for (const name of unlessSystemError(() => runtime.list(full)) ?? []) {
    const path = full + SEPARATOR + name;
    if (mayBeGit && GIT_NOISE.test(childOf(folder, name))) continue;
    const stat = unlessSystemError(() => runtime.lstat(path));
    if (stat) entries.set(name, stateOf(stat));
  }
  return entries;
}

function stateOf({ type, mode, size, mtime, ctime, ino, links = 1 }: Stat): string {
  if (type === "folder") return FOLDER;
  // A file's ctime moves when it gains a name anywhere, as when pnpm links its store into the stage.
  return `${mode} ${size} ${mtime} ${ino} ${links > 1 ? "" : ctime}`;
}

/** A path that is gone, closed or too long must not fail the command that is being watched. */
function unlessSystemError<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
  }
}
