import { WeirError } from "../../../core/errors.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import type { Stage } from "../stage/stage.ts";
import { type GitFolders, locateGit } from "./locate.ts";
import type { Entry } from "./objects.ts";
import type { Head } from "./refs.ts";
import { type GitOptions, type GitPlace, itemsOf, runGit, tryGit } from "./run.ts";

/** What the index holds for a path. */
export interface IndexEntry {
  entry: Entry;
  isUnmerged: boolean;
  /** Marked skip-worktree or assume-unchanged, so git does not look at the file. */
  isHidden: boolean;
}

/** The top folder of the repository that the workspace is in. */
export function realTop({ record }: Stage): string {
  return record.outer?.root ?? record.workspace;
}

/**
 * The person's repository. Only git itself writes to it, with its own locks, and it runs no hook
 * or filter: either may be a script in the project, which an agent can have written.
 */
export class RealRepository {
  readonly runtime: Runtime;
  readonly folders: GitFolders;
  /** As it was when the repository was opened. */
  head: Head = {};
  readonly #place: GitPlace;
  readonly #config = new Map<string, string>();

  private constructor(runtime: Runtime, folders: GitFolders, place: GitPlace) {
    this.runtime = runtime;
    this.folders = folders;
    this.#place = place;
  }

  /** `mustFinish` is for a caller that moves a ref. */
  static async open(stage: Stage, { mustFinish = false } = {}): Promise<RealRepository> {
    const folders = locateGit(stage.runtime, realTop(stage));
    if (!folders) throw new WeirError("refused", "The real folder is not in a git repository.");
    const place = { gitDir: folders.own, top: realTop(stage), mustFinish };
    const real = new RealRepository(stage.runtime, folders, place);
    const [config, ref, commit] = await Promise.all([
      real.git(["config", "--list", "-z"]),
      real.ask(["symbolic-ref", "--quiet", "HEAD"]),
      real.resolve("HEAD"),
    ]);
    real.head = { ref, commit };
    for (const item of itemsOf(config, "\0")) {
      const [name, ...value] = item.split("\n");
      real.#config.set(name, value.length > 0 ? value.join("\n") : "true");
    }
    const filters = [...real.#config.keys()].filter((name) => name.startsWith("filter."));
    real.#place.settings = ["core.fsync=all", ...filters.map((name) => `${name}=`)];
    return real;
  }

  git(args: readonly string[], options?: GitOptions): Promise<string> {
    return runGit(this.runtime, this.#place, args, options);
  }

  try(args: readonly string[], options?: GitOptions): ReturnType<typeof tryGit> {
    return tryGit(this.runtime, this.#place, args, options);
  }

  /** Returns git's answer, or undefined when it has none. */
  async ask(args: readonly string[]): Promise<string | undefined> {
    const { code, stdout } = await this.try(args);
    return code === 0 ? stdout.trimEnd() : undefined;
  }

  /** Returns the commit that a ref is at now. */
  resolve(ref: string): Promise<string | undefined> {
    return this.ask(["rev-parse", "--quiet", "--verify", `${ref}^{commit}`]);
  }

  /** Whether a setting is there and not false. Sections and keys are in lower case. */
  isOn(name: string, byDefault = false): boolean {
    const value = this.#config.get(name);
    return value === undefined ? byDefault : !/^(false|no|off|0|)$/i.test(value);
  }

  async readIndex(): Promise<Map<string, IndexEntry>> {
    const index = new Map<string, IndexEntry>();
    for (const line of itemsOf(await this.git(["ls-files", "-z", "--stage", "-v"]), "\0")) {
      // H 100644 ID 0<tab>path
      const tab = line.indexOf("\t");
      index.set(line.slice(tab + 1), {
        entry: line.slice(2, tab - 2),
        isUnmerged: line[tab - 1] !== "0",
        isHidden: /[Sa-z]/.test(line[0]),
      });
    }
    return index;
  }
}
