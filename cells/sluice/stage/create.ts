/** The first copy. */
import { makePrivateFolder } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { listFirst } from "../../../core/text.ts";
import { findOuter } from "../git/outer.ts";
import { copyRepositories } from "../git/repositories.ts";
import { listReasons } from "../listing.ts";
import type { IsolationName, Settings } from "../settings.ts";
import type { VerbOptions } from "../verbs.ts";
import { tiesBuild } from "./builds.ts";
import { chooseIgnored } from "./ignored.ts";
import { FORMAT } from "./record.ts";
import { Stage } from "./stage.ts";
import { UNKNOWN } from "./stamp.ts";
import { scanReal } from "./survey.ts";
import { TreeCopy } from "./tree_copy.ts";

/** Copies the workspace into an empty folder, and stores the base. Gives what there is to tell. */
export async function copyWorkspace(
  runtime: Runtime,
  folder: string,
  settings: Settings,
  isolation: IsolationName,
  options: VerbOptions,
): Promise<string[]> {
  const { workspace, stage: name } = settings;
  const record = {
    format: FORMAT,
    workspace,
    name,
    isolation,
    outer: findOuter(runtime, workspace),
    repositories: [],
  };
  const header = {
    pack: 0,
    packSize: 0,
    ignoredRoots: [],
    included: [],
    leftOut: [],
    gitIndexes: [],
  };
  const top = {
    type: "folder" as const,
    mode: 0,
    size: 0,
    offset: 0,
    stage: UNKNOWN,
    real: UNKNOWN,
  };
  using stage = new Stage(runtime, folder, record, header, new Map([["", top]]));
  makePrivateFolder(runtime, stage.tree.root);

  options.progress?.({ message: "Reading the project" });
  const { scan, rules, room } = await scanReal(stage, settings, options.signal);
  const copy = new TreeCopy(stage, scan.startedAt, options);
  const reviewable = scan.differences.splice(0).map(({ after }) => after!);
  const ties = [reviewable, scan.ignored]
    .flatMap((found) => found.filter((item) => tiesBuild(stage, item)).map(({ path }) => path));
  await copy.add(reviewable, "reviewable");
  const synced = stage.pack.sync();
  synced.catch(() => {});

  const git = await copyRepositories(stage, settings, scan.repositories, room, options);
  const ignored = await chooseIgnored(stage, scan.ignored, git.room, rules);
  await copy.add(ignored.items, "ignored");
  const nested = await copyRepositories(stage, settings, ignored.repositories, Infinity, options);
  copy.finish();
  runtime.chmod(stage.tree.root, runtime.lstat(workspace)!.mode | 0o700);

  stage.header.ignoredRoots = ignored.roots;
  stage.header.leftOut = [scan.skipped, git.leftOut, ignored.leftOut, nested.leftOut, copy.leftOut]
    .flat();
  stage.changed = true;
  await synced;
  await Promise.all([stage.save(), stage.saveIgnored(copy.ignored), stage.saveRecord()]);

  const { leftOut } = stage.header;
  const notices = leftOut.length > 0 ? [`Left out of the stage: ${listReasons(leftOut, 4)}.`] : [];
  if (isolation === "copy" && copy.linksOut.length > 0) {
    notices.push(
      `These links lead to real folders outside the workspace: ${listFirst(copy.linksOut, 3)}. ` +
        "Code loaded through them can import the real project. " +
        "To avoid that, make the workspace the folder that holds them all.",
    );
  }
  if (ties.length > 0) {
    notices.push(
      `These set a build up for the real folder: ${listFirst(ties, 3)}. ` +
        "It would compile the real files and write beside them, so configure a new one in the stage.",
    );
  }
  return notices;
}
