import { createHash } from "node:crypto";
import { type Claim, claim, liveClaims, type LockOptions, withLock } from "../../../core/claims.ts";
import { causeOf, errorCode, isDiskFull, WeirError } from "../../../core/errors.ts";
import {
  createDurably,
  createFile,
  makePrivateFolder,
  namesIn,
  readText,
  removeTree,
  retryWhileOpen,
} from "../../../core/files.ts";
import { renameMayClear } from "../../../core/platform.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { basename, dirname, join } from "../../../core/std/path.ts";
import { encode, randomName, shorten, visible } from "../../../core/text.ts";
import type { LogEntry, StageUser } from "../data.ts";
import { listed } from "../listing.ts";
import type { Recorder } from "../steps/recorder.ts";
import { loadChecksum } from "./checksum.ts";

/** The list of updates in a journal's folder. */
export const JOURNAL_FILE = "steps.json";

const DAY = 24 * 60 * 60 * 1000;
const LOG_BYTES = 1024 * 1024;
const PROBE_BYTES = 64 * 1024;
const STAGE_ID = /^[0-9a-f]{6}$/;

/**
 * Returns the temporary folder of a stage whose commands see it at its real path. It lies near the top
 * of Weir's home, because programs put sockets there, and a socket's path has only about 100 bytes.
 */
export function temporaryFolderOf(stage: string): string {
  return join(stage, "../../../../temp", basename(stage));
}

/**
 * Everything that is kept for one workspace and stage name: the stage, the last discarded one, the
 * journals and the log. A discarded stage is marked and not moved, because its files may hold its path.
 */
export class StageStore {
  readonly runtime: Runtime;
  readonly folder: string;
  /** The journal of what is under way. */
  readonly journalFolder: string;
  /** The journal of the last apply. */
  readonly undoFolder: string;

  /** Returns what to call during a long wait for the lock on `what`. */
  onWait?: (what: string) => LockOptions["onWait"];
  /** Runs each transaction, so that the steps can record it. */
  onTransaction?: Recorder["aroundTransaction"];
  /** Called with each entry of the log. */
  onLog?: (entry: Omit<LogEntry, "at">) => void;
  /** Called when a stage is set aside or removed. */
  onRemove?: (folder: string) => void;

  /** `folder` is `stages/WORKSPACE/NAME` in Weir's home. */
  constructor(runtime: Runtime, folder: string) {
    this.runtime = runtime;
    this.folder = folder;
    this.journalFolder = join(folder, "journal");
    this.undoFolder = join(folder, "undo");
  }

  static of(runtime: Runtime, home: string, workspace: string, name: string): StageStore {
    const id = createHash("sha256").update(workspace).digest().readBigUInt64BE().toString(36);
    const label = basename(workspace).replace(/[^\w-]/g, "_").slice(0, 20);
    return new StageStore(runtime, join(home, "stages", `${label}-${id}`, name));
  }

  static all(runtime: Runtime, home: string): StageStore[] {
    return foldersIn(runtime, join(home, "stages")).flatMap((folder) => foldersIn(runtime, folder))
      .map((folder) => new StageStore(runtime, folder));
  }

  get name(): string {
    return basename(this.folder);
  }

  /** Returns the stores of this workspace's other stages. */
  siblings(): StageStore[] {
    return foldersIn(this.runtime, dirname(this.folder)).filter((folder) => folder !== this.folder)
      .map((folder) => new StageStore(this.runtime, folder));
  }

  get exists(): boolean {
    return this.runtime.lstat(this.folder) !== undefined;
  }

  /** Returns a number that changes with each apply and undo, whichever process made it. */
  lastApply(): number {
    return this.runtime.lstat(join(this.undoFolder, JOURNAL_FILE))?.mtime ?? 0;
  }

  /** Runs `work` while nothing else uses this store, in any process. */
  async locked<T>(work: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    await loadChecksum();
    const options = { signal, onWait: this.onWait?.("the stage") };
    return await withLock(this.runtime, join(this.folder, "lock"), work, options);
  }

  /** Runs `work` while no other stage writes or copies the real folder. Take `locked` first. */
  lockedWorkspace<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const options = {
      signal,
      purpose: `stage ${this.name}`,
      onWait: this.onWait?.("the real folder"),
    };
    return withLock(this.runtime, join(dirname(this.folder), ".lock"), work, options);
  }

  /** Says that the disk is full, and how to free space. */
  get fullDiskAdvice(): string {
    return `The disk that holds ${visible(dirname(dirname(this.folder)))} is full. ` +
      'Free some space, or delete this stage for good with "weir discard". "weir stages" lists the others.';
  }

  /** Says that a verb did its work, and that Weir then failed to store that. */
  notRecorded(cause: unknown): string {
    const advice = isDiskFull(cause) ? ` ${this.fullDiskAdvice}` : "";
    return `Weir could not record that (${
      visible(causeOf(cause))
    }), and will when it is next used.${advice}`;
  }

  /** Tries a small write. */
  isOnFullDisk(): boolean {
    const probe = join(this.folder, "probe");
    try {
      this.runtime.remove(probe);
      createFile(this.runtime, probe, new Uint8Array(PROBE_BYTES));
      return false;
    } catch (error) {
      return isDiskFull(error);
    } finally {
      this.runtime.remove(probe);
    }
  }

  /** The folder of the stage in use. */
  current(): string | undefined {
    return this.#stages().find(({ isUnfinished, discardedAt }) => !isUnfinished && !discardedAt)
      ?.folder;
  }

  /** The folder of the stage that can be brought back. */
  restorable(): string | undefined {
    return this.#stages().filter(({ discardedAt }) => discardedAt > Date.now() - DAY)
      .sort((a, b) => b.discardedAt - a.discardedAt)[0]?.folder;
  }

  /** Makes a stage. It counts only once `fill` has finished. */
  async create<T>(fill: (folder: string) => Promise<T>): Promise<T> {
    const folder = join(this.folder, randomName(6));
    makePrivateFolder(this.runtime, folder);
    try {
      createFile(this.runtime, join(folder, "unfinished"), "");
      const result = await fill(folder);
      this.runtime.remove(join(folder, "unfinished"));
      await Promise.all([folder, this.folder].map((path) => this.runtime.syncFolder(path)));
      return result;
    } catch (error) {
      await this.destroy(folder);
      throw error;
    }
  }

  async setAside(folder: string): Promise<void> {
    await createDurably(this.runtime, join(folder, "discarded"), "");
    await this.runtime.syncFolder(folder);
    this.onRemove?.(folder);
  }

  async bringBack(folder: string): Promise<void> {
    this.runtime.remove(join(folder, "discarded"));
    await this.runtime.syncFolder(folder);
  }

  /** Removes a stage, and returns where any files had to stay. It is renamed first, so that it never looks damaged. */
  async destroy(folder: string): Promise<string | undefined> {
    try {
      await retryWhileOpen(this.runtime, () => this.runtime.rename(folder, `${folder}.gone`));
    } catch (cause) {
      if (!renameMayClear(this.runtime.os, errorCode(cause))) throw cause;
      const advice = "Close it, or any terminal that is in there, and try again";
      const message = `Cannot remove the stage: a program has something open in ${
        visible(folder)
      }.`;
      throw new WeirError("refused", `${message} ${advice}.`, { cause });
    }
    return this.#clearRenamed(folder);
  }

  #clearRenamed(folder: string): string | undefined {
    this.onRemove?.(folder);
    this.#clear(temporaryFolderOf(folder));
    return this.#clear(`${folder}.gone`);
  }

  /** Removes what an interrupted copy or removal left, and stages that were discarded over a day ago. */
  sweep(): void {
    const names = namesIn(this.runtime, this.folder);
    for (const name of names) if (name.endsWith(".gone")) this.#clear(join(this.folder, name));
    for (const { folder, isUnfinished, discardedAt } of this.#stages(names)) {
      const hasExpired = (discardedAt || Infinity) <= Date.now() - DAY;
      if (!hasExpired && !isUnfinished) continue;
      try {
        this.runtime.rename(folder, `${folder}.gone`);
        this.#clearRenamed(folder);
      } catch (error) {
        // One that a program has open is left for a later sweep.
        if (!renameMayClear(this.runtime.os, errorCode(error))) throw error;
      }
    }
  }

  /** Marks the stage as in use until the claim is released. */
  use(user: Omit<StageUser, "pid">): Claim {
    return claim(this.runtime, join(this.folder, "users"), {
      ...user,
      command: user.command.slice(0, 200),
    });
  }

  users(): StageUser[] {
    return liveClaims<Omit<StageUser, "pid">>(this.runtime, join(this.folder, "users"))
      .map(({ pid, data }) => ({ pid, ...data }));
  }

  /** Returns a note on the running commands, whose files may be half written. */
  unfinishedNotes(): string[] {
    const commands = this.users().filter(isCall);
    const names = listed(commands, ({ command }) => `"${shorten(command, 60)}"`, 3).join(", ");
    return names ? [`Not finished in the stage, so a file may be half written: ${names}.`] : [];
  }

  /** Throws if a command, job or terminal is using the stage. `counts` can limit that to some of them. */
  refuseIfInUse(verb: string, session?: string, counts = (_: StageUser) => true): void {
    const users = this.users().filter(counts);
    if (users.length === 0) return;
    const describe = ({ command, job, pid }: StageUser) =>
      `"${shorten(command, 60)}" (${job ? `job ${job}` : `process ${pid}`})`;
    const named = listed(users, describe, 5);
    const stop = session === undefined
      ? 'end it with "weir break --now" or "weir jobs stop ID"'
      : "end a job with job_stop";
    const terminal = users.find(({ terminal }) => terminal);
    const advice = terminal
      ? `That "weir ${terminal.agent ? "agent" : "shell"}" must be left first.`
      : `Wait for it, or ${stop}.`;
    throw new WeirError(
      "refused",
      `Cannot ${verb}: the stage is in use by ${named.join(", ")}. ${advice}`,
    );
  }

  /** Adds to the log. A full disk must not turn what has happened into an error, so a failure here is dropped. */
  log(entry: Omit<LogEntry, "at">): void {
    this.onLog?.(entry);
    const path = join(this.folder, "log.jsonl");
    const line = JSON.stringify({
      at: new Date().toISOString(),
      ...entry,
      detail: entry.detail.slice(0, 2000),
    });
    try {
      makePrivateFolder(this.runtime, this.folder);
      if ((this.runtime.lstat(path)?.size ?? 0) > LOG_BYTES) {
        this.runtime.rename(path, `${path}.old`);
      }
      const file = this.runtime.open(path, "append");
      try {
        file.append(encode(`${line}\n`));
      } finally {
        file.close();
      }
    } catch {
      return;
    }
  }

  readLog(): LogEntry[] {
    const text = ["log.jsonl.old", "log.jsonl"].map((name) =>
      readText(this.runtime, join(this.folder, name)) ?? ""
    );
    return text.join("\n").split("\n").flatMap((line) => {
      try {
        return [JSON.parse(line)];
      } catch {
        return []; // a line torn by a crash
      }
    });
  }

  /** When the stage was last used, in milliseconds since the epoch. */
  usedAt(): number | undefined {
    return this.runtime.lstat(join(this.folder, "log.jsonl"))?.mtime;
  }

  /** A container may have left files that only root can remove, and they must not stop all other work. */
  #clear(folder: string): string | undefined {
    try {
      removeTree(this.runtime, folder);
    } catch {
      return folder;
    }
  }

  /** `discardedAt` is 0 for a stage that has not been discarded. */
  #stages(
    names = namesIn(this.runtime, this.folder),
  ): { folder: string; isUnfinished: boolean; discardedAt: number }[] {
    return names.filter((name) => STAGE_ID.test(name)).map((id) => {
      const folder = join(this.folder, id);
      const inside = namesIn(this.runtime, folder);
      const mark = inside.includes("discarded") && this.runtime.lstat(join(folder, "discarded"));
      return {
        folder,
        isUnfinished: inside.length === 0 || inside.includes("unfinished"),
        discardedAt: mark ? mark.mtime : 0,
      };
    });
  }
}

function foldersIn(runtime: Runtime, parent: string): string[] {
  const names = namesIn(runtime, parent).filter((name) => !name.startsWith("."));
  return names.sort().map((name) => join(parent, name));
}

/** Whether a user is a call that is still running, and not a job or a program with a terminal. */
export function isCall({ job, terminal }: Partial<StageUser>): boolean {
  return !job && !terminal;
}
