import { join } from "../../../core/std/path.ts";
import { childOf } from "../stage/paths.ts";
import type { Stage } from "../stage/stage.ts";
import { indexPaths } from "./index_paths.ts";
import type { GitFolders } from "./locate.ts";
import { hasGit } from "./run.ts";
import { Scratch } from "./scratch.ts";

/** Marks the tracked files outside the workspace as skip-worktree, so that git in the stage does not take them for deleted. */
export async function hideMissing(stage: Stage, folder: string, source: GitFolders): Promise<void> {
  const { runtime, record, tree } = stage;
  const outer = folder === "" ? record.outer : undefined;
  if (!outer || !hasGit(runtime)) return;
  const own = tree.full(childOf(folder, ".git"));
  using scratch = new Scratch(runtime, stage.folder, source);
  scratch.loadIndex({ own, common: own });
  const { gitDir } = scratch.place;
  const missing = indexPaths(runtime, { own: gitDir, common: gitDir })
    .filter((path) => !path.startsWith(`${outer.prefix}/`));
  if (missing.length === 0) return;
  await scratch.git(["update-index", "--no-split-index", "--skip-worktree", "-z", "--stdin"], {
    from: scratch.file(missing.join("\0")),
  });
  runtime.rename(scratch.path("index"), join(own, "index"));
}
