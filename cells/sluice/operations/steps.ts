/** `steps` lists what each call changed, and `rewind` goes back to one of them. */
import { WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { count, listFirst, shorten } from "../../../core/text.ts";
import { transact } from "../apply/transaction.ts";
import { namedPaths } from "../apply/updates.ts";
import type { Rewound, Step } from "../data.ts";
import { answerOrRefuse, conflictLines } from "../listing.ts";
import type { Project } from "../project.ts";
import { type FileChange, numbersOf, pathsOf } from "../review/file_change.ts";
import { renumber } from "../review/pending.ts";
import { maxFileBytes } from "../settings.ts";
import { asConflicts } from "../stage/problem.ts";
import { type Event, type History, isStep } from "../steps/history.ts";
import { stepOf } from "../steps/recorder.ts";
import { targetAfter, updatesBetween } from "../steps/rewind_plan.ts";
import { changesOfStep } from "../steps/step_review.ts";
import type { VerbOptions } from "../verbs.ts";
import { load } from "./load.ts";

const LISTED_STEPS = 50;

export async function steps(
  project: Project,
  options: VerbOptions & { peek?: boolean },
): Promise<Answer<{ steps: Step[] }>> {
  const steps = await project.withStage(options, async (stage) => {
    if (!stage) return [];
    const recorder = await project.recorder();
    if (!options.peek) await recorder.catchUp(stage, "all");
    using history = recorder.history(stage);
    history.requireWhole();
    return history.events.filter(isStep).map(stepOf);
  });
  const width = String(steps.at(-1)?.number).length;
  const lines = steps.slice(-LISTED_STEPS).flatMap(({ number, at, label, paths }) => [
    `${String(number).padStart(width)}  ${at.slice(0, 19)}Z  ${shorten(label, 100)}`,
    `${" ".repeat(width)}  ${shorten(listFirst(paths, 3), 90)}`,
  ]);
  if (steps.length > LISTED_STEPS) {
    lines.unshift(
      `${count(steps.length - LISTED_STEPS, "earlier step")} left out; the JSON has them.`,
    );
  }
  if (steps.length === 0) {
    lines.push(
      "There are no steps yet.",
      ...await (await load.otherStages()).workElsewhere(project),
    );
  }
  return project.withNotices({ text: lines.join("\n"), data: { steps } });
}

/** Returns the event of a step. With `orStart`, the state before the oldest kept step counts too. */
function findStep(history: History, number: number, action: string, orStart = false): Event {
  history.requireWhole();
  const { events } = history;
  const event = events.find((event) => event.number === number && (orStart || isStep(event)));
  if (event) return event;
  const [first, last] = [(events[0]?.number ?? 0) + Number(!orStart), history.lastNumber];
  const isDropped = Number.isInteger(number) && number >= Number(!orStart) && number < first;
  const cause = isDropped ? "it is no longer kept" : "there is no such step";
  const choice = last === 0 ? "There are no steps yet." : `Choose from ${first} to ${last}.`;
  throw new WeirError("usage", `Cannot ${action} step ${number}: ${cause}. ${choice}`);
}

export function reviewOfStep(
  history: History,
  number: number,
  pending: readonly FileChange[],
): Promise<FileChange[]> {
  return changesOfStep(findStep(history, number, "show"), pending);
}

export async function rewind(
  project: Project,
  number: number,
  options: VerbOptions,
): Promise<Answer<Rewound>> {
  const { store, settings } = project;
  const answer = await project.withStage(options, async (stage) => {
    if (!stage) throw new WeirError("refused", "Cannot rewind: there is no stage yet.");
    const recorder = await project.recorder();
    await renumber(stage, settings, { signal: options.signal });
    using history = recorder.history(stage);
    await history.contents();
    await recorder.recordAll(stage, history);
    const event = findStep(history, number, "rewind to", true);
    const previous = history.lastNumber;

    const planFor = (event: Event) => {
      const { snapshot, overlaps } = targetAfter(history, event, stage.base);
      const updates = updatesBetween(recorder.recorded(stage, history), snapshot)
        .filter(({ path }) => !stage.coverage.isOpenedIgnored(path));
      return { updates, overlaps };
    };
    const { updates, overlaps } = planFor(event);
    // A discard or a restore is no step, so the last step may not hold the stage as it is now.
    const changedSince = namedPaths(
      planFor(findStep(history, previous, "rewind to", true)).updates,
    );
    const label = `rewind to step ${number}`;
    const written = updates.length === 0
      ? { done: [], conflicts: [] }
      : await transact(store, stage, "rewind", updates, { label });
    const { files, skipped } = await renumber(stage, settings);

    const paths = namedPaths(written.done);
    const conflicts = asConflicts(written.conflicts);
    const step = recorder.history(stage).lastNumber;
    const data = {
      to: number,
      step: step > previous ? step : undefined,
      paths,
      conflicts,
      pending: numbersOf(files).length,
    };
    const when = number === 0 ? "before the first step" : `after step ${number}`;
    const lines = [];
    if (paths.length > 0) {
      store.log({ event: "rewound", detail: `to step ${number}: ${listFirst(paths, 20)}` });
      project.context.bus.emit("sluice:rewound", { to: number, paths });
      lines.push(
        `Rewound ${count(paths.length, "path")} to the state ${when}: ${listFirst(paths, 10)}.`,
        `To take that back, rewind to step ${previous}.`,
      );
      if (changedSince.length > 0) {
        lines.push(
          `That would also undo what was discarded or restored after step ${previous}: ${
            listFirst(changedSince)
          }.`,
        );
      }
    } else if (conflicts.length === 0) lines.push(`The pending work is already as it was ${when}.`);
    if (overlaps.length > 0) {
      lines.push(
        `What was applied or synced since then stays, also where it overlaps: ${
          listFirst(overlaps)
        }.`,
      );
    }
    if (conflicts.length > 0) lines.push("Left as they are:", ...conflictLines(conflicts));
    const tooLarge = files.filter(({ after }) => (after?.size ?? 0) > maxFileBytes(settings));
    const unrecorded = [...tooLarge.flatMap(pathsOf), ...skipped.map(({ path }) => path)];
    if (unrecorded.length > 0) {
      lines.push(`No step records these, so they are as they were: ${listFirst(unrecorded)}.`);
    }
    lines.push(
      "A rewind does not restore ignored files, or git's own state: its commits, branches and index.",
    );
    return answerOrRefuse(lines, data, conflicts);
  });
  return project.withNotices(answer);
}

export function recordStep(project: Project, label: string): Promise<Step | undefined> {
  return project.withStage({}, async (stage) => {
    const others = project.store.users();
    return stage && await (await project.recorder()).recordCall(stage, { label, others });
  });
}
