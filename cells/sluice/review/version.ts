/** A cheap way to tell that a review would be the same as the last, for a reader who keeps looking. */
import type { Capture } from "../stage/capture.ts";
import { digest } from "../stage/item.ts";
import { compare } from "../stage/snapshot.ts";
import type { Stage, StageState } from "../stage/stage.ts";
import { stampOf } from "../stage/stamp.ts";
import type { StageStore } from "../stage/store.ts";
import { DiskItem, type Tree } from "../stage/tree.ts";

/**
 * Returns a digest of the metadata of each changed path and of `.git`, on both sides, and of when a
 * verb last ran. It reads no content, so it is a hint for when to look, and never decides what lands.
 */
export function versionOf(
  store: StageStore,
  stage: Stage,
  { state, capture }: { state: StageState; capture: Capture },
): string {
  const stamp = (tree: Tree, path: string) => {
    try {
      const stat = tree.runtime.lstat(tree.full(path));
      return stat && stampOf(stat);
    } catch {
      // The review itself reports a path that cannot be read.
      return "unreadable";
    }
  };
  // The staged stamps are those from before the contents were read, so an edit in between is seen next time.
  const stamps = compare(state.base, capture.snapshot).map(({ path, after }) => [
    path,
    after instanceof DiskItem && stampOf(after.stat),
    stamp(stage.real, path),
  ]);
  const git = [stage.tree, stage.real].map((tree) => stamp(tree, ".git"));
  const leftOut = [...capture.ignored, ...capture.skipped].map(({ path }) => path);
  return digest(JSON.stringify([stamps, git, leftOut, store.usedAt()]));
}
