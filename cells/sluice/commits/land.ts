/** `land` puts the stage's commits on a branch of the real repository. */
import { causeOf, stopIfAborted, WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { count, listFirst, quoted, visible } from "../../../core/text.ts";
import { installNotes } from "../apply/packages.ts";
import { transact } from "../apply/transaction.ts";
import type { Conflict } from "../data.ts";
import { branchNotes, mayHaveCommits } from "../git/notes.ts";
import { idOf } from "../git/objects.ts";
import { writeOrigin } from "../git/origin.ts";
import { describeRef, refreshIndex } from "../git/ref_move.ts";
import { branchName } from "../git/refs.ts";
import { exportToReal } from "../git/transfer.ts";
import { conflictLines, listed } from "../listing.ts";
import { type Asking, decide } from "../operations/decide.ts";
import { syncAfterLanding } from "../operations/sync.ts";
import type { Project } from "../project.ts";
import { numbersOf } from "../review/file_change.ts";
import { ReviewMarks } from "../review/marks.ts";
import { readerName } from "../review/reader_files.ts";
import { renumber } from "../review/pending.ts";
import { NOTHING_PENDING } from "../review/review_text.ts";
import { matcherOf } from "../stage/ignore_rules.ts";
import { same } from "../stage/item.ts";
import { asConflicts } from "../stage/problem.ts";
import type { Stage } from "../stage/stage.ts";
import type { Landed, LandOptions } from "./data.ts";
import { type CommitHistory, matchesFile, openHistory } from "./history.ts";
import { nestedNotes } from "./list.ts";
import { isSigned, reachedFrom, shortId } from "./log.ts";
import { type Plan, planBranch, planLanding, refusal } from "./plan.ts";
import { clearMark, seenBy } from "./seen.ts";
import { commitData, commitLine, commitText, diffOf, signatureNotes } from "./show.ts";
import { type Examination, examine } from "./warnings.ts";

type Landing = LandOptions & Asking;

export async function land(project: Project, options: Landing): Promise<Answer<Landed>> {
  // A proposal is made twice when the operator is asked.
  const opened: CommitHistory[] = [];
  try {
    return await decide(project, options, async (stage) => {
      if (!stage) throw refusal("there is no stage yet");
      const history = mayHaveCommits(stage) ? await openHistory(stage, options.signal) : undefined;
      if (history) opened.push(history);
      if (history?.commits.length) return await propose(project, history, options);
      throw refusal("the stage has no commits of its own", nestedNotes(stage));
    });
  } finally {
    for (const history of opened) history[Symbol.dispose]();
  }
}

async function propose(project: Project, history: CommitHistory, options: Landing) {
  const { stage } = history;
  refuseUnseen(history, options);
  // This also gives the base the ignored files that the commits track.
  await renumber(stage, project.settings, { signal: options.signal });
  const examination = await examine(history);
  if (examination.obstacles.length > 0) {
    throw refusal(examination.obstacles[0], ["Apply the files instead, and commit them yourself."]);
  }
  const excludes = matcherOf(project.settings.exclude);
  const isLeftOut = (path: string) =>
    !!stage.coverage.whyLeftOut(path) || matchesFile(excludes, path);
  const plan = options.branch === undefined
    ? await planLanding(history, isLeftOut, options.session)
    : await planBranch(history, options.branch);
  if (options.tip === undefined) refuseUnreviewed(stage, plan, options.session);

  const asks = project.needsApproval(options.call) && plan.made.length > 0;
  const question = asks ? await questionOn(history, plan, examination) : undefined;
  return {
    question: question && (() => question),
    act: () => carryOut(project, history, plan, examination, options),
  };
}

function howToLook(session: string | undefined): string {
  const verb = session === undefined ? '"weir commits"' : "sluice_commits";
  return `Look at them with ${verb}, and land again.`;
}

/** A reader who has looked lands only the commits that were there at the time. */
function refuseUnseen({ stage, commits, head }: CommitHistory, { tip, session }: Landing): void {
  const tips = tip === undefined ? seenBy(stage, session)?.tips : [tip];
  if (!tips || tips.includes(head.commit!)) return;
  const seen = reachedFrom(commits, tips);
  const newer = commits.filter(({ id }) => !seen.has(id));
  throw refusal("the stage's commits have changed since your review", [
    ...listed(newer, commitLine, 10),
    howToLook(session),
  ]);
}

/** A review shows the files as they are. It does not show a change that was committed, and then taken back. */
function refuseUnreviewed(stage: Stage, { updates }: Plan, session: string | undefined): void {
  if (!seenBy(stage, session)?.filesOnly) return;
  const unlisted = updates.filter(({ path, from, to, base, implied }) =>
    base && !implied && !same(from, to) && same(stage.base.get(path), stage.tree.item(path))
  );
  if (unlisted.length === 0) return;
  const paths = listFirst(unlisted.map(({ path }) => path));
  throw refusal(`the commits change ${paths}, which your review did not show`, [
    howToLook(session),
  ]);
}

async function questionOn(history: CommitHistory, { move, made }: Plan, examination: Examination) {
  const texts = [];
  for (const { from } of made) {
    const commit = commitData(from, examination.warnings.get(from.id)!);
    texts.push(commitText({ ...commit, diff: await diffOf(history, from) }));
  }
  const notes = [...examination.notes, ...move.checkedOut ? branchNotes(history.stage) : []];
  const place = `${describeRef(move)} of ${quoted(history.stage.real.root)}`;
  return {
    title: `Land ${count(made.length, "commit")} on ${place}?`,
    detail: [...texts, ...notes].join("\n\n"),
    identity: JSON.stringify([move.ref, made.map(({ from }) => from.id)]),
  };
}

async function carryOut(
  project: Project,
  history: CommitHistory,
  plan: Plan,
  examination: Examination,
  { session, signal }: Landing,
): Promise<Answer<Landed>> {
  const { stage, scratch, real } = history;
  const { move, made, updates } = plan;
  const branch = move.ref === "HEAD" ? undefined : branchName(move.ref);
  const warnings = made.flatMap(({ id, from }) =>
    examination.warnings.get(from.id)!.map((warning) => `Warning about ${shortId(id)}: ${warning}`)
  );
  const notes = [
    ...listed(warnings, (warning) => warning, 10),
    ...signatureNotes(history, made.map(({ id, from }) => id === from.id && isSigned(from))),
    ...move.checkedOut ? branchNotes(stage) : [],
    ...nestedNotes(stage),
  ];

  let paths: string[] = [];
  let late: Conflict[] = [];
  if (made.length > 0) {
    const staged = move.index.flatMap(({ to }) => to ? idOf(to) : []);
    await exportToReal(scratch, real, [move.to!, ...staged]);
    stopIfAborted(signal);
    if (move.checkedOut) {
      const landing = { tip: history.head.commit!, as: move.to! };
      await writeOrigin(stage, { ...history.origin, commit: history.start, landing });
    }
    const { done, conflicts } = await transact(project.store, stage, "land", updates, {
      git: move,
    });
    late = asConflicts(conflicts);
    paths = done.filter(({ held, implied }) => !held && !implied).map(({ path }) => path).sort();
    const detail = `${count(made.length, "commit")} on ${branch ?? "HEAD"}, up to ${move.to}`;
    project.store.log({ event: "landed", detail });
    project.context.bus.emit("sluice:landed", { commits: made.map(({ id }) => id), branch, paths });
  }
  clearMark(stage, session);

  const landed = made.map(({ id, from }) => ({ id, subject: visible(from.subject) }));
  const lines = [headline(plan), ...listed(landed, commitLine), ...notes];
  if (late.length > 0) {
    lines.push(
      "These were edited at that moment, and are left as they are:",
      ...conflictLines(late),
    );
  }
  if (move.checkedOut) {
    lines.push(...installNotes(stage, paths), ...await catchUp(project, stage, session));
  }
  return { text: lines.join("\n"), data: { landed, branch, paths, conflicts: late } };
}

function headline({ move, made, dropped }: Plan): string {
  const place = describeRef(move);
  if (made.length === 0) return `Nothing to land: ${place} has these commits' changes already.`;
  const how = [
    ...made.some(({ id, from }) => id !== from.id) ? ["replayed on its newer commits"] : [],
    ...dropped > 0 ? [`without ${dropped} that it had already`] : [],
    ...move.checkedOut ? [] : ["and touched no file"],
  ];
  return `${[`Landed ${count(made.length, "commit")} on ${place}`, ...how].join(", ")}:`;
}

/** The commits have landed, so a failure from here on is told and not thrown. */
async function catchUp(project: Project, stage: Stage, session?: string): Promise<string[]> {
  try {
    await refreshIndex(stage);
    const lines = await syncAfterLanding(project, stage, session);
    const pending = numbersOf((await renumber(stage, project.settings)).files).length;
    if (pending > 0) return [...lines, `Still pending: ${count(pending, "change")}.`];
    new ReviewMarks(project.store).clear(readerName(session));
    return [...lines, NOTHING_PENDING];
  } catch (error) {
    const cause = error instanceof WeirError ? error.message : `${visible(causeOf(error))}.`;
    return [`The stage was not brought up to date: ${cause} Sync it before the next commit.`];
  }
}
