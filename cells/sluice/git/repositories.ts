/** The stage's own repositories: one for each `.git` in the workspace, and one for a repository above it. */
import type { Settings } from "../settings.ts";
import { childOf } from "../stage/paths.ts";
import type { Repository } from "../stage/record.ts";
import { type Problem, unreadable } from "../stage/problem.ts";
import type { Stage } from "../stage/stage.ts";
import type { VerbOptions } from "../verbs.ts";
import { type GitFolders, locateGit } from "./locate.ts";
import { type Mirror, type MirrorOptions, planMirror, writeMirror } from "./mirror.ts";
import { recordCopy } from "./origin.ts";
import { sourceDigest, workDigest } from "./refs.ts";
import { hasMoved, stagedGit, stagedHead } from "./work.ts";

const NO_ROOM = '"max_workspace_mb" leaves no room for it, so git will not work there';
const REFTABLE =
  "a linked worktree with reftable refs cannot be copied, so git will not work there";

function sourceOf({ runtime, record, real }: Stage, folder: string): GitFolders | undefined {
  return locateGit(runtime, folder === "" && record.outer ? record.outer.root : real.full(folder));
}

/** Gives a repository to each of these folders that has none yet, while there is room. The caller saves the record. */
export async function copyRepositories(
  stage: Stage,
  settings: Settings,
  folders: readonly string[],
  room: number,
  options: MirrorOptions,
): Promise<{ room: number; leftOut: Problem[] }> {
  const { runtime, record, tree } = stage;
  const leftOut: Problem[] = [];
  if (!settings.copy_git) return { room, leftOut };
  for (const folder of new Set([...record.outer ? [""] : [], ...folders])) {
    const path = childOf(folder, ".git");
    if (tree.obstacle(path) !== undefined || tree.item(path)) continue;
    if (record.repositories.some((known) => known.path === folder)) continue;
    try {
      const source = sourceOf(stage, folder);
      const mirror: Mirror = source ? planMirror(runtime, source) : new Map();
      let size = 0;
      for (const file of mirror.values()) if (file.type === "file") size += file.size;
      if (!source) leftOut.push({ path, code: "repository", reason: "it leads to no repository" });
      else if (size > room) leftOut.push({ path, code: "repository", reason: NO_ROOM });
      else if (source.own !== source.common && mirror.has("reftable")) {
        leftOut.push({ path, code: "repository", reason: REFTABLE });
      } else {
        room -= size;
        const repository = { path: folder, refs: null, source: "", origins: [] };
        record.repositories.push(repository);
        await renew(stage, repository, source, mirror, options);
      }
    } catch (error) {
      leftOut.push(unreadable(path, error));
      record.repositories = record.repositories.filter((known) => known.path !== folder);
      runtime.remove(tree.full(path), { recursive: true });
    }
  }
  return { room, leftOut };
}

/** Whether the real repository has changed since it was copied, or the copy was cut short. */
export function isBehind(stage: Stage, repository: Repository): boolean {
  const source = sourceOf(stage, repository.path);
  if (!source) return false;
  return repository.refs === null ||
    repository.source !== sourceDigest(stage.runtime, source);
}

/** Copies again each repository that is behind the real one. One that holds work is kept. */
export async function refreshRepositories(
  stage: Stage,
  options: VerbOptions,
  except?: Repository,
): Promise<{ renewed: number; kept: string[] }> {
  const tally = { renewed: 0, kept: [] as string[] };
  for (const repository of stage.record.repositories) {
    const source = sourceOf(stage, repository.path);
    if (!source || stage.tree.obstacle(childOf(repository.path, ".git")) !== undefined) continue;
    if (repository === except || !isBehind(stage, repository)) continue;
    if (hasMoved(stage, repository)) {
      tally.kept.push(repository.path);
      continue;
    }
    await renew(stage, repository, source, planMirror(stage.runtime, source), options);
    tally.renewed++;
  }
  return tally;
}

async function renew(
  stage: Stage,
  repository: Repository,
  source: GitFolders,
  mirror: Mirror,
  options: MirrorOptions,
): Promise<void> {
  const { runtime } = stage;
  // Half a copy must not pass for work of the stage's own.
  repository.refs = null;
  repository.source = sourceDigest(runtime, source);
  await stage.saveRecord();
  const isTop = repository.path === "";
  const branch = isTop ? stagedHead(stage)?.ref : undefined;
  await writeMirror(stage, repository.path, source, mirror, options);
  const git = stagedGit(stage, repository.path)!;
  if (isTop) await recordCopy(stage, git, branch);
  repository.refs = workDigest(runtime, git);
  repository.origins = [...new Set([source.own, source.common])];
  await stage.saveRecord();
}
