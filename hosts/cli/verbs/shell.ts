import { startFailure } from "../../../core/process/program.ts";
import type { Invocation, Outcome } from "../invocation.ts";
import { openStage } from "../open.ts";
import { mentionPending } from "./run.ts";

export async function shell(invocation: Invocation): Promise<Outcome> {
  const { words, screen, host, interrupts, signal } = invocation;
  await using stage = await openStage(invocation);
  let exit;
  {
    using entrance = await stage.sluice.enter(words, stage.options);
    const { argv, cwd, env, isolation, notes } = entrance;
    notes.forEach((note) => screen.remark(note, "yellow"));
    screen.remark(
      `In the stage (${isolation}). The gate does not see what is run here.`,
      "yellow",
    );
    await screen.flush();
    interrupts.lent = true;
    exit = await host.attach(argv, { cwd, env, signal }).catch((error) => {
      throw startFailure(argv[0], error);
    }).finally(() => interrupts.lent = false);
  }
  if (!signal.aborted) await mentionPending(invocation, stage);
  return { status: interrupts.status ?? exit.code };
}
