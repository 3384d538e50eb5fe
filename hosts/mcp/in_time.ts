/** Answering before a host gives up on a call. */
import type { CallOptions } from "../../core/calls.ts";
import { type JobData, WAIT_SECONDS } from "../../core/process/job_tools.ts";
import type { Result } from "../../core/result.ts";
import type { Weir } from "../../core/weir.ts";

const jobOf = ({ data }: Result): Partial<JobData> => Object(data);

/** Makes a call that answers within `seconds`, as a job if it must. */
export async function callInTime(
  weir: Weir,
  seconds: number,
  name: string,
  input: unknown,
  how: CallOptions,
): Promise<Result> {
  // A wait that became a job would only give the model a second job to wait for.
  if (name === "job_stop") return await weir.call(name, input, how);
  if (name !== "job_wait") return await weir.callWithin(seconds * 1000, name, input, how);

  const wish = Object(input) as { id?: unknown; seconds?: unknown };
  const asked = wish.seconds ?? WAIT_SECONDS;
  const capped = { ...wish, seconds: typeof asked === "number" ? Math.min(asked, seconds) : asked };
  const result = await weir.call(name, capped, how);
  const goesOn = result.isError && weir.jobs.list().some(({ id }) => id === wish.id);
  if (!goesOn) return result;
  return { ...result, text: `${result.text}\n[job ${wish.id} is still running: job_stop ends it]` };
}

/** A call may have become a job while the person read its question. This waits for its result. */
export async function catchUp(
  weir: Weir,
  result: Result,
  seconds: number,
  how: CallOptions,
): Promise<Result> {
  const { job: id, running, output } = jobOf(result);
  if (!running || seconds <= 0) return result;
  const later = await weir.call("job_wait", { id, seconds }, how);
  return jobOf(later).running ? { ...later, text: output + later.text } : later;
}

/** Says what a running job may be waiting for: the person, or the lock that `lockWait` describes. */
export function waitingNote(weir: Weir, result: Result, lockWait?: string): string {
  if (!jobOf(result).running) return "";
  const unmentioned = weir.approvals.list().filter(({ id }) => !result.text.includes(id));
  const lines = unmentioned.map(({ id, title }) =>
    `\nThe operator has yet to answer, for instance with "weir approve ${id}": ${title}`
  );
  if (lockWait) lines.push(`\n${lockWait}`);
  return lines.join("");
}
