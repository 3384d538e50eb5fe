/** Gets a stage ready for a command. */
import type { CellContext } from "../../../core/cell.ts";
import type { Claim } from "../../../core/claims.ts";
import { causeOf, isDiskFull, lacksPermission, WeirError } from "../../../core/errors.ts";
import { makePrivateFolder } from "../../../core/files.ts";
import { below } from "../../../core/platform.ts";
import { join } from "../../../core/std/path.ts";
import { quoted } from "../../../core/text.ts";
import { JOURNAL_FILE } from "../apply/journal.ts";
import type { StageUser } from "../data.ts";
import { chooseIsolation } from "../isolation/choose.ts";
import type { Site } from "../isolation/isolation.ts";
import { Overlaid } from "../overlaid/folders.ts";
import { traitsOf } from "../isolation/traits.ts";
import type { Project } from "../project.ts";
import type { IsolationName } from "../settings.ts";
import { readRecord, type StageRecord, treeOf } from "../stage/record.ts";
import { copyWorkspace } from "../stage/create.ts";
import { temporaryFolderOf } from "../stage/store.ts";
import type { VerbOptions } from "../verbs.ts";
import { orphanNotes, prune } from "./other_stages.ts";
import { syncIfClean } from "./sync.ts";

/** A stage that a command is using. It cannot be synced or discarded until `claim` is released. */
export interface Use {
  site: Site;
  isolation: IsolationName;
  claim: Claim;
}

/** A clean stage syncs by itself after this long without a command. */
const IDLE_MS = 60_000;

/** Creates the stage, or syncs it if it is clean and a sync is due. Otherwise it reads one small file. */
export function acquireStage(
  project: Project,
  user: Omit<StageUser, "pid">,
  options: VerbOptions,
): Promise<Use> {
  const { store, context: { runtime } } = project;
  return project.locked(options.signal, async () => {
    const folder = store.current() ?? await createStage(project, options);
    let record = readRecord(runtime, folder);
    const needsRepair = project.needsRepair(record);
    if (needsRepair) {
      using stage = await project.open(folder);
      record = stage.record;
    }
    const isolation = await chooseIsolation(project, record.isolation);
    const site = siteOf(project, folder, record);
    project.ensureTree(folder, site.tree);
    for (const path of [site.tmp, site.cache, site.scratch]) makePrivateFolder(runtime, path);

    const { at, apply } = project.lastUse;
    if (needsRepair || Date.now() - at > IDLE_MS || apply !== lastApply(project)) {
      using stage = await project.open(folder);
      project.notify(...await syncIfClean(project, stage, options));
    }
    project.lastUse = { at: Date.now(), apply: lastApply(project) };
    return { site, isolation, claim: store.use(user) };
  });
}

/** Creates a stage, under the lock, and returns its folder. */
export async function createStage(project: Project, options: VerbOptions): Promise<string> {
  const { store, settings, context: { runtime, bus } } = project;
  const { workspace } = settings;
  const isolation = await chooseIsolation(project);
  const fill = (folder: string) => copyWorkspace(project, folder, isolation, options);
  const create = () => store.create(fill);
  const notices = await store.lockedWorkspace(create, options.signal).catch((cause) => {
    if (cause instanceof WeirError || lacksPermission(cause)) throw cause;
    const advice = isDiskFull(cause) ? store.fullDiskAdvice : "Nothing was changed.";
    const message = `Cannot stage ${quoted(workspace)}: ${causeOf(cause)}. ${advice}`;
    throw new WeirError("failed", message, { cause });
  });
  project.notify(...notices, ...await orphanNotes(project));
  project.lastUse = { at: Date.now(), apply: lastApply(project) };
  store.log({ event: "taken", detail: `${isolation} isolation` });
  const folder = store.current()!;
  bus.emit("sluice:staged", {
    workspace,
    tree: treeOf(folder, readRecord(runtime, folder)),
    isolation,
  });
  await prune(project);
  return folder;
}

/** Changes with each apply and undo, whichever process made it. */
function lastApply({ store }: Project): number {
  return store.runtime.lstat(join(store.undoFolder, JOURNAL_FILE))?.mtime ?? 0;
}

export function siteOf(project: Project, folder: string, record: StageRecord): Site {
  const { context, settings, aliases } = project;
  const { runtime } = context;
  const { workspace, outer, repositories } = record;
  const origins = new Set([
    ...outer ? [outer.root] : [],
    ...repositories.flatMap(({ origins }) => origins),
  ]);
  const isOutside = (path: string) => below(runtime.os, workspace, path) === undefined;
  return {
    context: context as CellContext,
    settings,
    workspace,
    aliases,
    tree: treeOf(folder, record),
    tmp: traitsOf(record.isolation).rewritesPaths ? temporaryFolderOf(folder) : join(folder, "tmp"),
    cache: join(folder, "cache"),
    scratch: join(folder, "output"),
    repositories: [...origins].filter((path) => isOutside(path) && runtime.lstat(path)),
    allowPaths: project.allowPaths(),
    overlaid: new Overlaid(runtime, folder, record),
  };
}
