/** What a person should know of commits before they land. Each warning about files is one entry of `CHECKS`. */
import { decode, listFirst, quoted } from "../../../core/text.ts";
import { isAncestor, modeOf, SUBMODULE_MODE } from "../git/objects.ts";
import { remoteTips } from "../git/refs.ts";
import { HOST_SETTINGS } from "../review/warnings.ts";
import { same } from "../stage/item.ts";
import { type Edit, readEdits } from "./edits.ts";
import { type CommitHistory, inWorkspace, matchesFile } from "./history.ts";
import { reachedFrom, shortId } from "./log.ts";
import { holdsKey, mayHoldSecret } from "./secrets.ts";

export interface Examination {
  /** For each commit's id, sentences that are safe to print. */
  warnings: Map<string, string[]>;
  notes: string[];
  /** Why these commits cannot land on any branch. */
  obstacles: string[];
}

interface Context {
  stageFolder: string;
  isIgnored(name: string): boolean;
}

interface Check {
  applies(edit: Edit, context: Context): boolean;
  say(files: string): string;
}

const STAYS = "which a later commit removes. It stays in the history.";

const CHECKS: Check[] = [
  {
    applies: losesSecret,
    say: (files) => `It adds what looks like a secret to ${files}, ${STAYS}`,
  },
  {
    applies: (edit) => isPassingFile(edit) && !losesSecret(edit),
    say: (files) => `It adds ${files}, ${STAYS}`,
  },
  {
    applies: (edit) => edit.added.some(holdsKey) && !losesSecret(edit),
    say: (files) => `It adds what looks like a secret to ${files}.`,
  },
  {
    applies: ({ path, from, lasts }, { isIgnored }) => !from && lasts && isIgnored(path),
    say: (files) => `It adds files that the real folder ignores: ${files}.`,
  },
  {
    applies: includesUncommitted,
    say: (files) => `It includes edits that were uncommitted in the real folder: ${files}.`,
  },
  {
    applies: ({ added }, { stageFolder }) => added.some((line) => line.includes(stageFolder)),
    say: (files) => `It writes the stage's own path into ${files}.`,
  },
  {
    applies: ({ path }) => HOST_SETTINGS.test(path),
    say: (files) =>
      `It changes an agent's settings, which can run commands outside any stage: ${files}.`,
  },
];

const PUSHED =
  "It is on a remote already, and your branch has moved on, so landing makes a second copy. To avoid that, land it on a branch of its own and merge that.";

const LFS_POINTER = "version https://git-lfs.github.com/spec/";
const LFS_POINTER_BYTES = 1024;

export async function examine(history: CommitHistory): Promise<Examination> {
  const { stage, commits } = history;
  const editsOf = await readEdits(history);
  const ignores = await stage.ignoreRules(stage.real);
  const context: Context = {
    stageFolder: stage.folder,
    isIgnored(name) {
      const path = inWorkspace(stage, name);
      return path !== undefined && matchesFile(ignores, path);
    },
  };

  const examination: Examination = { warnings: new Map(), notes: [], obstacles: [] };
  const changedAgain = new Set<string>();
  const doubled = await pushedAndReplayed(history);
  for (const commit of commits) {
    const found = CHECKS.map((check) => ({ check, files: [] as string[] }));
    for (const edit of editsOf(commit)) {
      for (const { check, files } of found) if (check.applies(edit, context)) files.push(edit.path);
      if (edit.lost.length > 0 && !isPassingFile(edit)) changedAgain.add(edit.path);
      const obstacle = whyCannotCross(edit);
      if (obstacle) examination.obstacles.push(`commit ${shortId(commit.id)} ${obstacle}`);
    }
    const warned = found.filter(({ files }) => files.length > 0);
    examination.warnings.set(
      commit.id,
      [
        ...warned.map(({ check, files }) => check.say(listFirst(files))),
        ...doubled.has(commit.id) ? [PUSHED] : [],
      ],
    );
  }
  if (changedAgain.size > 0) {
    examination.notes.push(
      `Only the history holds some lines of ${listFirst([...changedAgain])}: a later commit ` +
        "changes them again, so a review of the files does not show them.",
    );
  }
  return examination;
}

/** Returns the commits that a remote has, if a landing would give them new ids. */
async function pushedAndReplayed(history: CommitHistory): Promise<Set<string>> {
  const { stage, staged, scratch, commits, head, real } = history;
  const pushed = reachedFrom(commits, remoteTips(stage.runtime, staged));
  const isReplayed = pushed.size > 0 && real.head.commit &&
    !await isAncestor(scratch, real.head.commit, head.commit!);
  return isReplayed ? pushed : new Set();
}

function losesSecret({ lost }: Edit): boolean {
  return lost.some(mayHoldSecret);
}

/** A new file that is gone in the end. One whose lines are mostly still somewhere was renamed. */
function isPassingFile({ from, lasts, lost, added }: Edit): boolean {
  return !from && !lasts && lost.length * 2 >= added.length;
}

/** Lines such as a lone brace prove nothing. */
function includesUncommitted(edit: Edit): boolean {
  const { uncommitted } = edit;
  if (!uncommitted) return false;
  const shares = (side: "added" | "removed") => {
    const lines = new Set(edit[side]);
    return uncommitted[side].some((line) => lines.has(line) && /[\p{L}\d]/u.test(line));
  };
  return same(edit.after, uncommitted.after) || shares("added") || shares("removed");
}

/** Only git's own objects cross, so a commit must not point at anything else. */
function whyCannotCross({ path, to, after }: Edit): string | undefined {
  if (to && modeOf(to) === SUBMODULE_MODE) {
    return `moves the submodule ${quoted(path)}, whose own commits would stay in the stage`;
  }
  if (after && after.size < LFS_POINTER_BYTES && decode(after.read()).startsWith(LFS_POINTER)) {
    return `stores ${quoted(path)} in Git LFS, whose objects would stay in the stage`;
  }
}
