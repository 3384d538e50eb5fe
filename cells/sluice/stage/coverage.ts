/**
 * Which paths a review covers. Each path of a stage is in one of four states:
 *
 * - reviewed: the base has it, or it is new and no rule ignores it;
 * - ignored: it is copied so that commands work, and never listed or applied;
 * - opened: a rule ignores it, and it is reviewed all the same, for a recorded reason;
 * - left out: it was not copied, for a recorded reason.
 */
import { isUnder, isWithin } from "./paths.ts";
import type { Problem } from "./problem.ts";

/**
 * Why a path is opened.
 *
 * - `named`: a reader named it. Every change in a named folder is opened too.
 * - `related`: it is in a named folder, it leads to an opened path, or a deleted file moved to it.
 * - `kept`: git tracks it, its rule was removed, or it was already pending when a rule came.
 *
 * A kept path is an ordinary one from then on. The others are ignored again once nothing in them is pending.
 */
export type Opening = "named" | "related" | "kept";

/** Coverage as `base.index` stores it. */
export interface StoredCoverage {
  ignoredRoots: [string, number][];
  opened: [string, Opening][];
  leftOut: Problem[];
  gitIndexes: [string, number][];
}

/** An immutable value. */
export class Coverage {
  /** The outermost ignored paths that were copied, each with the stamp of its copy. */
  readonly ignoredRoots: ReadonlyMap<string, number>;
  readonly opened: ReadonlyMap<string, Opening>;
  readonly leftOut: readonly Problem[];
  /** For each repository, the stamp that git's index had when its tracked files were last opened. */
  readonly gitIndexes: ReadonlyMap<string, number>;

  constructor(stored: Partial<StoredCoverage> = {}) {
    this.ignoredRoots = new Map(stored.ignoredRoots);
    this.opened = new Map(stored.opened);
    this.leftOut = stored.leftOut ?? [];
    this.gitIndexes = new Map(stored.gitIndexes);
  }

  with(changes: Partial<StoredCoverage>): Coverage {
    return new Coverage({ ...this.toJSON(), ...changes });
  }

  /** Returns a coverage with these paths opened. An opened path keeps its reason, unless it is now named. */
  open(openings: Iterable<readonly [string, Opening]>): Coverage {
    const opened = new Map(this.opened);
    for (const [path, why] of openings) {
      if (why === "named" || !opened.has(path)) opened.set(path, why);
    }
    const isSame = [...opened].every(([path, why]) => this.opened.get(path) === why);
    return isSame ? this : this.with({ opened: [...opened] });
  }

  namedPaths(): string[] {
    return [...this.opened].filter(([, why]) => why === "named").map(([path]) => path);
  }

  /** Whether a path is in the review only for now. A reader must be told that it is an ignored one. */
  isOpenedIgnored(path: string): boolean {
    return (this.opened.get(path) ?? "kept") !== "kept";
  }

  /** Whether a path was ignored when it was copied, or is in a folder that was. */
  wasCopiedIgnored(path: string): boolean {
    return isUnder(this.ignoredRoots, path);
  }

  /** Returns why this path, or a folder above it, was not copied. */
  whyLeftOut(path: string): Problem | undefined {
    return this.leftOut.find((problem) => isWithin(path, problem.path));
  }

  toJSON(): StoredCoverage {
    return {
      ignoredRoots: [...this.ignoredRoots],
      opened: [...this.opened],
      leftOut: [...this.leftOut],
      gitIndexes: [...this.gitIndexes],
    };
  }
}
