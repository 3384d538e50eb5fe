import { stopIfAborted } from "../../../core/errors.ts";
import type { CopyBatch, CopyJob, Runtime } from "../../../core/runtime/mod.ts";
import type { Progress } from "../../../core/tool.ts";
import { sleep, within } from "../../../core/wait.ts";

/** Files to copy. Each one's job is made only when its turn comes, which keeps a large tree's memory small. */
interface CopyPlan<T extends { size: number }> {
  files: { length: number; at(index: number): T | undefined };
  /** Set if `files` is still growing. If it rejects, the copy stops and throws that error. */
  listing?: Promise<unknown>;
  job(file: T): CopyJob;
  /** Takes each batch's outcome, in no particular order. */
  done(files: T[], batch: CopyBatch): void;
}

const BATCH = { files: 400, bytes: 2 * 1024 * 1024 };
/** Below this many files, starting a thread takes longer than the copy. */
const FILES_PER_THREAD = 1500;
const MOST_THREADS = 4;
/** The batches that wait for each other thread. This one cannot hand out more while it lists or copies. */
const QUEUED = 5;
/** The most that is copied during a listing, which may yet find the project too large. */
const EARLY = { files: 8000, bytes: 64 * 1024 * 1024 };
const POLL_MS = 10;

/**
 * Copies files on this thread and, when there are many, on others too. Those begin while this one
 * is still listing.
 */
export async function copyAll<T extends { size: number }>(
  runtime: Runtime,
  { files, listing, job, done }: CopyPlan<T>,
  { signal, progress }: { signal?: AbortSignal; progress?: (progress: Progress) => void },
): Promise<void> {
  const failures: unknown[] = [];
  let [taken, takenBytes, copied, isListed] = [0, 0, 0, false];
  const listed = Promise.resolve(listing).catch((error) => failures.unshift(error))
    .then(() => isListed = true);

  function takeBatch(): T[] {
    const [batch, end] = [[] as T[], takenBytes + BATCH.bytes];
    for (; batch.length < BATCH.files && takenBytes < end; taken++) {
      const file = files.at(taken);
      if (!file) break;
      if (!isListed && (taken >= EARLY.files || takenBytes + file.size > EARLY.bytes)) break;
      batch.push(file);
      takenBytes += file.size;
    }
    return batch;
  }

  /** The lanes share the files, and one that fails ends them all. */
  async function lane(copy: (jobs: CopyJob[]) => Promise<CopyBatch>): Promise<void> {
    try {
      while (failures.length === 0 && !(isListed && taken === files.length)) {
        stopIfAborted(signal);
        const batch = takeBatch();
        if (batch.length === 0) await within(listed, POLL_MS);
        else done(batch, await copy(batch.map(job)));
        copied += batch.length;
        if (isListed) {
          progress?.({ message: "Copying the project", done: copied, total: files.length });
        }
      }
    } catch (error) {
      failures.push(error);
    }
  }

  async function onThisThread(): Promise<void> {
    await listed;
    await lane(async (jobs) => {
      if (copied > 0) await sleep(0);
      return runtime.copyFiles(jobs);
    });
  }

  async function onAnotherThread(number: number): Promise<void> {
    const isWorthIt = () => files.length > number * FILES_PER_THREAD;
    while (!isListed && !isWorthIt()) await within(listed, POLL_MS);
    if (!isWorthIt() || failures.length > 0) return;
    const thread = runtime.thread();
    await Promise.all(Array.from({ length: QUEUED }, () => lane(thread.copyFiles)));
    thread.close();
  }

  const threads = Array.from(
    { length: Math.min(runtime.cores, MOST_THREADS) },
    (_, number) =>
      (number === 0 ? onThisThread() : onAnotherThread(number)).catch((error) =>
        failures.push(error)
      ),
  );
  await Promise.all(threads);
  if (failures.length > 0) throw failures[0];
}

/** The error of a copy that failed, as the runtime would have thrown it. */
export function copyError({ code, message }: { code?: string; message: string }): Error {
  return Object.assign(new Error(message), { code });
}
