import type { Ran } from "../../../cells/sluice/data.ts";
import { WeirError } from "../../../core/errors.ts";
import { answerOf, type Result } from "../../../core/result.ts";
import { count, formatSeconds, quoted } from "../../../core/text.ts";
import { unlessAborted } from "../../../core/wait.ts";
import { commandFor, lineOf } from "../arguments.ts";
import type { Invocation, Outcome } from "../invocation.ts";
import { type OpenedStage, openStage, USUAL_CELLS } from "../open.ts";

/** What a shell reports of a program whose reader has left. */
const CLOSED_PIPE = 141;

export async function run(invocation: Invocation): Promise<Outcome> {
  const { flags, screen, host, interrupts } = invocation;
  const timeout = secondsOf(flags.timeout);
  await using stage = await openStage(invocation, { cells: USUAL_CELLS, reachable: true });

  let streamed = false;
  const result = await execute(invocation, stage, timeout, () => streamed = true);
  if (screen.gone.aborted) return { status: CLOSED_PIPE };
  const { data: ran } = answerOf(result);

  const left = stage.weir.jobs.list();
  await Promise.all(left.map((job) => job.stop()));
  const status = interrupts.status ?? (ran.ended === "timeout" ? 124 : ran.exitCode);
  const notes = [
    ...ran.notes,
    ...ran.ended === "timeout"
      ? [`Timed out after ${formatSeconds(ran.durationMs)}. Its processes were ended.`]
      : [],
    ...left.length > 0 ? ["What the command left running in the background was ended."] : [],
    ...flags.review && ran.ended === "exited" && status !== 0
      ? [`The command failed with status ${status}.`]
      : [],
  ];
  if (!flags.json) notes.forEach((note) => screen.remark(note, "yellow"));
  if (interrupts.status) return { data: ran, status };

  if (flags.review) {
    if (flags.json) {
      return { data: { ...ran, review: (await stage.sluice.diff(stage.options)).data }, status };
    }
    if (streamed || notes.length > 0) screen.print("");
    const outcome = await (await import("./review.ts")).goThrough(invocation, stage);
    return { ...outcome, status: status || outcome.status };
  }
  if (!flags.json && host.isTerminal("stderr")) await mentionPending(invocation, stage);
  return { data: ran, status };
}

async function execute(
  invocation: Invocation,
  { weir, options }: OpenedStage,
  timeout: number | undefined,
  onStreamed: () => void,
): Promise<Result<Ran>> {
  const { flags, screen, host } = invocation;
  const raw = flags.raw || (["stdin", "stdout", "stderr"] as const).some(host.isTerminal);
  const signal = AbortSignal.any([invocation.signal, screen.gone]);
  const input = { command: lineOf(invocation), cwd: options.cwd, timeout, allow: flags.allow, raw };
  return await weir.call("sluice_run", input, {
    operator: true,
    signal,
    onProgress: screen.progress,
    onOutput: flags.json ? undefined : (bytes, stream) => {
      onStreamed();
      return unlessAborted(screen.write(bytes, stream), signal);
    },
  }) as Result<Ran>;
}

/** At a terminal it is easy to forget that the real folder has not changed. */
export async function mentionPending(invocation: Invocation, stage: OpenedStage): Promise<void> {
  const { pending } = (await stage.sluice.status({ ...stage.options, drift: false })).data;
  if (pending === 0) return;
  const next = commandFor(invocation, "review");
  invocation.screen.remark(`${count(pending, "change")} pending in the stage. Next: ${next}`);
}

function secondsOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new WeirError("usage", `--timeout is a number of seconds above 0, not ${quoted(text)}.`);
}
