import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { quoted } from "../../../core/text.ts";
import { digest } from "../stage/item.ts";
import { stampOf, UNKNOWN } from "../stage/stamp.ts";
import { listGitFolder, readGitText, statGitFile } from "./files.ts";
import type { GitFolders } from "./locate.ts";

/** Where HEAD is. */
export interface Head {
  /** The branch's full name. Absent when HEAD is detached. */
  ref?: string;
  /** Absent on a branch that has no commit yet. */
  commit?: string;
}

const OBJECT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
/** No part of a ref's name starts with a dot, so it cannot lead out of the git folder. */
const BRANCH_POINTER = /^ref: (refs\/heads(?:\/[^\0- ./\\:][^\0- /\\:]*)+)$/;

/** Reads HEAD from git's files. Undefined when it makes no sense, or when the refs are in a reftable. */
export function readHead(runtime: Runtime, { own, common }: GitFolders): Head | undefined {
  const text = readGitText(runtime, join(own, "HEAD")).trim();
  if (OBJECT_ID.test(text)) return { commit: text };
  const ref = BRANCH_POINTER.exec(text)?.[1];
  if (!ref) return undefined;
  const commit = readGitText(runtime, join(common, ref)).trim() ||
    packedRefs(runtime, common).get(ref);
  return commit === undefined || OBJECT_ID.test(commit) ? { ref, commit } : undefined;
}

/** Returns `main` for `refs/heads/main`. */
export function branchName(ref: string): string {
  return ref.slice("refs/heads/".length);
}

/** Names a branch, or the lack of one, in a message. */
export function describeBranch(ref: string | undefined): string {
  return ref === undefined ? "a detached HEAD" : `branch ${quoted(branchName(ref))}`;
}

/** What git leaves in its folder while each operation waits for the user. */
const UNFINISHED = {
  "rebase-merge": "a rebase",
  "rebase-apply/applying": "git am",
  "rebase-apply": "a rebase",
  "MERGE_HEAD": "a merge",
  "CHERRY_PICK_HEAD": "a cherry-pick",
  "REVERT_HEAD": "a revert",
  "sequencer": "a cherry-pick or revert",
  "BISECT_LOG": "a bisection",
};

/** Names the operation that a repository is in the middle of, if there is one. */
export function unfinishedOperation(runtime: Runtime, { own }: GitFolders): string | undefined {
  return Object.entries(UNFINISHED).find(([file]) => statGitFile(runtime, join(own, file)))?.[1];
}

function packedRefs(runtime: Runtime, common: string): Map<string, string> {
  const lines = readGitText(runtime, join(common, "packed-refs")).matchAll(/^(\w+) (.+)$/gm);
  return new Map(Array.from(lines, ([, value, name]) => [name, value]));
}

/** Every ref as `name value`, the same whether it is packed or loose. */
function readRefs(runtime: Runtime, { own, common }: GitFolders): string[] {
  const refs = packedRefs(runtime, common);
  const visit = (folder: string, name: string) => {
    const type = statGitFile(runtime, join(folder, name))?.type;
    if (type === "folder") {
      listGitFolder(runtime, join(folder, name)).forEach((child) =>
        visit(folder, `${name}/${child}`)
      );
    } else if (type === "file" && !name.endsWith(".lock")) {
      refs.set(name, readGitText(runtime, join(folder, name)).trim());
    }
  };
  for (const name of ["refs", "reftable/tables.list"]) visit(common, name);
  for (const name of ["HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD"]) visit(own, name);
  return Array.from(refs, ([name, value]) => `${name} ${value}`).sort();
}

/** The branches, tags, notes and stash, as `name value`. */
export function localRefs(runtime: Runtime, git: GitFolders): string[] {
  return readRefs(runtime, git).filter((ref) => /^refs\/(?!remotes\/)/.test(ref));
}

/** The commits that the remote-tracking branches are at. */
export function remoteTips(runtime: Runtime, git: GitFolders): string[] {
  return readRefs(runtime, git).flatMap((ref) => /^refs\/remotes\/\S+ (\w+)$/.exec(ref)?.[1] ?? []);
}

/** The newest commit's entry in the log of HEAD, which keeps a commit that no ref holds any more. */
export function lastCommit(runtime: Runtime, { own }: GitFolders): string | undefined {
  return readGitText(runtime, join(own, "logs", "HEAD")).match(/\tcommit.*/g)?.at(-1);
}

/** Changes with a commit, branch, tag, stash or checkout. A fetch is nobody's work, so it does not count. */
export function workDigest(runtime: Runtime, git: GitFolders): string {
  const refs = readRefs(runtime, git).filter((ref) => !ref.startsWith("refs/remotes/"));
  return digest([...refs, lastCommit(runtime, git)].join("\n"));
}

/** Changes whenever a copy of the repository would be out of date. */
export function sourceDigest(runtime: Runtime, git: GitFolders): string {
  const config = statGitFile(runtime, join(git.common, "config"));
  const facts = [
    ...readRefs(runtime, git),
    indexStamp(runtime, git.own),
    config && stampOf(config),
  ];
  return digest(facts.join("\n"));
}

/** Git replaces its index by renaming, so every write gives a new stamp. */
export function indexStamp(runtime: Runtime, own: string): number {
  const stat = statGitFile(runtime, join(own, "index"));
  return stat ? stampOf(stat) : UNKNOWN;
}
