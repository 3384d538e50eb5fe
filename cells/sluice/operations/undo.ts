/** `undo` reverses the last apply or landing, and leaves its changes pending. */
import { WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { count, listFirst, quoted, visible } from "../../../core/text.ts";
import { checkUpdates } from "../apply/check.ts";
import { Journal } from "../apply/journal.ts";
import { reconcile } from "../apply/reconcile.ts";
import { GivenUpError, transact } from "../apply/transaction.ts";
import { namedPaths, reversed, type Update } from "../apply/updates.ts";
import { shortId } from "../commits/log.ts";
import { reclaimCommits } from "../commits/move.ts";
import type { Conflict, Undone } from "../data.ts";
import { RealRepository } from "../git/real.ts";
import {
  describeRef,
  obstacleTo,
  type RefMove,
  refreshIndex,
  reversedMove,
} from "../git/ref_move.ts";
import { answerOrRefuse, conflictLines, listed } from "../listing.ts";
import type { Project } from "../project.ts";
import { renumber } from "../review/pending.ts";
import { same } from "../stage/item.ts";
import { isUnder, parentOf, withAncestors } from "../stage/paths.ts";
import { asConflicts } from "../stage/problem.ts";
import type { Stage } from "../stage/stage.ts";
import { type Asking, decide } from "./decide.ts";

export async function undo(project: Project, options: Asking): Promise<Answer<Undone>> {
  const { runtime, undoFolder } = project.store;
  function lastApply(): Journal {
    refuseIfNotLatest(project);
    const journal = Journal.read(runtime, undoFolder);
    if (journal) return journal;
    throw new WeirError(
      "refused",
      "There is nothing to undo. Only the last apply or landing can be taken back, once.",
    );
  }
  // After a discard the changes need a stage to be pending in.
  const create = runtime.lstat(undoFolder) !== undefined;
  return await decide(project, { ...options, create }, (stage) => ({
    question() {
      using applied = lastApply();
      const { git } = applied.notes;
      const paths = namedPaths(applied.updates).map(visible);
      return {
        title: `Undo the ${nameOf(project, applied)}, in ${count(paths.length, "path")}?`,
        detail: [...git ? [`Afterwards ${placeAfterUndo(git)}.`] : [], ...paths].join("\n"),
        identity: applied.id,
      };
    },
    async act() {
      using applied = lastApply();
      return await takeBack(project, stage!, applied);
    },
  }));
}

/** A person who names no stage means the last apply to the project, whichever stage made it. */
function refuseIfNotLatest({ store, isStageNamed }: Project): void {
  if (isStageNamed) return;
  const timeOf = ({ undoFolder }: typeof store) => Journal.timeOf(store.runtime, undoFolder) ?? 0;
  const [latest] = store.siblings().sort((a, b) => timeOf(b) - timeOf(a));
  if (!latest || timeOf(latest) <= timeOf(store)) return;
  const own = timeOf(store) > 0 ? `, or --stage ${store.name} for this stage's earlier one` : "";
  throw new WeirError(
    "refused",
    `Cannot undo: the last apply was from the stage ${quoted(latest.name)}. ` +
      `Give --stage ${latest.name} to take that back${own}.`,
  );
}

/** An apply that landed nothing does not count, so the last one may be older than the reader thinks. */
function nameOf({ store }: Project, { notes }: Journal): string {
  const at = new Date(Journal.timeOf(store.runtime, store.undoFolder)!);
  return `${notes.git ? "landing" : "apply"} of ${
    at.toISOString().slice(0, 16).replace("T", " ")
  } UTC`;
}

async function takeBack(project: Project, stage: Stage, applied: Journal): Promise<Answer<Undone>> {
  const { store, settings } = project;
  const [name, landed] = [nameOf(project, applied), applied.notes.git];
  await renumber(stage, settings);
  const backward = applied.updates.map((update) => ({
    ...reversed(update),
    base: { item: update.from },
  }));
  const { open, held, conflicts: changed } = checkUpdates(stage, "undo", backward);
  const git = landed && reversedMove(landed);
  if (git) {
    refuseAny(changed);
    const obstacle = await obstacleTo(await RealRepository.open(stage), git);
    if (obstacle) throw new GivenUpError("undo", obstacle);
  }
  // No rule may hide a file that is about to leave the real folder.
  const leaving = namedPaths([...open, ...held].filter(({ to }) => !to));
  const openings = [
    ...applied.notes.opened ?? [],
    ...leaving.map((path) => [path, "kept"] as const),
  ];
  await stage.save({ coverage: stage.coverage.open(openings) });

  // The real folder may have the only copy of what was applied, so the stage gets it first.
  const { updates: restaging, conflicts } = restage(stage, open, applied.updates);
  if (restaging.length > 0) {
    conflicts.push(...(await transact(store, stage, "sync", restaging)).conflicts);
  }
  if (git) refuseAny(conflicts);
  if (git?.checkedOut) await reclaimCommits(stage, git.from, git.to);
  const inTheWay = new Set(conflicts.map(({ path }) => path));
  const blocked = new Set(
    open.filter(({ path }) => isUnder(inTheWay, path)).map(({ group }) => group),
  );
  // The person has reverted these paths already. If the base has changed since the apply, it stays,
  // and the difference shows as drift.
  const back = held.map((update) =>
    same(stage.base.get(update.path), update.from) ? update : { ...update, base: undefined }
  );
  const updates = [...open, ...back].filter(({ group }) => !blocked.has(group));
  const written = await transact(store, stage, "undo", updates, { git });
  if (git?.checkedOut) await refreshIndex(stage);
  await renumber(stage, settings, { revival: applied.notes.numbers });

  const left = asConflicts([...changed, ...conflicts, ...written.conflicts]);
  const aboveLeft = withAncestors(left.map(({ path }) => path));
  const stayed = new Set(written.stayed);
  const kept = written.stayed.filter((folder) => !aboveLeft.has(folder));
  const undone = namedPaths(written.done).filter((path) => !stayed.has(path));
  const lines = [];
  if (landed) lines.push(`Took back the ${name}: ${placeAfterUndo(landed)}.`);
  if (undone.length > 0) {
    const paths = count(undone.length, "path");
    const did = landed ? "" : `Took back the ${name} in ${paths}. `;
    lines.push(`${did}Its changes are pending again:`, ...listed(undone, visible));
  }
  if (lines.length === 0) lines.push("Nothing was undone.");
  else {
    store.log({ event: "undone", detail: landed ? `the ${name}` : listFirst(undone, 20) });
    project.context.bus.emit("sluice:undone", { paths: undone });
  }
  if (left.length > 0) lines.push("Left as they are:", ...conflictLines(left));
  if (kept.length > 0) lines.push(`Kept, because they hold other files: ${listFirst(kept)}.`);
  return answerOrRefuse(lines, { undone, left }, left);
}

/** A landing is taken back whole or not at all. */
function refuseAny(conflicts: readonly Conflict[]): void {
  if (conflicts.length === 0) return;
  const lines = ["Cannot undo the landing: these have changed since. Nothing was changed."];
  answerOrRefuse([...lines, ...conflictLines(conflicts)], {
    undone: [],
    left: asConflicts(conflicts),
  }, conflicts);
}

function placeAfterUndo(move: RefMove): string {
  const now = move.from
    ? `is back at ${shortId(move.from)}`
    : move.checkedOut
    ? "has no commit"
    : "is gone";
  return `${describeRef(move)} ${now}, from ${shortId(move.to!)}`;
}

/** Returns the updates that bring the applied state into the stage and the base. They overwrite no other work. */
function restage(
  stage: Stage,
  backward: readonly Update[],
  forward: readonly Update[],
): { updates: Update[]; conflicts: Conflict[] } {
  const { tree, real, base } = stage;
  const updates = new Map<string, Update>();
  const blocked = new Set<string>();
  const leftInBase = new Map(forward.map(({ path, base }) => [path, base?.item]));
  for (const { path, from: applied, to: original, group, implied } of backward) {
    const [based, staged] = [base.get(path), tree.item(path)];
    // A later edit in the stage builds on the applied state, so it stays. A staged file that was
    // only reverted is written again.
    if (same(based, applied) && !same(staged, original)) continue;
    const isKnown = [based, applied, original].some((known) => same(staged, known));
    // A merge wrote the person's edits too, and the stage must get those as a sync would bring them.
    const wasMerged = !isKnown && !implied && based && same(based, leftInBase.get(path));
    const synced = wasMerged ? reconcile({ base: based, stage: staged, real: applied }) : undefined;
    const update = { path, from: staged, to: applied, group, implied, base: { item: applied } };
    if (synced && "how" in synced) updates.set(path, { ...update, to: synced.item });
    else if (isKnown || implied && (!staged || staged.type === "folder")) updates.set(path, update);
    else blocked.add(path);
  }

  const toFill = withAncestors(
    [...updates.values()].filter(({ to }) => to).map(({ path }) => path),
  );
  for (const folder of withAncestors(backward.map(({ path }) => parentOf(path)))) {
    const [item, staged] = [real.item(folder), tree.item(folder)];
    if (updates.has(folder) || item?.type !== "folder" || base.has(folder) && staged) continue;
    if (staged && staged.type !== "folder") blocked.add(folder);
    const to = !staged && toFill.has(folder) ? item : undefined;
    updates.set(folder, { path: folder, to, group: folder, base: { item } });
  }
  const reason = "the stage has another edit of it. Sync, and undo again";
  return {
    updates: [...updates.values()].filter(({ path }) => !isUnder(blocked, path)),
    conflicts: [...blocked].map((path) => ({ path, reason })),
  };
}
