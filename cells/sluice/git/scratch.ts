import { createFile, namesIn, removeTree } from "../../../core/files.ts";
import type { OpenFile, Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { randomName } from "../../../core/text.ts";
import { listGitFolder, readGitFile, unlessUnreadable } from "./files.ts";
import { type GitFolders, objectFormat } from "./locate.ts";
import { type GitOptions, type GitPlace, runGit } from "./run.ts";

/** `GitOptions`, and the text of standard input. */
export type ScratchOptions = GitOptions & { input?: string | Uint8Array };

/** The folders that this process is using. Any other was left by one that died. */
const inUse = new Set<string>();

/**
 * A temporary repository of Weir's own, which can read the real repository's objects. It has no
 * hooks, remotes or filters, so git runs no other program in it, whatever data it is given.
 */
export class Scratch implements Disposable {
  readonly runtime: Runtime;
  readonly place: GitPlace;
  readonly #folder: string;
  readonly #opened: OpenFile[] = [];
  #files = 0;

  /** Makes the repository in a stage's folder, under the stage's lock. */
  constructor(runtime: Runtime, stageFolder: string, real: GitFolders, signal?: AbortSignal) {
    const parent = join(stageFolder, "scratch");
    for (const folder of namesIn(runtime, parent).map((name) => join(parent, name))) {
      if (!inUse.has(folder)) unlessUnreadable(() => removeTree(runtime, folder));
    }
    this.runtime = runtime;
    this.#folder = join(parent, randomName());
    this.place = {
      gitDir: join(this.#folder, "git"),
      top: join(this.#folder, "work"),
      env: { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1" },
      settings: ["core.attributesFile=/dev/null", "core.commitGraph=false", "core.fsync=none"],
      signal,
    };
    for (const folder of ["git/objects/info", "git/refs", "work"]) {
      runtime.makeFolder(join(this.#folder, folder), { recursive: true });
    }
    const isSha256 = objectFormat(runtime, real) === "sha256";
    const extension = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";
    createFile(runtime, this.path("config"), isSha256 ? extension : "");
    createFile(runtime, this.path("HEAD"), "ref: refs/heads/scratch\n");
    createFile(runtime, this.path("objects/info/alternates"), `${join(real.common, "objects")}\n`);
    const shallow = readGitFile(runtime, join(real.common, "shallow"));
    if (shallow) createFile(runtime, this.path("shallow"), shallow);
    inUse.add(this.#folder);
  }

  /** The path of a file in the git folder. */
  path(name: string): string {
    return join(this.place.gitDir, name);
  }

  /** Returns a path that nothing has used. */
  newPath(): string {
    return join(this.#folder, `file-${this.#files++}`);
  }

  /** Writes a temporary file, and returns its path. */
  file(content: string | Uint8Array): string {
    const path = this.newPath();
    createFile(this.runtime, path, content);
    return path;
  }

  /** Opens a temporary file until the repository is removed. */
  open(path: string): OpenFile {
    this.#opened.push(this.runtime.open(path, "read"));
    return this.#opened.at(-1)!;
  }

  git(args: readonly string[], { input, ...options }: ScratchOptions = {}): Promise<string> {
    if (input !== undefined) options.from = this.file(input);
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

  /** A folder that cannot be removed now is removed when the next scratch repository is made. */
  [Symbol.dispose](): void {
    for (const file of this.#opened.splice(0)) file.close();
    inUse.delete(this.#folder);
    unlessUnreadable(() => removeTree(this.runtime, this.#folder));
  }
}
