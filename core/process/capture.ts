import { causeOf } from "../errors.ts";
import { makePrivateFolder, namesIn } from "../files.ts";
import type { OpenFile, Runtime, Stream } from "../runtime/mod.ts";
import { join } from "../std/path.ts";
import { formatBytes, MODEL_LIMIT, randomName } from "../text.ts";
import { TextWindow } from "./text_window.ts";

/** The most characters of output in a result. It leaves room for the status line and notes. */
export const OUTPUT_LIMIT: number = MODEL_LIMIT - 1500;
const FILE_LIMIT = 128 * 1024 * 1024;
const FILES_KEPT = 20;

/** Collects a command's output. It keeps the head and tail for the model, and saves a long output to a file. */
export class Capture {
  #runtime: Runtime;
  #folder: () => string;
  #window = new TextWindow(OUTPUT_LIMIT);
  #decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
  #unwritten: Uint8Array[] = [];
  #file?: { path: string; open: OpenFile; size: number };
  #writeError?: string;

  constructor(runtime: Runtime, folder: () => string) {
    this.#runtime = runtime;
    this.#folder = folder;
  }

  push(bytes: Uint8Array, stream: Stream): void {
    this.#window.push(this.#decoders[stream].decode(bytes, { stream: true }));
    if (this.#writeError || (this.#file?.size ?? 0) >= FILE_LIMIT) return;
    this.#unwritten.push(bytes);
    if (this.#window.omitted === 0) return;
    try {
      const file = this.#file ??= this.#create();
      for (const chunk of this.#unwritten.splice(0)) {
        file.open.append(chunk);
        file.size += chunk.length;
      }
    } catch (error) {
      this.#writeError = causeOf(error);
    }
  }

  /** Closes the file. Nothing may be pushed afterwards. */
  finish(): { output: string; omitted: number; outputFile?: string } {
    for (const decoder of Object.values(this.#decoders)) this.#window.push(decoder.decode());
    this.#file?.open.close();
    const { omitted } = this.#window;
    if (this.#writeError || !this.#file) {
      return {
        output: this.#window.render(this.#writeError && `, and not kept: ${this.#writeError}`),
        omitted,
      };
    }
    const { path, size } = this.#file;
    const part = size < FILE_LIMIT
      ? "the whole output is"
      : `its first ${formatBytes(FILE_LIMIT)} are`;
    return { output: this.#window.render(`; ${part} in ${path}`), omitted, outputFile: path };
  }

  #create() {
    const folder = this.#folder();
    makePrivateFolder(this.#runtime, folder);
    const logs = namesIn(this.#runtime, folder).filter((name) => name.endsWith(".log")).sort();
    let older = 0;
    for (const [index, path] of logs.reverse().map((name) => join(folder, name)).entries()) {
      older += this.#runtime.lstat(path)?.size ?? 0;
      if (index + 1 >= FILES_KEPT || older > 2 * FILE_LIMIT) this.#runtime.remove(path);
    }
    const path = join(folder, `${Date.now()}-${randomName(4)}.log`);
    return { path, open: this.#runtime.open(path, "create"), size: 0 };
  }
}
