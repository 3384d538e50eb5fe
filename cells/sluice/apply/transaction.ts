/** Apply, undo, sync and discard all change a tree this one way: check, write a journal, take the steps, move the base. */
import { causeOf, lacksPermission, WeirError } from "../../../core/errors.ts";
import { count, listFirst, randomName, visible } from "../../../core/text.ts";
import { childOf, parentOf } from "../stage/paths.ts";
import type { StageStore } from "../stage/store.ts";
import type { Stage } from "../stage/stage.ts";
import { checkSteps } from "./check.ts";
import { Journal, type Planned, type Verb } from "./journal.ts";
import { namedPaths, type Step } from "./steps.ts";
import { whileWritable } from "./writable.ts";
import { needsDraft, removeDrafts, takeSteps, type Written } from "./write.ts";

function targetOf(stage: Stage, verb: Verb) {
  const isReal = verb === "apply" || verb === "undo";
  return {
    isReal,
    side: isReal ? stage.real : stage.tree,
    place: isReal ? "the real folder" : "the stage",
  };
}

export function transact(
  store: StageStore,
  stage: Stage,
  verb: Verb,
  steps: readonly Step[],
): Promise<Written> {
  const { isReal, side, place } = targetOf(stage, verb);
  const run = async () => {
    const { open, held, conflicts } = checkSteps(side, steps, place);
    const token = randomName();
    const planned: Planned[] = [
      ...held.map((step) => ({ ...step, held: true })),
      // A draft goes beside its file or, when that folder is yet to be made, in the nearest one above.
      ...open.map((step, index) => {
        if (!needsDraft(step)) return step;
        const folder = parentOf(side.obstacle(step.path) ?? step.path);
        return { ...step, draft: childOf(folder, `.weir-${token}-${index}.tmp`) };
      }),
      // Once begun, a rename can itself be in neither place, as when only its case changes.
    ].map(({ movesTo: _, ...step }) => step);
    // The journal's steps assume the base as it is in memory.
    await stage.save();
    using journal = await Journal.write(stage.runtime, store.journalFolder, verb, planned);
    const written = await finish(store, stage, journal).catch((cause) => {
      if (lacksPermission(cause)) throw cause;
      throw new WeirError(
        "failed",
        `The ${verb} was interrupted: ${visible(causeOf(cause))}. ` +
          "Every file is whole, and Weir finishes it when it is next used.",
        { cause },
      );
    });
    return { ...written, conflicts: [...conflicts, ...written.conflicts] };
  };
  return isReal ? store.lockedWorkspace(run) : run();
}

/** Finishes what a dead process began, and says so. Only paths that still hold their old state are written. */
export async function recover(store: StageStore, stage: Stage): Promise<string[]> {
  using journal = Journal.read(stage.runtime, store.journalFolder);
  if (!journal) return [];
  const { isReal, side } = targetOf(stage, journal.verb);
  removeDrafts(side, journal.steps);
  const run = () => finish(store, stage, journal);
  const { done, conflicts } = await (isReal ? store.lockedWorkspace(run) : run());
  const left = conflicts.length > 0
    ? `; left alone: ${listFirst(conflicts.map(({ path }) => path))}`
    : "";
  const paths = count(namedPaths(done).length, "path");
  const detail = `An interrupted ${journal.verb} was finished for ${paths}${left}.`;
  store.log({ event: "recovered", detail });
  return [detail];
}

async function finish(store: StageStore, stage: Stage, journal: Journal): Promise<Written> {
  const { isReal, side, place } = targetOf(stage, journal.verb);
  const toTake = journal.steps.filter(({ held }) => !held);
  const written = await whileWritable(side, toTake, isReal, () => takeSteps(side, toTake, place));
  const stayed = new Set(written.stayed);
  const changed = written.done.filter(({ path }) => !stayed.has(path));

  // The base must not move for a step whose group has failed: a merge that was never written would pass for made.
  const refused = new Set(written.conflicts.map(({ path }) => path));
  const failed = new Set(toTake.filter(({ path }) => refused.has(path)).map(({ group }) => group));
  written.done = [
    ...written.done,
    ...journal.steps.filter(({ held, group }) => held && !failed.has(group)),
  ];
  stage.rebase(written.done.flatMap(({ path, base }) => base ? [{ path, item: base.item }] : []));
  await stage.save();

  if (journal.verb === "undo") await shortenUndo(store, written.done);
  const kept: Partial<Record<Verb, string>> = {
    apply: store.undoFolder,
    discard: stage.droppedFolder,
  };
  const folder = changed.length > 0 && kept[journal.verb];
  await (folder ? journal.keep(changed, folder) : journal.end());
  return written;
}

/** What an undo had to leave can be tried again. */
async function shortenUndo(
  { runtime, undoFolder }: StageStore,
  undone: readonly Step[],
): Promise<void> {
  using record = Journal.read(runtime, undoFolder);
  const paths = new Set(undone.map(({ path }) => path));
  const left = record?.steps.filter(({ path, implied }) => implied || !paths.has(path)) ?? [];
  await (left.some(({ implied }) => !implied) ? record?.keep(left, undoFolder) : record?.end());
}
