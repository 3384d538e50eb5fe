/** Git's part of a sync. */
import { listFirst } from "../../../core/text.ts";
import { isBehind, refreshRepositories } from "../git/repositories.ts";
import { hasMoved, stagedHead } from "../git/work.ts";
import type { Stage } from "../stage/stage.ts";
import type { VerbOptions } from "../verbs.ts";

/**
 * Moves the stage's own commits, and copies afresh each repository that holds no work. `unsynced`
 * are the paths that had a conflict. Returns notices for the user.
 */
export async function refreshGit(
  stage: Stage,
  { unsynced, hasTerminal }: { unsynced: readonly string[]; hasTerminal: boolean },
  options: VerbOptions,
): Promise<string[]> {
  stage.tree.forget();
  const lines = [];
  const top = stage.record.repositories.find(({ path }) => path === "");
  // A program with a terminal may run git at any moment, and a fresh copy would wipe out what it does.
  const staysInPlace = top && hasTerminal && stagedHead(stage) && isBehind(stage, top);
  if (top && (staysInPlace || hasMoved(stage, top))) {
    lines.push(...await (await import("./move.ts")).moveCommits(stage, unsynced));
  }
  const { renewed, kept } = await refreshRepositories(
    stage,
    options,
    staysInPlace ? top : undefined,
  );
  if (renewed > 0) {
    lines.push("The stage's git was copied afresh, with the real index and configuration.");
  }
  const nested = kept.filter((path) => path !== "");
  if (nested.length > 0) {
    lines.push(`Git in ${listFirst(nested)} holds work of its own, so it was not refreshed.`);
  }
  return lines;
}
