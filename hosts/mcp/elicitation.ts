/** A request for approval as an MCP form, and the form's answer as a yes or a no. */
import type { ElicitRequestFormParams } from "@modelcontextprotocol/server";
import type { Approval, ApprovalRequest } from "../../core/approvals.ts";
import { clip } from "../../core/process/text_window.ts";
import { MODEL_LIMIT } from "../../core/text.ts";

export function formFor({ id, title, detail, like }: ApprovalRequest): ElicitRequestFormParams {
  const cut = detail.length > MODEL_LIMIT
    ? `\n\nThis is not all of it. "weir approve" in a terminal shows the whole of request ${id}.`
    : "";
  const properties: ElicitRequestFormParams["requestedSchema"]["properties"] = {
    approve: { type: "boolean", title: "Approve, this once", default: false },
  };
  if (like) {
    const title = `And do not ask again, while this agent is connected, for: ${like.join(", ")}`;
    properties.like = { type: "boolean", title, default: false };
  }
  return {
    mode: "form",
    message: `${title}\n\n${clip(detail, MODEL_LIMIT)}${cut}`,
    // A host that runs unattended may accept a form that has no fields, so a yes must be filled in.
    requestedSchema: {
      type: "object",
      properties,
      required: ["approve"],
    },
  };
}

export function approvalIn(response: unknown): Approval {
  const { action, content } = Object(response);
  if (action !== "accept" || content?.approve !== true) return false;
  return content.like === true ? "like" : true;
}

/** Whether a client with these capabilities shows forms. One that names no mode does. */
export function showsForms(capabilities: unknown): boolean {
  const { elicitation } = Object(capabilities);
  return Boolean(elicitation && (elicitation.form || !elicitation.url));
}
