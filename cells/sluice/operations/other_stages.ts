/** The stages in Weir's home other than the one in use: listing them, pruning them, and finding one whose project has moved. */
import { messageOf } from "../../../core/errors.ts";
import { namesIn, treeSize } from "../../../core/files.ts";
import type { Answer } from "../../../core/result.ts";
import { quote } from "../../../core/shell/quote.ts";
import { dirname } from "../../../core/std/path.ts";
import { count, formatBytes, shorten, visible } from "../../../core/text.ts";
import { Journal } from "../apply/journal.ts";
import type { StageSummary } from "../data.ts";
import type { Project } from "../project.ts";
import { numbersOf } from "../review/file_change.ts";
import { findPending, holdsWork, type Pending } from "../review/pending.ts";
import { openStage } from "../stage/open.ts";
import { readRecord, treeOf } from "../stage/record.ts";
import type { Stage } from "../stage/stage.ts";
import type { StageStore } from "../stage/store.ts";

const UNUSED_MS = 14 * 24 * 60 * 60 * 1000;
/** A stage that stays locked for this long is reported without its pending work. */
const PATIENCE_MS = 900;

/** Calls `look` on what a store has pending. Returns undefined if it has no stage, or is busy. */
async function peek<T>(
  { settings }: Project,
  store: StageStore,
  look: (stage: Stage, pending: Pending) => T | Promise<T>,
): Promise<T | undefined> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  let isLocked = false;
  try {
    return await store.locked(async () => {
      isLocked = true;
      const folder = store.current();
      if (folder === undefined) return undefined;
      using stage = await openStage(store, folder);
      return await look(stage, await findPending(stage, settings));
    }, signal);
  } catch (error) {
    if (isLocked || !signal.aborted) throw error;
  }
}

function countPending(project: Project, store: StageStore): Promise<number | undefined> {
  return peek(project, store, (_, { files }) => numbersOf(files).length);
}

/** Lists every stage, this project's first. */
export async function stages(project: Project): Promise<Answer<{ stages: StageSummary[] }>> {
  const isOurs = ({ folder }: StageStore) => dirname(folder) === dirname(project.store.folder);
  const stores = [project.store, ...project.otherStores()]
    .sort((a, b) => Number(isOurs(b)) - Number(isOurs(a)) || (a.folder < b.folder ? -1 : 1));
  const found = [];
  for (const store of stores) {
    const folder = store.current() ?? store.restorable();
    if (folder) found.push(await summarize(project, store, folder));
  }
  const width = Math.max(0, ...found.map(({ name }) => name.length));
  const lines = found.map((summary) => stageLine(summary, width));
  return { text: lines.join("\n") || "There are no stages.", data: { stages: found } };
}

async function summarize(
  project: Project,
  store: StageStore,
  folder: string,
): Promise<StageSummary> {
  const { runtime } = store;
  const used = store.usedAt();
  const unreadable: string[] = [];
  const summary: StageSummary = {
    name: store.name,
    workspace: "",
    bytes: treeSize(runtime, store.folder, (path) => unreadable.push(path)),
    usedAt: used ? new Date(used).toISOString() : undefined,
  };
  if (unreadable.length > 0) {
    summary.problem = `Its size leaves out ${shorten(unreadable[0], 300)}, which cannot be read.`;
  }
  try {
    const record = readRecord(runtime, folder);
    const { workspace } = record;
    summary.workspace = workspace;
    if (folder === store.current()) summary.isolation = record.isolation;
    if (!runtime.lstat(workspace)) {
      summary.problem = visible(
        `${workspace} is gone. Put it back, or take the files from ${treeOf(folder, record)} ` +
          `and remove ${store.folder}. If it has moved, run this there: ${
            takeOverCommand(store, workspace)
          }`,
      );
    }
    summary.pending = await countPending(project, store);
  } catch (error) {
    summary.problem = messageOf(error);
  }
  return summary;
}

function stageLine(summary: StageSummary, nameWidth: number): string {
  const { name, workspace, bytes, isolation = "discarded", usedAt = "", pending, problem } =
    summary;
  const columns = [
    name.padEnd(nameWidth),
    (pending === undefined ? "" : `${pending} pending`).padStart(12),
    formatBytes(bytes).padStart(9),
    isolation.padEnd(10),
    usedAt.slice(0, 10).padEnd(10),
    visible(workspace),
  ];
  return columns.join("  ") + (problem ? `\n  ${problem}` : "");
}

function takeOverCommand({ name }: StageStore, workspace: string): string {
  return `weir restore --from ${quote(workspace)}${name === "default" ? "" : ` --stage ${name}`}`;
}

/** Returns notes on where else this project has work, for a verb that found none in its own stage. */
export async function workElsewhere(project: Project): Promise<string[]> {
  const named = [];
  for (const store of project.store.siblings()) {
    const pending = await countPending(project, store).catch(() => 0);
    if (pending) named.push(`${store.name} (${count(pending, "change")})`);
  }
  const notes = named.length === 0 ? [] : [
    `Other stages of this project have work: ${named.join(", ")}. Choose one with --stage NAME.`,
  ];
  return project.store.current() ? notes : [...notes, ...await orphanNotes(project)];
}

/** Returns a note for each stage with work whose project is gone, and looks like this one. */
export async function orphanNotes(project: Project): Promise<string[]> {
  const { runtime } = project.store;
  const notes = [];
  for (const store of project.otherStores()) {
    try {
      const folder = store.current();
      if (!folder || runtime.lstat(readRecord(runtime, folder).workspace)) continue;
      const here = new Set(namesIn(runtime, project.settings.workspace));
      notes.push(
        await peek(project, store, (stage, pending) => {
          const names = [...stage.base.keys()].filter((path) => path !== "" && !path.includes("/"));
          const isAlike = names.filter((name) => here.has(name)).length >= names.length / 2;
          if (!isAlike || !holdsWork(stage, pending)) return undefined;
          const { workspace } = stage.record;
          const changes = count(numbersOf(pending.files).length, "pending change");
          return visible(
            `The stage "${store.name}" of ${workspace} has ${changes}, and that folder is gone. ` +
              `If this is the same project, take it over with: ${
                takeOverCommand(store, workspace)
              }`,
          );
        }),
      );
    } catch {
      // `stages` reports a stage that cannot be opened.
    }
  }
  return notes.filter((note) => note !== undefined);
}

/** Removes the clean stages that have gone unused, and those discarded over a day ago. Any doubt keeps a stage. */
export async function prune(project: Project): Promise<void> {
  for (const store of project.otherStores()) {
    // A store that is locked is in use, and is not waited for.
    await store.locked(() => pruneStore(store), AbortSignal.timeout(20)).catch(() => {});
  }
}

async function pruneStore(store: StageStore): Promise<void> {
  const { runtime } = store;
  store.sweep();
  const isUnused = Date.now() - (store.usedAt() ?? Infinity) > UNUSED_MS;
  if (!isUnused || store.users().length > 0 || runtime.lstat(store.journalFolder)) return;
  const folder = store.current();
  if (folder) {
    if (await mustStay(store, folder)) return;
    await store.destroy(folder);
  }
  Journal.erase(runtime, store.undoFolder);
}

async function mustStay(store: StageStore, folder: string): Promise<boolean> {
  using stage = await openStage(store, folder);
  // With the real folder gone, the stage may be the only copy there is.
  if (!store.runtime.lstat(stage.real.root)) return true;
  return holdsWork(stage, await findPending(stage, { exclude: [] }));
}
