import { launchAgent } from "../../agent/mod.ts";
import type { Invocation, Outcome } from "../invocation.ts";
import { openStage, USUAL_CELLS } from "../open.ts";
import { goThrough } from "./review.ts";
import { commandFor } from "../arguments.ts";
import { count, listFirst, visible } from "../../../core/text.ts";

export async function agent(invocation: Invocation): Promise<Outcome> {
  const { words: [host, ...args], screen, interrupts } = invocation;
  await using stage = await openStage(invocation, { cells: USUAL_CELLS, reachable: true });
  const { weir, sluice, options } = stage;
  const status = await launchAgent(weir, {
    ...options,
    host,
    args,
    sluice,
    onNotice: (text) => screen.remark(text, "yellow"),
    async onStart() {
      await screen.flush();
      interrupts.lent = true;
    },
  }).finally(() => interrupts.lent = false);
  if (interrupts.status) return { status: interrupts.status };

  if (screen.interactive) {
    return { ...await goThrough(invocation, stage), status };
  }
  // Standard output is the host's, and a script may be reading it.
  // A summary is no review, so it marks nothing as seen.
  const { changes } = (await sluice.diff({ ...options, stat: true, peek: true })).data;
  const paths = [...new Set(changes.map(({ path }) => visible(path)))];
  screen.remark(
    changes.length === 0
      ? "The agent left no changes."
      : `${count(changes.length, "change")} pending in the stage, in ${listFirst(paths, 10)}. ` +
        `Next: ${commandFor(invocation, "review")}`,
  );
  return { status };
}
