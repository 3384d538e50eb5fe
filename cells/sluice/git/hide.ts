import { join } from "../../../core/std/path.ts";
import { childOf } from "../stage/paths.ts";
import type { Stage } from "../stage/stage.ts";
import { unlessUnreadable } from "./files.ts";
import { indexPaths } from "./index_paths.ts";
import type { GitFolders } from "./locate.ts";
import { hasGit, tryGit } from "./run.ts";
import { Scratch } from "./scratch.ts";

export interface HideOptions {
  /** Paths that are known to be in the stage, which saves looking at each. The default is the base. */
  copied?: { has(path: string): boolean };
  isSparse?: (name: string) => boolean;
}

/**
 * Marks as skip-worktree the tracked files that were not copied: those outside the workspace,
 * those left out, and those that a sparse checkout lacks. Git in the stage would take them for
 * deleted, and `commit -a` would record that.
 */
export async function hideMissing(
  stage: Stage,
  folder: string,
  source: GitFolders,
  { copied = stage.base, isSparse = () => false }: HideOptions = {},
): Promise<void> {
  const { runtime, record, tree, real } = stage;
  const prefix = folder === "" && record.outer ? `${record.outer.prefix}/` : "";
  const own = tree.full(childOf(folder, ".git"));
  const pathOf = (name: string) => childOf(folder, name.slice(prefix.length));
  const mayLack = (name: string) => !name.startsWith(prefix) || !copied.has(pathOf(name));
  const missing = indexPaths(runtime, { own, common: own }, mayLack).filter((name) => {
    if (!name.startsWith(prefix)) return true;
    const path = pathOf(name);
    if (tree.item(path)) return false;
    if (isSparse(name)) return true;
    // A file that the person has deleted is deleted in the stage too. One that cannot be looked at is not.
    return unlessUnreadable(() => real.item(path) !== undefined) ?? true;
  });
  if (missing.length === 0 || !hasGit(runtime)) return;
  using scratch = new Scratch(runtime, stage.folder, source);
  scratch.loadIndex({ own, common: own });
  const args = ["update-index", "--no-split-index", "--skip-worktree", "-z", "--stdin"];
  // An index that git cannot read is no reason to have no stage.
  const { code } = await tryGit(runtime, scratch.place, args, {
    from: scratch.file(missing.join("\0")),
  });
  if (code === 0) runtime.rename(scratch.path("index"), join(own, "index"));
}
