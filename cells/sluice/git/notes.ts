/** What a status, a review, a request and an apply say about git. Runs no program. */
import type { Stage } from "../stage/stage.ts";
import { locateGit } from "./locate.ts";
import { readOrigin } from "./origin.ts";
import { realTop } from "./real.ts";
import { describeBranch, readHead } from "./refs.ts";
import { stagedHead } from "./work.ts";

/** Returns a sentence when the person has switched branches since the stage took their files. */
export function branchNotes(stage: Stage): string[] {
  const then = readOrigin(stage) ?? stagedHead(stage);
  const git = then && locateGit(stage.runtime, realTop(stage));
  const now = git && readHead(stage.runtime, git);
  if (!then || !now || then.ref === now.ref) return [];
  return [
    `The stage was made from ${describeBranch(then.ref)}, but the real folder is now on ` +
    `${describeBranch(now.ref)}, and that is where changes land.`,
  ];
}
