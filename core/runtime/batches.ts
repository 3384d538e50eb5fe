/** File work in bulk, on this thread or on another. */
import type { CopyBatch, CopyJob, FileThread, Stat } from "./runtime.ts";
import { stampOf } from "./stamp.ts";

/** The calls that a batch needs. */
export interface FileCalls {
  stat(path: string): Stat;
  /** Opens a file, lets `use` read it, and closes it. */
  reading(path: string, use: (read: (into: Uint8Array) => number) => void): void;
  /** Creates a file with exactly this content, mode and mtime. */
  create(job: CopyJob, bytes: Uint8Array): Stat;
  /** Has the system copy a file, which may then share its blocks. */
  clone(job: CopyJob): Stat;
}

/**
 * Copies a batch of files. Threads get this function as source text: see `handlerSource`.
 *
 * Small files go through one buffer. That takes half the path lookups of the runtimes' own copy, and
 * leaves no garbage.
 */
export function copyBatch(calls: FileCalls, jobs: CopyJob[]): CopyBatch {
  const small = 128 * 1024;
  let buffer = new Uint8Array(
    jobs.reduce((sum, job) => sum + (job.keep ? job.size : 0), small + 1),
  );
  let kept = 0;
  const results = jobs.map((job) => {
    try {
      if (!job.keep && job.size > small) return calls.clone(job);
      let end = kept;
      calls.reading(job.from, (read) => {
        for (let got; (got = read(buffer.subarray(end)));) {
          // There was room for more, so a file that gives its measured size has ended.
          if ((end += got) - kept === job.size && end < buffer.length) return;
          // It may have grown since it was measured.
          if (end < buffer.length) continue;
          const larger = new Uint8Array(2 * end);
          larger.set(buffer);
          buffer = larger;
        }
      });
      const stat = calls.create(job, buffer.subarray(kept, end));
      if (job.keep) kept = end;
      return stat;
    } catch (error) {
      const { code, message } = error as { code?: string; message: string };
      return { code, message };
    }
  });
  return { results, kept: buffer.subarray(0, kept) };
}

/** The stamp of each path below `root`, or 0 if it cannot be read. Also sent as source text. */
function stampBatch(
  calls: FileCalls,
  stamp: typeof stampOf,
  { root, paths, into }: { root: string; paths: string; into: Float64Array },
): Float64Array {
  for (let index = into.length - 1, end = paths.length; index >= 0; index--) {
    const start = paths.lastIndexOf("\0", end - 1) + 1;
    try {
      into[index] = stamp(calls.stat(`${root}/${paths.slice(start, end)}`));
    } catch {
      into[index] = 0;
    }
    end = start - 1;
  }
  return into;
}

/**
 * Returns the source of a thread's message handler. `calls` and `post` are expressions: its file
 * calls, and the function that sends its answer.
 *
 * Threads are built from the text of functions, because that needs no permission and works wherever
 * Weir was loaded from. Such a function may use nothing outside itself. Nor may it assign a function
 * to a variable or a property, since `esbuild --keep-names` wraps those in a helper. Methods are safe.
 */
export function handlerSource(calls: string, post: string): string {
  return `((calls) => ({ jobs, ...request }) => {
    const answer = jobs ? (${copyBatch})(calls, jobs) : (${stampBatch})(calls, ${stampOf}, request);
    ${post}(answer, jobs ? [answer.kept.buffer] : []);
  })(${calls})`;
}

/** Pairs a worker's messages with the requests, which it answers in order. */
export function threadChannel(
  post: (message: object) => void,
  close: () => void,
): FileThread & { answer(value: unknown): void; fail(error: unknown): void } {
  const waiting: { resolve(value: never): void; reject(error: unknown): void }[] = [];
  const ask = (message: object) =>
    new Promise<never>((resolve, reject) => {
      waiting.push({ resolve, reject });
      post(message);
    });
  return {
    copyFiles: (jobs) => ask({ jobs }),
    // One long string is sent to a thread much faster than many short ones.
    stamps: (root, paths, into = new Float64Array(paths.length)) =>
      ask({ root, paths: paths.join("\0"), into }),
    answer: (value) => waiting.shift()?.resolve(value as never),
    fail: (error) => waiting.splice(0).forEach(({ reject }) => reject(error)),
    close,
  };
}
