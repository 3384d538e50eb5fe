import { Buffer } from "node:buffer";
import {
  createFile,
  isDraftName,
  makePrivateFolder,
  namesIn,
  readText,
  replaceWith,
} from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";

/** Each agent session is a reader, so old files must go. */
const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

/** A reader is a session or, with none, the operator. */
export function readerName(session: string | undefined): string {
  return session === undefined ? "operator" : `session ${session}`;
}

/** A folder with one small file for each reader. The files are not synced, so a power cut may empty one. */
export class ReaderFiles {
  #runtime: Runtime;
  #folder: string;

  constructor(runtime: Runtime, folder: string) {
    this.#runtime = runtime;
    this.#folder = folder;
  }

  pathOf(reader: string): string {
    return join(this.#folder, Buffer.from(reader).toString("hex").slice(-200));
  }

  paths(): string[] {
    return namesIn(this.#runtime, this.#folder).filter((name) => !isDraftName(name))
      .map((name) => join(this.#folder, name));
  }

  read(path: string): string | undefined {
    return readText(this.#runtime, path);
  }

  write(path: string, text: string): Promise<void> {
    makePrivateFolder(this.#runtime, this.#folder);
    return replaceWith(this.#runtime, path, (draft) => createFile(this.#runtime, draft, text));
  }

  removeOld(): void {
    for (const path of this.paths()) {
      if (this.#runtime.lstat(path)!.mtime < Date.now() - KEPT_MS) this.#runtime.remove(path);
    }
  }
}
