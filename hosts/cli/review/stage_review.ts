/** A stage on the review screen, from the first frame to what lands. */
import type { Review } from "../../../cells/sluice/data.ts";
import { WeirError } from "../../../core/errors.ts";
import type { Invocation, Outcome } from "../invocation.ts";
import type { OpenedStage } from "../open.ts";
import { conclude, UNTOUCHED } from "./conclude.ts";
import { unmerged } from "./finish.ts";
import { type Progress, progressOf } from "./follow.ts";
import { ProgressFile } from "./progress_file.ts";
import { showReview } from "./session.ts";
import { type Scope, StageReader } from "./stage_source.ts";

export async function reviewOnScreen(
  invocation: Invocation,
  stage: OpenedStage,
  review: Review,
  scope: Scope,
): Promise<Outcome> {
  const reader = new StageReader(stage, scope, review);
  const file = new ProgressFile(invocation, stage.settings);
  const kept = file.read();
  // A review of some paths leaves the answers for the others as they are.
  const shown = new Set(review.changes.map(({ path }) => path));
  const others = scope.paths?.length ? kept.answers.filter(({ path }) => !shown.has(path)) : [];
  const save = ({ answers, comments }: Progress) =>
    file.write({ answers: [...others, ...answers], comments });

  const { state, consent } = await showReview(invocation, {
    contents: await reader.read(),
    kept,
    refresh: () => reader.read(),
    widen: (path) => reader.widen(path),
    edit: async (path, line) =>
      (await import("./editor.ts")).editStaged(invocation, stage, path, line),
    save,
  });
  const progress = progressOf(state);
  await save(progress);
  if (!consent) {
    const hasProgress = progress.answers.length + progress.comments.length > 0;
    throw new WeirError(
      "cancelled",
      UNTOUCHED + (hasProgress ? " Your answers are kept for the next review." : ""),
    );
  }

  const answers = new Map(
    [...state.answers].filter(([, choice]) => choice !== "drop" || consent.drop),
  );
  const conflicts = consent.merge ? unmerged(state) : [];
  const merges = new Set([...state.merges, ...conflicts.map(({ path }) => path)]);
  const { undone, ...outcome } = await conclude(invocation, stage, {
    changes: state.changes,
    answers,
    merges,
  });
  // An answer that could not be carried out is kept for another try.
  const ids = new Set(undone.map(({ id }) => id));
  await save({ ...progress, answers: progress.answers.filter(({ id }) => ids.has(id)) });
  return outcome;
}
