/** Gets a stage ready for a command. */
import type { Claim } from "../../../core/claims.ts";
import { messageOf } from "../../../core/errors.ts";
import { makePrivateFolder } from "../../../core/files.ts";
import type { StageUser, Step } from "../data.ts";
import { chooseIsolation } from "../isolation/choose.ts";
import type { Site } from "../isolation/isolation.ts";
import { onlyReads } from "../plain_lines.ts";
import type { Project } from "../project.ts";
import { findPending } from "../review/pending.ts";
import type { IsolationName } from "../settings.ts";
import type { Stage } from "../stage/stage.ts";
import { isCall } from "../stage/store.ts";
import type { VerbOptions } from "../verbs.ts";
import { load } from "./load.ts";
import { siteOf } from "./site.ts";

/** A stage that a command is using. It cannot be synced or discarded until `claim` is released. */
export interface Use {
  site: Site;
  isolation: IsolationName;
  claim: Claim;
  /** Releases the claim, and records what the command changed. `job` is the one that it left running. */
  finish(job?: string): Promise<Step | undefined>;
}

/** A clean stage syncs by itself after this long without a command. */
const IDLE_MS = 60_000;

/** Gets the stage ready for a command, and marks it as in use. A command that only reads makes no step. */
export function acquireStage(
  project: Project,
  user: Omit<StageUser, "pid">,
  options: VerbOptions,
): Promise<Use> {
  const { store, context: { runtime } } = project;
  const writes = !isCall(user) || !onlyReads(user.command);
  return withReadyStage(project, { ...options, writes }, async (_, ready) => {
    if (!writes) {
      const claim = store.use(user);
      return { ...ready, claim, finish: () => Promise.resolve(void claim.release()) };
    }
    const recorder = await project.recorder();
    // Another call records its own step when it ends. A job or a shell does not, so its changes may
    // end up in this step.
    const atStart = store.users().filter((other) => !isCall(other));
    const claim = store.use(user);
    let finished: Promise<Step | undefined> | undefined;
    const finish = (job?: string) =>
      finished ??= project.withStage({}, (stage) => {
        claim.release();
        const others = [...atStart, ...store.users()]
          .filter((other) =>
            !(job !== undefined && other.job === job && other.pid === runtime.pid)
          );
        return stage && recorder.recordCall(stage, { label: user.command, others });
      }).catch((error) => {
        project.notify(`A step could not be recorded: ${messageOf(error)}`);
        return undefined;
      }).finally(claim.release);
    return { ...ready, claim, finish };
  });
}

/** Runs `work` under the lock, on a stage that is created first, or synced if it is clean and a sync is due. */
export function withReadyStage<T>(
  project: Project,
  options: VerbOptions & { writes: boolean },
  work: (stage: Stage, ready: Pick<Use, "site" | "isolation">) => Promise<T>,
): Promise<T> {
  const { store, context: { runtime } } = project;
  return project.withStage({ ...options, create: true }, async (stage, isNew) => {
    const { folder, record } = stage!;
    const isolation = await chooseIsolation(project, record.isolation);
    const site = siteOf(project, folder, record);
    for (const path of [site.tmp, site.cache, site.scratch]) makePrivateFolder(runtime, path);

    const { at, apply } = project.lastUse;
    const recorder = await project.recorder();
    let isRecorded = isNew;
    if (Date.now() - at > IDLE_MS || apply !== store.lastApply()) {
      const pending = await findPending(stage!, project.settings, { signal: options.signal });
      isRecorded = await recorder.hasRecorded(stage!, pending.capture.snapshot);
      await stage!.save(pending.state);
      if (pending.files.length === 0) {
        project.notify(...await (await load.sync()).syncIfClean(project, stage!, pending, options));
      }
    }
    project.lastUse = { at: Date.now(), apply: store.lastApply() };
    // Earlier changes must not be credited to this call.
    if (options.writes && !isRecorded) await recorder.catchUp(stage!, "hinted");
    return await work(stage!, { site, isolation });
  });
}
