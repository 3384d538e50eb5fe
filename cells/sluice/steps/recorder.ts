import { causeOf, lacksPermission } from "../../../core/errors.ts";
import { shorten, visible } from "../../../core/text.ts";
import { targetOf, type Update, type Verb } from "../apply/updates.ts";
import type { StageUser, Step } from "../data.ts";
import type { Project } from "../project.ts";
import type { FileChange } from "../review/file_change.ts";
import { maxFileBytes } from "../settings.ts";
import type { Item } from "../stage/item.ts";
import { byPath } from "../stage/paths.ts";
import type { Difference, Snapshot } from "../stage/snapshot.ts";
import type { Stage } from "../stage/stage.ts";
import { isCall } from "../stage/store.ts";
import { attributeSteps } from "./blame.ts";
import { sameVersion } from "./contents.ts";
import { entriesFor } from "./entries.ts";
import { type Event, History, isStep, type NewEvent } from "./history.ts";
import { Tracker } from "./tracker.ts";
import { trimIfLarge } from "./trim.ts";

/** A call that has ended. */
export interface FinishedCall {
  label: string;
  /** The other users of the stage that may have changed files meanwhile. */
  others: readonly StageUser[];
  /** Set if the call can have changed only these. */
  paths?: readonly string[];
}

export interface Transaction {
  verb: Verb;
  updates: readonly Update[];
  /** For a rewind, the label of its step. */
  label?: string;
}

const LABEL_LENGTH = 2000;

export function stepOf({ number, label = "", at, unclaimed, entries }: Event): Step {
  const paths = entries.filter(({ before, after, implied }) => !implied && before !== after);
  return { number, label, at, paths: paths.map(({ path }) => path), unclaimed };
}

/** Records the steps of one project's stage. Every method is called under the store's lock. */
export class Recorder {
  #project: Project;
  #tracker: Tracker;
  #open?: { folder: string; history: History };
  /** The recorded state, and the base and the event that it was worked out from. */
  #recorded?: { base: Snapshot; event?: Event; snapshot: Snapshot };

  constructor(project: Project) {
    this.#project = project;
    this.#tracker = new Tracker(project.settings);
  }

  /** Returns a stage's history, up to date. Dispose of it to close its pack. */
  history({ runtime, folder }: Stage): History {
    if (this.#open?.folder !== folder) {
      this.#tracker.stop();
      this.#open = { folder, history: new History(runtime, folder) };
    }
    return this.#open.history.refresh();
  }

  /** Returns the staged tree as it was last recorded. */
  recorded({ base }: Stage, history: History): Snapshot {
    const event = history.last;
    if (this.#recorded?.base !== base || this.#recorded.event !== event) {
      const pending = Array.from(history.pending, ([path, { after }]) => ({ path, item: after }));
      this.#recorded = { base, event, snapshot: base.updated(pending) };
    }
    return this.#recorded.snapshot;
  }

  /** Whether a capture of the staged tree is just as it was last recorded. */
  async hasRecorded(stage: Stage, captured: Snapshot): Promise<boolean> {
    const isSame = async (history: History) => {
      await this.#recordBaseMoves(stage, history);
      const recorded = this.recorded(stage, history);
      return [...recorded.pathsToCompare(captured)].every((path) =>
        sameVersion(recorded.get(path), captured.get(path))
      );
    };
    return await this.#tolerating(stage, isSame) ?? false;
  }

  /** Records what has changed outside any call. While a call is running it does nothing, since the changes may be that call's. */
  async catchUp(stage: Stage, scope: "hinted" | "all"): Promise<void> {
    if (this.#project.store.users().some(isCall)) return;
    await this.#tolerating(
      stage,
      (history) => this.#recordScan(stage, history, scope, this.#unclaimed()),
    );
  }

  /**
   * Sets `steps` on these pending changes. With `record`, any that are in no step are first
   * recorded as a new step.
   */
  async attribute(
    stage: Stage,
    files: readonly FileChange[],
    { record }: { record: boolean },
  ): Promise<void> {
    const attempt = () => this.#tolerating(stage, (history) => attributeSteps(history, files));
    if (files.length === 0 || await attempt() || !record) return;
    await this.catchUp(stage, "all");
    await attempt();
  }

  /** Records everything, whatever is running, and throws if it cannot. For a verb that must lose nothing. */
  async recordAll(stage: Stage, history: History): Promise<void> {
    await this.#recordScan(stage, history, "all", this.#unclaimed());
    await history.sync();
  }

  /** Records what a call changed. Returns the step, if there is one. */
  recordCall(stage: Stage, { label, others, paths }: FinishedCall): Promise<Step | undefined> {
    const sharers = paths ? [] : others.filter(({ agent }) => !agent);
    const about = sharers.length === 0 ? { label } : {
      label: `${label} (and maybe ${describe(sharers)}, at the same time)`,
      unclaimed: true as const,
    };
    return this.#tolerating(
      stage,
      (history) => this.#recordScan(stage, history, paths ?? "hinted", about),
    );
  }

  /** Runs one of Weir's own transactions, and records it. */
  async aroundTransaction<Written extends { done: Update[] }>(
    stage: Stage,
    transaction: Transaction,
    run: () => Promise<Written>,
  ): Promise<Written> {
    const { verb, updates, label } = transaction;
    const before = await this.#tolerating(stage, async (history) => {
      await this.#recordBaseMoves(stage, history);
      const recorded = this.recorded(stage, history);
      const overwritesUnrecorded = targetOf(stage, verb).isStaged &&
        updates.some(({ path, from, to }) =>
          from !== to && this.#isRecordable(stage, path, from) &&
          !sameVersion(recorded.get(path), from)
        );
      if (overwritesUnrecorded) await this.#recordScan(stage, history, "all", this.#unclaimed());
      return this.recorded(stage, history);
    });
    const written = await run();
    if (!before) return written;

    await this.#tolerating(stage, (history) => {
      const done = new Set(written.done.map(({ path }) => path));
      const differences = updates.filter(({ path }) => done.has(path))
        .flatMap((update) => effectOf(stage, history, before, verb, update) ?? [])
        .filter(({ path, after }) => this.#isRecordable(stage, path, after));
      const kind = verb === "rewind" || verb === "undo" ? verb : "write";
      return this.#append(stage, history, differences, { kind, label });
    });
    return written;
  }

  /** Stops watching the stage in this folder, or whichever is open. */
  release(folder = this.#open?.folder): void {
    if (folder === this.#open?.folder) this.#tracker.stop();
  }

  #unclaimed(): Pick<NewEvent, "label" | "unclaimed"> {
    const users = this.#project.store.users();
    const maker = users.length > 0 ? describe(users) : "a job, a shell or another program";
    return { label: `changes outside any one call, by ${maker}`, unclaimed: true };
  }

  #isRecordable({ coverage }: Stage, path: string, item: Item | undefined): boolean {
    const largest = maxFileBytes(this.#project.settings);
    return !coverage.isOpenedIgnored(path) && (item?.size ?? 0) <= largest;
  }

  /** Steps are a second safety net, so failing to record one must not fail the command. The next step takes its changes. */
  async #tolerating<T>(
    stage: Stage,
    work: (history: History) => T | Promise<T>,
  ): Promise<T | undefined> {
    try {
      using history = this.history(stage);
      return await work(history);
    } catch (error) {
      if (lacksPermission(error)) throw error;
      this.#open?.history.forget();
      this.#tracker.stop();
      this.#project.notify(`A step could not be recorded: ${visible(causeOf(error))}`);
    }
  }

  async #recordScan(
    stage: Stage,
    history: History,
    scope: readonly string[] | "hinted" | "all",
    about: Pick<NewEvent, "label" | "unclaimed">,
  ): Promise<Step | undefined> {
    await this.#recordBaseMoves(stage, history);
    const differences = await this.#tracker.changes(stage, this.recorded(stage, history), scope);
    return await this.#append(stage, history, differences, { kind: "step", ...about });
  }

  /** The base also moves without a transaction, and after a crash a transaction may be unrecorded. */
  async #recordBaseMoves(stage: Stage, history: History): Promise<void> {
    if (this.#recorded?.base === stage.base) return;
    const moved = [...history.pending.values()]
      .filter(({ path, base }) => !sameVersion(base, stage.base.get(path)))
      .map(({ path, after }) => ({ path, before: after, after }));
    await this.#append(stage, history, moved, { kind: "write" });
  }

  async #append(
    stage: Stage,
    history: History,
    differences: Difference[],
    { label, ...about }: Omit<NewEvent, "entries">,
  ): Promise<Step | undefined> {
    if (differences.length === 0) return undefined;
    const entries = entriesFor(
      history,
      await history.contents(),
      stage.base,
      differences.sort(byPath),
    );
    const event = history.append({ ...about, label: label?.slice(0, LABEL_LENGTH), entries });
    const step = isStep(event) ? stepOf(event) : undefined;
    if (step) this.#project.context.bus.emit("sluice:step", step);
    await trimIfLarge(history);
    return step;
  }
}

/** Returns what an update did to the staged file, or undefined if the path was not pending before it or after. */
function effectOf(
  stage: Stage,
  history: History,
  recorded: Snapshot,
  verb: Verb,
  { path, from, to, base }: Update,
): Difference | undefined {
  const writesStage = targetOf(stage, verb).isStaged;
  const before = recorded.get(path);
  const after = writesStage && from !== to ? to : before;
  if (history.pending.has(path)) return { path, before, after };
  // An apply of changes that no step has seen moves the base towards the stage, not away from it.
  if (!writesStage && verb !== "undo") return undefined;
  const isClean = writesStage && base && base.item === to ||
    sameVersion(stage.base.get(path), after);
  return isClean ? undefined : { path, before, after };
}

function describe(users: readonly StageUser[]): string {
  const names = users.map(({ command, job, terminal, agent }) => {
    const kind = job && "the job " || agent && "the agent " || terminal && "the shell " || "";
    return `${kind}"${shorten(command, 60)}"`;
  });
  return [...new Set(names)].slice(0, 3).join(" or ");
}
