/**
 * Claims and locks between processes. A claim is a file that counts only while its process keeps it
 * open, so a killed process leaves nothing held, whoever gets its id next.
 *
 * Deno also takes `flock` on the file, which is the quickest thing to test. Node cannot, so the
 * file's name gives the process's id, and Linux shows which files that process has open.
 */
import type { Bus } from "./bus.ts";
import { causeOf, isDiskFull, stopIfAborted, WeirError } from "./errors.ts";
import { makePrivateFolder, namesIn, readText } from "./files.ts";
import type { OpenFile, Runtime } from "./runtime/mod.ts";
import { join } from "./std/path.ts";
import { encode, quoted, randomName, shorten } from "./text.ts";
import { sleep } from "./wait.ts";

/** A claim that this process has made. */
export interface Claim {
  /** Its name in the folder. */
  readonly name: string;
  /** Gives it up. Calling again does nothing. */
  release(): void;
}

/** A claim whose process is alive. */
export interface LiveClaim<Data> {
  /** Its name in the folder. */
  name: string;
  /** The id of the process that made it. */
  pid: number;
  /** The data that the process stored in it. */
  data: Data;
}

/** The process that holds a lock. */
export interface LockHolder {
  /** Its id. */
  pid: number;
  /** What it took the lock for, such as `apply`, if it said. */
  purpose?: string;
}

/** How a lock is taken. */
export interface LockOptions {
  /** Ends the wait. */
  signal?: AbortSignal;
  /** What the lock is for, in a word or two. Processes that wait for it are told. */
  purpose?: string;
  /** Called after a second of waiting, once for each process that holds the lock from then on. */
  onWait?: (holder: LockHolder) => void;
}

/**
 * `PID-TIME-HOW-ID`, and `.new` for a draft. HOW is `held` under `flock`. An ID without `fd_` is from
 * release 0.1.0, where Node did not keep the file open.
 */
const NAME = /^(\d+)-(\d+)-(held|open)-(fd_)?\w+(\.new)?$/;
const SILENT_WAIT_MS = 1000;

/** Makes a claim in a folder, and creates the folder if it is missing. */
export function claim(runtime: Runtime, folder: string, data: unknown = null): Claim {
  return createClaim(runtime, folder, (file) => file.append(encode(JSON.stringify(data))));
}

function createClaim(runtime: Runtime, folder: string, fill: (file: OpenFile) => void): Claim {
  // Unlike `Date.now()`, this never falls before the start of the process.
  const time = Math.floor(performance.timeOrigin + performance.now());
  const name = `${runtime.pid}-${time}-${runtime.hold ? "held" : "open"}-fd_${randomName()}`;
  const path = join(folder, name);
  const draft = `${path}.new`;
  makePrivateFolder(runtime, folder);
  const file = runtime.open(draft, "create");
  const closers = [() => file.close()];
  const close = () => closers.splice(0).forEach((closer) => closer());
  try {
    // It gets its name only once it is complete and held, or another process would think it dead.
    fill(file);
    if (runtime.hold) closers.push(runtime.hold(draft));
    runtime.rename(draft, path);
  } catch (error) {
    close();
    runtime.remove(draft);
    throw error;
  }
  return {
    name,
    release() {
      close();
      runtime.remove(path);
    },
  };
}

/** Returns the live claims in a folder, oldest first, without their data. Removes the dead ones. */
function scanClaims(runtime: Runtime, folder: string): { name: string; pid: number }[] {
  const live = [];
  for (const name of namesIn(runtime, folder)) {
    const [, pid, time, how, keptOpen, draft] = NAME.exec(name) ?? [];
    if (!pid) continue;
    const path = join(folder, name);
    let isAlive: boolean | undefined;
    if (draft) isAlive = runtime.kill(+pid, 0);
    else if (how === "held" && runtime.isHeld) isAlive = runtime.isHeld(path);
    else if (how === "held" || keptOpen) isAlive = runtime.hasOpen?.(+pid, name);
    isAlive ??= runtime.isRunning(+pid, +time);

    if (!isAlive) runtime.remove(path);
    else if (!draft) live.push({ name, pid: +pid, time: +time });
  }
  return live.sort((a, b) => a.time - b.time);
}

/** Returns the live claims in a folder, oldest first. Removes the dead ones. */
export function liveClaims<Data>(runtime: Runtime, folder: string): LiveClaim<Data>[] {
  return scanClaims(runtime, folder).flatMap(({ name, pid }) => {
    const text = readText(runtime, join(folder, name));
    return text ? [{ name, pid, data: JSON.parse(text) }] : [];
  });
}

/**
 * Runs `work` while no other caller, in any process, does so for the same folder. A caller whose
 * claim is the only one has the lock. Two callers that see each other's claims both try again.
 */
export async function withLock<T>(
  runtime: Runtime,
  folder: string,
  work: () => T | Promise<T>,
  options: LockOptions = {},
): Promise<T> {
  const started = performance.now();
  const reported = new Set<number>();
  let holder: { name: string; pid: number } | undefined;
  for (let pause = 2;; pause = Math.min(pause * 2, 50)) {
    stopIfAborted(options.signal);
    if (!holder) {
      const mine = claimLock(runtime, folder, options.purpose);
      try {
        const isAlone = scanClaims(runtime, folder).every(({ name }) => name === mine.name);
        if (isAlone) return await work();
      } finally {
        mine.release();
      }
    }
    await sleep(pause * (0.5 + Math.random()));
    [holder] = scanClaims(runtime, folder);
    if (holder && !reported.has(holder.pid) && performance.now() - started >= SILENT_WAIT_MS) {
      reported.add(holder.pid);
      options.onWait?.({ pid: holder.pid, purpose: purposeOf(runtime, join(folder, holder.name)) });
    }
  }
}

/** An empty file takes no space, so on a full disk the claim is made without its purpose. */
function claimLock(runtime: Runtime, folder: string, purpose: string | undefined): Claim {
  try {
    return claim(runtime, folder, purpose);
  } catch (error) {
    if (!isDiskFull(error)) throw error;
  }
  try {
    return createClaim(runtime, folder, () => {});
  } catch (cause) {
    if (!isDiskFull(cause)) throw cause;
    const message = `Cannot take the lock in ${quoted(folder)}: ${causeOf(cause)}.`;
    throw new WeirError("failed", `${message} Delete a file there to make room.`, { cause });
  }
}

function purposeOf(runtime: Runtime, path: string): string | undefined {
  return JSON.parse(readText(runtime, path) || "null") ?? undefined;
}

/** Returns an `onWait` that emits `lock:waiting`. `what` is the locked thing, such as "the stage". */
export function announceWait(
  { bus, runtime }: { bus: Pick<Bus, "emit">; runtime: Runtime },
  what: string,
): (holder: LockHolder) => void {
  return ({ pid, purpose }) => {
    const who = pid === runtime.pid ? "another call in this process" : `process ${pid}`;
    const doing = purpose ? ` (${shorten(purpose, 60)})` : "";
    const message = `Waiting for ${who}${doing}, which is using ${what}.`;
    bus.emit("lock:waiting", { pid, purpose, message });
  };
}
