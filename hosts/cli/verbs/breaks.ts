import type { BreakStatus, CallStatus } from "../../../cells/tool-break/data.ts";
import { choose, statusOf } from "../../../cells/tool-break/in_flight.ts";
import type { Peer } from "../../../core/peers.ts";
import { quote } from "../../../core/shell/quote.ts";
import { listFirst, quoted } from "../../../core/text.ts";
import { commandFor } from "../arguments.ts";
import { type Invocation, type Outcome, plainly } from "../invocation.ts";
import { askAll, askOne } from "../peers.ts";

/** `weir break` and `weir again`. */
export async function mark(invocation: Invocation): Promise<Outcome> {
  const { verb, words, flags: { id, session, now } } = invocation;
  const message = words.join(" ");
  const calls = await inFlight(invocation);
  const { call, peer } = choose(calls, { id, session, message }, () => {
    const what = [id && quoted(id), session && `of the session ${quoted(session)}`];
    const others = calls.map(({ call }) => session ? `${call.id} (${call.session})` : call.id);
    return `No call ${what.filter(Boolean).join(" ")} is in flight. These are: ${
      listFirst(others)
    }.`;
  });

  // By id, so that a call which starts meanwhile is not the one that is broken.
  const isShared = calls.some((other) =>
    other.peer.pid === peer.pid && other.call !== call && other.call.id === call.id
  );
  const options = [
    `--id=${call.id}`,
    isShared && `--session=${call.session}`,
    now && "--now",
    "--",
  ];
  const line = `/${verb} ${options.filter(Boolean).join(" ")} ${message}`;
  const { text, data } = await askOne(peer, line);
  const same = [id && `--id ${quote(id)}`, session && `--session ${quote(session)}`];
  const hint = commandFor(invocation, [verb, ...same, "--now"].filter(Boolean).join(" "));
  return plainly({ text: text.replace(/\/\w+ --now$/, () => hint), data });
}

export async function breakStatus(invocation: Invocation): Promise<Outcome> {
  const tools = (await inFlight(invocation)).map(({ call, peer }) => ({ ...call, pid: peer.pid }));
  const data = statusOf(tools);
  return { text: JSON.stringify(data, null, invocation.host.isTerminal("stdout") ? 2 : 0), data };
}

/** The calls of every process, newest first. */
async function inFlight(invocation: Invocation): Promise<{ call: CallStatus; peer: Peer }[]> {
  return (await askAll<BreakStatus>(invocation, "/break-status"))
    .flatMap(({ peer, data }) => data.tools.map((call) => ({ call, peer })))
    .sort((a, b) => a.call.elapsed_ms - b.call.elapsed_ms);
}
