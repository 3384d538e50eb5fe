/** What a person should know of commits, and would not learn from a review of the files. */
import { decode, listFirst, quoted } from "../../../core/text.ts";
import { diffTrees, modeOf, SUBMODULE_MODE } from "../git/objects.ts";
import { isText } from "../review/file_change.ts";
import { type Item, same } from "../stage/item.ts";
import { type History, inWorkspace } from "./history.ts";
import { type LoggedCommit, shortId } from "./log.ts";
import { Versions } from "./versions.ts";

export interface Findings {
  /** For each commit's id, sentences that are safe to print. */
  warnings: Map<string, string[]>;
  notes: string[];
  /** Why these commits cannot land on any branch. */
  obstacles: string[];
}

/** Credentials that have a shape of their own. */
const KEY = new RegExp(
  [
    /-----BEGIN [A-Z ]*PRIVATE KEY/, // PEM
    /\b(AKIA|ASIA)[A-Z0-9]{16}\b/, // AWS
    /\b(gh[pousr]_|github_pat_|glpat-|npm_)[\w-]{20}/, // GitHub, GitLab, npm
    /\b(xox[abprs]-|[sr]k_live_|sk-|AIza)[\w-]{20}/, // Slack, Stripe, OpenAI and Anthropic, Google
  ].map(({ source }) => source).join("|"),
);

/** `API_TOKEN=abc123`, `"password": "abc123"`, or a password in a URL. Ordinary code has such lines too. */
const ASSIGNED =
  /(secret|token|passw(or)?d|(api|access|private)[_-]?key)\w{0,30}["']?\s?[:=]\s?["']?[\w/+-]{4,200}(["']|\s*$)|:\/\/[^\s:/@]{1,99}:[^\s/@]{3,99}@/i;

const LFS_POINTER = "version https://git-lfs.github.com/spec/";
const LFS_POINTER_BYTES = 1024;

/** What one commit does to one file. */
interface Edit {
  name: string;
  before?: Item;
  after?: Item;
  added: string[];
  removed: string[];
}

export async function examine(history: History): Promise<Findings> {
  const { stage, scratch, commits, real, start, head } = history;
  const [net, sinceStart] = await Promise.all([
    diffTrees(scratch, start, head.commit),
    diffTrees(scratch, start, real.head.commit),
  ]);
  const changes = commits.flatMap(({ changes }) => changes);
  const touched = new Set(changes.map(({ path }) => path));
  const inReal = sinceStart.filter(({ path }) => touched.has(path));
  const versions = await Versions.read(history, [...changes, ...net, ...inReal]);

  // A file that the commits leave as it began is in `changes` only, and its first version stands for both ends.
  const ends = new Map([...changes.toReversed().map((c) => ({ ...c, to: c.from })), ...net]
    .map(({ path, from, to }) => [path, { first: versions.item(from), last: versions.item(to) }]));
  const atRealHead = new Map(inReal.map(({ path, to }) => [path, versions.item(to)]));
  const finalLines = lazily(() => new Set([...ends.values()].flatMap(({ last }) => linesOf(last))));

  /** The edit of a file that was not committed in the real folder when the stage took it. */
  function uncommitted(name: string): Edit | undefined {
    const path = inWorkspace(stage, name);
    if (path === undefined) return undefined;
    const { first } = ends.get(name)!;
    const base = versions.stored(name, stage.base.get(path), first);
    const isCommitted = same(base, first) ||
      atRealHead.has(name) && same(base, atRealHead.get(name));
    return isCommitted ? undefined : editOf(name, first, base);
  }

  const findings: Findings = { warnings: new Map(), notes: [], obstacles: [] };
  const passing = new Set<string>();
  for (const commit of commits) {
    const found = { keys: [], hidden: [], gone: [], swept: [], placed: [] } as Found;
    // What a merge brings in is in the commits that it merges.
    const merged = commit.parents.length > 1 ? versionsOf(commits, commit) : undefined;
    for (const { path: name, from, to } of commit.changes) {
      const edit = editOf(name, versions.item(from), versions.item(to));
      const obstacle = whyCannotCross(name, to, edit.after);
      if (obstacle) findings.obstacles.push(`commit ${shortId(commit.id)} ${obstacle}`);
      if (merged?.has(`${to} ${name}`)) continue;

      const { last } = ends.get(name)!;
      const lost = same(edit.after, last)
        ? []
        : edit.added.filter((line) => !finalLines().has(line));
      if (lost.some((line) => KEY.test(line) || ASSIGNED.test(line))) found.hidden.push(name);
      else if (edit.added.some((line) => KEY.test(line))) found.keys.push(name);
      const isRenamed = lost.length * 2 < edit.added.length;
      if (!from && !last && !isRenamed) found.gone.push(name);
      else if (lost.length > 0) passing.add(name);
      if (includes(edit, uncommitted(name))) found.swept.push(name);
      if (edit.added.some((line) => line.includes(stage.tree.root))) found.placed.push(name);
    }
    findings.warnings.set(commit.id, sentences(found));
  }
  if (passing.size > 0) {
    findings.notes.push(
      `Only the history holds some lines of ${listFirst([...passing])}: a later commit changes ` +
        "them again, so a review of the files does not show them.",
    );
  }
  return findings;
}

type Found = Record<"keys" | "hidden" | "gone" | "swept" | "placed", string[]>;

function sentences({ keys, hidden, gone, swept, placed }: Found): string[] {
  const about = (names: string[], say: (list: string) => string) =>
    names.length > 0 ? [say(listFirst(names))] : [];
  const stays = "which a later commit removes. It stays in the history.";
  return [
    ...about(hidden, (list) => `It adds what looks like a secret to ${list}, ${stays}`),
    ...about(gone.filter((name) => !hidden.includes(name)), (list) => `It adds ${list}, ${stays}`),
    ...about(keys, (list) => `It adds what looks like a secret to ${list}.`),
    ...about(
      swept,
      (list) => `It includes edits that were uncommitted in the real folder: ${list}.`,
    ),
    ...about(placed, (list) => `It writes the stage's own path into ${list}.`),
  ];
}

/** Only git's own objects cross, so a commit must not point at anything else. */
function whyCannotCross(name: string, entry?: string, item?: Item): string | undefined {
  if (entry && modeOf(entry) === SUBMODULE_MODE) {
    return `moves the submodule ${quoted(name)}, whose own commits would stay in the stage`;
  }
  const isPointer = item && item.size < LFS_POINTER_BYTES &&
    decode(item.read()).startsWith(LFS_POINTER);
  return isPointer
    ? `stores ${quoted(name)} in Git LFS, whose objects would stay in the stage`
    : undefined;
}

function versionsOf(commits: readonly LoggedCommit[], except: LoggedCommit): Set<string> {
  const others = commits.slice(0, commits.indexOf(except));
  return new Set(others.flatMap(({ changes }) => changes.map(({ path, to }) => `${to} ${path}`)));
}

/** Whether a commit's edit makes any of another edit. Lines such as a lone brace prove nothing. */
function includes(edit: Edit, other: Edit | undefined): boolean {
  if (!other) return false;
  const shares = (side: "added" | "removed") => {
    const lines = new Set(edit[side]);
    return other[side].some((line) => lines.has(line) && /[\p{L}\d]/u.test(line));
  };
  return same(edit.after, other.after) || shares("added") || shares("removed");
}

function editOf(name: string, before: Item | undefined, after: Item | undefined): Edit {
  const [old, now] = [new Set(linesOf(before)), new Set(linesOf(after))];
  const [added, removed] = [
    [...now].filter((l) => !old.has(l)),
    [...old].filter((l) => !now.has(l)),
  ];
  return { name, before, after, added, removed };
}

function linesOf(item: Item | undefined): string[] {
  return isText(item) ? decode(item.read()).split(/\r?\n/).filter(Boolean) : [];
}

function lazily<T>(make: () => T): () => T {
  let value: T | undefined;
  return () => value ??= make();
}
