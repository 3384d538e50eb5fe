/** Creates a stage, the first time that one is needed. */
import { causeOf, isDiskFull, lacksPermission, WeirError } from "../../../core/errors.ts";
import { quoted } from "../../../core/text.ts";
import { chooseIsolation, loadIsolation } from "../isolation/choose.ts";
import type { Project } from "../project.ts";
import type { BaseFile } from "../stage/base_file.ts";
import { copyWorkspace } from "../stage/create.ts";
import { readRecord, treeOf } from "../stage/record.ts";
import type { VerbOptions } from "../verbs.ts";
import { orphanNotes, prune } from "./other_stages.ts";
import { newRecord, siteOf } from "./site.ts";

/** Creates a stage, under the lock, and returns its folder and its base. */
export async function createStage(
  project: Project,
  options: VerbOptions,
): Promise<{ folder: string; baseFile: BaseFile }> {
  const { store, settings, context: { runtime, bus } } = project;
  const { workspace } = settings;
  const isolation = await chooseIsolation(project);
  const { prepare } = await loadIsolation(isolation);
  const fill = (folder: string) => {
    const record = newRecord(project, isolation);
    // The first command meets the same failure again, and reports it.
    const prepared = prepare?.(siteOf(project, folder, record), project.sandbox).catch(() => {});
    return copyWorkspace(project, folder, record, options).finally(() => prepared);
  };
  const create = () => store.create(fill);
  const { baseFile, warnings } = await store.lockedWorkspace(create, options.signal).catch(
    (cause) => {
      if (cause instanceof WeirError || lacksPermission(cause)) throw cause;
      const advice = isDiskFull(cause) ? store.fullDiskAdvice : "Nothing was changed.";
      const message = `Cannot stage ${quoted(workspace)}: ${causeOf(cause)}. ${advice}`;
      throw new WeirError("failed", message, { cause });
    },
  );
  project.notify(...warnings, ...await orphanNotes(project));
  project.lastUse = { at: Date.now(), apply: store.lastApply() };
  store.log({ event: "taken", detail: `${isolation} isolation` });
  const folder = store.current()!;
  bus.emit("sluice:staged", {
    workspace,
    tree: treeOf(folder, readRecord(runtime, folder)),
    isolation,
  });
  await prune(project);
  return { folder, baseFile };
}
