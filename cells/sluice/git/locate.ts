import type { Runtime } from "../../../core/runtime/mod.ts";
import { join, resolve } from "../../../core/std/path.ts";
import { readGitText, statGitFile, unlessUnreadable } from "./files.ts";

/** Where a work tree's repository is. The two differ for a linked worktree. */
export interface GitFolders {
  /** Holds HEAD and the index. */
  own: string;
  /** Holds objects, refs and config. */
  common: string;
}

/** Follows the `.git` in a folder, be it a folder, a link or a pointer file. Needs no git. */
export function locateGit(runtime: Runtime, top: string): GitFolders | undefined {
  const follow = (from: string, path: string) =>
    unlessUnreadable(() => runtime.realPath(resolve(from, path)));
  let own = follow(top, ".git");
  if (own && statGitFile(runtime, own)?.type === "file") {
    const pointer = /^gitdir: (.+)/.exec(readGitText(runtime, own));
    own = pointer ? follow(top, pointer[1]) : undefined;
  }
  if (!own || !statGitFile(runtime, join(own, "HEAD"))) return undefined;
  const common = follow(own, readGitText(runtime, join(own, "commondir")).trim());
  return common === undefined ? undefined : { own, common };
}

/** The hash function that names a repository's objects. */
export function objectFormat(runtime: Runtime, { common }: GitFolders): "sha1" | "sha256" {
  const config = readGitText(runtime, join(common, "config"));
  return /^\s*objectformat\s*=\s*"?sha256/im.test(config) ? "sha256" : "sha1";
}
