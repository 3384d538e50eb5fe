import { createFile } from "../../../core/files.ts";
import { below } from "../../../core/platform.ts";
import type { CopyBatch, Stat } from "../../../core/runtime/mod.ts";
import { decode } from "../../../core/text.ts";
import type { Conflict } from "../data.ts";
import type { VerbOptions } from "../verbs.ts";
import { copyAll, copyError } from "./copy.ts";
import { ignoredEntry, relocated } from "./ignored.ts";
import type { Entries } from "./index_file.ts";
import { climbsOut } from "./links.ts";
import { parentOf } from "./paths.ts";
import { unreadable } from "./scan.ts";
import type { Found } from "./tree.ts";
import type { Stage } from "./stage.ts";
import { settledStamp, stampOf, UNKNOWN } from "./stamp.ts";

/** Copies items into the staged tree, entering the reviewable ones in the base and the rest in `ignored`. */
export class TreeCopy {
  readonly ignored: Entries = new Map();
  readonly leftOut: Conflict[] = [];
  /** Relative links to folders outside, as one package of a monorepo has to the others. */
  readonly linksOut: string[] = [];
  #stage: Stage;
  #surveyedAt: number;
  #options: VerbOptions;
  /** Folders are made as their files come up, so that other threads need not wait for them all. */
  #unmade = new Map<string, Found>();
  /** The folders whose mode is yet to be set. */
  #folders: Found[] = [];
  /** Stamps that can be trusted once their second is over, by that second. */
  #unsettled = new Map<number, { stat: Stat; paths: string[] }>();
  #modesKept = new Set<number>();

  constructor(stage: Stage, surveyedAt: number, options: VerbOptions) {
    this.#stage = stage;
    this.#surveyedAt = surveyedAt;
    this.#options = options;
  }

  /** Empties `items`, so that each is freed as its entry is made. */
  async add(items: Found[], kind: "reviewable" | "ignored"): Promise<void> {
    const { runtime, tree, real } = this.#stage;
    const keep = kind === "reviewable";
    for (const folder of items.filter(({ type }) => type === "folder")) {
      this.#unmade.set(folder.path, folder);
      this.#enter(keep, folder, 0);
    }
    this.#addLinks(keep, items.filter(({ type }) => type === "link"));
    await copyAll(runtime, {
      files: items.splice(0).filter(({ type }) => type === "file"),
      job: ({ path, mode, stat: { size, mtime } }) => {
        this.#makeFolder(parentOf(path));
        return { from: real.full(path), to: tree.full(path), size, mode, mtime, keep };
      },
      done: (files, batch) => this.#record(keep, files, batch),
    }, this.#options);
    for (const path of this.#unmade.keys()) this.#makeFolder(path);
  }

  /** Closes the folders that were left open for writing, and voids the stamps that are too fresh to trust. */
  finish(): void {
    const { runtime, tree, base } = this.#stage;
    for (const { path, mode } of this.#folders.reverse()) runtime.chmod(tree.full(path), mode);
    for (const { stat, paths } of this.#unsettled.values()) {
      if (settledStamp(stat, Date.now()) === UNKNOWN) {
        paths.forEach((path) => base.get(path)!.stage = UNKNOWN);
      }
    }
  }

  #addLinks(keep: boolean, links: readonly Found[]): void {
    const { runtime, tree, real, pack, folder } = this.#stage;
    const made = links.map((link) => {
      this.#makeFolder(parentOf(link.path));
      return {
        path: tree.full(link.path),
        target: tree.links.write(link.path, decode(link.read())),
      };
    });
    runtime.makeLinks(made, { from: real.root, to: tree.root });
    for (const link of links) {
      const at = tree.full(link.path);
      const end = climbsOut(link.path, decode(link.read())) && runtime.realPath(at);
      const isOutside = end && below(runtime.os, folder, end) === undefined;
      if (isOutside && runtime.lstat(end)?.type === "folder") this.linksOut.push(link.path);
      this.#enter(keep, link, keep ? pack.append(link.read()) : 0, runtime.lstat(at));
    }
  }

  #makeFolder(path: string): void {
    const { runtime, tree } = this.#stage;
    const folder = this.#unmade.get(path);
    if (!folder) return;
    const { mode } = folder;
    this.#unmade.delete(path);
    this.#makeFolder(parentOf(path));
    runtime.makeFolder(tree.full(path), { mode: mode | 0o700 });
    // The umask may take bits away. Asking once for each mode spares a call for each folder.
    if (!this.#modesKept.has(mode) && runtime.lstat(tree.full(path))?.mode === mode) {
      this.#modesKept.add(mode);
    }
    if (!this.#modesKept.has(mode)) this.#folders.push(folder);
  }

  #record(keep: boolean, files: Found[], { results, kept }: CopyBatch): void {
    const { runtime, tree, pack } = this.#stage;
    let offset = pack.append(kept);
    for (const [index, file] of files.entries()) {
      let result = results[index];
      if ("message" in result) {
        this.leftOut.push({ path: file.path, reason: unreadable(copyError(result)) });
        runtime.remove(tree.full(file.path));
        continue;
      }
      const moved = keep ? undefined : relocated(this.#stage, file);
      if (moved) {
        runtime.remove(tree.full(file.path));
        createFile(runtime, tree.full(file.path), moved, file.mode);
        result = runtime.lstat(tree.full(file.path))!;
      }
      this.#enter(keep, file, offset, result);
      offset += result.size;
    }
  }

  #enter(keep: boolean, real: Found, offset: number, copy?: Stat): void {
    const { path, type, mode } = real;
    const stage = copy ? stampOf(copy) : UNKNOWN;
    if (!keep) return void this.ignored.set(path, ignoredEntry(real, stage));
    // A file may have grown since the survey. What was copied is what counts.
    const size = type === "file" ? copy!.size : real.size;
    const seen = type === "folder" ? UNKNOWN : settledStamp(real.stat, this.#surveyedAt);
    this.#stage.base.set(path, { type, mode, size, offset, stage, real: seen });
    if (!copy) return;
    if (!this.#unsettled.has(copy.ctime)) {
      this.#unsettled.set(copy.ctime, { stat: copy, paths: [] });
    }
    this.#unsettled.get(copy.ctime)!.paths.push(path);
  }
}
