/** Carries out the answers of a review. */
import type { Change } from "../../../cells/sluice/data.ts";
import { attempt } from "../../../core/result.ts";
import { visibleLines } from "../../../core/text.ts";
import { ranges, strandedNote } from "../changes.ts";
import { type Choice, settle } from "../choices.ts";
import type { Invocation, Outcome } from "../invocation.ts";
import type { OpenedStage } from "../open.ts";

export const UNTOUCHED = "Nothing has landed, and every change is still pending.";

export interface Decision {
  /** The changes as they were shown. */
  changes: readonly Change[];
  /** By the change's id. */
  answers: ReadonlyMap<string, Choice>;
  /** The paths that may be merged with the person's own edits. */
  merges?: ReadonlySet<string>;
}

/** How often a verb is tried while the agent keeps changing what it selects. */
const TRIES = 3;

/** Lands and drops. A change that is no longer as it was shown stays pending, and the rest go ahead. */
export async function conclude(
  invocation: Invocation,
  stage: OpenedStage,
  decision: Decision,
): Promise<Outcome & { notDone: Change[] }> {
  const chosen = (choice: Choice) =>
    decision.changes.filter(({ id }) => decision.answers.get(id) === choice);
  const notDone: Change[] = [];
  let status = 0;
  for (
    const [verb, changes] of [["apply", chosen("accept")], ["discard", chosen("drop")]] as const
  ) {
    if (changes.length === 0) continue;
    const outcome = await carryOut(invocation, stage, verb, changes, decision.merges ?? new Set());
    notDone.push(...outcome.notDone);
    status ||= outcome.status;
  }
  const isIdle = chosen("accept").length + chosen("drop").length === 0;
  return { status, notDone, text: isIdle ? UNTOUCHED : undefined };
}

async function carryOut(
  { screen }: Invocation,
  { sluice, options }: OpenedStage,
  verb: "apply" | "discard",
  chosen: readonly Change[],
  merges: ReadonlySet<string>,
): Promise<{ status: number; notDone: readonly Change[] }> {
  const numbersOf = (changes: readonly Change[]) => ranges(changes.map(({ number }) => number));
  const ids = new Set(chosen.map(({ id }) => id));
  for (let tries = 1;; tries++) {
    const pending = (await sluice.diff({ ...options, stat: true, peek: true })).data.changes;
    const same = pending.filter(({ id }) => ids.has(id));
    const merge = verb === "apply" && same.some(({ path }) => merges.has(path));
    // All changes go in one apply, so that one undo takes them back. But `merge` covers the whole
    // apply, so files that may not be merged are kept out of it.
    const unmerged = merge
      ? same.filter(({ conflict, path }) => conflict && !merges.has(path))
      : [];
    const ready = same.filter((change) => !unmerged.includes(change));
    const stranded = verb === "apply" ? settle(ready, ready.map(() => "accept")).stranded : [];
    const selection = ready.filter((change) => !stranded.includes(change)).map(({ id }) =>
      `id:${id}`
    );
    const result = selection.length === 0
      ? undefined
      : await attempt<{ paths: string[] }>(() =>
        verb === "apply"
          ? sluice.apply(selection, { ...options, merge })
          : sluice.discard(selection, options)
      );
    // A selection that is refused whole gives no paths.
    const isRefusedWhole = result?.isError && result.data.error.kind !== "failed" &&
      !result.data.paths;
    if (isRefusedWhole && result.data.error.kind === "refused" && tries < TRIES) continue;

    const stillThere = new Set(same.map(({ id }) => id));
    const altered = chosen.filter(({ id }) => !stillThere.has(id));
    if (result && !result.isError) screen.print(visibleLines(result.text));
    for (const change of stranded) screen.print(strandedNote(change));
    const problems = [
      result?.isError && result.text,
      altered.length > 0 &&
      `Left alone, because it changed after you answered: ${numbersOf(altered)}.`,
      unmerged.length > 0 &&
      `Left pending, because you have edited the file too: ${numbersOf(unmerged)}.`,
      (isRefusedWhole || same.length === 0) &&
      `You chose to ${verb} ${numbersOf(chosen)}. None of that was done.`,
    ].filter(Boolean);
    if (problems.length > 0) screen.remark(problems.join("\n"), "red");
    return {
      status: problems.length > 0 ? 1 : 0,
      notDone: result?.isError ? same : [...unmerged, ...stranded],
    };
  }
}
