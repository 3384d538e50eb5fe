/** The verbs that only pass a question to sluice, and its answer back. */
import type { SluiceVerbs, VerbOptions } from "../../../cells/sluice/verbs.ts";
import { WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { lineOf, stepNumber } from "../arguments.ts";
import { type Invocation, type Outcome, plainly } from "../invocation.ts";
import { openStage } from "../open.ts";

type Ask = (sluice: SluiceVerbs, options: VerbOptions, invocation: Invocation) => Promise<Answer>;

const verb = (ask: Ask) => async (invocation: Invocation): Promise<Outcome> => {
  await using stage = await openStage(invocation);
  return plainly(await ask(stage.sluice, stage.options, invocation));
};

export const status = verb((sluice, options) => sluice.status(options));
export const apply = verb((sluice, options, { words, flags: { merge } }) =>
  sluice.apply(words, { ...options, merge })
);
export const commits = verb((sluice, options, { words: [commit], flags: { patch } }) =>
  sluice.commits({ ...options, commit, patch })
);
export const land = verb((sluice, options, { flags: { branch } }) =>
  sluice.land({ ...options, branch })
);
export const discard = verb((sluice, options, { words }) =>
  sluice.discard(words.length > 0 ? words : undefined, options)
);
export const restore = verb((sluice, options, { flags: { from } }) =>
  sluice.restore({ ...options, from })
);
export const sync = verb((sluice, options, { words: [path], flags: { keep } }) => {
  if (!keep !== !path) {
    throw new WeirError(
      "usage",
      'Use "weir sync" alone, or "weir sync --keep stage|real PATH" to resolve a conflict.',
    );
  }
  return sluice.sync({ ...options, keep, path });
});
export const steps = verb((sluice, options) => sluice.steps(options));
export const rewind = verb((sluice, options, { words }) =>
  sluice.rewind(stepNumber(words[0]), options)
);
export const note = verb((sluice, _, { words }) => sluice.note(words.join(" ")));
export const undo = verb((sluice, options) => sluice.undo(options));
export const log = verb((sluice) => sluice.log());
export const stages = verb((sluice) => sluice.stages());

export async function check(invocation: Invocation): Promise<Outcome> {
  await using stage = await openStage(invocation);
  const answer = await stage.sluice.check(lineOf(invocation), stage.options);
  return { ...plainly(answer), status: answer.data.findings.length > 0 ? 1 : 0 };
}
