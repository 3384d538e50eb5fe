/** What a status, a review, a request and an apply say about git. Runs no program. */
import type { Stage } from "../stage/stage.ts";
import { locateGit } from "./locate.ts";
import { readOrigin } from "./origin.ts";
import { describeBranch, readHead } from "./refs.ts";
import { stagedGit, stagedHead } from "./work.ts";

/** Returns a sentence if the person has switched branches since the stage was created or synced. */
export function branchNotes(stage: Stage): string[] {
  const then = readOrigin(stage) ?? stagedHead(stage);
  const git = then && locateGit(stage.runtime, stage.record.outer?.root ?? stage.record.workspace);
  const now = git && readHead(stage.runtime, git);
  if (!then || !now || then.ref === now.ref) return [];
  return [
    `The stage was made from ${describeBranch(then.ref)}, but the real folder is now on ` +
    `${describeBranch(now.ref)}, and that is where changes land.`,
  ];
}

/** Whether the stage's HEAD has left the commit that it was given. */
export function mayHaveCommits(stage: Stage): boolean {
  if (!stage.record.repositories.some(({ path }) => path === "")) return false;
  const head = stagedHead(stage);
  if (!head) return stagedGit(stage, "") !== undefined;
  return head.commit !== undefined && head.commit !== readOrigin(stage)?.commit;
}
