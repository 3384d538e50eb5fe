import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { encode } from "../../../core/text.ts";
import { digest } from "../stage/item.ts";
import { stampOf, UNKNOWN } from "../stage/stamp.ts";
import { listGitFolder, readGitText, statGitFile } from "./files.ts";
import type { GitFolders } from "./locate.ts";

/** Every ref as `name value`, the same whether it is packed or loose. */
function readRefs(runtime: Runtime, { own, common }: GitFolders): string[] {
  const refs = new Map<string, string>();
  const packed = readGitText(runtime, join(common, "packed-refs"));
  for (const [, value, name] of packed.matchAll(/^(\w+) (.+)$/gm)) refs.set(name, value);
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

/** Changes with a commit, branch, tag, stash or checkout. A fetch is nobody's work, so it does not count. */
export function workDigest(runtime: Runtime, git: GitFolders): Promise<string> {
  const refs = readRefs(runtime, git).filter((ref) => !ref.startsWith("refs/remotes/"));
  // A commit that no ref holds any more is still in the log of HEAD.
  const commits = readGitText(runtime, join(git.own, "logs", "HEAD")).match(/\tcommit.*/g);
  return digest(encode([...refs, commits?.at(-1)].join("\n")));
}

/** Changes whenever a copy of the repository would be out of date. */
export function sourceDigest(runtime: Runtime, git: GitFolders): Promise<string> {
  const config = statGitFile(runtime, join(git.common, "config"));
  const facts = [
    ...readRefs(runtime, git),
    indexStamp(runtime, git.own),
    config && stampOf(config),
  ];
  return digest(encode(facts.join("\n")));
}

/** Git replaces its index by renaming, so every write gives a new stamp. */
export function indexStamp(runtime: Runtime, own: string): number {
  const stat = statGitFile(runtime, join(own, "index"));
  return stat ? stampOf(stat) : UNKNOWN;
}
