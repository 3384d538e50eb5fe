/** What each commit does to each file, as lines, beside what the commits leave in the end. */
import { decode } from "../../../core/text.ts";
import { diffTrees, type EntryChange } from "../git/objects.ts";
import { textOf } from "../review/text_of.ts";
import { type Item, same } from "../stage/item.ts";
import { type CommitHistory, inWorkspace } from "./history.ts";
import type { LoggedCommit } from "./log.ts";
import { Versions } from "./versions.ts";

/** The lines that only one of a file's two versions has. */
interface LineChanges {
  after?: Item;
  added: string[];
  removed: string[];
}

/** One commit's change to one file. */
export interface Edit extends EntryChange, LineChanges {
  /** The added lines that none of the files has after the last commit. */
  lost: string[];
  /** Whether the file exists after the last commit. */
  lasts: boolean;
  /** What was not committed in the real folder when the file was copied into the stage. */
  uncommitted?: LineChanges;
}

/** Returns a function that gives a commit's edits. It reads the files one at a time. */
export async function readEdits(
  history: CommitHistory,
): Promise<(commit: LoggedCommit) => Iterable<Edit>> {
  const { stage, scratch, commits, real, start, head } = history;
  const [net, sinceStart] = await Promise.all([
    diffTrees(scratch, start, head.commit),
    diffTrees(scratch, start, real.head.commit),
  ]);
  const all = commits.flatMap(({ changes }) => changes);
  // A file that is not in `net` ends as it began.
  const ends = new Map<string, EntryChange>();
  for (const { path, from } of all.toReversed()) ends.set(path, { path, from, to: from });
  for (const change of net) ends.set(change.path, change);
  const inReal = new Map(
    sinceStart.filter(({ path }) => ends.has(path)).map((change) => [change.path, change]),
  );
  const versions = await Versions.read(history, [...all, ...net, ...inReal.values()]);
  let finalLines: Set<string> | undefined;

  function isLost(line: string): boolean {
    finalLines ??= new Set([...ends.values()].flatMap(({ to }) => linesOf(versions.item(to))));
    return !finalLines.has(line);
  }

  function uncommitted(name: string): LineChanges | undefined {
    const path = inWorkspace(stage, name);
    if (path === undefined) return undefined;
    const atStart = versions.item(ends.get(name)!.from);
    const atRealHead = inReal.has(name) ? versions.item(inReal.get(name)!.to) : atStart;
    const base = versions.stored(name, stage.base.get(path), atStart);
    return same(base, atStart) || same(base, atRealHead) ? undefined : compareLines(atStart, base);
  }

  return function* (commit) {
    // What a merge brings in is in the commits that it merges.
    const earlier = commit.parents.length > 1 ? commits.slice(0, commits.indexOf(commit)) : [];
    const merged = new Set(earlier.flatMap(({ changes }) => changes.map(versionName)));
    for (const change of commit.changes.filter((change) => !merged.has(versionName(change)))) {
      const lines = compareLines(versions.item(change.from), versions.item(change.to));
      const last = ends.get(change.path)!.to;
      const lost = change.to === last ? [] : lines.added.filter(isLost);
      yield {
        ...change,
        ...lines,
        lost,
        lasts: last !== undefined,
        uncommitted: uncommitted(change.path),
      };
    }
  };
}

function versionName({ path, to }: EntryChange): string {
  return `${to} ${path}`;
}

function compareLines(before: Item | undefined, after: Item | undefined): LineChanges {
  const [old, now] = [new Set(linesOf(before)), new Set(linesOf(after))];
  const added = [...now].filter((line) => !old.has(line));
  return { after, added, removed: [...old].filter((line) => !now.has(line)) };
}

function linesOf(item: Item | undefined): string[] {
  const text = textOf(item);
  return text ? decode(text.bytes).split(/\r?\n/).filter(Boolean) : [];
}
