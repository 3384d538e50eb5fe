/** Works out a landing, or refuses it. Nothing outside the scratch repository changes. */
import { WeirError } from "../../../core/errors.ts";
import { quoted } from "../../../core/text.ts";
import { checkUpdates } from "../apply/check.ts";
import type { Update } from "../apply/updates.ts";
import { isAncestor } from "../git/objects.ts";
import { obstacleTo, type RefMove } from "../git/ref_move.ts";
import { describeBranch, unfinishedOperation } from "../git/refs.ts";
import { conflictLines, type ShownConflict } from "../listing.ts";
import { asConflicts } from "../stage/problem.ts";
import { planCheckout } from "./checkout.ts";
import { type CommitHistory, inWorkspace } from "./history.ts";
import { reachedFrom } from "./log.ts";
import { replay, type Replayed } from "./replay.ts";

export interface Plan {
  move: RefMove;
  updates: Update[];
  made: Replayed["made"];
  /** How many commits the branch had already. */
  dropped: number;
}

export function refusal(
  cause: string,
  more: string[] = [],
  conflicts: ShownConflict[] = [],
): WeirError {
  const message = [
    `Cannot land: ${cause}. Nothing was changed.`,
    ...conflictLines(conflicts),
    ...more,
  ];
  return new WeirError("refused", message.join("\n"), {
    data: { landed: [], paths: [], conflicts: asConflicts(conflicts) },
  });
}

/** Plans a landing on the real folder's current branch. */
export async function planLanding(
  history: CommitHistory,
  isLeftOut: (path: string) => boolean,
  session: string | undefined,
): Promise<Plan> {
  const { stage, staged, real } = history;
  const how = session === undefined ? '"weir land --branch NAME"' : "sluice_land with a branch";
  const otherWay = `${how} puts the commits on a branch of their own, and touches no file.`;
  for (const [place, git] of [["real repository", real.folders], ["stage", staged]] as const) {
    const operation = unfinishedOperation(stage.runtime, git);
    if (!operation) continue;
    throw refusal(`the ${place} is in the middle of ${operation}`, [
      `Finish that first. Or ${otherWay}`,
    ]);
  }

  const replayed = await replay(history);
  if ("cause" in replayed) {
    const conflicts = replayed.conflicts.map(({ path, reason }) => ({
      path: inWorkspace(stage, path) ?? path,
      reason,
    }));
    const sync = conflicts.length > 0 ? "A sync says how to resolve that in the stage. Or " : "";
    throw refusal(replayed.cause, [sync + otherWay], conflicts);
  }
  const { tip, made, dropped } = replayed;
  const { updates, index, conflicts } = made.length === 0
    ? { updates: [], index: [], conflicts: [] }
    : await planCheckout(history, tip!, isLeftOut);
  if (conflicts.length === 0) {
    conflicts.push(...checkUpdates(stage, "land", updates).conflicts);
  }
  if (conflicts.length > 0) {
    throw refusal("the commits cannot be checked out in the real folder", [otherWay], conflicts);
  }
  const { ref = "HEAD", commit: from } = real.head;
  const move = { ref, checkedOut: true, from, to: tip, index };
  return { move, updates, made, dropped: dropped.length };
}

/** Plans to make or fast-forward a branch that is not checked out. The commits keep their ids. */
export async function planBranch(history: CommitHistory, name: string): Promise<Plan> {
  const { real, scratch, commits, head } = history;
  const ref = `refs/heads/${name}`;
  const isValid = !/^-|^HEAD$|^@$|^refs\/|\0/.test(name) &&
    await real.ask(["check-ref-format", ref]) !== undefined;
  if (!isValid) {
    throw new WeirError("usage", `Cannot land: ${quoted(name)} is not a name for a branch.`);
  }
  if (ref === real.head.ref) {
    throw refusal(`the real folder is on ${describeBranch(ref)}, and its files would fall behind`, [
      "Land without naming a branch, or name another.",
    ]);
  }
  const move = {
    ref,
    checkedOut: false,
    from: await real.resolve(ref),
    to: head.commit!,
    index: [],
  };
  const obstacle = await obstacleTo(real, move);
  if (obstacle) throw refusal(obstacle, ["Name another branch."]);
  if (move.from && await isAncestor(scratch, move.to, move.from)) {
    return { move, updates: [], made: [], dropped: commits.length };
  }
  if (move.from && !await isAncestor(scratch, move.from, move.to)) {
    throw refusal(`${describeBranch(ref)} has commits that the stage lacks`, [
      "Name a new branch.",
    ]);
  }
  const there = reachedFrom(commits, move.from ? [move.from] : []);
  const made = commits.filter(({ id }) => !there.has(id)).map((from) => ({ id: from.id, from }));
  return { move, updates: [], made, dropped: 0 };
}
