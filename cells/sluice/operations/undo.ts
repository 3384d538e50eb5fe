/** `undo` takes an apply's steps backward, and leaves its changes pending. */
import { WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { count, listFirst, visible } from "../../../core/text.ts";
import { checkSteps } from "../apply/check.ts";
import { Journal } from "../apply/journal.ts";
import { namedPaths, reversed, type Step } from "../apply/steps.ts";
import { transact } from "../apply/transaction.ts";
import type { Conflict, Undone } from "../data.ts";
import { answerOrRefuse, conflictLines, listed } from "../listing.ts";
import type { Project } from "../project.ts";
import { Ledger } from "../review/ledger.ts";
import { renumber } from "../review/pending.ts";
import { same } from "../stage/item.ts";
import { ancestorsOf, isWithin } from "../stage/paths.ts";
import type { Stage } from "../stage/stage.ts";
import { type Asking, decide } from "./decide.ts";

export async function undo(project: Project, options: Asking): Promise<Answer<Undone>> {
  const { runtime, undoFolder } = project.store;
  function lastApply(): Journal {
    const journal = Journal.read(runtime, undoFolder);
    if (journal) return journal;
    throw new WeirError(
      "refused",
      "There is nothing to undo. Only the last apply can be taken back, once.",
    );
  }
  // After a discard the changes need a stage to be pending in.
  const take = runtime.lstat(undoFolder) !== undefined;
  return await decide(project, { ...options, take }, (stage) => ({
    question() {
      using applied = lastApply();
      const paths = namedPaths(applied.steps).map(visible);
      return {
        title: `Undo the apply of ${timeOf(applied.writtenAt)}, in ${count(paths.length, "path")}?`,
        detail: paths.join("\n"),
        identity: applied.id,
      };
    },
    async act() {
      using applied = lastApply();
      return await takeBack(project, stage!, applied);
    },
  }));
}

/** An apply that landed nothing does not count, so the last one may be older than the reader thinks. */
function timeOf(at: number): string {
  return `${new Date(at).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

async function takeBack(
  { store, settings }: Project,
  stage: Stage,
  { steps: applied, writtenAt }: Journal,
): Promise<Answer<Undone>> {
  await renumber(stage, settings);
  const backward = applied.map((step) => ({ ...reversed(step), base: { item: step.from } }));
  const { open, held, conflicts: left } = checkSteps(stage.real, backward, "the real folder");

  // The real folder may have the only copy of what was applied, so the stage gets it first.
  const { steps: restaging, conflicts } = restage(stage, open);
  if (restaging.length > 0) {
    conflicts.push(...(await transact(store, stage, "sync", restaging)).conflicts);
  }
  const isBlocked = ({ path }: Step) => conflicts.some((conflict) => isWithin(conflict.path, path));
  const blocked = new Set(open.filter(isBlocked).map(({ group }) => group));
  // Where the person has gone back already, a base that has moved on since is left, and shows as drift.
  const back = held.map((step) =>
    same(stage.baseItem(step.path), step.from) ? step : { ...step, base: undefined }
  );
  const steps = [...open, ...back].filter(({ group }) => !blocked.has(group));
  stage.include(namedPaths(steps.filter(({ to }) => !to)));
  const written = await Ledger.reviving(
    stage,
    store.undoFolder,
    () => transact(store, stage, "undo", steps),
  );
  await renumber(stage, settings);

  left.push(...conflicts, ...written.conflicts);
  const stayed = written.stayed.filter((folder) =>
    !left.some(({ path }) => isWithin(folder, path))
  );
  const undone = namedPaths(written.done).filter((path) => !written.stayed.includes(path));
  const lines = undone.length === 0 ? ["Nothing was undone."] : [
    `Took back the apply of ${timeOf(writtenAt)} in ${count(undone.length, "path")}. ` +
    "Its changes are pending again:",
    ...listed(undone, visible),
  ];
  if (undone.length > 0) store.log({ event: "undone", detail: listFirst(undone, 20) });
  if (left.length > 0) lines.push("Left as they are:", ...conflictLines(left));
  if (stayed.length > 0) lines.push(`Kept, because they hold other files: ${listFirst(stayed)}.`);
  return answerOrRefuse(lines, { undone, left }, left);
}

/** The steps that bring the applied state into the stage and the base, wherever they lack it. */
function restage(
  stage: Stage,
  backward: readonly Step[],
): { steps: Step[]; conflicts: Conflict[] } {
  const { tree, real } = stage;
  const steps = new Map<string, Step>();
  const conflicts: Conflict[] = [];
  for (const { path, from: applied, to: original, group, implied } of backward) {
    const [base, staged] = [stage.baseItem(path), tree.item(path)];
    // An edit that was made on top of the applied state takes its place, but a plain revert does not.
    if (same(base, applied) && !same(staged, original)) continue;
    if (!implied && ![base, applied, original].some((known) => same(staged, known))) {
      conflicts.push({ path, reason: "the stage has another edit of it. Sync, and undo again" });
      continue;
    }
    steps.set(path, { path, from: staged, to: applied, group, implied, base: { item: applied } });
  }
  for (const folder of new Set(backward.flatMap(({ path }) => ancestorsOf(path)))) {
    const item = real.item(folder);
    if (steps.has(folder) || item?.type !== "folder") continue;
    if (stage.base.has(folder) && tree.item(folder)) continue;
    const needed = !tree.item(folder) &&
      [...steps.values()].some(({ path, to }) => to && isWithin(folder, path));
    steps.set(folder, {
      path: folder,
      to: needed ? item : undefined,
      group: folder,
      base: { item },
    });
  }
  return { steps: [...steps.values()], conflicts };
}
