/** Resolves after `ms`. With 0 it lets timers and input run, which a bare `await` does not. */
export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** `map`, which every few milliseconds lets timers and input run. */
export async function mapWithPauses<T, U>(items: readonly T[], work: (item: T) => U): Promise<U[]> {
  const results: U[] = [];
  let pausedAt = performance.now();
  for (const item of items) {
    results.push(work(item));
    if (performance.now() - pausedAt < 20) continue;
    await sleep(0);
    pausedAt = performance.now();
  }
  return results;
}

/** The longest delay that a timer takes. A longer one would fire at once. */
const LONGEST_MS = 2 ** 31 - 1;

/** Resolves to the promise's value, or to undefined if the signal is aborted first. */
export function unlessAborted<T>(
  promise: Promise<T>,
  signal: AbortSignal | undefined,
): Promise<T | undefined> {
  return within(promise, Infinity, signal);
}

/** Resolves to the promise's value, or to undefined if `ms` pass or the signal is aborted first. */
export function within<T>(
  promise: Promise<T>,
  ms: number,
  signal?: AbortSignal,
): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const clear = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
    };
    const giveUp = () => {
      clear();
      resolve(undefined);
    };
    const timer = ms === Infinity ? undefined : setTimeout(giveUp, Math.min(ms, LONGEST_MS));
    signal?.addEventListener("abort", giveUp);
    if (signal?.aborted) giveUp();
    promise.finally(clear).then(resolve, reject);
  });
}

/** Runs `work` on every item, `width` at a time. After a failure it starts no more, and waits for the rest. */
export async function pooled<T>(
  items: Iterable<T>,
  width: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const queue = items[Symbol.iterator]();
  const failures: unknown[] = [];
  const worker = async () => {
    for (let next = queue.next(); !next.done && failures.length === 0; next = queue.next()) {
      await work(next.value).catch((error) => failures.push(error));
    }
  };
  await Promise.all(Array.from({ length: width }, worker));
  if (failures.length > 0) throw failures[0];
}
