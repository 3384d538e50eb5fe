import { join } from "../../../core/std/path.ts";
import { traitsOf } from "../isolation/traits.ts";
import { maxFileBytes, type Settings } from "../settings.ts";
import { type Capture, capturePaths } from "../stage/capture.ts";
import { isRuleFile, matcherOf } from "../stage/ignore_rules.ts";
import { ancestorsOf, nameOf, parentOf, withAncestors } from "../stage/paths.ts";
import { compare, type Difference, type Snapshot } from "../stage/snapshot.ts";
import type { Stage } from "../stage/stage.ts";
import { Watcher } from "./watcher.ts";

/** A smaller tree is scanned about as quickly as a watcher answers. */
const LEAST_PATHS = 200;
/** A process that runs one command is better off without a watcher. */
const SCANS_BEFORE_WATCHING = 2;

/** Finds how the staged tree differs from its last recorded state: with a watcher where that pays, else by a scan. */
export class Tracker {
  #settings: Settings;
  #watcher?: Watcher;
  /** The recorded state lacks the new folders that hold nothing reviewable, and they must be watched too. */
  #newFolders: string[] = [];
  #scans = 0;
  #cannotWatch = false;
  #globalExcludes?: Promise<string | undefined>;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** `scope` is the files to look at, or `hinted` for what the watcher has seen, or `all`. */
  async changes(
    stage: Stage,
    recorded: Snapshot,
    scope: readonly string[] | "hinted" | "all",
  ): Promise<Difference[]> {
    const paths = typeof scope === "object"
      ? scope.map((path) => outermostNew(recorded, path))
      : await this.#hints(stage, recorded, scope);
    if (paths?.length === 0) return [];
    const { tree, coverage } = stage;
    this.#globalExcludes ??= stage.globalExcludes();
    const mayFindNew = !paths?.every((path) =>
      recorded.has(path) && tree.stat(path)?.type !== "folder"
    );
    const rules = {
      excludes: matcherOf(this.#settings.exclude),
      ignores: mayFindNew ? await stage.ignoreRules(tree, this.#globalExcludes) : undefined,
      isQuick: scope === "hinted",
      keep: [...coverage.opened.keys()].filter((path) => !coverage.isOpenedIgnored(path)),
      maxFileBytes: maxFileBytes(this.#settings),
    };
    tree.forget();
    const found = paths
      ? await capturePaths(tree, recorded, paths, rules)
      : await stage.capture(tree, recorded, rules);
    if (!paths) this.#scans++;
    const folders = found.items.filter(({ type }) => type === "folder").map(({ path }) => path);
    this.#newFolders = paths ? [...this.#newFolders, ...folders] : folders;
    if (folders.some((path) => !this.#watcher?.folders.has(path))) this.stop();
    return reviewable(stage, compare(recorded, found.snapshot), found);
  }

  stop(): void {
    this.#watcher?.stop();
  }

  /** Returns the paths to look at, or undefined for a scan. A watcher is started just before a scan, so it misses nothing. */
  async #hints(
    stage: Stage,
    recorded: Snapshot,
    scope: "hinted" | "all",
  ): Promise<string[] | undefined> {
    const watcher = this.#watcher;
    const paths = await watcher?.takeChanges();
    // A watch follows a folder that is moved, and a folder that a sync has made has no watch.
    const isFolder = (path: string) =>
      watcher!.folders.has(path) || recorded.get(path)?.type === "folder";
    if (paths?.some(isFolder)) this.stop();
    if (!watcher?.isRunning) {
      if (scope === "hinted") await this.#startWatching(stage, recorded);
      return undefined;
    }
    const needsScan = (path: string) => isRuleFile(nameOf(path)) || !recorded.has(parentOf(path));
    return scope === "all" || paths!.some(needsScan) ? undefined : paths;
  }

  async #startWatching(
    { runtime, record, tree, folder }: Stage,
    recorded: Snapshot,
  ): Promise<void> {
    // Other systems deliver events late, and a container's writes may give none.
    const isReliable = runtime.os === "linux" && traitsOf(record.isolation).runsLocally;
    if (!isReliable || this.#cannotWatch || this.#scans < SCANS_BEFORE_WATCHING) return;
    if (recorded.size < LEAST_PATHS) return;
    const folders = new Set(this.#newFolders);
    for (const [path, { type }] of recorded.entries()) if (type === "folder") folders.add(path);
    const present = [...folders].filter((path) =>
      runtime.lstat(tree.full(path))?.type === "folder"
    );
    this.#watcher = new Watcher(runtime, new Set(present), join(folder, "watch"));
    this.#cannotWatch = !await this.#watcher.start(tree.root);
  }
}

/** A file may have come with new folders. */
function outermostNew(recorded: Snapshot, path: string): string {
  return ancestorsOf(path).find((folder) => recorded.get(folder)?.type !== "folder") ?? path;
}

/** Drops the ignored files that are only opened for a review, and the new folders that hold nothing else. */
function reviewable({ coverage }: Stage, differences: Difference[], found: Capture): Difference[] {
  const isBareFolder = ({ path, before, after }: Difference) =>
    !before && after!.type === "folder" && !found.emptyFolders.has(path);
  const kept = differences.filter((each) =>
    !coverage.isOpenedIgnored(each.path) || isBareFolder(each)
  );
  const filled = withAncestors(kept.filter((each) => !isBareFolder(each)).map(({ path }) => path));
  return kept.filter(({ path }) => filled.has(path));
}
