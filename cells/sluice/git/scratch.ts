import { createFile, removeTree } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { listGitFolder, readGitFile } from "./files.ts";
import { type GitFolders, objectFormat } from "./locate.ts";
import { type GitOptions, type GitPlace, runGit } from "./run.ts";

/**
 * A temporary repository of Weir's own, which can read the real repository's objects. It has no
 * hooks, remotes or filters, so git runs no other program in it, whatever data it is given.
 */
export class Scratch implements Disposable {
  readonly runtime: Runtime;
  readonly place: GitPlace;
  readonly #folder: string;
  #files = 0;

  /** Makes the repository in a stage's folder, under the stage's lock. */
  constructor(runtime: Runtime, stageFolder: string, real: GitFolders) {
    this.runtime = runtime;
    this.#folder = join(stageFolder, "scratch");
    const env = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
    this.place = { gitDir: join(this.#folder, "git"), top: join(this.#folder, "work"), env };
    removeTree(runtime, this.#folder);
    for (const folder of ["git/objects/info", "git/refs", "work"]) {
      runtime.makeFolder(join(this.#folder, folder), { recursive: true });
    }
    const isSha256 = objectFormat(runtime, real) === "sha256";
    const extension = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";
    createFile(runtime, this.path("config"), isSha256 ? extension : "");
    createFile(runtime, this.path("HEAD"), "ref: refs/heads/scratch\n");
    createFile(runtime, this.path("objects/info/alternates"), `${join(real.common, "objects")}\n`);
  }

  /** The path of a file in the git folder. */
  path(name: string): string {
    return join(this.place.gitDir, name);
  }

  /** Writes a temporary file, and returns its path. */
  file(content: string | Uint8Array): string {
    const path = join(this.#folder, `file-${this.#files++}`);
    createFile(this.runtime, path, content);
    return path;
  }

  git(args: readonly string[], options?: GitOptions): Promise<string> {
    return runGit(this.runtime, this.place, args, options);
  }

  /** Makes a copy of a repository's index this one's index. */
  loadIndex({ own }: GitFolders): void {
    const { runtime } = this;
    const shared = listGitFolder(runtime, own).filter((name) => name.startsWith("sharedindex."));
    for (const name of ["index", ...shared]) {
      const bytes = readGitFile(runtime, join(own, name));
      runtime.remove(this.path(name));
      if (!bytes) continue;
      createFile(runtime, this.path(name), bytes);
      // Git compares this time with its entries', to tell which may have changed unseen.
      runtime.setTime(this.path(name), runtime.lstat(join(own, name))!.mtime);
    }
  }

  [Symbol.dispose](): void {
    removeTree(this.runtime, this.#folder);
  }
}
