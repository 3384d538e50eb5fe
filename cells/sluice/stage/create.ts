/** Creates a stage by copying the workspace. */
import { makePrivateFolder } from "../../../core/files.ts";
import { listFirst } from "../../../core/text.ts";
import { copyRepositories } from "../git/repositories.ts";
import { traitsOf } from "../isolation/traits.ts";
import { listReasons } from "../listing.ts";
import type { Project } from "../project.ts";
import type { VerbOptions } from "../verbs.ts";
import { BaseFile } from "./base_file.ts";
import { tiesBuild } from "./builds.ts";
import { Coverage } from "./coverage.ts";
import { FileList, type Listed, listedOf } from "./file_list.ts";
import { chooseIgnored } from "./ignored.ts";
import { stampRoots } from "./ignored_index.ts";
import { parentOf } from "./paths.ts";
import { captureReal } from "./real_folder.ts";
import type { StageRecord } from "./record.ts";
import { Stage } from "./stage.ts";
import { TreeCopy } from "./tree_copy.ts";

/** Copies the workspace into an empty folder, and stores the base. Returns it, and warnings for the user. */
export async function copyWorkspace(
  project: Project,
  folder: string,
  record: StageRecord,
  options: VerbOptions,
): Promise<{ baseFile: BaseFile; warnings: string[] }> {
  const { context: { runtime }, settings } = project;
  const { workspace, isolation } = record;
  using stage = new Stage(runtime, folder, record, BaseFile.empty(runtime, folder));
  makePrivateFolder(runtime, stage.tree.root);

  options.progress?.({ message: "Reading the project" });
  const copy = new TreeCopy(stage, options);
  const listed: Listed = { file: new FileList(stage.real), folder: [], link: [] };
  const listing = captureReal(stage, settings, options.signal, listed);
  await copy.add(listed, "reviewable", listing);
  const { capture: found, rules, room } = await listing;
  const ties = [];
  for (const items of [listed.file, found.ignored]) {
    for (const item of items) if (tiesBuild(stage, item)) ties.push(item.path);
  }
  const synced = stage.pack.sync();
  synced.catch(() => {});

  const git = await copyRepositories(stage, settings, found.repositories, room, {
    ...options,
    copied: copy.base,
  });
  const ignored = await chooseIgnored(stage, found.ignored, git.room, rules, project);
  await copy.add(listedOf(ignored.items), "ignored");
  const nested = await copyRepositories(stage, settings, ignored.repositories, Infinity, options);
  const ignoredParents = found.ignored.map(({ path }) => parentOf(path));
  copy.finish(new Set(["", ...found.repositories, ...ignoredParents]));
  runtime.chmod(stage.tree.root, runtime.lstat(workspace)!.mode | 0o700);

  const leftOut = [found.skipped, git.leftOut, ignored.leftOut, nested.leftOut, copy.leftOut]
    .flat();
  const coverage = new Coverage({ ignoredRoots: stampRoots(ignored.roots, copy.ignored), leftOut });
  await synced;
  const [baseFile] = await Promise.all([
    stage.baseFile.writeStored(copy.base, coverage),
    stage.save({ ignored: copy.ignored }),
    stage.saveRecord(),
  ]);

  const warnings = [];
  if (leftOut.length > 0) warnings.push(`Left out of the stage: ${listReasons(leftOut, 4)}.`);
  if (traitsOf(isolation).rewritesPaths && copy.linksOut.length > 0) {
    warnings.push(
      `These links lead to real folders outside the workspace: ${listFirst(copy.linksOut, 3)}. ` +
        "Code loaded through them can import the real project. " +
        "To avoid that, make the workspace the folder that holds them all.",
    );
  }
  if (ties.length > 0) {
    warnings.push(
      `These set a build up for the real folder: ${listFirst(ties, 3)}. ` +
        "It would compile the real files and write beside them, so configure a new one in the stage.",
    );
  }
  return { baseFile, warnings };
}
