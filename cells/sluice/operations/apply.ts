/** `apply`, and `discard` with a selection. The two are mirror images. */
import { lacksPermission, stopIfAborted, WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { count, listFirst, visible } from "../../../core/text.ts";
import { mergeablePaths, withMerges } from "../apply/merge.ts";
import { installNotes } from "../apply/packages.ts";
import { transact, UnrecordedError } from "../apply/transaction.ts";
import { updatesFor } from "../apply/updates.ts";
import type { Applied, Discarded } from "../data.ts";
import { branchNotes } from "../git/notes.ts";
import { answerOrRefuse, conflictLines, LISTED, listed } from "../listing.ts";
import type { Project } from "../project.ts";
import {
  type FileChange,
  filesWith,
  type Numbered,
  numbersOf,
  type Part,
  pathsOf,
  remainingParts,
  stateWith,
} from "../review/file_change.ts";
import { ReviewMarks } from "../review/marks.ts";
import { readerName } from "../review/reader_files.ts";
import { closeUnused } from "../review/opening.ts";
import { findPending, type Pending } from "../review/pending.ts";
import { NOTHING_PENDING, statLine } from "../review/review_text.ts";
import { isPath, namesStep, select, splitSelection } from "../review/selection.ts";
import { NO_LINES, showFile } from "../review/show.ts";
import { assess, partsWithStagePath, syncWouldHelp } from "../review/warnings.ts";
import { digest } from "../stage/item.ts";
import { withAncestors } from "../stage/paths.ts";
import { asConflicts } from "../stage/problem.ts";
import type { Stage } from "../stage/stage.ts";
import type { StageStore } from "../stage/store.ts";
import type { ApplyOptions, Selection } from "../verbs.ts";
import { aboutChanges, type Asking, decide, partsOf } from "./decide.ts";
import { load } from "./load.ts";

type Verb = "apply" | "discard";

/** Changes that have been chosen, and not yet applied or discarded. */
interface Choice {
  verb: Verb;
  stage: Stage;
  pending: Pending;
  numbers: Set<number>;
  session?: string;
  merge?: boolean;
}

export function apply(
  project: Project,
  selection: Selection,
  options: Asking & ApplyOptions,
): Promise<Answer<Applied>> {
  return withChoice(project, "apply", selection, options, async (choice) => {
    const { stage, pending, numbers } = choice;
    const withStagePath = filesWith(pending.files, numbers)
      .flatMap((file) => partsWithStagePath(file, stage).map(({ number }) => ({ number, file })));
    const { done, paths, conflicts, stayed, remaining, lines } = await applyChanges(
      project,
      choice,
    );
    if (paths.length > 0) project.context.bus.emit("sluice:applied", { numbers: done, paths });

    const landed = new Set(done);
    const wrong = withStagePath.filter(({ number }) => landed.has(number)).map(({ file }) =>
      file.path
    );
    if (wrong.length > 0) {
      lines.push(
        `Warning: the stage's own path has landed in ${listFirst([...new Set(wrong)], 10)}.`,
      );
    }
    if (conflicts.some((conflict) => syncWouldHelp(stage, conflict))) {
      lines.push("Sync to bring the real folder's edits into the stage, then review again.");
    }
    const mergeable = options.merge || conflicts.length === 0
      ? []
      : mergeablePaths(stage, updatesFor(pending, numbers, "apply"), conflicts);
    if (mergeable.length > 0) {
      const how = options.session === undefined
        ? '"weir apply --merge" with the same selection'
        : "sluice_apply with merge: true";
      lines.push(`Or use ${how}: the two sides edited different lines of ${listFirst(mergeable)}.`);
    }
    if (stayed.length > 0) {
      lines.push(
        `Kept, because they hold files that were not staged or reviewed: ${listFirst(stayed)}.`,
      );
    }
    if (paths.length > 0) {
      lines.push(...project.store.unfinishedNotes(), ...installNotes(stage, paths));
    }
    lines.push(...branchNotes(stage));
    if (pending.files.length === 0) lines.push(...await workElsewhere(project));
    const data: Applied = {
      applied: done,
      conflicts: asConflicts(conflicts),
      paths,
      pending: remaining,
    };
    if (mergeable.length > 0) data.mergeable = mergeable;
    return answerOrRefuse([...lines, ending(remaining)], data, conflicts);
  });
}

export function discardChanges(
  project: Project,
  selection: Selection,
  options: Asking,
): Promise<Answer<Discarded>> {
  return withChoice(project, "discard", selection, options, async (choice) => {
    const { done, paths, conflicts, remaining, lines } = await applyChanges(project, choice);
    const data = { discarded: done, paths, whole: false, restorable: paths.length > 0 };
    if (paths.length > 0) {
      project.context.bus.emit("sluice:discarded", { numbers: done, paths, whole: false });
    }
    if (data.restorable) lines.push('Until the next discard, "weir restore" brings that back.');
    if (choice.pending.files.length === 0) lines.push(...await workElsewhere(project));
    return answerOrRefuse([...lines, ending(remaining)], data, conflicts);
  });
}

function ending(remaining: number): string {
  return remaining === 0 ? NOTHING_PENDING : `Still pending: ${count(remaining, "change")}.`;
}

async function workElsewhere(project: Project): Promise<string[]> {
  return (await load.otherStages()).workElsewhere(project);
}

function withChoice<Data>(
  project: Project,
  verb: Verb,
  selection: Selection,
  options: Asking & ApplyOptions,
  act: (choice: Choice) => Promise<Answer<Data>>,
): Promise<Answer<Data>> {
  const { session, signal, cwd, merge } = options;
  const locate = (path: string) => project.locate(path, cwd);
  return decide(project, options, async (stage, only) => {
    if (!stage) {
      const message = `Cannot ${verb}: there is no stage yet. Run a command first.`;
      throw new WeirError("refused", [message, ...await workElsewhere(project)].join("\n"));
    }
    const isStaged = (text: string) => {
      const path = locate(text);
      return path !== undefined && text.length < 80 && stage.tree.item(path) !== undefined;
    };
    const parts = splitSelection(selection, isStaged);
    const named = parts.filter(isPath).flatMap((path) => locate(path) ?? []);
    const pending = await findPending(stage, project.settings, { named, signal });
    if (parts.some(namesStep) || project.needsApproval(options.call)) {
      await (await project.recorder()).attribute(stage, pending.files, { record: true });
    }
    const mark = new ReviewMarks(project.store).get(readerName(session));
    const numbers = select(stage, pending, only?.map((id) => `id:${id}`) ?? selection, {
      verb,
      session,
      mark,
      locate,
    });
    stopIfAborted(signal);

    const changes = count(numbers.size, "change");
    const question = () => {
      if (verb === "discard") {
        return aboutChanges(`Discard ${changes} from the stage?`, pending.files, numbers);
      }
      const { files, notes } = assess(stage, pending, numbers, { merge });
      const about = aboutChanges(
        `Apply ${changes} to ${visible(stage.real.root)}?`,
        files,
        numbers,
      );
      return {
        ...about,
        detail: [about.detail, ...notes].join("\n\n"),
        parts: partsOf(files, numbers),
        notes,
      };
    };
    return {
      question: numbers.size > 0 ? question : undefined,
      act: () => act({ verb, stage, pending, numbers, session, merge }),
    };
  });
}

/** Applies or discards the chosen changes, and returns what happened. */
async function applyChanges({ store }: Project, choice: Choice) {
  const { verb, stage, pending, numbers } = choice;
  const isChosen = ({ number }: { number: number }) => numbers.has(number);
  const touched = filesWith(pending.files, numbers);
  // The staged files are read now, because a discard is about to change them.
  const summaries = new Map(
    touched.slice(0, LISTED).map((
      file,
    ) => [file, statLine(showFile(file, NO_LINES).filter(isChosen))]),
  );
  const remainders = new Map(touched.map((file) => [file, remainderOf(file, isChosen, verb)]));

  const unmerged = updatesFor(pending, numbers, verb);
  const merges = verb === "apply" && choice.merge ? withMerges(stage, unmerged) : undefined;
  const updates = merges?.updates ?? unmerged;
  const covered = withAncestors(updates.map(({ path }) => path));
  const notes = {
    numbers: pending.numbering.revivalOf(touched),
    opened: [...pending.state.coverage.opened].filter(([path]) => covered.has(path)),
  };
  await stage.save(pending.state);
  let failure: unknown;
  const written = await transact(store, stage, verb, updates, notes).catch((error) => {
    if (!(error instanceof UnrecordedError)) throw error;
    failure = error.cause;
    return error.written;
  });

  const [planned, made] = [updates, written.done].map((list) =>
    new Set(list.map(({ path }) => path))
  );
  const isWhole = (file: FileChange) =>
    pathsOf(file).every((path) => made.has(path) || !planned.has(path));
  const files = new Set(touched.filter(isWhole));
  const done = numbersOf([...files]).filter((number) => numbers.has(number)).sort((a, b) => a - b);
  const left = pending.files.flatMap((file) => files.has(file) ? remainders.get(file)! : [file]);
  failure ??= await record(store, choice, done, left).catch((error) => {
    if (lacksPermission(error)) throw error;
    return error;
  });

  const madeOf = (list: FileChange[]) => list.flatMap(pathsOf).filter((path) => made.has(path));
  const paths = madeOf(touched);
  if (paths.length > 0) {
    store.log({ event: verb === "apply" ? "applied" : "discarded", detail: listFirst(paths, 20) });
  }
  const lines = [];
  if (done.length > 0) {
    const did = verb === "apply" ? "Applied" : "Discarded";
    lines.push(`${did} ${count(done.length, "change")} in ${count(files.size, "file")}:`);
    lines.push(...listed([...files], (file) => summaries.get(file) ?? visible(file.path)));
    const ignored = [...files].filter((file) => file.ignored && !summaries.has(file));
    if (ignored.length > 0) {
      lines.push(`Among them, ignored: ${listFirst(ignored.map(({ path }) => path))}.`);
    }
  }
  const merged = merges?.paths.filter((path) => made.has(path)) ?? [];
  if (merged.length > 0) {
    lines.push(
      `Merged with the real folder's edits, which the stage has not run: ${listFirst(merged)}.`,
    );
  }
  const conflicts = written.conflicts.map((conflict) => ({
    ...conflict,
    ...merges?.overlaps.get(conflict.path),
  }));
  if (conflicts.length > 0) {
    lines.push(`${count(conflicts.length, "conflict")}, left alone:`, ...conflictLines(conflicts));
  }
  const halves = madeOf(touched.filter((file) => !files.has(file)));
  if (halves.length > 0) {
    lines.push(
      `Half of a rename was made before that, in ${listFirst(halves)}. Review what is left.`,
    );
  }
  if (failure) lines.push(store.notRecorded(failure));
  const stayed = written.stayed.filter((path) => !stage.base.has(path));
  return { done, paths, conflicts, stayed, remaining: numbersOf(left).length, lines };
}

/** Stores the numbers of what is left, and closes the ignored paths that have nothing pending. */
async function record(
  store: StageStore,
  { verb, stage, pending, session }: Choice,
  done: readonly number[],
  left: readonly Numbered[],
): Promise<void> {
  const { numbering, skipped } = pending;
  const paths = [...left.flatMap(pathsOf), ...skipped.map(({ path }) => path)];
  await stage.save(await closeUnused(stage, stage.state, paths));
  await numbering.after(verb, done, left).save(stage);
  if (left.length > 0) return;
  const marks = new ReviewMarks(store);
  marks.clear(readerName(session));
  if (verb === "apply") {
    await marks.finish(numbering.series, new Set([...numbering.applied, ...done]));
  }
}

/** Returns what stays numbered of a file, once the chosen parts are applied or discarded. */
function remainderOf(
  file: FileChange,
  isChosen: (part: Part) => boolean,
  verb: Verb,
): Numbered[] {
  const parts = remainingParts(file, isChosen, verb === "apply" ? "applied" : "dropped");
  if (parts.length === 0) return [];
  const { path, item } = stateWith(file, (part) => isChosen(part) === (verb === "apply"));
  const changed = digest([item!.read()]);
  const from = parts.some(({ kind }) => kind === "rename") ? file.from : undefined;
  return verb === "apply"
    ? [{ path: file.path, from, parts, digests: [changed, file.digests[1]] }]
    : [{ path, from, parts, digests: [file.digests[0], changed] }];
}
