/** Plans what a landing does to the real files, the real index and the base. It touches none of them. */
import type { Update } from "../apply/updates.ts";
import { diffTrees, type Entry, type EntryChange, modeOf, writeObject } from "../git/objects.ts";
import type { IndexEntry } from "../git/real.ts";
import type { ShownConflict } from "../listing.ts";
import { type Item, itemOf, same } from "../stage/item.ts";
import { ancestorsOf } from "../stage/paths.ts";
import { unreadable } from "../stage/problem.ts";
import type { Stage } from "../stage/stage.ts";
import { absorb, carry } from "./carry.ts";
import { type CommitHistory, inWorkspace } from "./history.ts";
import { Versions } from "./versions.ts";

export interface Checkout {
  updates: Update[];
  index: EntryChange[];
  conflicts: ShownConflict[];
}

type Refused = Omit<ShownConflict, "path">;

/** One file that the landing changes. */
interface Landing {
  /** From the repository's top. */
  name: string;
  /** In the workspace. */
  path: string;
  /** From the real HEAD to the new tip. */
  real?: EntryChange;
  /** From the stage's start to its HEAD. Without a replay, the two are the same. */
  staged?: EntryChange;
  /** What each of the stage's commits made of it. */
  committed: (Item | undefined)[];
}

/** `isLeftOut` says whether the stage does not hold a path, which must then not be written. */
export async function planCheckout(
  history: CommitHistory,
  tip: string,
  isLeftOut: (path: string) => boolean,
): Promise<Checkout> {
  const { stage, scratch, real, commits } = history;
  const [inReal, inStage, index] = await Promise.all([
    diffTrees(scratch, real.head.commit, tip),
    diffTrees(scratch, history.start, history.head.commit),
    real.readIndex(),
  ]);
  const staged = inReal.map(({ path }) => ({ path, to: index.get(path)?.entry }));
  const committed = commits.flatMap(({ changes }) => changes);
  const versions = await Versions.read(history, [...inReal, ...inStage, ...staged, ...committed]);

  const plan: Checkout = { updates: [], index: [], conflicts: [] };
  const files = new Map<string, Landing>();
  for (const [side, changes] of [["real", inReal], ["staged", inStage]] as const) {
    for (const change of changes) {
      const [name, path] = [change.path, inWorkspace(stage, change.path)];
      if (path !== undefined) {
        files.set(name, { name, path, committed: [], ...files.get(name), [side]: change });
      } else if (side === "real") {
        plan.conflicts.push({ path: name, reason: "it is outside the workspace" });
      }
    }
  }
  for (const { path, to } of committed) files.get(path)?.committed.push(versions.item(to));

  for (const file of files.values()) {
    const { name, path } = file;
    const unfit = file.real && whyUnfit(file, versions, index.get(name), isLeftOut);
    const update = unfit ? { reason: unfit } : tryPlanFile(stage, versions, file);
    const entry = "reason" in update ? update : await planEntry(history, versions, file, index);
    if (entry && "reason" in entry) plan.conflicts.push({ path, ...entry });
    else if (entry) plan.index.push(entry);
    if (!("reason" in update)) plan.updates.push(update);
  }
  plan.conflicts.push(...crowdedEntries(stage, plan.index, index));
  return { ...plan, updates: withFolders(stage, plan.updates) };
}

function whyUnfit(
  { name, path }: Landing,
  versions: Versions,
  indexed: IndexEntry | undefined,
  isLeftOut: (path: string) => boolean,
): string | undefined {
  if (name.includes("\ufffd")) return "its name is not UTF-8";
  if (isLeftOut(path)) return "it was left out of the stage";
  if (indexed?.isUnmerged) return "it has an unresolved conflict in the real index";
  if (indexed?.isHidden) return "the real index marks it skip-worktree or assume-unchanged";
  const conversion = versions.conversion(name);
  return conversion && `git converts it with ${conversion}, which a landing does not run`;
}

function tryPlanFile(stage: Stage, versions: Versions, file: Landing): Update | Refused {
  try {
    return planFile(stage, versions, file);
  } catch (error) {
    return unreadable(file.path, error);
  }
}

function planFile(
  stage: Stage,
  versions: Versions,
  file: Landing,
): Update | Refused {
  const { name, path, real, staged, committed } = file;
  const [base, inStage] = [stage.base.get(path), stage.tree.item(path)];
  const [start, head] = [versions.item(staged?.from), versions.item(staged?.to)];
  // The base holds the edits that were uncommitted when the file was copied into the stage.
  const oldBase = versions.stored(name, base, start);
  const newBase = absorb({ before: start, after: head, edited: oldBase }, committed);
  const update: Update = { path, group: path };
  if (staged) update.base = { item: versions.onDisk(name, newBase.item, [base, inStage]) };
  if (!real) return update;

  const onDisk = stage.real.item(path);
  const before = versions.item(real.from);
  const edited = versions.stored(name, onDisk, before);
  let result = carry({ before, after: versions.item(real.to), edited });
  if ("reason" in result && staged && newBase.isSafe) {
    result = carry({ before: oldBase, after: newBase.item, edited });
  }
  if ("reason" in result) {
    const lead = "the real file has uncommitted edits: ";
    return { reason: lead + result.reason, shown: result.shown && lead + result.shown };
  }
  const isUnchanged = same(result.item, edited);
  const to = isUnchanged ? onDisk : versions.onDisk(name, result.item, [onDisk, inStage]);
  return { ...update, from: onDisk, to };
}

/** The index follows the commits, and keeps whatever the person had staged. */
async function planEntry(
  { scratch }: CommitHistory,
  versions: Versions,
  { name, real, committed }: Landing,
  index: ReadonlyMap<string, IndexEntry>,
): Promise<EntryChange | Refused | undefined> {
  const from = index.get(name)?.entry;
  if (!real || from === real.to) return undefined;
  if (from === real.from) return real;
  const [before, after, edited] = [real.from, real.to, from].map((entry) => versions.item(entry));
  const { item, isSafe } = absorb({ before, after, edited }, committed);
  if (!isSafe) {
    return { reason: "the real index has a staged edit that the commits would overwrite" };
  }
  if (same(item, after)) return { path: name, from, to: real.to };
  const entryOf = async (item: Item): Promise<Entry> => {
    const mode = item.mode === after?.mode ? modeOf(real.to!) : modeOf(from!);
    return `${mode} ${await writeObject(scratch, "blob", item.read())}`;
  };
  return { path: name, from, to: item && await entryOf(item) };
}

/** Git would drop a staged file that is where a new one needs a folder, or inside a new one. */
function crowdedEntries(
  stage: Stage,
  changes: readonly EntryChange[],
  index: ReadonlyMap<string, IndexEntry>,
): ShownConflict[] {
  const added = new Set(changes.filter(({ from }) => !from).map(({ path }) => path));
  if (added.size === 0) return [];
  const removed = new Set(changes.filter(({ to }) => !to).map(({ path }) => path));
  const folders = new Set([...added].flatMap(ancestorsOf));
  return [...index.keys()].filter((name) => !removed.has(name)).flatMap((name) => {
    const isInTheWay = folders.has(name) || ancestorsOf(name).some((above) => added.has(above));
    const reason =
      "it is staged in the real index, and in the way of a file or folder that the commits add";
    return isInTheWay ? [{ path: inWorkspace(stage, name) ?? name, reason }] : [];
  });
}

/** Git stores no folders. They are made for the files that arrive, and go when the stage's have gone. */
function withFolders({ tree, real }: Stage, files: readonly Update[]): Update[] {
  const updates = new Map(files.map((update) => [update.path, update]));
  const above = (wanted: (update: Update) => unknown) =>
    new Set(files.filter(wanted).flatMap(({ path }) => ancestorsOf(path)));
  const folderIn = (side: Stage["tree"], path: string) =>
    side.item(path)?.type === "folder" ? side.item(path) : undefined;

  const [inReal, inBase] = [above(({ to }) => to), above(({ base }) => base?.item)];
  for (const path of new Set([...inReal, ...inBase])) {
    const folder = folderIn(real, path) ?? folderIn(tree, path) ?? itemOf("folder", 0o755);
    const update = { ...updates.get(path) ?? { path, group: `${path}/`, implied: true } };
    if (inReal.has(path) && !update.to) update.to = folder;
    if (inBase.has(path)) update.base = { item: folder };
    updates.set(path, update);
  }
  for (const path of above(({ from, to }) => from && !to)) {
    const from = folderIn(real, path);
    if (updates.has(path) || !from || folderIn(tree, path)) continue;
    updates.set(path, { path, from, group: `${path}/`, implied: true, base: {} });
  }
  return [...updates.values()];
}
