/** When the stage is synced: on request, after a landing, and by itself while it is clean. */
import { stopIfAborted, WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { listFirst, shorten } from "../../../core/text.ts";
import { sleep } from "../../../core/wait.ts";
import type { StageUser, Synced } from "../data.ts";
import { readOrigin } from "../git/origin.ts";
import { answerOrRefuse } from "../listing.ts";
import type { Project } from "../project.ts";
import { findPending, holdsWork, type Pending } from "../review/pending.ts";
import type { Settings } from "../settings.ts";
import { captureReal, driftOf } from "../stage/real_folder.ts";
import type { Stage } from "../stage/stage.ts";
import { isCall, type StageStore } from "../stage/store.ts";
import type { SyncOptions, VerbOptions } from "../verbs.ts";
import { syncStage } from "./sync_stage.ts";

/** How long a sync waits for the running commands to end. */
const WAIT_MS = 10_000;
const POLL_MS = 50;

export async function sync(project: Project, given: SyncOptions): Promise<Answer<Synced>> {
  if (!given.keep !== !given.path) {
    throw new WeirError(
      "usage",
      "Cannot sync: to resolve a conflict give both the side to keep, stage or real, and its path.",
    );
  }
  const options = {
    ...given,
    path: given.path && project.inside("resolve", given.path, given.cwd),
  };
  const { store, settings } = project;
  for (const end = Date.now() + WAIT_MS;;) {
    const answer = await project.withStage(options, async (stage) => {
      const nothing = { updated: [], merged: [], conflicts: [] };
      if (!stage) {
        return { text: "There is no stage to sync. The first run creates one.", data: nothing };
      }
      store.refuseIfInUse("sync", options.session, isShell);
      if (runningCommand(store)) return undefined;
      const pending = await findPending(stage, settings, { signal: options.signal });
      const { lines, data } = await syncStage(project, stage, pending, {
        ...options,
        explicit: true,
      });
      return answerOrRefuse(
        lines.length > 0 ? lines : ["The stage is up to date."],
        data,
        data.conflicts,
      );
    });
    if (answer) return project.withNotices(answer);
    await waitForCommands(store, end, options);
  }
}

/** Weir cannot see when a command runs in `weir shell`. It sees each of an agent's. */
function isShell({ terminal, agent }: StageUser): boolean {
  return !!terminal && !agent;
}

/** Files must not change under a command. A job or an agent runs for hours, so neither counts. */
function runningCommand(store: StageStore): string | undefined {
  const user = store.users().find((user) => isCall(user) || isShell(user));
  return user && `"${shorten(user.command, 60)}"`;
}

/** It holds no lock meanwhile, because a command may need that to end. */
async function waitForCommands(
  store: StageStore,
  end: number,
  options: VerbOptions,
): Promise<void> {
  let command = runningCommand(store);
  if (command) options.progress?.({ message: `Waiting for ${command} to end` });
  for (; command; command = runningCommand(store)) {
    stopIfAborted(options.signal);
    if (Date.now() > end) {
      throw new WeirError(
        "refused",
        `Cannot sync: the stage is in use by ${command}. Sync again when it has ended.`,
      );
    }
    await sleep(POLL_MS);
  }
}

/** Brings the stage to the commits that have just landed. Returns notices for the user. */
export async function syncAfterLanding(
  project: Project,
  stage: Stage,
  session?: string,
): Promise<string[]> {
  const command = runningCommand(project.store);
  if (command) {
    return [`The stage was not synced, because ${command} is running. Sync when it has ended.`];
  }
  const pending = await findPending(stage, project.settings);
  const { lines } = await syncStage(project, stage, pending, { session, explicit: false });
  return lines.length > 0
    ? ["Then the stage was synced:", ...lines.map((line) => line.replace(/^/gm, "  "))]
    : [];
}

/** Syncs a stage that has nothing pending, if it is clean too. Returns notices for the user. */
export async function syncIfClean(
  project: Project,
  stage: Stage,
  pending: Pending,
  options: VerbOptions,
): Promise<string[]> {
  const { store, settings } = project;
  if (runningCommand(store)) return [];
  try {
    // A landing may have left the stage's git behind, which then only looks like work.
    const isBehind = readOrigin(stage)?.landing !== undefined;
    if (!isBehind && holdsWork(stage, pending)) return await lagOf(stage, settings, options);
    const { lines, data } = await syncStage(project, stage, pending, {
      ...options,
      explicit: false,
    });
    if (data.conflicts.length > 0) lines.unshift("The stage was not brought up to date.");
    return data.updated.length + data.conflicts.length > 0 ? lines : [];
  } catch (error) {
    if (!(error instanceof WeirError) || error.kind !== "refused") throw error;
    return [`The stage was not brought up to date. ${error.message}`];
  }
}

/**
 * Warns of drift in a stage that has nothing pending but is not clean, since the user expects it to
 * have synced.
 */
async function lagOf(stage: Stage, settings: Settings, { signal }: VerbOptions): Promise<string[]> {
  const { capture } = await captureReal(stage, settings, signal);
  const paths = driftOf(stage, capture).drift.map(({ path }) => path);
  return paths.length === 0 ? [] : [
    `The stage lacks the real folder's edits to ${listFirst(paths)}. It does not sync by itself ` +
    "while it has git work of its own, or a file that cannot be reviewed. Sync it, or discard it.",
  ];
}
