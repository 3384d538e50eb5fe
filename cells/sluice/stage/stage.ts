import { replaceDurably } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { decode } from "../../../core/text.ts";
import { globalExcludesFile } from "../git/excludes.ts";
import { Overlaid } from "../overlaid/folders.ts";
import { BaseFile } from "./base_file.ts";
import { type Capture, capture, type CaptureRules } from "./capture.ts";
import type { Coverage } from "./coverage.ts";
import { ignoreRules, type Matcher } from "./ignore_rules.ts";
import type { IgnoredIndex } from "./ignored_index.ts";
import { decodeIndex, encodeIndex } from "./index_file.ts";
import { junctionTarget, realTarget, stagedTarget } from "./links.ts";
import type { Pack } from "./pack.ts";
import { readStored, type StageRecord, treeOf } from "./record.ts";
import type { Snapshot } from "./snapshot.ts";
import { Tree } from "./tree.ts";

/** What a stage knows besides its files. Functions derive new states, and only `Stage.save` stores one. */
export interface StageState {
  /** The reviewed files as the stage and the real folder last agreed on them. */
  readonly base: Snapshot;
  readonly coverage: Coverage;
  /** Set only when it differs from the stored one, which is too large to load for every review. */
  readonly ignored?: IgnoredIndex;
}

/** Renewed stamps are stored once they save the next capture this many reads. */
const STAMPS_WORTH_SAVING = 100;

/** An open stage: the staged tree, the real folder and the stored state. It is used under its store's lock. */
export class Stage implements Disposable {
  readonly runtime: Runtime;
  readonly folder: string;
  readonly record: StageRecord;
  readonly tree: Tree;
  readonly real: Tree;
  readonly overlaid: Overlaid;
  #file: BaseFile;
  #ignored?: IgnoredIndex;
  #globalExcludes?: Promise<string | undefined>;
  #renewed = 0;

  constructor(runtime: Runtime, folder: string, record: StageRecord, file: BaseFile) {
    this.runtime = runtime;
    this.folder = folder;
    this.record = record;
    this.#file = file;
    const { workspace } = record;
    const root = treeOf(folder, record);
    const asLink = (path: string, target: string) => stagedTarget(runtime, workspace, path, target);
    const write = (path: string, target: string) =>
      junctionTarget(runtime, workspace, root, target) ?? asLink(path, target);
    const read = (path: string, target: string) => {
      const item = this.base.get(path);
      const original = item?.type === "link" && decode(item.read());
      return original && [write, asLink].some((form) => form(path, original) === target)
        ? original
        : realTarget(runtime, workspace, root, target);
    };
    this.tree = new Tree(runtime, root, { read, write });
    this.real = new Tree(runtime, workspace);
    this.overlaid = new Overlaid(runtime, folder, record);
  }

  get base(): Snapshot {
    return this.#file.base;
  }

  get coverage(): Coverage {
    return this.#file.coverage;
  }

  get state(): StageState {
    return { base: this.base, coverage: this.coverage };
  }

  /** Holds the base's contents. */
  get pack(): Pack {
    return this.#file.pack;
  }

  /** The journal of the last discard of a selection. */
  get droppedFolder(): string {
    return join(this.folder, "dropped");
  }

  /** Returns the ignored index of a state, by default the stored one. */
  ignoredIndex(state?: StageState): IgnoredIndex {
    return state?.ignored ?? (this.#ignored ??= readStored(
      this.folder,
      "ignored.index",
      (path) => decodeIndex(this.runtime.read(path)).rows((row) => row),
    ));
  }

  /** Returns the path of the user's global git ignore file. Finding it may run git. */
  globalExcludes(): Promise<string | undefined> {
    const { outer, workspace } = this.record;
    return this.#globalExcludes ??= globalExcludesFile(this.runtime, outer?.root ?? workspace);
  }

  /** Returns the ignore rules as one tree has them now. */
  async ignoreRules(tree: Tree, globalFile = this.globalExcludes()): Promise<Matcher> {
    const isReviewed = (path: string) =>
      this.base.has(path) && !this.coverage.isOpenedIgnored(path);
    return ignoreRules(tree, this.record, await globalFile, isReviewed);
  }

  /** Captures one of the two trees. `save` stores the stamps that this renews. */
  async capture(tree: Tree, base: Snapshot, rules: CaptureRules): Promise<Capture> {
    const found = await capture(tree, base, rules);
    this.#renewed += found.renewed;
    return found;
  }

  /** Stores a new state. The parts that are left out stay as they are. */
  async save(
    { base = this.base, coverage = this.coverage, ignored }: Partial<StageState> = {},
  ): Promise<void> {
    // In this order, a crash leaves a file in the review and not out of it.
    if (ignored && ignored !== this.#ignored) {
      await replaceDurably(
        this.runtime,
        join(this.folder, "ignored.index"),
        encodeIndex({}, ignored),
      );
      this.#ignored = ignored;
    }
    const isSame = base === this.base && coverage === this.coverage;
    if (isSame && this.#renewed < STAMPS_WORTH_SAVING) return;
    this.#file = await this.#file.write(base, coverage);
    this.#renewed = 0;
  }

  async saveRecord(): Promise<void> {
    const text = JSON.stringify(this.record, null, 2);
    await replaceDurably(this.runtime, join(this.folder, "stage.json"), text);
  }

  /** Frees the space of old contents. Items that were taken from the base before this cannot be read after it. */
  async compact(): Promise<void> {
    this.#file = await this.#file.compacted();
  }

  /** The base as it is stored. Passing it to the next `open` saves reading it again. */
  get baseFile(): BaseFile {
    return this.#file;
  }

  static open(runtime: Runtime, folder: string, record: StageRecord, known?: BaseFile): Stage {
    return new Stage(runtime, folder, record, BaseFile.read(runtime, folder, known));
  }

  [Symbol.dispose](): void {
    this.pack[Symbol.dispose]();
  }
}
