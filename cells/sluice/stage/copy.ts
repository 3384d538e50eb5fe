import { stopIfAborted } from "../../../core/errors.ts";
import type { CopyBatch, CopyJob, FileThread, Runtime } from "../../../core/runtime/mod.ts";
import type { Progress } from "../../../core/tool.ts";
import { sleep } from "../../../core/wait.ts";

/** Files to copy. Each one's job is made only when its turn comes, which keeps a large tree's memory small. */
interface CopyPlan<T extends { size: number }> {
  files: Iterable<T> & { length: number };
  job(file: T): CopyJob;
  /** Takes each batch's outcome, in no particular order. */
  done(files: T[], batch: CopyBatch): void;
}

const BATCH = { files: 400, bytes: 2 * 1024 * 1024 };
/** Below this many files, starting a thread takes longer than the copy. */
const FILES_PER_THREAD = 1500;
const MOST_THREADS = 4;

/** Copies files on this thread and, when there are many, on others too. */
export async function copyAll<T extends { size: number }>(
  runtime: Runtime,
  { files, job, done }: CopyPlan<T>,
  { signal, progress }: { signal?: AbortSignal; progress?: (progress: Progress) => void },
): Promise<void> {
  const total = files.length;
  const batches = batchesOf(files);
  let copied = 0;
  const failures: unknown[] = [];

  async function lane(copy: (jobs: CopyJob[]) => Promise<CopyBatch>): Promise<void> {
    try {
      // The lanes share the batches, and one that fails ends them for all.
      for (const batch of batches) {
        stopIfAborted(signal);
        done(batch, await copy(batch.map(job)));
        copied += batch.length;
        progress?.({ message: "Copying the project", done: copied, total });
      }
    } catch (error) {
      failures.push(error);
    }
  }

  const wanted = Math.min(runtime.cores, MOST_THREADS, Math.ceil(total / FILES_PER_THREAD));
  const threads: FileThread[] = Array.from({ length: wanted - 1 }, () => runtime.thread());
  try {
    await Promise.all([
      // Each thread has batches queued, because this one cannot hand out more while it copies.
      ...threads.flatMap((thread) => [0, 1, 2].map(() => lane(thread.copyFiles))),
      lane(async (jobs) => {
        if (copied > 0) await sleep(0);
        return runtime.copyFiles(jobs);
      }),
    ]);
  } finally {
    threads.forEach((thread) => thread.close());
  }
  if (failures.length > 0) throw failures[0];
}

function* batchesOf<T extends { size: number }>(files: Iterable<T>): Generator<T[]> {
  let batch: T[] = [];
  let bytes = 0;
  for (const file of files) {
    batch.push(file);
    if (batch.length < BATCH.files && (bytes += file.size) < BATCH.bytes) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** The error of a copy that failed, as the runtime would have thrown it. */
export function copyError({ code, message }: { code?: string; message: string }): Error {
  return Object.assign(new Error(message), { code });
}
