import type { Review } from "../../../cells/sluice/data.ts";
import { WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { decode, visibleLines } from "../../../core/text.ts";
import { commandFor } from "../arguments.ts";
import { renderReview } from "../changes.ts";
import { type Invocation, type Outcome, plainly } from "../invocation.ts";
import type { ChangeLook } from "../lines.ts";
import { type OpenedStage, openStage } from "../open.ts";

export async function diff(invocation: Invocation): Promise<Outcome> {
  const { words: [path], flags: { patch, stat, ignored, json }, screen, host } = invocation;
  if (patch && (stat || json)) {
    throw new WeirError("usage", `Choose one of --patch and --${stat ? "stat" : "json"}.`);
  }
  await using stage = await openStage(invocation);
  const options = { ...stage.options, path, ignored, stat };
  if (!patch) {
    const outcome = await present(invocation, await stage.sluice.diff(options));
    return json ? outcome : await paged(invocation, stage, outcome.text!);
  }

  const bytes = await stage.sluice.patch(options);
  if (host.isTerminal("stdout") && bytes.length > 0) {
    // A patch is exact bytes, and a terminal would obey some of them.
    return await paged(invocation, stage, visibleLines(decode(bytes)).replace(/\n$/, ""));
  }
  screen.write(bytes);
  return {};
}

async function paged(invocation: Invocation, stage: OpenedStage, text: string): Promise<Outcome> {
  if (!invocation.screen.fullScreen) return { text };
  await (await import("../pager.ts")).page(invocation, stage.settings.runtime, text);
  return { status: invocation.interrupts.status };
}

/** A review as `weir diff` prints it. */
export async function present(invocation: Invocation, answer: Answer<Review>): Promise<Outcome> {
  const { verb, words, flags: { json, stat } } = invocation;
  if (json) return { data: answer.data };
  // Only sluice knows whether there is no change in this path, none at all, or no stage.
  if (answer.data.changes.length === 0) return plainly(answer);
  const partial = verb !== "run" && words.length > 0;
  const command = (rest: string) => commandFor(invocation, rest);
  return {
    text: renderReview(answer.data, await changeLook(invocation), { stat, partial, command }),
  };
}

export async function changeLook({ screen }: Invocation): Promise<ChangeLook> {
  const look = screen.look();
  return look.color ? { ...look, highlight: (await import("../highlight.ts")).highlight } : look;
}
