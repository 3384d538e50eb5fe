/** Keeps the answers and comments of an unfinished review, in Weir's home. */
import { createHash } from "node:crypto";
import * as v from "valibot";
import { createFile, makePrivateFolder, readText, replaceWith } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { dirname, join } from "../../../core/std/path.ts";
import type { Invocation } from "../invocation.ts";
import type { Settings } from "../settings.ts";
import { NO_PROGRESS, type Progress } from "./follow.ts";

const place = { id: v.string(), path: v.string() };
const schema = v.object({
  answers: v.array(v.object({
    ...place,
    lines: v.optional(v.tuple([v.number(), v.number()])),
    choice: v.picklist(["accept", "skip", "drop"]),
  })),
  comments: v.array(
    v.object({ ...place, line: v.number(), text: v.pipe(v.string(), v.nonEmpty()) }),
  ),
});

export class ProgressFile {
  #runtime: Runtime;
  #path: string;
  #others: Progress["answers"];

  /** With `paths`, the answers for other files stay as they are found. */
  constructor(
    { flags }: Invocation,
    { runtime, home, workspace, config }: Settings,
    paths?: ReadonlySet<string>,
  ) {
    const stage = flags.stage ?? Object(config.sections.sluice).stage ?? "default";
    const key = JSON.stringify([runtime.realPath(workspace), stage]);
    this.#runtime = runtime;
    this.#path = join(
      home,
      "reviews",
      `${createHash("sha256").update(key).digest("hex").slice(0, 16)}.json`,
    );
    this.#others = paths ? this.read().answers.filter(({ path }) => !paths.has(path)) : [];
  }

  /** A damaged file counts as none: every change is then asked about again. */
  read(): Progress {
    const text = readText(this.#runtime, this.#path);
    try {
      return text ? v.parse(schema, JSON.parse(text)) : NO_PROGRESS;
    } catch {
      return NO_PROGRESS;
    }
  }

  async write({ answers, comments }: Progress): Promise<void> {
    const progress = { answers: [...this.#others, ...answers], comments };
    const runtime = this.#runtime;
    if (progress.answers.length + progress.comments.length === 0) return runtime.remove(this.#path);
    makePrivateFolder(runtime, dirname(this.#path));
    await replaceWith(
      runtime,
      this.#path,
      (draft) => createFile(runtime, draft, JSON.stringify(progress)),
    );
  }
}
