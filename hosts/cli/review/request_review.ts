/** An agent's request to apply, on the review screen. */
import type { ShownChange } from "../../../cells/sluice/data.ts";
import type { ApprovalRequest } from "../../../core/approvals.ts";
import { WeirError } from "../../../core/errors.ts";
import type { Peer } from "../../../core/peers.ts";
import { strandedNote } from "../changes.ts";
import { settle } from "../choices.ts";
import type { Invocation } from "../invocation.ts";
import { askOne } from "../peers.ts";
import { notesOf } from "./outline.ts";
import { showReview } from "./session.ts";

/** Grants the changes that the person accepts, and returns what to tell them. */
export async function reviewRequest(
  invocation: Invocation,
  { id, title, parts, notes = [], expiresAt }: ApprovalRequest,
  peer: Peer,
): Promise<string> {
  const changes = parts as readonly ShownChange[];
  const contents = { changes, notes: [title, ...notes], steps: new Map(), commits: [] };
  const { state, consent } = await showReview(invocation, {
    contents,
    request: { expiresAt },
    async refresh() {
      // A process that is too busy to reply may still be waiting.
      const listed = (await peer.ask("/approve"))?.data as
        | { requests?: ApprovalRequest[] }
        | undefined;
      const isWithdrawn = listed?.requests?.every((request) => request.id !== id);
      return isWithdrawn || Date.now() > expiresAt ? "gone" : contents;
    },
  });
  if (invocation.signal.aborted) throw new WeirError("cancelled", "The request is still waiting.");

  // Sent first, so that the agent reads them with the answer.
  for (const note of state.comments.flatMap(notesOf)) await askOne(peer, `/sluice note ${note}`);
  if (!consent) throw new WeirError("refused", `The request is no longer waiting: ${title}`);
  if (state.answers.size === 0) return `Left waiting: ${title}`;
  const { land, stranded } = settle(
    changes,
    changes.map((one) => state.answers.get(one.id) ?? "skip"),
  );
  const landing = new Set(land);
  const granted = changes.filter(({ number }) => landing.has(number)).map((one) => one.id);
  const how = granted.length === changes.length
    ? ""
    : granted.length === 0
    ? "--deny"
    : `--only ${granted.join(" ")}`;
  const { text } = await askOne(peer, `/approve ${id} ${how}`);
  return [...stranded.map(strandedNote), text].join("\n");
}
