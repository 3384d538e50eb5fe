/** Brings the real folder's newer edits into the stage. It never writes the real folder. */
import { WeirError } from "../../../core/errors.ts";
import { namesIn } from "../../../core/files.ts";
import { count, listFirst, quoted } from "../../../core/text.ts";
import { listsPackages } from "../apply/packages.ts";
import { SyncPlan } from "../apply/sync_plan.ts";
import { transact } from "../apply/transaction.ts";
import type { Written } from "../apply/write.ts";
import { refreshGit } from "../commits/refresh.ts";
import type { Synced } from "../data.ts";
import { copyRepositories } from "../git/repositories.ts";
import { conflictLines, listReasons } from "../listing.ts";
import type { Project } from "../project.ts";
import { type Pending, renumber, savePending } from "../review/pending.ts";
import { chooseIgnored, refreshIgnored } from "../stage/ignored.ts";
import { stampRoots } from "../stage/ignored_index.ts";
import { nameOf } from "../stage/paths.ts";
import { asConflicts, type Problem } from "../stage/problem.ts";
import { captureReal, driftOf, type RealCapture } from "../stage/real_folder.ts";
import type { Stage } from "../stage/stage.ts";
import type { SyncOptions } from "../verbs.ts";

const STALE_PACKAGES = "The stage's installed packages were not refreshed. A sync does that.";

interface Outcome {
  lines: string[];
  data: Synced;
}

type Syncing = SyncOptions & { explicit: boolean };

/** Waits for any other stage's apply, so that it never copies half of one. */
export function syncStage(...args: Parameters<typeof syncLocked>): Promise<Outcome> {
  const [{ store }, , , { signal }] = args;
  return store.lockedWorkspace(() => syncLocked(...args), signal);
}

async function syncLocked(
  project: Project,
  stage: Stage,
  pending: Pending,
  options: Syncing,
): Promise<Outcome> {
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
      `Cannot resolve ${quoted(path || ".")}: it has no conflict. Sync without a side to keep.`,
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
    project.context.bus.emit("sluice:synced", { updated, merged });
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
  const conflicts = [...plan.conflicts, ...faults];
  const unsynced = conflicts.map(({ path }) => path);
  const hasTerminal = store.users().some(({ terminal }) => terminal);
  lines.push(...await refreshGit(stage, { unsynced, hasTerminal }, options));
  const git = await copyRepositories(
    stage,
    settings,
    found.capture.repositories,
    found.room,
    options,
  );
  // Refreshing the ignored files can take long, so an automatic sync does that only for new packages.
  const needsPackages = updated.some(listsPackages);
  if (explicit || needsPackages && lacksInstalled(stage, found)) {
    lines.push(
      ...await refreshIgnoredFiles(project, stage, pending, { ...found, skipped }, git, options),
    );
  } else {
    if (needsPackages && found.capture.ignored.length > 0) lines.push(STALE_PACKAGES);
    await stage.save();
  }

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
    lines.push(`Resolve each with ${how}.`);
  }
  return { lines, data: { updated, merged, conflicts: asConflicts(conflicts) } };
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

/** Whether the person has installed something since: an ignored folder, or a name in one, that the stage lacks. */
function lacksInstalled(
  { runtime, tree, real, coverage, overlaid }: Stage,
  { capture }: RealCapture,
): boolean {
  return capture.ignored.some(({ path, type }) => {
    if (type !== "folder" || coverage.whyLeftOut(path) || overlaid.holding(path)) return false;
    const staged = new Set(
      tree.item(path)?.type === "folder" ? namesIn(runtime, tree.full(path)) : [],
    );
    return namesIn(runtime, real.full(path)).some((name) => !staged.has(name));
  });
}

async function refreshIgnoredFiles(
  project: Project,
  stage: Stage,
  { files }: Pending,
  { capture, rules, skipped }: RealCapture & { skipped: Problem[] },
  git: { room: number; leftOut: Problem[] },
  options: Syncing,
): Promise<string[]> {
  const lines = [];
  if (stage.overlaid.all.length > 0) {
    await (await import("../overlaid/changes.ts")).refreshOverlaid(stage, rules);
  }
  const { settings } = project;
  const wanted = await chooseIgnored(stage, capture.ignored, git.room, rules, project);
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
