import type { Entries } from "./index_file.ts";
import type { Tree } from "./tree.ts";

/** Fewer paths are looked at sooner than a thread starts. */
const LEAST_PATHS = 12_000;
/** The scan's own share is the larger, because it has begun while the thread is still starting. */
const OWN_SHARE = 0.55;

/** Has another thread stamp the later part of a large base, while the scan works through the earlier. */
export class Prescan implements Disposable {
  /** The position in the base at which the thread's part begins. */
  readonly start: number = Infinity;
  /** The stamps from there on. With none, as when the thread has failed, the scan looks for itself. */
  readonly stamps: Promise<ArrayLike<number>> = Promise.resolve([]);
  #close?: () => void;

  constructor({ runtime, root }: Tree, base: Entries) {
    if (base.size < LEAST_PATHS || runtime.cores < 2) return;
    const thread = runtime.thread();
    this.#close = thread.close;
    this.start = Math.floor(base.size * OWN_SHARE);
    this.stamps = thread.stamps(root, [...base.keys()].slice(this.start)).catch(() => []);
  }

  [Symbol.dispose](): void {
    this.#close?.();
  }
}
