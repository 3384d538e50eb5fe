/** `apply`, and `discard` with a selection. The two are mirror images. */
import { stopIfAborted, WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { count, listFirst, visible } from "../../../core/text.ts";
import { stepsFor } from "../apply/steps.ts";
import { transact } from "../apply/transaction.ts";
import type { Applied, Discarded } from "../data.ts";
import { answerOrRefuse, conflictLines, LISTED, listed } from "../listing.ts";
import type { Project } from "../project.ts";
import { driftNotes } from "../review/drift.ts";
import {
  type FileChange,
  filesWith,
  type Part,
  pathsOf,
  remainingParts,
  stateWith,
} from "../review/file_change.ts";
import type { Numbered } from "../review/ledger.ts";
import { countChanges, findPending, type Pending } from "../review/pending.ts";
import { releaseSettled } from "../review/release.ts";
import { NOTHING_PENDING, statLine } from "../review/review_text.ts";
import { isPath, select, splitSelection } from "../review/selection.ts";
import { NO_LINES, showFile } from "../review/show.ts";
import { digest } from "../stage/item.ts";
import type { Stage } from "../stage/stage.ts";
import type { Selection } from "../verbs.ts";
import { aboutChanges, type Asking, decide } from "./decide.ts";

type Verb = "apply" | "discard";

/** Changes that have been chosen, and not yet applied or dropped. */
interface Choice {
  verb: Verb;
  stage: Stage;
  pending: Pending;
  numbers: Set<number>;
  session?: string;
}

export function apply(
  project: Project,
  selection: Selection,
  options: Asking,
): Promise<Answer<Applied>> {
  return withChoice(project, "apply", selection, options, async (choice) => {
    const outcome = await settle(project, choice);
    const { settled, paths, conflicts, faults, stayed, still, lines } = outcome;
    if (paths.length > 0) project.context.bus.emit("sluice:applied", { numbers: settled, paths });

    const landed = new Set(settled);
    const leftOut = new Set(choice.stage.header.leftOut.map(({ path }) => path));
    const warned = choice.pending.files.filter(({ path, parts }) =>
      !leftOut.has(path) && parts.some(({ number, warning }) => warning && landed.has(number))
    );
    if (warned.length > 0) {
      lines.push(
        `Warning: the stage's own path has landed in ${
          listFirst(warned.map(({ path }) => path), 10)
        }.`,
      );
    }
    if (conflicts.some(({ path }) => !faults.has(path) && !leftOut.has(path))) {
      lines.push("Sync to bring the real folder's edits into the stage, then review again.");
    }
    if (stayed.length > 0) {
      lines.push(
        `Kept, because they hold files that were not staged or reviewed: ${listFirst(stayed)}.`,
      );
    }
    if (paths.length > 0) lines.push(...project.store.unfinishedNotes());
    const data = { applied: settled, conflicts, paths, pending: still };
    return answerOrRefuse([...lines, ending(still)], data, conflicts);
  });
}

export function discardChanges(
  project: Project,
  selection: Selection,
  options: Asking,
): Promise<Answer<Discarded>> {
  return withChoice(project, "discard", selection, options, async (choice) => {
    const { settled, paths, conflicts, still, lines } = await settle(project, choice);
    const data = { discarded: settled, paths, whole: false, restorable: paths.length > 0 };
    if (data.restorable) lines.push('Until the next discard, "weir restore" brings that back.');
    return answerOrRefuse([...lines, ending(still)], data, conflicts);
  });
}

function ending(still: number): string {
  return still === 0 ? NOTHING_PENDING : `Still pending: ${count(still, "change")}.`;
}

function withChoice<Data>(
  project: Project,
  verb: Verb,
  selection: Selection,
  options: Asking,
  act: (choice: Choice) => Promise<Answer<Data>>,
): Promise<Answer<Data>> {
  const { session, signal, cwd } = options;
  const locate = (path: string) => project.locate(path, cwd);
  return decide(project, options, async (stage) => {
    if (!stage) {
      throw new WeirError("refused", `Cannot ${verb}: there is no stage yet. Run a command first.`);
    }
    const isStaged = (text: string) => {
      const path = locate(text);
      return path !== undefined && text.length < 80 && stage.tree.item(path) !== undefined;
    };
    const paths = splitSelection(selection, isStaged).filter(isPath);
    const named = paths.flatMap((path) => locate(path) ?? []);
    const pending = await findPending(stage, project.settings, { named, signal });
    const numbers = select(pending, selection, { verb, session, locate });
    stopIfAborted(signal);

    const changes = count(numbers.size, "change");
    const title = verb === "apply"
      ? `Apply ${changes} to ${visible(stage.real.root)}?`
      : `Discard ${changes} from the stage?`;
    const question = () => {
      const about = aboutChanges(title, pending.files, numbers);
      const notes = verb === "apply" ? driftNotes(stage, filesWith(pending.files, numbers)) : [];
      return { ...about, detail: [about.detail, ...notes].join("\n\n") };
    };
    return {
      question: numbers.size > 0 ? question : undefined,
      act: () => act({ verb, stage, pending, numbers, session }),
    };
  });
}

/** Takes the steps, and keeps the numbers of what is left. */
async function settle({ store }: Project, { verb, stage, pending, numbers, session }: Choice) {
  const isChosen = ({ number }: { number: number }) => numbers.has(number);
  const touched = filesWith(pending.files, numbers);
  // What is needed of the staged files is read now: a discard is about to change them.
  const summaries = new Map(
    touched.slice(0, LISTED).map((file) => {
      const changes = showFile(file, NO_LINES).filter(isChosen);
      return [file, statLine(changes.map((change) => ({ ...change, warning: undefined })))];
    }),
  );
  const remainders = new Map<FileChange, Numbered[]>();
  for (const file of touched) remainders.set(file, await remainderOf(file, isChosen, verb));

  const steps = stepsFor(pending, numbers, verb);
  const { done, conflicts, faults, stayed } = await transact(store, stage, verb, steps);
  const [planned, taken] = [steps, done].map((list) => new Set(list.map(({ path }) => path)));
  const files = new Set(
    touched.filter((file) => pathsOf(file).every((path) => taken.has(path) || !planned.has(path))),
  );
  const settled = [...files].flatMap((file) => file.parts.filter(isChosen))
    .map(({ number }) => number).sort((a, b) => a - b);
  const left = pending.files.flatMap((file) => files.has(file) ? remainders.get(file)! : [file]);
  if (left.length === 0 && settled.length > 0) {
    await pending.ledger.keepIn(verb === "apply" ? store.undoFolder : stage.droppedFolder);
  }
  pending.ledger.settle(session, settled, left);
  await pending.ledger.save();
  await releaseSettled(stage, pending.files, left);

  const takenOf = (list: FileChange[]) => list.flatMap(pathsOf).filter((path) => taken.has(path));
  const paths = takenOf(touched);
  if (paths.length > 0) {
    store.log({ event: verb === "apply" ? "applied" : "discarded", detail: listFirst(paths, 20) });
  }
  const lines = [];
  if (settled.length > 0) {
    const did = verb === "apply" ? "Applied" : "Discarded";
    lines.push(
      `${did} ${count(settled.length, "change")} in ${count(files.size, "file")}:`,
    );
    lines.push(...listed([...files], (file) => summaries.get(file) ?? visible(file.path)));
  }
  if (conflicts.length > 0) {
    lines.push(`${count(conflicts.length, "conflict")}, left alone:`, ...conflictLines(conflicts));
  }
  const halves = takenOf(touched.filter((file) => !files.has(file)));
  if (halves.length > 0) {
    lines.push(
      `Half of a rename was made before that, in ${listFirst(halves)}. Review what is left.`,
    );
  }
  const gone = stayed.filter((path) => !stage.base.has(path));
  return { settled, paths, conflicts, faults, stayed: gone, still: countChanges(left), lines };
}

async function remainderOf(
  file: FileChange,
  isChosen: (part: Part) => boolean,
  verb: Verb,
): Promise<Numbered[]> {
  const parts = remainingParts(file, isChosen, verb === "apply" ? "applied" : "dropped");
  if (parts.length === 0) return [];
  const { path, item } = stateWith(file, (part) => isChosen(part) === (verb === "apply"));
  const changed = await digest(item!.read());
  const from = parts.some(({ kind }) => kind === "rename") ? file.from : undefined;
  return verb === "apply"
    ? [{ path: file.path, from, parts, digests: [changed, file.digests[1]] }]
    : [{ path, from, parts, digests: [file.digests[0], changed] }];
}
