import type { SlashCommand } from "./cell.ts";
import { messageOf, stopIfAborted, WeirError } from "./errors.ts";
import { count, quoted, randomName, visibleLines } from "./text.ts";
import type { ToolCall } from "./tool.ts";
import { within } from "./wait.ts";

/** Something that a model wants and only a person may grant. */
export interface ApprovalRequest {
  /** For `/approve ID`. */
  readonly id: string;
  /** The session that asks. */
  readonly session: string;
  /** The tool that was called. */
  readonly tool: string;
  /** The question, on one line. */
  readonly title: string;
  /** The command or the files alone, for a window that shows only a few lines. Safe to print. */
  readonly subject?: string;
  /** The whole command or the changes, safe to print. */
  readonly detail: string;
  /** The parts that can be granted separately. For an apply, each is a `ShownChange`. */
  readonly parts?: readonly { readonly id: string }[];
  /** What the answer `"like"` also grants for the rest of the session, such as `git push (publish)`. */
  readonly like?: readonly string[];
  /** With `parts`, the rest of what `detail` says, safe to print. */
  readonly notes?: readonly string[];
  /** When no answer becomes a no, in milliseconds since the epoch. */
  readonly expiresAt: number;
}

/** No, yes for this once, or yes and also to the request's `like` for the rest of the session. */
export type Approval = boolean | "like";

/** What is asked of the person. */
export interface Question
  extends Pick<ApprovalRequest, "title" | "subject" | "detail" | "parts" | "notes" | "like"> {
  /** How long to wait before no answer becomes a no. */
  seconds: number;
}

/**
 * Puts a request to the person. Only `true` and `"like"` grant it. `undefined` means that the person
 * cannot be asked this way, and leaves the request to `/approve`. The signal is aborted once no answer
 * is wanted.
 */
export type Approver = (
  request: ApprovalRequest,
  options: { signal: AbortSignal },
) => Approval | undefined | Promise<Approval | undefined>;

/** The requests that wait for a person. */
export class Approvals {
  #approver?: Approver;
  #waiting = new Map<
    string,
    {
      request: ApprovalRequest;
      answer(granted: Approval | readonly string[], reason?: string): void;
    }
  >();
  /** For each session, the likes that the person has granted. */
  #likes = new Map<string, Set<string>>();

  /** Takes the approver for calls that bring none. */
  constructor(approver?: Approver) {
    this.#approver = approver;
  }

  /** Resolves when the person says yes. Throws a `refused` error on a no, or on no answer in time. */
  async require(
    call: ToolCall,
    question: Omit<Question, "parts">,
  ): Promise<void> {
    await this.requireSome(call, { ...question, parts: undefined });
  }

  /** Like `require`, but the person may grant only some `parts`. It then resolves to their ids. */
  async requireSome(
    call: ToolCall,
    question: Question,
  ): Promise<readonly string[] | undefined> {
    const { title, subject, detail, seconds, parts, notes, like } = question;
    if (like?.length && like.every((kind) => this.#likes.get(call.session)?.has(kind))) return;
    const id = randomName(6);
    const request = {
      id,
      session: call.session,
      tool: call.name,
      title,
      ...subject && { subject },
      detail,
      ...parts && { parts, notes },
      ...like && { like },
      expiresAt: Date.now() + seconds * 1000,
    };
    const over = new AbortController();
    let refusal = "The operator said no";
    let given = "";
    const answered = new Promise<Approval | readonly string[]>((resolve) => {
      const answer = (granted: Approval | readonly string[], reason?: string) => {
        if (reason) given = `\nNote from the operator: ${visibleLines(reason)}`;
        resolve(granted);
      };
      this.#waiting.set(id, { request, answer });
      const ask = async () => {
        const granted = await (call.approve ?? this.#approver)?.(request, { signal: over.signal });
        if (granted !== undefined) return answer(granted === "like" ? granted : granted === true);
        call.progress({
          message: `Waiting for the operator, who answers with: weir approve ${id}`,
        });
      };
      ask().catch((error) => {
        refusal = `The operator could not be asked (${messageOf(error)})`;
        answer(false);
      });
    });
    const granted = await within(answered, seconds * 1000, call.signal);
    this.#waiting.delete(id);
    over.abort();
    stopIfAborted(call.signal);
    if (granted === "like" && like) {
      this.#likes.set(call.session, new Set([...this.#likes.get(call.session) ?? [], ...like]));
    }
    if (granted) return typeof granted === "object" ? granted : undefined;
    const reason = granted === false
      ? refusal
      : `The operator did not answer in ${count(seconds, "second")}`;
    throw new WeirError(
      "refused",
      `${reason}, so nothing was done. The question was: ${title}${given}`,
    );
  }

  /** The waiting requests, oldest first. */
  list(): ApprovalRequest[] {
    return Array.from(this.#waiting.values(), ({ request }) => request);
  }

  /** Answers one, as a whole or with the ids of the parts to grant. The model reads the `reason` for a no. Throws a `refused` error when it is no longer waiting. */
  answer(id: string, granted: Approval | readonly string[], reason?: string): ApprovalRequest {
    const waiting = this.#waiting.get(id);
    if (!waiting) {
      throw new WeirError("refused", `No request ${quoted(id)} is waiting. It may have expired.`);
    }
    if (typeof granted === "object") checkParts(waiting.request, granted);
    if (granted === "like" && !waiting.request.like) {
      const advice = "Approve it without --like, or deny it";
      throw new WeirError(
        "usage",
        `Request ${quoted(id)} is of a kind that always asks. ${advice}.`,
      );
    }
    this.#waiting.delete(id);
    waiting.answer(granted, reason);
    return waiting.request;
  }
}

function checkParts({ id, parts = [] }: ApprovalRequest, granted: readonly string[]): void {
  const known = new Set(parts.map((part) => part.id));
  const unknown = granted.length === 0 ? "" : granted.find((part) => !known.has(part));
  if (unknown === undefined) return;
  throw new WeirError("usage", `Request ${quoted(id)} has no part ${quoted(unknown)}.`);
}

const USAGE = "[ID [--deny [MESSAGE] | --like | --only PART…]]";

export function approveCommand(approvals: Approvals): SlashCommand {
  return {
    name: "approve",
    summary: `${USAGE}: list what waits for your approval, or answer one request`,
    run(args) {
      const words = args.split(/\s+/).filter(Boolean);
      if (words.length === 0) {
        const requests = approvals.list();
        const shown = requests.map(({ id, title, detail }) => `[${id}] ${title}\n${detail}`);
        const text = shown.join("\n\n");
        return { text: text || "Nothing is waiting for approval.", data: { requests } };
      }
      if (words[1] === "--only") {
        const only = [...new Set(words.slice(2))];
        const { id, title, parts = [] } = approvals.answer(words[0], only);
        const text = `Approved ${only.length} of ${parts.length}: ${title}`;
        return { text, data: { id, granted: true, only } };
      }
      if (words.length === 2 && words.includes("--like")) {
        const named = words.find((word) => word !== "--like") ?? "";
        const { id, title, like = [] } = approvals.answer(named, "like");
        const text = `Approved: ${title}\nThat agent will not ask again for: ${like.join(", ")}`;
        return { text, data: { id, granted: true, like } };
      }
      const [, named, reason] = /^(\S+)\s+--deny(?:\s+([^]+))?$/.exec(args) ??
        /^--deny\s+(\S+)(?:\s+([^]+))?$/.exec(args) ?? [];
      const granted = named === undefined;
      if (granted && (words.length !== 1 || words[0] === "--deny")) {
        throw new WeirError("usage", `Usage: /approve ${USAGE}`);
      }
      const { id, title } = approvals.answer(named ?? words[0], granted, reason);
      return { text: `${granted ? "Approved" : "Denied"}: ${title}`, data: { id, granted } };
    },
  };
}
