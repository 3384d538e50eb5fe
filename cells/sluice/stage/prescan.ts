import type { Snapshot } from "./snapshot.ts";
import { UNKNOWN } from "./stamp.ts";
import type { Tree } from "./tree.ts";

/** Below this many paths, starting a thread takes longer than the work. */
const LEAST_PATHS = 12_000;
/** The capture has a head start, so the thread is not sent this share of the paths. */
const OWN_SHARE = 0.45;

/** Stamps a large tree from its end on another thread, until a capture that reads from its start meets it. */
export class Prescan implements Disposable {
  /** The position in the base of the first stamp. */
  #start = Infinity;
  #stamps: Float64Array = new Float64Array();
  #close?: () => void;

  constructor({ runtime, root }: Tree, base: Snapshot) {
    const { size } = base;
    if (size < LEAST_PATHS || runtime.cores < 2) return;
    const thread = runtime.thread();
    this.#close = thread.close;
    this.#start = Math.floor(size * OWN_SHARE);
    const bytes = (size - this.#start) * Float64Array.BYTES_PER_ELEMENT;
    this.#stamps = new Float64Array(new SharedArrayBuffer(bytes));
    // If the thread fails, the capture does all the work.
    thread.stamps(root, [...base.keys()].slice(this.#start), this.#stamps).catch(() => {});
  }

  /** The stamp of the path at this position in the base, if the thread has come that far. */
  at(position: number): number {
    return position < this.#start ? UNKNOWN : this.#stamps[position - this.#start];
  }

  [Symbol.dispose](): void {
    this.#close?.();
  }
}
