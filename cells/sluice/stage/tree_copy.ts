import { isDiskFull, lacksPermission } from "../../../core/errors.ts";
import { createFile } from "../../../core/files.ts";
import { below } from "../../../core/platform.ts";
import type { CopyBatch, NewLink, Stat } from "../../../core/runtime/mod.ts";
import { decode } from "../../../core/text.ts";
import type { VerbOptions } from "../verbs.ts";
import { isLarge } from "./chunks.ts";
import { copyAll, copyError } from "./copy.ts";
import type { Listed } from "./file_list.ts";
import { ignoredRow } from "./ignored_index.ts";
import type { Row } from "./index_file.ts";
import { type Item, itemOf } from "./item.ts";
import type { StoredItem } from "./pack.ts";
import { relocated } from "./relocate.ts";
import { climbsOut } from "./links.ts";
import { parentOf } from "./paths.ts";
import { type Problem, unreadable } from "./problem.ts";
import type { DiskItem } from "./tree.ts";
import type { Stage } from "./stage.ts";
import { hasOldMtime, stampOf, trustedStamp, UNKNOWN, weakStamp } from "./stamp.ts";

/** The first copy. It records the reviewable items in `base`, and the others in `ignored`. */
export class TreeCopy {
  readonly base = new Map<string, StoredItem>();
  readonly ignored = new Map<string, Row>();
  readonly leftOut: Problem[] = [];
  /** Relative links to folders outside, as one package of a monorepo has to the others. */
  readonly linksOut: string[] = [];
  #stage: Stage;
  #surveyedAt = Date.now();
  #options: VerbOptions;
  /** Folders are made as their files come up, so that other threads need not wait for them all. */
  #unmade = new Map<string, DiskItem>();
  /** The folders whose mode is yet to be set. */
  #folders: DiskItem[] = [];
  /** The copies made in each second. Their stamps can be trusted only once that second is over. */
  #fresh = new Map<number, { stat: Stat; ofOld: StoredItem[]; ofNew: StoredItem[] }>();
  #modesKept = new Set<number>();

  /** It must be made before the real folder is read. */
  constructor(stage: Stage, options: VerbOptions) {
    this.#stage = stage;
    this.#options = options;
    this.base.set("", stage.pack.add(stage.base.get("")!));
  }

  /** Copies the items. They may grow until `listing` resolves. */
  async add(
    items: Listed,
    kind: "reviewable" | "ignored",
    listing?: Promise<unknown>,
  ): Promise<void> {
    const { runtime, tree, real } = this.#stage;
    const keep = kind === "reviewable";
    let entered = 0;
    const enterFolders = () => {
      for (let folder; (folder = items.folder[entered]); entered++) {
        this.#unmade.set(folder.path, folder);
        this.#enter(keep, folder, folder);
      }
    };
    await copyAll(runtime, {
      files: items.file,
      listing,
      job: ({ path, stat: { mode, size, mtime } }) => {
        enterFolders();
        this.#makeFolder(parentOf(path));
        const [from, to] = [real.full(path), tree.full(path)];
        return { from, to, size, mode, mtime, keep: keep && !isLarge({ size }) };
      },
      done: (files, batch) => this.#record(keep, files, batch),
    }, this.#options);
    enterFolders();
    this.#addLinks(keep, items.link);
    for (const path of this.#unmade.keys()) this.#makeFolder(path);
  }

  /**
   * Sets the modes of read-only folders, stamps the folders, and weakens the stamps that are too
   * fresh to trust. The `mixed` folders hold names that the base lacks, so they get no stamp.
   */
  finish(mixed: ReadonlySet<string>): void {
    const { runtime, tree } = this.#stage;
    for (const { path, mode } of this.#folders.reverse()) runtime.chmod(tree.full(path), mode);
    const now = Date.now();
    for (const [path, item] of this.base) {
      const stat = item.type === "folder" && !mixed.has(path) && tree.stat(path);
      if (stat) item.stageStamp = trustedStamp(stat, now);
    }
    this.#forgetTrusted();
    for (const { ofOld, ofNew } of this.#fresh.values()) {
      for (const item of ofOld) item.stageStamp = weakStamp(item.stageStamp);
      for (const item of ofNew) item.stageStamp = UNKNOWN;
    }
  }

  #forgetTrusted(): void {
    for (const [second, { stat }] of this.#fresh) {
      if (trustedStamp(stat, Date.now()) !== UNKNOWN) this.#fresh.delete(second);
    }
  }

  #addLinks(keep: boolean, links: readonly DiskItem[]): void {
    const { runtime, tree, real, folder } = this.#stage;
    const made = links.map((link) => {
      this.#makeFolder(parentOf(link.path));
      return {
        path: tree.full(link.path),
        target: tree.links.write(link.path, decode(link.read())),
      };
    });
    const copying = { from: real.root, to: tree.root };
    if (runtime.os !== "windows") runtime.makeLinks(made, copying);
    for (const [index, link] of links.entries()) {
      if (runtime.os === "windows" && !this.#tryLink(link.path, made[index], copying)) continue;
      const at = tree.full(link.path);
      const end = climbsOut(link.path, decode(link.read())) && runtime.realPath(at);
      const isOutside = end && below(runtime.os, folder, end) === undefined;
      if (isOutside && runtime.lstat(end)?.type === "folder") this.linksOut.push(link.path);
      this.#enter(keep, link, link, runtime.lstat(at));
    }
  }

  /** Windows may refuse any link but a junction. That one is left out, and the copy goes on. */
  #tryLink(path: string, link: NewLink, copying: { from: string; to: string }): boolean {
    try {
      this.#stage.runtime.makeLinks([link], copying);
      return true;
    } catch (error) {
      if (lacksPermission(error) || isDiskFull(error)) throw error;
      const reason =
        "Windows refused to make this link. Turn on Developer Mode, and create a new stage";
      this.leftOut.push({ path, code: "needs-privilege", reason });
      return false;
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
    // The umask may remove bits. Checking once for each mode saves a call for each folder.
    if (!this.#modesKept.has(mode) && runtime.lstat(tree.full(path))?.mode === mode) {
      this.#modesKept.add(mode);
    }
    if (!this.#modesKept.has(mode)) this.#folders.push(folder);
  }

  #record(keep: boolean, files: DiskItem[], { results, kept }: CopyBatch): void {
    const { runtime, tree } = this.#stage;
    let offset = 0;
    for (const [index, file] of files.entries()) {
      let result = results[index];
      if ("message" in result) {
        this.leftOut.push(unreadable(file.path, copyError(result)));
        runtime.remove(tree.full(file.path));
        continue;
      }
      const moved = keep ? undefined : relocated(this.#stage, file);
      if (moved) {
        runtime.remove(tree.full(file.path));
        createFile(runtime, tree.full(file.path), moved, file.stat.mode);
        result = runtime.lstat(tree.full(file.path))!;
      }
      // A file may have grown since the survey, so its size is that of the copy.
      const content = !keep || isLarge(file.stat)
        ? tree.at(file.path, result)
        : itemOf("file", file.mode, kept.subarray(offset, offset += result.size));
      this.#enter(keep, file, content, result);
    }
  }

  #enter(keep: boolean, real: DiskItem, content: Item, copy?: Stat): void {
    const { path, type } = real;
    const stageStamp = copy ? stampOf(copy) : UNKNOWN;
    if (!keep) return void this.ignored.set(path, ignoredRow(real, stageStamp, stampOf(real.stat)));
    const item = this.#stage.pack.add(content);
    item.stageStamp = stageStamp;
    if (type !== "folder") item.realStamp = trustedStamp(real.stat, this.#surveyedAt);
    this.base.set(path, item);
    if (!copy) return;
    if (!this.#fresh.has(copy.ctime)) {
      this.#forgetTrusted();
      this.#fresh.set(copy.ctime, { stat: copy, ofOld: [], ofNew: [] });
    }
    const { ofOld, ofNew } = this.#fresh.get(copy.ctime)!;
    (hasOldMtime(copy, this.#surveyedAt) ? ofOld : ofNew).push(item);
  }
}
