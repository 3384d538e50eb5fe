import { WeirError } from "../../../core/errors.ts";
import { join } from "../../../core/std/path.ts";
import { count } from "../../../core/text.ts";
import { statGitFile } from "../git/files.ts";
import type { GitFolders } from "../git/locate.ts";
import { isAncestor } from "../git/objects.ts";
import { type Origin, readOrigin } from "../git/origin.ts";
import { RealRepository } from "../git/real.ts";
import { type Head, localRefs } from "../git/refs.ts";
import { itemsOf, tryGit } from "../git/run.ts";
import { Scratch } from "../git/scratch.ts";
import { importCommit } from "../git/transfer.ts";
import { stagedGit, stagedHead } from "../git/work.ts";
import type { Matcher } from "../stage/ignore_rules.ts";
import { ancestorsOf } from "../stage/paths.ts";
import type { Stage } from "../stage/stage.ts";
import { type LoggedCommit, readCommits } from "./log.ts";

const MOST_COMMITS = 1000;

/** The stage's history and the real one, side by side in a scratch repository. It changes neither. */
export interface CommitHistory extends Disposable {
  stage: Stage;
  staged: GitFolders;
  real: RealRepository;
  scratch: Scratch;
  /** The stage's HEAD. */
  head: Head;
  origin: Origin;
  /** The commit that the stage's unlanded commits build on. Absent if there is none. */
  start?: string;
  /** What the stage's HEAD has that neither `start` nor the real HEAD has. Parents come first. */
  commits: LoggedCommit[];
}

/** Checks the stage's commits, and reads them. The stage must have a repository at its top. */
export async function openHistory(stage: Stage, signal?: AbortSignal): Promise<CommitHistory> {
  const { runtime } = stage;
  const [staged, head] = [stagedGit(stage, ""), stagedHead(stage)];
  if (!staged || !head) {
    const isReftable = staged && statGitFile(runtime, join(staged.common, "reftable"));
    throw unreadable(isReftable ? "its refs are in a reftable" : "its HEAD is damaged");
  }
  const real = await RealRepository.open(stage);
  const stored = readOrigin(stage);
  const scratch = new Scratch(runtime, stage.folder, real.folders, signal);
  const dispose = () => scratch[Symbol.dispose]();
  const opened = { stage, staged, real, scratch, head, [Symbol.dispose]: dispose };
  try {
    const theirs = real.head.commit ? [real.head.commit] : [];
    const known = [...theirs, ...itemsOf(await real.git(["rev-parse", "--branches"]))];
    if (head.commit) {
      await importCommit(scratch, { staged, real: real.folders }, head.commit, known);
    }

    const ask = async (...args: string[]) =>
      (await tryGit(runtime, scratch.place, args)).stdout.trim() || undefined;
    // A stage of format 1 did not record where it began.
    const origin = stored ?? {
      ref: head.ref,
      commit: head.commit && theirs[0] && await ask("merge-base", head.commit, theirs[0]),
      refs: localRefs(runtime, real.folders),
    };
    const { landing } = origin;
    const hasLanded = landing && theirs[0] && await isAncestor(scratch, landing.as, theirs[0]);
    const began = hasLanded ? landing.tip : origin.commit;
    // Both sides may have dropped that commit.
    const start = began && await ask("rev-parse", "--quiet", "--verify", `${began}^{commit}`);
    if (!head.commit) return { ...opened, origin, start, commits: [] };

    const range = [head.commit, "--not", ...theirs, ...start ? [start] : []];
    const limit = `--max-count=${MOST_COMMITS + 1}`;
    const ids = itemsOf(await scratch.git(["rev-list", "--topo-order", limit, ...range]));
    if (ids.length > MOST_COMMITS) throw unreadable(`it has over ${count(MOST_COMMITS, "commit")}`);
    return { ...opened, origin, start, commits: await readCommits(scratch, ids.reverse()) };
  } catch (error) {
    dispose();
    throw error instanceof WeirError && error.kind === "failed" ? unreadable(error.message) : error;
  }
}

/** Returns a path from the repository's top as one in the workspace, or undefined if it is outside. */
export function inWorkspace({ record: { outer } }: Stage, name: string): string | undefined {
  if (!outer) return name;
  return name.startsWith(`${outer.prefix}/`) ? name.slice(outer.prefix.length + 1) : undefined;
}

/** Whether ignore rules match a file, or a folder above it. */
export function matchesFile(matches: Matcher, path: string): boolean {
  return ancestorsOf(path).some((folder) => matches(folder, true)) || matches(path, false);
}

function unreadable(cause: string): WeirError {
  return new WeirError(
    "refused",
    `Cannot read the stage's commits: ${cause}. Its files can still be reviewed and applied.`,
  );
}
