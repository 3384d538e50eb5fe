/** Brings back discarded changes, a discarded stage, or the stage of a project that has moved. */
import { WeirError } from "../../../core/errors.ts";
import { absolute, makePrivateFolder } from "../../../core/files.ts";
import { resolveLinks } from "../../../core/links.ts";
import type { Answer } from "../../../core/result.ts";
import { basename, join } from "../../../core/std/path.ts";
import { listFirst, quoted, visible } from "../../../core/text.ts";
import { Journal } from "../apply/journal.ts";
import { transact } from "../apply/transaction.ts";
import { namedPaths, reversed } from "../apply/updates.ts";
import { findOuter } from "../git/outer.ts";
import { traitsOf } from "../isolation/traits.ts";
import { answerOrRefuse, conflictLines } from "../listing.ts";
import type { Project } from "../project.ts";
import { findPending, renumber } from "../review/pending.ts";
import { openStage } from "../stage/open.ts";
import { readRecord } from "../stage/record.ts";
import type { Stage } from "../stage/stage.ts";
import { StageStore } from "../stage/store.ts";
import type { RestoreOptions } from "../verbs.ts";
import { contentsOf, putAway } from "./discard.ts";

type Restored = Answer<{ tree: string }>;

export function restore(project: Project, options: RestoreOptions): Promise<Restored> {
  const { store } = project;
  if (options.from !== undefined) makePrivateFolder(store.runtime, store.folder);
  return project.withStage(options, async (stage) => {
    if (options.from !== undefined) return await takeOver(project, stage, options.from);
    using dropped = stage && Journal.read(store.runtime, stage.droppedFolder);
    if (dropped) return await restoreChanges(project, stage!, dropped);
    const folder = store.restorable();
    if (!folder) {
      throw new WeirError(
        "refused",
        "There is no stage to bring back, and no discarded change. A discarded stage is kept for a day, if it held work.",
      );
    }
    store.refuseIfInUse("bring back the discarded stage");
    using wanted = await openStage(store, folder);
    const lines = ["Brought back the discarded stage.", ...await makeRoom(project, stage)];
    await store.bringBack(folder);
    store.log({ event: "restored", detail: "the discarded stage" });
    project.context.bus.emit("sluice:restored", { paths: [], whole: true });
    return { text: lines.join("\n"), data: { tree: wanted.tree.root } };
  });
}

/** Moves here the stage that was left behind when the project's folder moved. */
async function takeOver(
  project: Project,
  stage: Stage | undefined,
  from: string,
): Promise<Restored> {
  const { store, settings, context: { runtime, home } } = project;
  const oldPath = resolveLinks(runtime, absolute(runtime, from));
  const refuse = (cause: string) =>
    new WeirError("refused", `Cannot take over the stage of ${quoted(oldPath)}: ${cause}.`);
  if (runtime.lstat(oldPath)) throw refuse("that folder still exists, so use the stage there");
  const old = StageStore.of(runtime, resolveLinks(runtime, home), oldPath, store.name);
  const missing = `it has none named ${quoted(store.name)}. "weir stages" lists them all`;
  if (!old.exists) throw refuse(missing);

  return await old.locked(async () => {
    const folder = old.current();
    if (!folder) throw refuse(missing);
    for (const each of [old, store]) each.refuseIfInUse("take over the stage");
    const { outer, isolation } = readRecord(runtime, folder);
    if (outer?.prefix !== findOuter(runtime, settings.workspace)?.prefix) {
      throw refuse(
        "this folder has another place in its repository. Move it back, and apply there",
      );
    }
    // A stage that cannot be opened stays where it is.
    (await openStage(old, folder))[Symbol.dispose]();
    const lines = [
      `Took over the stage of ${visible(oldPath)}.`,
      ...await makeRoom(project, stage),
    ];
    for (const path of [folder, old.journalFolder, old.undoFolder]) {
      const target = join(store.folder, basename(path));
      if (runtime.lstat(path) && !runtime.lstat(target)) runtime.rename(path, target);
    }
    await runtime.syncFolder(store.folder);
    using moved = await project.open(store.current()!);
    if (traitsOf(isolation).rewritesPaths) {
      lines.push("The stage has moved too, so make any venv or build folder in it again.");
    }
    store.log({ event: "restored", detail: `the stage of ${oldPath}` });
    project.context.bus.emit("sluice:restored", { paths: [], whole: true });
    return { text: lines.join("\n"), data: { tree: moved.tree.root } };
  });
}

/** Discards the stage in use, so that another can take its place. One with any change in it can be restored. */
async function makeRoom(project: Project, stage: Stage | undefined): Promise<string[]> {
  if (!stage) return [];
  const contents = await contentsOf(project, stage, await findPending(stage, project.settings));
  const keep = contents === "work" || contents === "ignored";
  const leftovers = await putAway(project, stage, keep);
  return keep
    ? ['The stage that it replaces held work too: for a day, "weir restore" brings that back.']
    : leftovers;
}

/** Reverses the updates of a discarded selection. */
async function restoreChanges(
  { context, store, settings }: Project,
  stage: Stage,
  dropped: Journal,
): Promise<Restored> {
  const { numbers: revival, opened = [] } = dropped.notes;
  await renumber(stage, settings);
  const kept = opened.filter(([, why]) => why === "kept");
  await stage.save({ coverage: stage.coverage.open(kept) });
  const { done, conflicts } = await transact(store, stage, "sync", dropped.updates.map(reversed));
  const paths = namedPaths(done);
  const wasOpened = new Map(opened);
  const named = [
    ...opened.filter(([, why]) => why === "named").map(([path]) => path),
    ...paths.filter((path) => wasOpened.get(path) === "related"),
  ];
  await renumber(stage, settings, { revival, named });
  const hasStage = store.restorable() !== undefined;
  // After a conflict the journal stays, for another try. But not if there is a discarded stage,
  // because `restore` would then never reach that.
  if (conflicts.length === 0 || hasStage) await dropped.end();

  const lines = [];
  if (paths.length > 0) {
    store.log({ event: "restored", detail: listFirst(paths, 20) });
    context.bus.emit("sluice:restored", { paths, whole: false });
    lines.push(`Brought back the discarded changes to ${listFirst(paths, 10)}.`);
  }
  if (conflicts.length > 0) lines.push("Not brought back:", ...conflictLines(conflicts));
  if (hasStage) {
    if (conflicts.length > 0) {
      lines.push(
        'That cannot be tried again. "weir steps" has those files, unless they are ignored or too large.',
      );
    }
    lines.push('Another "weir restore" brings back the stage that was discarded before.');
  }
  return answerOrRefuse(lines, { tree: stage.tree.root }, conflicts);
}
