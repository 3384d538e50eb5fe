import {
  addRtkCounts,
  addRtkDeclined,
  renderRtkStatus,
  type RtkStatus,
} from "../../../cells/rtk-backends/status.ts";
import { answerOf } from "../../../core/result.ts";
import { count, visible } from "../../../core/text.ts";
import { type Invocation, type Outcome, plainly } from "../invocation.ts";
import { open } from "../open.ts";
import { askAll } from "../peers.ts";

/** A process may probe an rtk that hangs before it answers. */
const PROBE_MS = 10_000;

export async function rtkBackends(invocation: Invocation): Promise<Outcome> {
  const line = `/rtk-backends ${invocation.words.join(" ")}`;
  await using opened = await open(invocation, { cells: ["rtk-backends"], needs: "rtk-backends" });
  const answer = answerOf(await opened.weir.command(line, { signal: invocation.signal }));
  const own = answer.data as RtkStatus;
  if (!own.counts) return plainly(answer);

  const processes = (await askAll<RtkStatus>(invocation, line, { timeoutMs: PROBE_MS }))
    .map(({ peer, data }) => ({ pid: peer.pid, ...data }));
  const data = {
    ...own,
    counts: addRtkCounts(processes.map(({ counts }) => counts)),
    declined: addRtkDeclined(processes.flatMap(({ declined }) => declined ?? [])),
    last_failure: processes.findLast(({ last_failure }) => last_failure)?.last_failure,
    processes,
  };
  // A host may start its server with other settings, or another PATH, than this terminal has.
  const unlike = processes
    .filter(({ state, binary }) => state !== own.state || binary !== own.binary)
    .map(({ pid, state, detail }) => visible(`In process ${pid}, rtk is ${state}: ${detail}`));
  const source = processes.length === 0
    ? "No Weir process is running, so there is nothing to count."
    : `The counts are those of ${count(processes.length, "running Weir")}.`;
  return { text: [renderRtkStatus(data), source, ...unlike].join("\n"), data };
}
