import type { Review } from "../../../cells/sluice/data.ts";
import { WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { count, decode, visibleLines } from "../../../core/text.ts";
import { commandFor, stepNumber } from "../arguments.ts";
import { renderReview } from "../changes.ts";
import { type Invocation, type Outcome, plainly } from "../invocation.ts";
import type { ChangeLook } from "../lines.ts";
import { type OpenedStage, openStage } from "../open.ts";

export async function diff(invocation: Invocation): Promise<Outcome> {
  const { words: paths, flags, screen, host } = invocation;
  const { patch, stat, ignored, json } = flags;
  const rival = (["stat", "json", "ignore-whitespace"] as const).find((name) => flags[name]);
  if (patch && rival) throw new WeirError("usage", `Choose one of --patch and --${rival}.`);
  const step = flags.step === undefined ? undefined : stepNumber(flags.step);
  await using stage = await openStage(invocation);
  const options = { ...stage.options, paths, ignored, stat, step };
  if (!patch) {
    const answer = await stage.sluice.diff(options);
    const outcome = await present(
      invocation,
      flags["ignore-whitespace"] ? withoutWhitespace(answer) : answer,
    );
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

function withoutWhitespace(answer: Answer<Review>): Answer<Review> {
  const changes = answer.data.changes.filter(({ whitespace }) => !whitespace);
  const hidden = answer.data.changes.length - changes.length;
  if (hidden === 0) return answer;
  const note = `Not shown, but still pending and part of "all": ${
    count(hidden, "change")
  } of whitespace alone.`;
  const notes = [...answer.data.notes, note];
  return { text: notes.join("\n"), data: { ...answer.data, changes, notes } };
}

async function paged(invocation: Invocation, stage: OpenedStage, text: string): Promise<Outcome> {
  if (!invocation.screen.fullScreen) return { text };
  await (await import("../pager.ts")).page(invocation, stage.settings.runtime, text);
  return { status: invocation.interrupts.status };
}

/** A review as `weir diff` prints it. */
export async function present(invocation: Invocation, answer: Answer<Review>): Promise<Outcome> {
  const { verb, words, flags: { json, stat, step } } = invocation;
  if (json) return { data: answer.data };
  // Only sluice knows whether there is no change in this path, none at all, or no stage.
  if (answer.data.changes.length === 0) return plainly(answer);
  const partial = (verb === "diff" || verb === "review") && words.length > 0;
  const command = (rest: string) => commandFor(invocation, rest);
  return {
    text: renderReview(answer.data, await changeLook(invocation), {
      stat,
      partial: partial || step !== undefined,
      command,
    }),
  };
}

export async function changeLook({ screen }: Invocation): Promise<ChangeLook> {
  const look = screen.look();
  return {
    ...look,
    highlight: look.color ? (await import("../highlight.ts")).highlight : undefined,
    wrapping: look.columns ? await import("../wrap.ts") : undefined,
  };
}
