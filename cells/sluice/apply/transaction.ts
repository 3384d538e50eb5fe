/** Every verb that changes a tree does it this one way: check, write a journal, make the updates, move the base. */
import { causeOf, lacksPermission, WeirError } from "../../../core/errors.ts";
import { draftName } from "../../../core/files.ts";
import { count, listFirst, randomName, visible } from "../../../core/text.ts";
import { conflictLines, listReasons } from "../listing.ts";
import { childOf, parentOf } from "../stage/paths.ts";
import type { Problem } from "../stage/problem.ts";
import type { Stage } from "../stage/stage.ts";
import type { StageStore } from "../stage/store.ts";
import type { Tree } from "../stage/tree.ts";
import { resolveBackup } from "./backup.ts";
import { checkUpdates } from "./check.ts";
import { Journal, type JournalNotes, type Planned } from "./journal.ts";
import { namedPaths, targetOf, type Update, type Verb } from "./updates.ts";
import { whileWritable } from "./writable.ts";
import { needsDraft, removeDrafts, writeUpdates, type Written } from "./write.ts";

/** The files were written, but Weir's own records were not. The journal stays, so the next use completes them. */
export class UnrecordedError extends WeirError {
  readonly written: Written;

  constructor(store: StageStore, verb: Verb, written: Written, cause: unknown) {
    const paths = namedPaths(written.done);
    super(
      "failed",
      `The ${nounOf(verb)} changed ${count(paths.length, "path")}: ${
        listFirst(paths) || "none"
      }. ` +
        store.notRecorded(cause),
      { cause },
    );
    this.written = written;
  }
}

/** A landing or its undo could not begin, and will not be tried again. */
export class GivenUpError extends WeirError {
  readonly reason: string;
  readonly conflicts: Problem[];

  constructor(verb: Verb, reason: string, conflicts: Problem[] = []) {
    const lines = [`Cannot ${verb}: ${reason}. Nothing was changed.`, ...conflictLines(conflicts)];
    super("refused", lines.join("\n"));
    this.reason = reason;
    this.conflicts = conflicts;
  }
}

const NOT_ALL = "not every file can be written";

function nounOf(verb: Verb): string {
  return verb === "land" ? "landing" : verb;
}

/** Makes the updates that have no conflict, or with `notes.git` all or none. They must assume the stage's stored state, so save that first. */
export function transact(
  store: StageStore,
  stage: Stage,
  verb: Verb,
  updates: readonly Update[],
  notes?: JournalNotes,
): Promise<Written> {
  const run = () => makeUpdates(store, stage, verb, updates, notes);
  return store.onTransaction?.(stage, { verb, updates, label: notes?.label }, run) ?? run();
}

function makeUpdates(
  ...[store, stage, verb, updates, notes]: Parameters<typeof transact>
): Promise<Written> {
  const tree = targetOf(stage, verb);
  return lockedIfReal(store, tree, async () => {
    const { open, held, conflicts } = checkUpdates(stage, verb, updates, { rough: true });
    if (notes?.git && conflicts.length > 0) throw new GivenUpError(verb, NOT_ALL, conflicts);
    const token = randomName();
    const planned = [
      ...held.map((update) => ({ ...update, held: true })),
      ...open.map((update, index) => withTemporaryNames(tree, update, `${token}-${index}`)),
    ];
    // Later checks must not take a half-made rename for a file that the person deleted. When only
    // its case changes, the file has neither name for a moment.
    for (const update of planned) delete update.movesTo;
    using journal = await Journal.write(stage.runtime, store.journalFolder, verb, planned, notes);
    try {
      const written = await finish(store, stage, journal, { retries: !!notes?.git });
      return { ...written, conflicts: [...conflicts, ...written.conflicts] };
    } catch (cause) {
      if (cause instanceof UnrecordedError) cause.written.conflicts.unshift(...conflicts);
      const isTold = cause instanceof UnrecordedError || cause instanceof GivenUpError;
      if (isTold || lacksPermission(cause)) throw cause;
      throw new WeirError(
        "failed",
        `The ${nounOf(verb)} was interrupted: ${visible(causeOf(cause))}. ` +
          "Every file is whole, and Weir finishes it when it is next used.",
        { cause },
      );
    }
  });
}

/** Finishes what a dead process began, and returns a notice. Only paths that still have their old state are written. */
export async function recover(store: StageStore, stage: Stage): Promise<string[]> {
  using journal = Journal.read(stage.runtime, store.journalFolder);
  if (!journal) return [];
  const tree = targetOf(stage, journal.verb);
  const outcome = await lockedIfReal(store, tree, async () => {
    removeDrafts(tree, journal.updates);
    for (const update of journal.updates) {
      if (update.backup && tree.item(update.backup)) {
        await resolveBackup(tree, tree.item(update.path) ? update : { ...update, to: undefined });
      }
    }
    return finish(store, stage, journal);
  }).then(finished, givenUp);
  const detail = `An interrupted ${nounOf(journal.verb)} ${outcome}.`;
  store.log({ event: "recovered", detail });
  return [detail];
}

function finished({ done, conflicts }: Written): string {
  const left = conflicts.length > 0
    ? `; left alone: ${listFirst(conflicts.map(({ path }) => path))}`
    : "";
  return `was finished for ${count(namedPaths(done).length, "path")}${left}`;
}

function givenUp(error: unknown): string {
  if (!(error instanceof GivenUpError)) throw error;
  const cause = error.conflicts.length > 0 ? listReasons(error.conflicts) : error.reason;
  return `was given up: ${cause}. Check "git status", since it may have moved the branch and not every file`;
}

function lockedIfReal<T>(store: StageStore, tree: Tree, work: () => Promise<T>): Promise<T> {
  return tree.isStaged ? work() : store.lockedWorkspace(work);
}

function withTemporaryNames(tree: Tree, update: Update, id: string): Planned {
  const { path, from, to } = update;
  const planned: Planned = { ...update };
  // A draft goes beside its file or, when that folder is yet to be made, in the nearest one above.
  if (needsDraft(update)) {
    planned.draft = childOf(parentOf(tree.obstacle(path) ?? path), draftName(id));
  }
  const losesFile = from?.type === "file" && (planned.draft || to?.type !== "file");
  if (losesFile) planned.backup = childOf(parentOf(path), draftName(`${id}-old`));
  return planned;
}

/** With `retries`, a file that could not be written keeps the journal, so that the next start tries once more. */
async function finish(
  store: StageStore,
  stage: Stage,
  journal: Journal,
  { retries = false } = {},
): Promise<Written> {
  const { verb, notes: { git } } = journal;
  const toMake = journal.updates.filter(({ held }) => !held);
  const write = () =>
    writeUpdates(stage, verb, toMake, git && ((found) => moveGit(stage, journal, found)));
  const { done: made, conflicts, stayed } = await whileWritable(
    targetOf(stage, verb),
    toMake,
    write,
  );

  const unwritten = retries && conflicts.find(({ code }) => code === "unwritable");
  if (unwritten) throw new Error(listReasons([unwritten]));

  // The base must not move for a group that has failed: a merge that was never written would count as made.
  const refused = new Set(conflicts.map(({ path }) => path));
  const failed = new Set(toMake.filter(({ path }) => refused.has(path)).map(({ group }) => group));
  const done = [
    ...made,
    ...journal.updates.filter(({ held, group }) => held && !failed.has(group)),
  ];
  try {
    const moves = done.flatMap(({ path, base }) => base ? [{ path, item: base.item }] : []);
    await stage.save({ base: stage.base.updated(moves) });
    if (verb === "undo") await shortenUndo(store, done);

    const hasStayed = new Set(stayed);
    const changed = made.filter(({ path }) => !hasStayed.has(path));
    const keptIn: Partial<Record<Verb, string>> = {
      apply: store.undoFolder,
      land: store.undoFolder,
      discard: stage.droppedFolder,
    };
    const folder = (changed.length > 0 || git) && keptIn[verb];
    await (folder ? journal.keep(changed, folder) : journal.end());
  } catch (cause) {
    if (lacksPermission(cause)) throw cause;
    throw new UnrecordedError(store, verb, { done, conflicts, stayed }, cause);
  }
  return { done, conflicts, stayed };
}

/**
 * Moves the branch, once every draft is written and before any file changes. After that the
 * transaction can only be finished, not given up.
 */
async function moveGit(stage: Stage, journal: Journal, conflicts: Problem[]): Promise<void> {
  const { moveRef } = await import("../git/ref_move.ts");
  const hindrance = conflicts.length > 0 ? NOT_ALL : undefined;
  const reason = await moveRef(stage, journal.notes.git!, {
    why: `weir ${journal.verb}`,
    hindrance,
  });
  if (!reason) return;
  // The journal names the drafts, so it must outlive them.
  removeDrafts(stage.real, journal.updates);
  await journal.end();
  throw new GivenUpError(journal.verb, reason, conflicts);
}

/** Keeps the updates that an undo had to leave, so that it can be tried again. */
async function shortenUndo(
  { runtime, undoFolder }: StageStore,
  undone: readonly Update[],
): Promise<void> {
  using record = Journal.read(runtime, undoFolder);
  const paths = new Set(undone.map(({ path }) => path));
  const left = record?.updates.filter(({ path, implied }) => implied || !paths.has(path)) ?? [];
  const isOver = record?.notes.git || left.every(({ implied }) => implied);
  await (isOver ? record?.end() : record?.keep(left, undoFolder));
}
