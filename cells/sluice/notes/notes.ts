/** Messages that wait with a stage for the agent's next tool result. Each is a file, so each is delivered once. */
import { errorCode, WeirError } from "../../../core/errors.ts";
import {
  createFile,
  makePrivateFolder,
  namesIn,
  readText,
  replaceWith,
} from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { count, randomName, visibleLines } from "../../../core/text.ts";

/** A `note` is in the person's words. `news` is Weir's line on what the person did. */
type Kind = "note" | "news";

const LONGEST_NOTE = 4000;
/** One result carries about this much. The rest waits for the next. */
const DELIVERED_AT_ONCE = 6000;
const MOST_NEWS = 10;
const NAME = /^\d+-\w+\.(note|news)$/;

export class Notes {
  #runtime: Runtime;
  #folder: string;
  #lastTime = 0;
  #hasAgent = false;

  constructor({ runtime, folder }: { runtime: Runtime; folder: string }) {
    this.#runtime = runtime;
    this.#folder = join(folder, "notes");
  }

  /** Stores a note of the person's. Returns how many are waiting. */
  async add(message: string): Promise<number> {
    const text = typeof message === "string" ? message.trim() : "";
    if (text === "") throw new WeirError("usage", "Cannot leave a note: it is empty.");
    if (text.length > LONGEST_NOTE) {
      const limit = count(LONGEST_NOTE, "character");
      throw new WeirError(
        "usage",
        `Cannot leave a note: it is over ${limit}. Split it, or put it in a file.`,
      );
    }
    await this.#write("note", text);
    return this.#waiting("note").length;
  }

  /** Stores a line on what the person did, if an agent has worked in this stage. Only the latest few are kept. */
  async addNews(text: string): Promise<void> {
    if (!this.#runtime.lstat(join(this.#folder, "agent"))) return;
    await this.#write("news", text);
    for (const name of this.#waiting("news").slice(0, -MOST_NEWS)) {
      this.#runtime.remove(join(this.#folder, name));
    }
  }

  /** Records that an agent works in this stage, so that news is kept for it. */
  noteAgent(): void {
    if (this.#hasAgent) return;
    makePrivateFolder(this.#runtime, this.#folder);
    this.#runtime.open(join(this.#folder, "agent"), "append").close();
    this.#hasAgent = true;
  }

  /** Removes the waiting messages, oldest first, and returns them as the agent reads them. */
  take(): string[] {
    const taken = [];
    let length = 0;
    for (const name of this.#waiting()) {
      if (length > DELIVERED_AT_ONCE) break;
      const text = this.#claim(name);
      if (text === undefined) continue;
      taken.push(name.endsWith(".note") ? `Note from the operator: ${visibleLines(text)}` : text);
      length += text.length;
    }
    return taken;
  }

  /** Of two processes that take a message at once, only one can rename it. */
  #claim(name: string): string | undefined {
    const mine = join(this.#folder, `${randomName()}.taken`);
    try {
      this.#runtime.rename(join(this.#folder, name), mine);
    } catch (error) {
      if (errorCode(error) === "ENOENT") return undefined;
      throw error;
    }
    const text = readText(this.#runtime, mine);
    this.#runtime.remove(mine);
    return text;
  }

  #waiting(kind = ""): string[] {
    return namesIn(this.#runtime, this.#folder).filter((name) =>
      NAME.test(name) && name.endsWith(kind)
    ).sort();
  }

  async #write(kind: Kind, text: string): Promise<void> {
    const runtime = this.#runtime;
    this.#lastTime = Math.max(this.#lastTime + 1, Date.now());
    makePrivateFolder(runtime, this.#folder);
    const path = join(this.#folder, `${this.#lastTime}-${randomName()}.${kind}`);
    await replaceWith(runtime, path, (draft) => createFile(runtime, draft, text));
  }
}
