import { below } from "../../../core/platform.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { join, resolve } from "../../../core/std/path.ts";
import { childOf } from "../stage/paths.ts";
import type { Tree } from "../stage/tree.ts";
import { readGitText } from "./files.ts";
import { indexPaths } from "./index_paths.ts";
import { type GitFolders, locateGit } from "./locate.ts";
import { findOuter } from "./outer.ts";

/** Returns the paths that git tracks in a folder of either tree. Runs no program. */
export function trackedFiles(
  runtime: Runtime,
  tree: Tree,
  folder: string,
): string[] {
  const full = tree.full(folder);
  const own = locateGit(runtime, full);
  const outer = own ? undefined : findOuter(runtime, full);
  const git = own ?? (outer && locateGit(runtime, outer.root));
  if (!git) return [];
  const prefix = outer?.prefix ?? prefixOf(runtime, git, full);
  const start = prefix === "" ? "" : `${prefix}/`;
  return indexPaths(runtime, git, (path) => path.startsWith(start))
    .map((path) => childOf(folder, path.slice(start.length)));
}

/** The stage of a subfolder holds the `.git` itself, with `core.worktree` leading up to the top. */
function prefixOf(runtime: Runtime, git: GitFolders, folder: string): string {
  const up = /^\tworktree = ([./]+)$/m.exec(readGitText(runtime, join(git.common, "config")));
  return (up && below(runtime.os, resolve(git.own, up[1]), folder)) ?? "";
}
