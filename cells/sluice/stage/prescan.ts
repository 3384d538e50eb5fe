import type { Snapshot } from "./snapshot.ts";
import type { Tree } from "./tree.ts";

/** Below this many paths, starting a thread takes longer than the work. */
const LEAST_PATHS = 12_000;
/** The main thread takes the larger share, because it works while the other is still starting. */
const OWN_SHARE = 0.55;

/** Stamps the second part of a large tree on another thread, while a capture reads the first. */
export class Prescan implements Disposable {
  /** The position in the base at which the thread's part begins. */
  readonly start: number = Infinity;
  /** The stamps from there on. Empty if the thread fails, and the capture then does the work. */
  readonly stamps: Promise<ArrayLike<number>> = Promise.resolve([]);
  #close?: () => void;

  constructor({ runtime, root }: Tree, base: Snapshot) {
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
