/** A request for approval as an MCP form, and the form's answer as a yes or a no. */
import type { ElicitRequestFormParams } from "@modelcontextprotocol/server";
import type { Approval, ApprovalRequest } from "../../core/approvals.ts";
import { clip } from "../../core/process/text_window.ts";
import { MODEL_LIMIT, shorten } from "../../core/text.ts";

/** Claude Code shows only three lines, so those say what is asked, and where the rest is. */
function messageFor({ id, title, subject, detail }: ApprovalRequest): string {
  const lines = (subject ?? detail).split("\n");
  const size = subject && lines.length > 1 ? `(${lines.length} lines) ` : "";
  const cut = detail.length > MODEL_LIMIT ? "\n\nThis is not all of it." : "";
  return [
    size + shorten(lines.join(" ⏎ "), 1000),
    title,
    `"weir approve" in a terminal shows the whole of request ${id}.`,
    "",
    clip(detail, MODEL_LIMIT) + cut,
  ].join("\n");
}

export function formFor(request: ApprovalRequest): ElicitRequestFormParams {
  const { like } = request;
  const properties: ElicitRequestFormParams["requestedSchema"]["properties"] = {
    approve: { type: "boolean", title: "Approve, this once", default: false },
  };
  if (like) {
    const title = `And do not ask again, while this agent is connected, for: ${like.join(", ")}`;
    properties.like = { type: "boolean", title, default: false };
  }
  return {
    mode: "form",
    message: messageFor(request),
    // A host that runs unattended may accept a form that has no fields, so a yes must be filled in.
    requestedSchema: {
      type: "object",
      properties,
      required: ["approve"],
    },
  };
}

/** Returns undefined for a cancelled form, which is what a host sends when it has nobody to ask. */
export function approvalIn(response: unknown): Approval | undefined {
  const { action, content } = Object(response);
  if (action === "cancel") return undefined;
  if (action !== "accept" || content?.approve !== true) return false;
  return content.like === true ? "like" : true;
}

/** Whether a client with these capabilities shows forms. One that names no mode does. */
export function showsForms(capabilities: unknown): boolean {
  const { elicitation } = Object(capabilities);
  return Boolean(elicitation && (elicitation.form || !elicitation.url));
}
