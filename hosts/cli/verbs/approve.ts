import type { ApprovalRequest } from "../../../core/approvals.ts";
import { messageOf, stopIfAborted, WeirError } from "../../../core/errors.ts";
import type { Peer } from "../../../core/peers.ts";
import { count, quoted, visible, visibleLines } from "../../../core/text.ts";
import { sleep } from "../../../core/wait.ts";
import { commandFor } from "../arguments.ts";
import { type Invocation, type Outcome, plainly } from "../invocation.ts";
import { Keyboard } from "../keyboard.ts";
import { askAll, askOne } from "../peers.ts";
import type { Paint } from "../screen.ts";

interface Waiting {
  request: ApprovalRequest;
  peer: Peer;
}

const NOTHING = "Nothing is waiting for approval.";
const SCREENFUL = 20;

/** Each key, with what it adds to `/approve ID`. */
const KEYS: Record<string, { label: string; how?: string }> = {
  y: { label: "approve", how: "" },
  a: { label: "approve all like it", how: "--like" },
  n: { label: "deny", how: "--deny" },
  s: { label: "skip" },
};

export async function approve(invocation: Invocation): Promise<Outcome> {
  const { words: [id, ...reason], flags: { deny, like, watch }, screen } = invocation;
  if (deny && like) throw new WeirError("usage", "Choose one of --deny and --like.");
  if (reason.length > 0 && !deny) {
    throw new WeirError(
      "usage",
      `${quoted(reason[0])} is one word too many. Only --deny takes a message.`,
    );
  }
  const how = deny ? ["--deny", ...reason].join(" ") : like ? "--like" : "";
  if (how && !id) throw new WeirError("usage", `Name the request: weir approve ID ${how}`);
  if (watch && (id || !screen.interactive)) {
    throw new WeirError("usage", "--watch asks at a terminal, and takes no ID.");
  }
  const waiting = await findWaiting(invocation);
  if (id) {
    const found = waiting.find(({ request }) => request.id === id);
    if (found) return plainly(await answer(found, how));
    throw new WeirError("refused", `No request ${quoted(id)} is waiting. It may have expired.`);
  }
  if (screen.interactive && (watch || waiting.length > 0)) return await interview(invocation);

  const shown = waiting.map(({ request }) => renderRequest(request, screen.look().paint));
  const command = visible(commandFor(invocation, "approve ID"));
  const hints = [`Answer with "${command}" or "${command} --deny".`];
  if (waiting.some(({ request }) => request.like)) {
    hints.push("With --like, that agent does not ask again for commands like it.");
  }
  return {
    text: waiting.length > 0 ? [...shown, hints.join("\n")].join("\n\n") : NOTHING,
    data: { requests: waiting.map(({ request, peer }) => ({ ...request, pid: peer.pid })) },
  };
}

async function findWaiting(invocation: Invocation, quiet = false): Promise<Waiting[]> {
  const replies = await askAll<{ requests: ApprovalRequest[] }>(invocation, "/approve", { quiet });
  return replies.flatMap(({ peer, data }) => data.requests.map((request) => ({ request, peer })))
    .sort((a, b) => a.request.expiresAt - b.request.expiresAt);
}

function answer({ request, peer }: Waiting, how: string) {
  return askOne(peer, `/approve ${request.id} ${how}`);
}

async function interview(invocation: Invocation): Promise<Outcome> {
  const { flags: { watch, plain }, screen, signal } = invocation;
  const seen = new Set<string>();
  let status = 0;
  if (watch) screen.print(screen.look().paint("dim", "Waiting for requests. Ctrl-C leaves.\n"));
  for (;;) {
    const next = await nextRequest(invocation, seen);
    if (!next) return { status };
    seen.add(next.request.id);
    const isOnScreen = next.request.parts && screen.fullScreen && !plain;
    try {
      const said =
        await (isOnScreen ? askOnScreen(invocation, next) : askPlainly(invocation, next));
      if (said) screen.print(`${visibleLines(said)}\n`);
    } catch (error) {
      if (signal.aborted) throw error;
      screen.remark(messageOf(error), "red");
      status = 1;
    }
  }
}

/** Returns a request that has not been shown. With `--watch`, waits for one. */
async function nextRequest(
  invocation: Invocation,
  seen: ReadonlySet<string>,
): Promise<Waiting | undefined> {
  // What is typed meanwhile is read here, so that it cannot answer the next request.
  using _keyboard = new Keyboard(invocation);
  for (;; await sleep(200)) {
    stopIfAborted(invocation.signal);
    const next = (await findWaiting(invocation, true)).find(({ request }) => !seen.has(request.id));
    if (next || !invocation.flags.watch) return next;
  }
}

async function askOnScreen(invocation: Invocation, { request, peer }: Waiting): Promise<string> {
  return await (await import("../review/request_review.ts")).reviewRequest(
    invocation,
    request,
    peer,
  );
}

async function askPlainly(invocation: Invocation, waiting: Waiting): Promise<string | undefined> {
  const { screen } = invocation;
  const { paint } = screen.look();
  using keyboard = new Keyboard(invocation);
  // A key pressed before a request was shown must not grant it.
  await keyboard.forget();
  screen.print(`${renderRequest(waiting.request, paint)}\n`);
  const keys = Object.keys(KEYS).filter((key) => key !== "a" || waiting.request.like);
  const prompt = keys.map((key) => `${paint("cyan", key)} ${KEYS[key].label}`).join(" · ");
  const key = await keyboard.ask(`${prompt} >`, keys);
  screen.write(`${paint("bold", key)}\n`);
  const { how } = KEYS[key];
  return how === undefined ? undefined : (await answer(waiting, how)).text;
}

function renderRequest(
  { id, title, detail, like, expiresAt }: ApprovalRequest,
  paint: Paint,
): string {
  const seconds = Math.max(0, Math.round((expiresAt - Date.now()) / 1000));
  const lines = visibleLines(detail).split("\n").map((line) =>
    line[0] === "+" ? paint("green", line) : line[0] === "-" ? paint("red", line) : line
  );
  return [
    `${paint("cyan", `[${id}]`)} ${paint("bold", visible(title))}`,
    ...lines,
    // The question has scrolled out of sight by now.
    ...lines.length > SCREENFUL ? ["", paint("bold", visible(title))] : [],
    ...like ? [paint("dim", `Commands like it: ${visible(like.join(", "))}`)] : [],
    paint("dim", `No answer in ${count(seconds, "second")} means no.`),
  ].join("\n");
}
