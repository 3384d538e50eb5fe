import type { Invocation, Outcome } from "../invocation.ts";
import { type OpenedStage, openStage } from "../open.ts";
import type { Scope } from "../review/stage_source.ts";

export async function review(invocation: Invocation): Promise<Outcome> {
  const { words: paths, flags: { ignored } } = invocation;
  await using stage = await openStage(invocation);
  return await goThrough(invocation, stage, { paths, ignored });
}

/** Lets the person decide on each change, and then lands and drops what they chose. With nobody to ask, prints the changes. */
export async function goThrough(
  invocation: Invocation,
  stage: OpenedStage,
  scope: Scope = {},
): Promise<Outcome> {
  const { screen, flags } = invocation;
  const isOnScreen = screen.fullScreen && !flags.plain;
  const extent = { full: screen.interactive, since: isOnScreen ? "" : undefined };
  const answer = await stage.sluice.diff({ ...stage.options, ...scope, ...extent });
  if (!screen.interactive || answer.data.changes.length === 0) {
    return await (await import("./diff.ts")).present(invocation, answer);
  }
  if (!isOnScreen) {
    return await (await import("../review/plain.ts")).reviewPlainly(invocation, stage, answer.data);
  }
  const { reviewOnScreen } = await import("../review/stage_review.ts");
  return await reviewOnScreen(invocation, stage, answer.data, scope);
}
