/** Reads commits from a scratch repository. */
import { Buffer } from "node:buffer";
import { type EntryChange, parseChange, RAW_DIFF, readObjects } from "../git/objects.ts";
import { itemsOf } from "../git/run.ts";
import type { Scratch } from "../git/scratch.ts";

export interface LoggedChange extends EntryChange {
  added: number;
  removed: number;
}

/** A commit as git stores it. None of its text is safe to print. */
export interface LoggedCommit {
  id: string;
  tree: string;
  parents: string[];
  author: string;
  at: string;
  subject: string;
  message: string;
  /** The object, with one character for each byte. */
  raw: string;
  /** Against its first parent. */
  changes: LoggedChange[];
}

const FIELDS = ["%H %T %P", "%an <%ae>", "%aI", "%s", "%B"];

/** Returns these commits, in the same order. */
export async function readCommits(
  scratch: Scratch,
  ids: readonly string[],
): Promise<LoggedCommit[]> {
  if (ids.length === 0) return [];
  const log = ["log", "-z", "--no-walk=unsorted", "--stdin", `--format=${FIELDS.join("%x00")}`];
  const fields = itemsOf(await scratch.git(log, { input: `${ids.join("\n")}\n` }), "\0");
  const objects = await readObjects(scratch, ids);
  const commits = ids.map((id, index): LoggedCommit => {
    const start = index * FIELDS.length;
    const [links, author, at, subject, message] = fields.slice(start, start + FIELDS.length);
    const [, tree, ...parents] = links.trim().split(" ");
    const raw = Buffer.from(objects.get(id)!.read()).toString("latin1");
    return { id, tree, parents, author, at, subject, message, raw, changes: [] };
  });
  await addChanges(scratch, commits);
  return commits;
}

/** The input with which `diff-tree --stdin` compares a commit with its first parent. */
export function againstFirstParent({ id, parents }: LoggedCommit): string {
  return `${[id, ...parents.slice(0, 1)].join(" ")}\n`;
}

/** For each commit, git prints its id, then each file's entries and path, then each file's counts. */
async function addChanges(scratch: Scratch, commits: readonly LoggedCommit[]): Promise<void> {
  const output = await scratch.git([...RAW_DIFF, "--numstat", "--root", "--always", "--stdin"], {
    input: commits.map(againstFirstParent).join(""),
  });
  const fields = itemsOf(output, "\0");
  let [commit, counted] = [-1, 0];
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at];
    if (field.startsWith(":")) {
      commits[commit].changes.push({ ...parseChange(field, fields[++at]), added: 0, removed: 0 });
    } else if (field.includes("\t")) {
      const [added, removed] = field.split("\t", 2).map((count) => Number(count) || 0);
      Object.assign(commits[commit].changes[counted++], { added, removed });
    } else [commit, counted] = [commit + 1, 0];
  }
}

export function isSigned({ raw }: LoggedCommit): boolean {
  return /^gpgsig(-sha256)? /m.test(raw.slice(0, raw.indexOf("\n\n")));
}

export function shortId(id: string): string {
  return id.slice(0, 7);
}

/** Returns the ids among `commits` that are one of `tips` or in their history. */
export function reachedFrom(
  commits: readonly LoggedCommit[],
  tips: readonly string[],
): Set<string> {
  const wanted = new Set(tips);
  const reached = new Set<string>();
  for (const { id, parents } of commits.toReversed()) {
    if (!wanted.has(id)) continue;
    reached.add(id);
    for (const parent of parents) wanted.add(parent);
  }
  return reached;
}
