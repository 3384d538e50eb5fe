import { quoted } from "../../../core/text.ts";
import type { ShownConflict } from "../listing.ts";
import type { Pending } from "../review/pending.ts";
import { isUntouched } from "../stage/ignored_index.ts";
import { isSwap, type Item, same } from "../stage/item.ts";
import { ancestorsOf, childOf, isUnder, isWithin } from "../stage/paths.ts";
import type { Difference } from "../stage/snapshot.ts";
import type { Stage } from "../stage/stage.ts";
import type { SyncOptions } from "../verbs.ts";
import { type Keep, reconcile } from "./reconcile.ts";
import type { Update } from "./updates.ts";

/** The updates of a sync. Differences are added from the top down. */
export class SyncPlan {
  readonly updates = new Map<string, Update>();
  readonly updated: string[] = [];
  readonly merged: string[] = [];
  /** Changes that stop being pending, because the real folder has come to the same state. */
  readonly matched: string[] = [];
  readonly conflicts: ShownConflict[] = [];
  /** The conflicts that `keep` has resolved. */
  readonly resolved = new Set<string>();
  #stage: Stage;
  #options: SyncOptions;
  #renamed: Map<string, string>;
  #blocked = new Set<string>();

  constructor(stage: Stage, { files }: Pending, options: SyncOptions) {
    this.#stage = stage;
    this.#options = options;
    this.#renamed = new Map(
      files.flatMap(({ from, path }) => from === undefined ? [] : [[from, path]]),
    );
  }

  add({ path, before, after: real }: Difference): void {
    const { tree } = this.#stage;
    if (isUnder(this.#blocked, path)) return;
    // An edit follows a file that the stage has renamed.
    const at = real && real.type === before?.type && this.#renamed.get(path) || path;
    const stage = tree.item(at);
    const base = before ?? this.#untouchedCopy(path);
    const obstacle = real && !stage ? this.#obstacleAbove(path) : undefined;
    const contents = stage?.type === "folder" && isSwap(stage, real) ? this.#contents(path) : [];
    const decide = (keep?: Keep) => {
      const outcome = reconcile({ base, stage, real }, keep);
      const inTheWay = "how" in outcome && outcome.how === "updated" &&
        (obstacle ??
          contents.find((inner) => !same(tree.item(inner), this.#stage.base.get(inner))));
      if (!inTheWay || keep === "real") return outcome;
      return keep
        ? { item: stage, how: "kept" as const }
        : { reason: `the stage has ${quoted(inTheWay)} in its way` };
    };

    let outcome = decide();
    const { keep, path: resolving } = this.#options;
    if ("reason" in outcome && keep && [path, at].some((name) => isWithin(name, resolving!))) {
      this.resolved.add(at);
      outcome = decide(keep);
    }
    if ("reason" in outcome) {
      this.#blocked.add(path);
      return void this.conflicts.push({ path: at, ...outcome });
    }

    const { item, how } = outcome;
    const above = ancestorsOf(path).map((folder) => this.updates.get(folder));
    const group = above.find((update) => isSwap(update?.from, update?.to))?.group ?? path;
    // A folder that the real side removed stays while the stage has anything of its own in it.
    const implied = stage?.type === "folder" && !item;
    const cleared = this.updates.get(path);
    this.updates.set(
      at,
      cleared && !cleared.to ? cleared : { path: at, from: stage, to: item, group, implied },
    );
    this.updates.set(path, { ...this.updates.get(path) ?? { path, group }, base: { item: real } });
    const isMatched = same(stage, real) && !same(stage, base) && (real ?? base)?.type !== "folder";
    if (isMatched) this.matched.push(at);
    if (how === "kept") return;
    if ((item ?? stage)?.type !== "folder") this[how].push(at);
    for (const inner of contents) {
      this.updates.set(inner, { path: inner, from: tree.item(inner), group });
    }
    for (const folder of item ? ancestorsOf(at) : []) this.#makeFolder(folder, group);
  }

  /** When the real folder starts to track an ignored file, its untouched staged copy serves as the base. */
  #untouchedCopy(path: string): Item | undefined {
    const staged = this.#stage.tree.item(path);
    const wasIgnored = staged && this.#stage.coverage.wasCopiedIgnored(path) &&
      !this.#stage.coverage.opened.has(path);
    return wasIgnored && isUntouched(this.#stage.ignoredIndex().get(path), staged)
      ? staged
      : undefined;
  }

  /** Returns a staged file or link that will be where this path needs a folder. */
  #obstacleAbove(path: string): string | undefined {
    const isObstacle = (folder: string) => (this.#planned(folder)?.type ?? "folder") !== "folder";
    return ancestorsOf(path).find(isObstacle);
  }

  #planned(path: string): Item | undefined {
    return this.updates.has(path) ? this.updates.get(path)!.to : this.#stage.tree.item(path);
  }

  #contents(folder: string): string[] {
    const { runtime, tree } = this.#stage;
    return runtime.list(tree.full(folder)).flatMap((name) => {
      const path = childOf(folder, name);
      return tree.item(path)?.type === "folder" ? [path, ...this.#contents(path)] : [path];
    });
  }

  #makeFolder(path: string, group: string): void {
    if (this.#planned(path)?.type === "folder") return;
    const { tree, real } = this.#stage;
    this.updates.set(path, {
      ...this.updates.get(path),
      path,
      from: tree.item(path),
      to: real.item(path),
      group,
    });
  }
}
