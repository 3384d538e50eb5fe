/** Moves the stage's own commits onto the real HEAD. It writes git's files itself, since git must not run there. */
import { WeirError } from "../../../core/errors.ts";
import { createDurably } from "../../../core/files.ts";
import { join } from "../../../core/std/path.ts";
import { count, listFirst, quoted } from "../../../core/text.ts";
import { hideMissing } from "../git/hide.ts";
import { diffTrees, indexInfo } from "../git/objects.ts";
import { readOrigin, writeOrigin } from "../git/origin.ts";
import {
  describeBranch,
  indexStamp,
  lastCommit,
  localRefs,
  sourceDigest,
  unfinishedOperation,
  workDigest,
} from "../git/refs.ts";
import { itemsOf } from "../git/run.ts";
import { packFor } from "../git/transfer.ts";
import { stagedHead } from "../git/work.ts";
import { ancestorsOf } from "../stage/paths.ts";
import type { Stage } from "../stage/stage.ts";
import { type CommitHistory, inWorkspace, openHistory } from "./history.ts";
import { type Blocked, replay, type Replayed } from "./replay.ts";
import { moveMarks } from "./seen.ts";

/** The name by which the stage knows the real HEAD, when its commits must be rebased by hand. */
const REAL_HEAD = "weir/real";

/**
 * Call it once the stage's files have been synced. `behind` are the paths that could not be: were
 * HEAD to move past them, the next `git commit -a` would revert the person's work. Returns
 * notices for the user.
 */
export async function moveCommits(stage: Stage, behind: readonly string[]): Promise<string[]> {
  const kept = (
    cause: string,
    ...advice: string[]
  ) => [`The stage's git was not moved to the real HEAD: ${cause}.`, ...advice];
  try {
    using history = await openHistory(stage);
    const busy = whyBusy(history);
    if (busy) return kept(busy);
    const stamp = indexStamp(stage.runtime, history.staged.own);
    const replayed = await replay(history);
    if ("cause" in replayed) return kept(replayed.cause, ...await offerRebase(history, replayed));

    const changes = await diffTrees(history.scratch, history.head.commit, replayed.tip);
    const stale = changes.map(({ path }) => inWorkspace(stage, path)!)
      .filter((path) => behind.includes(path));
    if (stale.length > 0) return kept(`${listFirst(stale)} must be synced first`);
    if (replayed.tip && replayed.tip !== history.head.commit) {
      await copyObjects(history, replayed.tip);
      const { scratch, staged } = history;
      scratch.loadIndex(staged);
      await scratch.git(["update-index", "--no-split-index", "-z", "--index-info"], {
        input: indexInfo(changes),
      });
      const isAsRead = stagedHead(stage)?.commit === history.head.commit &&
        indexStamp(stage.runtime, staged.own) === stamp;
      if (!isAsRead) return kept("git was used there meanwhile. Sync again");
      // The index goes first: if the process dies here, the next sync does the same again.
      place(stage, scratch.path("index"), "index");
      const index = await history.real.readIndex();
      const isSparse = (name: string) => !!index.get(name)?.isHidden;
      await hideMissing(stage, "", history.real.folders, { isSparse });
    }
    await moveHead(history, replayed);
    return movedLines(history, replayed);
  } catch (error) {
    if (!(error instanceof WeirError) || error.kind === "cancelled") throw error;
    return kept(error.message.replace(/^\w/, (first) => first.toLowerCase()).replace(/\.$/, ""));
  }
}

function whyBusy({ stage: { runtime, tree }, staged, real }: CommitHistory): string | undefined {
  const [here, there] = [staged, real.folders].map((git) => unfinishedOperation(runtime, git));
  if (there) return `the real repository is in the middle of ${there}`;
  if (here) return `it is in the middle of ${here}`;
  return tree.item(".git/index.lock") && "its index is locked";
}

/** Gives the stage the real HEAD under a name, so that a conflict can be resolved there with git. */
async function offerRebase(history: CommitHistory, { conflicts }: Blocked): Promise<string[]> {
  const { stage, real: { head: { commit } }, start } = history;
  if (!commit || conflicts.length === 0) return [];
  await copyObjects(history, commit);
  await writeFile(history, `refs/remotes/${REAL_HEAD}`, `${commit}\n`);
  const paths = listFirst(conflicts.map(({ path }) => inWorkspace(stage, path) ?? path));
  const onto = start ? `--onto ${REAL_HEAD} ${start.slice(0, 12)}` : REAL_HEAD;
  return [
    `To resolve that in ${paths}, run "git add -A && git rebase --autostash ${onto}" in the stage.`,
  ];
}

async function copyObjects({ stage, scratch, head }: CommitHistory, commit: string): Promise<void> {
  const { folder, names } = await packFor(scratch, [commit], head.commit ? [head.commit] : []);
  for (const name of names) place(stage, join(folder, name), `objects/pack/${name}`);
}

/** Moves the branch, and records what is now the stage's own. */
async function moveHead(history: CommitHistory, { tip, made }: Replayed): Promise<void> {
  const { stage, scratch, staged, real, head, origin } = history;
  const { runtime } = stage;
  // A branch does not count as the stage's own work if all its commits were moved or have landed.
  const range = [head.commit ?? [], "--not", origin.commit ?? []].flat();
  const since = head.commit ? await scratch.git(["rev-list", "--ignore-missing", ...range]) : "";
  const agreed = new Set([origin.commit, ...itemsOf(since)]);
  const known = new Set(origin.refs);
  const ownRefs = localRefs(runtime, staged).filter((ref) =>
    !known.has(ref) && !(ref.startsWith("refs/heads/") && agreed.has(ref.split(" ")[1]))
  );
  const isOwn = (ref?: string) => ownRefs.some((own) => own.startsWith(`${ref} `));

  // If the stage is on the person's branch, it switches branches when they do. If it is on a branch
  // of its own, it stays there.
  const follows = head.ref === origin.ref && !isOwn(real.head.ref);
  const ref = follows ? real.head.ref : head.ref;
  if (tip) await writeFile(history, ref ?? "HEAD", `${tip}\n`);
  if (ref && ref !== head.ref) await writeFile(history, "HEAD", `ref: ${ref}\n`);
  if (real.head.ref && real.head.commit && real.head.ref !== ref && !isOwn(real.head.ref)) {
    await writeFile(history, real.head.ref, `${real.head.commit}\n`);
  }
  await moveMarks(stage, new Map(made.map(({ id, from }) => [from.id, id])));

  const refs = localRefs(runtime, staged).filter((ref) => !ownRefs.includes(ref));
  // If HEAD has no new commit but its reflog has, only the reflog still holds that commit.
  const last = lastCommit(runtime, staged);
  const hasOrphan = since === "" && last !== origin.lastCommit;
  await writeOrigin(stage, {
    ...real.head,
    refs,
    lastCommit: hasOrphan ? origin.lastCommit : last,
  });
  const repository = stage.record.repositories.find(({ path }) => path === "")!;
  const isClean = made.length === 0 && ownRefs.length === 0 && !hasOrphan &&
    stagedHead(stage)?.commit === tip;
  repository.refs = isClean ? workDigest(runtime, staged) : HOLDS_WORK;
  if (isClean) repository.source = sourceDigest(runtime, real.folders);
  await stage.saveRecord();
}

/** No repository has this digest, so one that is marked with it is never copied over. */
const HOLDS_WORK = "holds work";

/** Call it before a landing is undone. It marks the landed commits as the stage's own work again. */
export async function reclaimCommits(
  stage: Stage,
  landed?: string,
  before?: string,
): Promise<void> {
  const repository = stage.record.repositories.find(({ path }) => path === "");
  const origin = readOrigin(stage);
  if (!repository || !origin || origin.commit !== landed) return;
  repository.refs = HOLDS_WORK;
  await stage.saveRecord();
  await writeOrigin(stage, { ...origin, commit: before, landing: undefined });
}

function movedLines({ real, head }: CommitHistory, { tip, made, dropped }: Replayed): string[] {
  const branch = describeBranch(real.head.ref);
  const lines = [];
  if (made.length > 0) {
    const did = tip === head.commit ? "already on top of" : "now on top of";
    lines.push(
      `The stage's git holds work of its own: ${count(made.length, "commit")}, ${did} ${branch}.`,
    );
  }
  if (dropped.length > 0) {
    lines.push(
      `Dropped ${count(dropped.length, "commit")} of the stage's that ${branch} has already.`,
    );
  }
  return lines;
}

async function writeFile(
  { stage, scratch }: CommitHistory,
  name: string,
  text: string,
): Promise<void> {
  const draft = scratch.newPath();
  await createDurably(stage.runtime, draft, text, 0o644);
  place(stage, draft, name);
}

/** Renames a file into the stage's `.git`, and never through a link. */
function place({ runtime, tree }: Stage, draft: string, name: string): void {
  const path = `.git/${name}`;
  tree.forget();
  for (const folder of ancestorsOf(path)) {
    const type = tree.item(folder)?.type;
    if (!type) runtime.makeFolder(tree.full(folder));
    else if (type !== "folder") {
      throw new WeirError("refused", `${quoted(folder)} is not a folder.`);
    }
  }
  if (tree.item(path)?.type === "folder") {
    throw new WeirError("refused", `${quoted(path)} is a folder.`);
  }
  runtime.rename(draft, tree.full(path));
}
