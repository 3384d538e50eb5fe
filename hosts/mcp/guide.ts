/** What the server tells a model about Weir, beyond each tool's own description. */
import * as v from "valibot";
import { answerOf, type Result } from "../../core/result.ts";
import { defineTool, type Tool, type ToolDescription } from "../../core/tool.ts";

/** Each paragraph is given if the tool that it is filed under is served. Hosts cut the whole at 2 KB. */
const PARAGRAPHS = {
  sluice_run:
    `Work on this project through these tools. They act on a staged copy, and the person's real folder changes only when changes are applied. Run commands with sluice_run, and use sluice_read, sluice_write and sluice_edit for files. Other tools see the real folder, without your staged edits, so search with sluice_run too.

When the work is done, read sluice_diff, and land it with sluice_apply, or your commits with sluice_land. A command whose effect a copy cannot contain, such as an install or a push, is held: repeat it with allow: true only if the task needs that effect. Some calls wait for the person's approval. Do not work around a no.`,
  job_wait:
    "A slow call answers with its output so far and a job id, and goes on. job_wait reads more, and job_stop ends it. Start a dev server that way.",
  weir_help:
    "A message from the operator in place of a result comes from the person: follow it. weir_help explains each part of Weir.",
};

export function instructionsFor(tools: readonly ToolDescription[]): string {
  return Object.entries(PARAGRAPHS)
    .filter(([tool]) => tools.some(({ name }) => name === tool))
    .map(([, text]) => text).join("\n\n");
}

/** The cells' help pages as a tool, since not every host shows a model resources. */
export function helpTool(command: (line: string) => Promise<Result>): Tool {
  return defineTool({
    name: "weir_help",
    description: "Read the help page of one part of Weir. With no topic, list the topics.",
    input: v.strictObject({ topic: v.optional(v.string(), "") }),
    annotations: { readOnlyHint: true, idempotentHint: true, openWorldHint: false },
    async run({ topic }) {
      const answer = answerOf(await command(`/help ${topic}`));
      if (topic.trim() !== "") return answer;
      const { topics } = answer.data as { topics: string[] };
      return `The topics are: ${topics.join(", ") || "none"}.`;
    },
  });
}
