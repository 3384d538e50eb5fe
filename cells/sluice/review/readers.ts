import { Buffer } from "node:buffer";
import { createFile, makePrivateFolder, namesIn } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";

const FORGOTTEN_MS = 30 * 24 * 60 * 60 * 1000;

/** A session, or with none the operator. */
export function readerName(session: string | undefined): string {
  return session === undefined ? "operator" : `session ${session}`;
}

/**
 * Who has been shown numbers, and when. It outlives the numbering and the stage, so that a reader's
 * old `1` is not taken for a new one. Each is an empty file's mtime: a repeated review then waits
 * for no disk, and the time is by the clock that dates the staged files.
 */
export class Showings {
  #runtime: Runtime;
  #folder: string;

  constructor(runtime: Runtime, storeFolder: string) {
    this.#runtime = runtime;
    this.#folder = join(storeFolder, "shown");
  }

  at(session: string | undefined): number | undefined {
    return this.#runtime.lstat(this.#marker(session))?.mtime;
  }

  note(session: string | undefined): void {
    const runtime = this.#runtime;
    makePrivateFolder(runtime, this.#folder);
    for (const path of namesIn(runtime, this.#folder).map((name) => join(this.#folder, name))) {
      if (runtime.lstat(path)!.mtime < Date.now() - FORGOTTEN_MS) runtime.remove(path);
    }
    this.clear(session);
    createFile(runtime, this.#marker(session), "");
  }

  /** The reader knows that their numbers are void, having seen or made the end of what was pending. */
  clear(session: string | undefined): void {
    this.#runtime.remove(this.#marker(session));
  }

  #marker(session: string | undefined): string {
    return join(this.#folder, Buffer.from(readerName(session)).toString("hex").slice(-200));
  }
}
