/** Whether a staged repository holds anything that the real one does not. */
import { childOf } from "../stage/paths.ts";
import type { Repository } from "../stage/record.ts";
import type { Stage } from "../stage/stage.ts";
import type { GitFolders } from "./locate.ts";
import { type Head, readHead, workDigest } from "./refs.ts";

export function stagedGit(stage: Stage, folder: string): GitFolders | undefined {
  const git = childOf(folder, ".git");
  const own = stage.tree.full(git);
  return stage.tree.item(git)?.type === "folder" ? { own, common: own } : undefined;
}

/** The folders whose staged repository has moved since it was copied, or was never copied. `found` are all that have a `.git`. */
export function gitWork(stage: Stage, found: readonly string[]): string[] {
  const known = stage.record.repositories;
  const work = found.filter((folder) => !known.some(({ path }) => path === folder));
  for (const repository of known) if (hasMoved(stage, repository)) work.push(repository.path);
  return work;
}

export function hasMoved(stage: Stage, { path, refs }: Repository): boolean {
  const git = stagedGit(stage, path);
  if (!git) return stage.tree.item(childOf(path, ".git")) !== undefined;
  return refs !== null && refs !== workDigest(stage.runtime, git);
}

/** Returns HEAD of the repository at the stage's top, if there is one and it can be read. */
export function stagedHead(stage: Stage): Head | undefined {
  const git = stagedGit(stage, "");
  return git && readHead(stage.runtime, git);
}
