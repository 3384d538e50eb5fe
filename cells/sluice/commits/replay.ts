/** Puts the stage's commits on top of the real HEAD, in the scratch repository alone. */
import { Buffer } from "node:buffer";
import { WeirError } from "../../../core/errors.ts";
import { quoted } from "../../../core/text.ts";
import type { Conflict } from "../data.ts";
import { type Entry, isAncestor, parseRaw, RAW_DIFF, writeObject } from "../git/objects.ts";
import { complaintOf, itemsOf, tryGit } from "../git/run.ts";
import type { Scratch } from "../git/scratch.ts";
import type { CommitHistory } from "./history.ts";
import { type LoggedCommit, reachedFrom, shortId } from "./log.ts";

export interface Replayed {
  /** Absent only when neither side has a commit. */
  tip?: string;
  /** The commits on top of the real HEAD, each with the stage's commit that it was made from. */
  made: { id: string; from: LoggedCommit }[];
  /** The commits whose changes the real branch has already. */
  dropped: LoggedCommit[];
}

/** Why the commits do not go on top. Paths are from the repository's top. */
export interface Blocked {
  cause: string;
  conflicts: Conflict[];
}

/** A commit and its tree. */
interface Place {
  id: string;
  tree: string;
}

/** How many of the real branch's new commits are searched for the stage's changes. */
const SEARCHED_COMMITS = 1000;
const GIT_USAGE_ERROR = 129;

export async function replay(history: CommitHistory): Promise<Replayed | Blocked> {
  const { scratch, commits, start, head: { commit: tip }, real: { head: { commit: onto } } } =
    history;
  if (!tip) return { tip: onto, made: [], dropped: [] };
  if (await isOnTop(history)) {
    return { tip, made: commits.map((from) => ({ id: from.id, from })), dropped: [] };
  }
  if (start && !await isAncestor(scratch, start, tip)) {
    const cause = `the stage's history has rewritten or left the real commit ${shortId(start)}`;
    return { cause, conflicts: [] };
  }
  if (!onto) return { cause: "the real branch has no commit to put them on", conflicts: [] };
  if (commits.length === 0) return { tip: onto, made: [], dropped: [] };

  const base = { id: onto, tree: (await scratch.git(["rev-parse", `${onto}^{tree}`])).trim() };
  const held = await heldByReal(history, onto);
  const result = await replayRest(history, base, held);
  if (!("cause" in result)) return result;
  // The person may have made one commit of several, together with edits of their own.
  for (const commit of mainLine(commits).toReversed()) {
    if (held.has(commit.id)) break;
    const merged = await mergeTrees(scratch, start, base.tree, commit);
    if (merged.tree !== base.tree) continue;
    return await replayRest(history, base, reachedFrom(commits, [commit.id]));
  }
  return result;
}

/** Whether the stage's HEAD is the real one plus the stage's own commits, and nothing else. */
async function isOnTop({ scratch, commits, head, real }: CommitHistory): Promise<boolean> {
  const onto = real.head.commit;
  if (onto && !await isAncestor(scratch, onto, head.commit!)) return false;
  const ahead = await scratch.git([
    "rev-list",
    "--count",
    head.commit!,
    ...onto ? [`^${onto}`] : [],
  ]);
  return Number(ahead) === commits.length;
}

/** The newest commit and its first parents, oldest first. */
function mainLine(commits: readonly LoggedCommit[]): LoggedCommit[] {
  const line: LoggedCommit[] = [];
  for (const commit of commits.toReversed()) {
    if (line.length === 0 || line.at(-1)!.parents[0] === commit.id) line.push(commit);
  }
  return line.reverse();
}

/**
 * Returns the oldest commits whose result the real branch has already: as many as possible, such
 * that each file that they change has been there exactly as they leave it. That happens when their
 * changes were applied and then committed by hand.
 */
async function heldByReal(
  { scratch, commits, start }: CommitHistory,
  onto: string,
): Promise<Set<string>> {
  const range = [`--max-count=${SEARCHED_COMMITS}`, onto, ...start ? [`^${start}`] : []];
  const input = await scratch.git(["rev-list", ...range]);
  const raw = await scratch.git([...RAW_DIFF, "--root", "--no-commit-id", "--stdin"], { input });
  const versions = new Set(parseRaw(raw).map(({ path, to }) => `${to} ${path}`));

  const net = new Map<string, { from?: Entry; to?: Entry }>();
  let last: string[] = [];
  for (const { id, changes } of mainLine(commits)) {
    for (const { path, from, to } of changes) net.set(path, { from, ...net.get(path), to });
    const changed = [...net].filter(([, { from, to }]) => from !== to);
    const isHeld = changed.every(([path, { to }]) => versions.has(`${to} ${path}`));
    if (isHeld && changed.length > 0 && changes.length > 0) last = [id];
  }
  return reachedFrom(commits, last);
}

/** Replays all but the `held` commits, and keeps the shape of merges. */
async function replayRest(
  { scratch, commits, start, head, real }: CommitHistory,
  base: Place,
  held: ReadonlySet<string>,
): Promise<Replayed | Blocked> {
  const committer = await real.ask(["var", "GIT_COMMITTER_IDENT"]);
  // The real HEAD stands in for the start, and for each later commit that the real branch has.
  const since = await scratch.git(["rev-list", head.commit!, ...start ? [`^${start}`] : []]);
  const moved = new Map([...itemsOf(since), start].map((id) => [id, base]));
  const { made, dropped }: Replayed = { made: [], dropped: [] };
  const first = mainLine(commits)[0];

  for (const commit of commits) {
    if (held.has(commit.id)) {
      dropped.push(commit);
      continue;
    }
    const oldParents = commit === first && !start && !commit.parents[0] ? [start] : commit.parents;
    const at = oldParents.findIndex((parent) => moved.has(parent));
    if (at < 0) {
      // A merged branch that forked before the start stays where it is.
      moved.delete(commit.id);
      made.push({ id: commit.id, from: commit });
      continue;
    }
    const parent = moved.get(oldParents[at])!;
    const { tree, conflicts } = await mergeTrees(scratch, oldParents[at], parent.tree, commit);
    if (!tree) {
      const which = `commit ${shortId(commit.id)}, ${quoted(commit.subject)},`;
      const reason = `commit ${
        shortId(commit.id)
      } and the real branch changed it in different ways`;
      return {
        cause: `${which} conflicts with the real branch's newer commits`,
        conflicts: conflicts.map((path) => ({ path, reason })),
      };
    }
    const parents = [...new Set(oldParents.map((id) => moved.get(id)?.id ?? id!))];
    const wasMeantEmpty = commit.changes.length === 0 && oldParents.length === 1;
    if (tree === parent.tree && parents.length === 1 && !wasMeantEmpty) {
      moved.set(commit.id, parent);
      dropped.push(commit);
      continue;
    }
    const id = await writeObject(scratch, "commit", rewritten(commit, tree, parents, committer));
    moved.set(commit.id, { id, tree });
    made.push({ id, from: commit });
  }
  return { tip: moved.get(head.commit)!.id, made, dropped };
}

/** The same author, date and message in another place. A signature would no longer fit, so it goes. */
function rewritten(
  { raw }: LoggedCommit,
  tree: string,
  parents: readonly string[],
  committer: string | undefined,
): Uint8Array {
  const end = raw.includes("\n\n") ? raw.indexOf("\n\n") : raw.length - 1;
  const header = (name: string) =>
    raw.slice(0, end).split("\n").find((line) => line.startsWith(`${name} `));
  const headers = [
    `tree ${tree}`,
    ...parents.map((parent) => `parent ${parent}`),
    header("author"),
    committer ? `committer ${Buffer.from(committer).toString("latin1")}` : header("committer"),
    header("encoding"),
  ];
  return Buffer.from(headers.filter(Boolean).join("\n") + raw.slice(end), "latin1");
}

/** Applies the changes between `base` and its descendant `theirs` to the tree `ours`. It follows renames. */
async function mergeTrees(
  scratch: Scratch,
  base: string | undefined,
  ours: string,
  theirs: LoggedCommit,
): Promise<{ tree?: string; conflicts: string[] }> {
  // Git 2.38 cannot be told the merge base, so it gets a commit that has the right one.
  const who = "Weir <weir@invalid> 0 +0000";
  const text = `tree ${ours}\n${base ? `parent ${base}\n` : ""}author ${who}\ncommitter ${who}\n\n`;
  const standIn = await writeObject(scratch, "commit", text);
  const flags = [
    "--write-tree",
    "-z",
    "--name-only",
    "--no-messages",
    "--allow-unrelated-histories",
  ];
  const args = ["merge-tree", ...flags, standIn, theirs.id];
  const result = await tryGit(scratch.runtime, scratch.place, args);
  const [tree, ...conflicts] = itemsOf(result.stdout, "\0");
  if (tree && result.code <= 1) return result.code === 0 ? { tree, conflicts } : { conflicts };
  const cause = result.code === GIT_USAGE_ERROR
    ? "it needs git 2.38 or later"
    : complaintOf(result);
  throw new WeirError("refused", `Cannot replay the stage's commits: ${cause}.`);
}
