/** What the person is told before the host gets the terminal. */
import { join } from "../../core/std/path.ts";
import { listFirst, quoted } from "../../core/text.ts";
import type { AgentHost, Launch, Shims } from "./agent_host.ts";
import { textIn } from "./settings_files.ts";

/** How `weir setup` starts the MCP server, in JSON and in TOML. */
const REGISTERED = /"mcp",\s*"--approval",\s*"operator"/;

export function describeStart(
  { title, projectSettings }: AgentHost,
  { runtime, confined, workspace, tree }: Launch,
  shims: Shims,
  unreviewed: readonly string[],
): string[] {
  const notices = [`${title} works in the stage. Nothing lands until you apply it.`];
  if (!confined) {
    notices.push(
      `The stage is a plain copy, at ${tree}. Conversations belong to that folder, not to the project's.`,
      shims.line
        ? "A copy is no sandbox: a script can still write outside it, read your secrets and reach Weir."
        : `${title} runs its commands itself, under its own sandbox settings. So rtk, jobs and break do not apply, ` +
          "the gate depends on a hook, and it cannot see what is typed into an open shell.",
    );
  }
  if (unreviewed.length > 0) {
    const effect = confined ? `${title} gets the real version, read-only` : `${title} will obey it`;
    notices.push(`The stage differs from the project in ${listFirst(unreviewed)}. ${effect}.`);
  }
  const registration = projectSettings
    .find((name) => REGISTERED.test(textIn(runtime, join(workspace, name)) ?? ""));
  if (registration) {
    notices.push(
      `${quoted(registration)} shows that "weir setup" has turned off ${title}'s own tools here. ` +
        'Take out what it added: "weir agent" needs those tools, and no MCP server.',
    );
  }
  return notices;
}
