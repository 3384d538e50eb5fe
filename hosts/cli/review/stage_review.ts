/** A stage on the review screen, from the first frame to what lands. */
import type { Review } from "../../../cells/sluice/data.ts";
import { WeirError } from "../../../core/errors.ts";
import { count, visibleLines } from "../../../core/text.ts";
import type { Invocation, Outcome } from "../invocation.ts";
import type { OpenedStage } from "../open.ts";
import { conclude, UNTOUCHED } from "./conclude.ts";
import { unmerged } from "./finish.ts";
import { follow, progressOf } from "./follow.ts";
import { notesOf } from "./outline.ts";
import { ProgressFile } from "./progress_file.ts";
import { showReview } from "./session.ts";
import { type Scope, StageReader } from "./stage_source.ts";
import type { Consent, State } from "./state.ts";

export async function reviewOnScreen(
  invocation: Invocation,
  stage: OpenedStage,
  review: Review,
  scope: Scope,
): Promise<Outcome> {
  const reader = new StageReader(stage, scope, review);
  // A review of some paths leaves the answers for the others as they are.
  const shown = scope.paths?.length ? new Set(review.changes.map(({ path }) => path)) : undefined;
  const file = new ProgressFile(invocation, stage.settings, shown);

  for (let contents = await reader.read(), hasLanded = false;; hasLanded = true) {
    const { state, consent } = await showReview(invocation, {
      contents,
      kept: file.read(),
      refresh: () => reader.read(),
      widen: (path) => reader.widen(path),
      edit: async (path, line) =>
        (await import("./editor.ts")).editStaged(invocation, stage, path, line),
      save: (progress) => file.write(progress),
    });
    await file.write(progressOf(state));
    const untouched = hasLanded ? "Nothing else has landed." : UNTOUCHED;
    if (!consent) {
      const hasProgress = state.answers.size + state.comments.length > 0;
      const kept = hasProgress ? " Your answers are kept for the next review." : "";
      throw new WeirError("cancelled", untouched + kept);
    }
    if (!consent.commits) {
      const outcome = await finishWith(invocation, stage, file, state, consent);
      return { ...outcome, text: outcome.text && untouched };
    }

    const landed = await stage.sluice.land({ ...stage.options, tip: state.commits.at(-1)!.id });
    invocation.screen.print(visibleLines(landed.text));
    contents = await reader.read();
    // A change that a commit held only half of is a new change now, and must be read again.
    const rest = follow(state, contents, 0);
    await file.write(progressOf(rest));
    if (rest.changes.every(({ id, conflict }) => rest.answers.get(id) === "accept" && !conflict)) {
      return { status: (await finishWith(invocation, stage, file, rest, {})).status };
    }
  }
}

async function finishWith(
  invocation: Invocation,
  stage: OpenedStage,
  file: ProgressFile,
  state: State,
  consent: Consent,
): Promise<Outcome> {
  const { comments, answers } = progressOf(state);
  // Each comment leaves the file once it is sent, so a failure neither loses nor repeats one.
  for (const [index, comment] of comments.entries()) {
    for (const note of notesOf(comment)) await stage.sluice.note(note);
    await file.write({ answers, comments: comments.slice(index + 1) });
  }
  if (comments.length > 0) {
    invocation.screen.print(
      `The agent gets ${count(comments.length, "comment")} with its next tool result.`,
    );
  }
  const { notDone, ...outcome } = await conclude(invocation, stage, {
    changes: state.changes,
    answers: new Map([...state.answers].filter(([, choice]) => choice !== "drop" || consent.drop)),
    merges: new Set([
      ...state.merges,
      ...consent.merge ? unmerged(state).map(({ path }) => path) : [],
    ]),
  });
  // An answer that could not be carried out is kept for another try.
  const ids = new Set(notDone.map(({ id }) => id));
  await file.write({ answers: answers.filter(({ id }) => ids.has(id)), comments: [] });
  return outcome;
}
