/** Git's part of a landing, or of its undo: one ref and some index entries. */
import { WeirError } from "../../../core/errors.ts";
import { createFile } from "../../../core/files.ts";
import { join } from "../../../core/std/path.ts";
import { listFirst, quoted } from "../../../core/text.ts";
import { sleep } from "../../../core/wait.ts";
import type { Stage } from "../stage/stage.ts";
import { listGitFolder, readGitText, statGitFile } from "./files.ts";
import { type EntryChange, idOf, indexInfo } from "./objects.ts";
import { RealRepository } from "./real.ts";
import { describeBranch, unfinishedOperation } from "./refs.ts";
import { complaintOf, itemsOf } from "./run.ts";

/** It is stored in the journal. Making it twice is the same as making it once. */
export interface RefMove {
  /** A branch's full name, or `HEAD` when that is detached. */
  ref: string;
  /** Whether the real folder is on that ref. If not, no file or index entry changes. */
  checkedOut: boolean;
  /** Absent when the branch does not exist, or has no commit. */
  from?: string;
  to?: string;
  index: EntryChange[];
}

/** An editor's git holds a lock for a moment, and so may a git that a killed Weir started. */
const LOCK_TRIES = 20;
const LOCK_PAUSE_MS = 100;

export function reversedMove({ from, to, index, ...rest }: RefMove): RefMove {
  const entries = index.map(({ path, from, to }) => ({ path, from: to, to: from }));
  return { ...rest, from: to, to: from, index: entries };
}

export function describeRef({ ref }: Pick<RefMove, "ref">): string {
  return ref === "HEAD" ? "the detached HEAD" : describeBranch(ref);
}

/** Returns why the move cannot be made now, if it cannot. */
export async function obstacleTo(real: RealRepository, move: RefMove): Promise<string | undefined> {
  const misplaced = await (move.checkedOut ? whyNotOn(real, move) : whoUses(real, move.ref));
  if (misplaced) return misplaced;
  if (![move.from, move.to].includes(await real.resolve(move.ref))) {
    return `${describeRef(move)} has moved since`;
  }
  if (move.index.length === 0) return undefined;
  const index = await real.readIndex();
  const changed = move.index.filter(({ path, from, to }) =>
    index.get(path)?.isUnmerged || ![from, to].includes(index.get(path)?.entry)
  );
  if (changed.length === 0) return undefined;
  return `the index has changed since, in ${listFirst(changed.map(({ path }) => path))}`;
}

function whyNotOn(real: RealRepository, move: RefMove): string | undefined {
  const operation = unfinishedOperation(real.runtime, real.folders);
  if (operation) return `the real repository is in the middle of ${operation}`;
  if ((real.head.ref ?? "HEAD") === move.ref) return undefined;
  return `the real folder is now on ${describeBranch(real.head.ref)}, not on ${describeRef(move)}`;
}

/** A branch must not move under a work tree that is on it, or that is rebasing it. */
async function whoUses(real: RealRepository, ref: string): Promise<string | undefined> {
  const { runtime, folders: { common } } = real;
  // Some disks take two spellings for one name.
  const isIt = (other: string) => other.trim().toLowerCase() === ref.toLowerCase();
  const worktrees = await real.git(["worktree", "list", "--porcelain"]);
  for (const [, path, branch] of worktrees.matchAll(/^worktree (.*)\nHEAD .*\nbranch (.*)/gm)) {
    if (isIt(branch)) return `${describeBranch(ref)} is checked out in ${quoted(path)}`;
  }
  const linked = listGitFolder(runtime, join(common, "worktrees"));
  const rebased = [common, ...linked.map((name) => join(common, "worktrees", name))]
    .flatMap((own) => ["rebase-merge", "rebase-apply"].map((name) => join(own, name, "head-name")));
  if (rebased.some((path) => isIt(readGitText(runtime, path)))) {
    return `${describeBranch(ref)} is in the middle of a rebase`;
  }
  const target = await real.ask(["symbolic-ref", "--quiet", ref]);
  return target && `${describeBranch(ref)} is another name for ${quoted(target)}`;
}

/**
 * Moves the ref, then the index. If it cannot, it leaves both as they were found, and returns the
 * reason. `hindrance` is the caller's own reason not to begin. It is ignored if the ref has moved
 * already.
 */
export async function moveRef(
  stage: Stage,
  move: RefMove,
  { why, hindrance }: { why: string; hindrance?: string },
): Promise<string | undefined> {
  const real = await RealRepository.open(stage, { mustFinish: true });
  const hasBegun = await real.resolve(move.ref) === move.to;
  const obstacle = await obstacleTo(real, move) ?? (hasBegun ? undefined : hindrance);
  if (obstacle) return obstacle;
  const input = join(stage.folder, "index-info");
  const writeInput = (text: string) => {
    stage.runtime.remove(input);
    createFile(stage.runtime, input, text);
  };
  writeInput(move.index.flatMap(({ to }) => to ? `${idOf(to)}\n` : []).join(""));
  const found = itemsOf(await real.git(["cat-file", "--batch-check"], { from: input }));
  if (found.some((line) => line.endsWith(" missing"))) return "git has pruned what was staged then";
  writeInput(indexInfo(move.index));

  const refused = await setRef(real, move, why);
  if (refused || move.index.length === 0) return refused;
  const failed = await whileLocked(real, join(real.folders.own, "index.lock"), async () => {
    const result = await real.try(["update-index", "-z", "--index-info"], { from: input });
    return result.code === 0 ? undefined : complaintOf(result);
  });
  if (!failed) return undefined;
  if (hasBegun || await setRef(real, reversedMove(move), `${why}, taken back`)) {
    throw new WeirError(
      "failed",
      `The branch has moved, but its index could not follow: ${failed}.`,
    );
  }
  return failed;
}

function setRef(real: RealRepository, { ref, from, to }: RefMove, why: string) {
  const change = to ? [ref, to, from ?? ""] : ["-d", ref, from!];
  const folder = ref === "HEAD" ? real.folders.own : real.folders.common;
  return whileLocked(real, join(folder, `${ref}.lock`), async () => {
    const result = await real.try(["update-ref", "--no-deref", "-m", why, ...change]);
    return result.code === 0 || await real.resolve(ref) === to ? undefined : complaintOf(result);
  });
}

/** Waits a while for a lock to go, and tries twice, since it may be taken again at that moment. */
async function whileLocked(
  { runtime }: RealRepository,
  lock: string,
  attempt: () => Promise<string | undefined>,
): Promise<string | undefined> {
  if (await attempt() === undefined) return undefined;
  for (let left = LOCK_TRIES; left > 0 && statGitFile(runtime, lock); left--) {
    await sleep(LOCK_PAUSE_MS);
  }
  return await attempt();
}

/** Lets git see that the new files match the index, which scripts that use `diff-index` rely on. */
export async function refreshIndex(stage: Stage): Promise<void> {
  const refresh = ["update-index", "-q", "--ignore-submodules", "--refresh"];
  // The person's next "git status" does the same, so a failure costs nothing.
  await RealRepository.open(stage).then((real) => real.try(refresh)).catch(() => {});
}
