/** `sync` brings the real folder's newer edits into the stage. It never writes the real folder. */
import { WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { count, listFirst, quoted } from "../../../core/text.ts";
import { SyncPlan } from "../apply/sync_plan.ts";
import { transact } from "../apply/transaction.ts";
import type { Written } from "../apply/write.ts";
import type { Synced } from "../data.ts";
import { copyRepositories, refreshRepositories } from "../git/repositories.ts";
import { answerOrRefuse, conflictLines, listReasons } from "../listing.ts";
import type { Project } from "../project.ts";
import { findPending, holdsWork, type Pending, renumber, savePending } from "../review/pending.ts";
import type { Settings } from "../settings.ts";
import { chooseIgnored, refreshIgnored } from "../stage/ignored.ts";
import { stampRoots } from "../stage/ignored_index.ts";
import { nameOf } from "../stage/paths.ts";
import { asConflicts, type Problem } from "../stage/problem.ts";
import { captureReal, driftOf, type RealCapture } from "../stage/real_folder.ts";
import type { Stage } from "../stage/stage.ts";
import type { SyncOptions, VerbOptions } from "../verbs.ts";

const LOCKFILE = /[.-]lock(b|\.json|\.yaml)?$|^requirements.*\.txt$/;
const STALE_PACKAGES = "The stage's installed packages were not refreshed. A sync does that.";

export async function sync(project: Project, given: SyncOptions): Promise<Answer<Synced>> {
  if (!given.keep !== !given.path) {
    throw new WeirError(
      "usage",
      "Cannot sync: to settle a conflict give both the side to keep, stage or real, and its path.",
    );
  }
  const options = { ...given, path: given.path && project.inside("settle", given.path, given.cwd) };
  const answer = await project.withStage(options, async (stage) => {
    const nothing = { updated: [], merged: [], conflicts: [] };
    if (!stage) {
      return { text: "There is no stage to sync. The first run takes one.", data: nothing };
    }
    project.store.refuseIfInUse("sync", options.session);
    const pending = await findPending(stage, project.settings, { signal: options.signal });
    return await syncStage(project, stage, pending, { ...options, explicit: true });
  });
  return project.withNotices(answer);
}

/** Syncs a stage that is clean, and leaves any other. Returns notices for the user. */
export async function syncIfClean(
  project: Project,
  stage: Stage,
  options: VerbOptions,
): Promise<string[]> {
  const { store, settings } = project;
  if (store.users().length > 0) return [];
  const pending = await findPending(stage, settings, { signal: options.signal });
  await stage.save(pending.state);
  if (pending.files.length > 0) return [];
  try {
    if (await holdsWork(stage, pending)) return await lagOf(stage, settings, options);
    const unasked = { ...options, explicit: false };
    const { text, data } = await syncStage(project, stage, pending, unasked);
    const stale = data.updated.some((path) => LOCKFILE.test(nameOf(path)));
    return [...data.updated.length > 0 ? [text] : [], ...stale ? [STALE_PACKAGES] : []];
  } catch (error) {
    if (!(error instanceof WeirError) || error.kind !== "refused") throw error;
    return [`The stage was not brought up to date. ${error.message}`];
  }
}

/** With nothing pending a stage looks clean, so a command must not run on old files unannounced. */
async function lagOf(stage: Stage, settings: Settings, { signal }: VerbOptions): Promise<string[]> {
  const { capture } = await captureReal(stage, settings, signal);
  const paths = driftOf(stage, capture).drift.map(({ path }) => path);
  return paths.length === 0 ? [] : [
    `The stage lacks the real folder's edits to ${listFirst(paths)}. It does not sync by itself ` +
    "while it has git work of its own, or a file that cannot be reviewed. Sync it, or discard it.",
  ];
}

type Syncing = SyncOptions & { explicit: boolean };

/** Waits for any other stage's apply, so that it never copies half of one. */
function syncStage(...args: Parameters<typeof syncLocked>): Promise<Answer<Synced>> {
  const [{ store }, , , { signal }] = args;
  return store.lockedWorkspace(() => syncLocked(...args), signal);
}

async function syncLocked(
  project: Project,
  stage: Stage,
  pending: Pending,
  options: Syncing,
): Promise<Answer<Synced>> {
  const { store, settings } = project;
  const { keep, path = "", session, explicit } = options;
  await savePending(stage, pending);
  const found = await captureReal(stage, settings, options.signal);
  const { drift, skipped } = driftOf(stage, found.capture);
  // An empty folder may be a disk that is not mounted, and the stage the only copy within reach.
  if (!explicit && drift.length > 0 && stage.runtime.list(stage.real.root).length === 0) {
    throw new WeirError("refused", "The real folder is empty. Sync if that is meant.");
  }
  const plan = new SyncPlan(stage, pending, options);
  for (const difference of drift) plan.add(difference);
  if (keep && plan.resolved.size === 0) {
    throw new WeirError(
      "usage",
      `Cannot settle ${quoted(path || ".")}: it has no conflict. Sync without a side to keep.`,
    );
  }

  const { done, conflicts: faults } = await carryOut(project, stage, pending, plan);
  const taken = new Set(done.map(({ path }) => path));
  const updated = plan.updated.filter((path) => taken.has(path));
  const merged = plan.merged.filter((path) => taken.has(path));
  const lines = [];
  if (updated.length > 0) {
    lines.push(
      `Updated ${count(updated.length, "path")} from the real folder: ${listFirst(updated, 10)}.`,
    );
  }
  const whole = merged.filter((path) => !plan.resolved.has(path));
  if (whole.length > 0) {
    lines.push(
      `Merged both sides' edits in ${count(whole.length, "file")}: ${listFirst(whole, 10)}.`,
    );
  }
  if (updated.length + merged.length > 0) {
    store.log({ event: "synced", detail: listFirst([...updated, ...merged], 20) });
  }
  const matched = plan.matched.filter((path) => taken.has(path));
  if (matched.length > 0) {
    lines.push(
      `No longer pending, because the real folder is the same: ${listFirst(matched, 10)}.`,
    );
  }
  if (keep) {
    const where = `where they overlap or touch in ${listFirst([...plan.resolved], 10)}`;
    lines.push(`Kept the ${keep} side's edits, and dropped the other's, ${where}.`);
  }
  lines.push(...await refreshTheRest(project, stage, pending, { ...found, skipped }, options));

  const conflicts = asConflicts([...plan.conflicts, ...faults]);
  if (conflicts.length > 0) {
    lines.push(
      `${count(conflicts.length, "conflict")}, with both sides as they were:`,
      ...conflictLines(conflicts),
    );
  }
  if (plan.conflicts.length > 0) {
    const how = session === undefined
      ? '"weir sync --keep stage|real PATH"'
      : 'sluice_sync, with keep ("stage" or "real") and path';
    lines.push(`Settle each with ${how}.`);
  }
  if (lines.length === 0) lines.push("The stage is up to date.");
  return answerOrRefuse(lines, { updated, merged, conflicts }, conflicts);
}

async function carryOut(
  { store, settings }: Project,
  stage: Stage,
  { files }: Pending,
  plan: SyncPlan,
): Promise<Pick<Written, "done" | "conflicts">> {
  const updates = [...plan.updates.values()];
  if (updates.length === 0) return { done: [], conflicts: [] };
  // A pending file must not become an ignored one, through a new rule or by leaving the base.
  const changesRules = updates.some(({ path }) => nameOf(path) === ".gitignore");
  const atRisk = files.filter(({ path }) => changesRules || plan.updates.has(path));
  await stage.save({ coverage: stage.coverage.open(atRisk.map(({ path }) => [path, "kept"])) });
  const written = await transact(store, stage, "sync", updates);
  if (files.length > 0) await renumber(stage, settings);
  return written;
}

/** Refreshes git. An explicit sync also refreshes the ignored files, which can take long. */
async function refreshTheRest(
  { settings }: Project,
  stage: Stage,
  { files }: Pending,
  { capture, rules, room, skipped }: RealCapture & { skipped: Problem[] },
  options: Syncing,
): Promise<string[]> {
  const lines = [];
  stage.tree.forget();
  const { renewed, kept } = await refreshRepositories(stage, options);
  const git = await copyRepositories(stage, settings, capture.repositories, room, options);
  if (renewed > 0) {
    lines.push("The stage's git was copied afresh, with the real index and configuration.");
  }
  if (kept > 0) lines.push("The stage's git holds work of its own, so it was not refreshed.");
  if (!options.explicit) {
    await stage.save();
    return lines;
  }

  const wanted = await chooseIgnored(stage, capture.ignored, git.room, rules);
  const { index, changed, failed } = await refreshIgnored(
    stage,
    wanted,
    files.map(({ path }) => path),
  );
  const nested = await copyRepositories(stage, settings, wanted.repositories, Infinity, options);
  if (changed > 0) lines.push(`Refreshed ${count(changed, "ignored path")}.`);
  const known = new Set(stage.coverage.leftOut.map(({ path }) => path));
  const leftOut = [skipped, git.leftOut, wanted.leftOut, failed, nested.leftOut].flat();
  const news = leftOut.filter(({ path }) => !known.has(path) || stage.base.has(path));
  if (news.length > 0) lines.push(`Not synced: ${listReasons(news)}.`);
  const coverage = stage.coverage.with({ ignoredRoots: stampRoots(wanted.roots, index), leftOut });
  await stage.save({ coverage, ignored: index });
  return lines;
}
