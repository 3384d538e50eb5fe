/** What the person is told before the host gets the terminal. */
import { join } from "../../core/std/path.ts";
import { listFirst, quoted } from "../../core/text.ts";
import type { AgentHost, Launch, Shims } from "./agent_host.ts";
import { textIn } from "./settings_files.ts";

/** How `weir setup` starts the MCP server, in JSON and in TOML. */
const REGISTERED = /"mcp",\s*"--approval",\s*"operator"/;

/** What the host would take from the stage. */
export interface FromStage {
  /** Its settings files that differ from the project's. */
  unreviewed: readonly string[];
  /** The host's own program, or its runtime. */
  programs: readonly string[];
}

export function describeStart(
  { title, projectSettings, withinReach }: AgentHost,
  { runtime, confined, workspace, tree }: Launch,
  shims: Shims,
  { unreviewed, programs }: FromStage,
): string[] {
  const notices = [`${title} works in the stage. Nothing lands until you apply it.`];
  if (confined) {
    notices.push(`The stage's code can reach Weir only if it is run by ${withinReach}.`);
  } else {
    notices.push(
      `The stage is a plain copy, at ${tree}. Conversations belong to that folder, not to the project's.`,
      `A copy is no sandbox: ${
        shims.line ? "a script, " : ""
      }a hook or an MCP server can still write outside it, ` +
        `read your secrets, change ${title}'s settings, and reach Weir to approve its own call.`,
    );
  }
  if (!shims.line) {
    notices.push(
      `${title} runs its commands itself, and only its own sandbox settings confine a script. So rtk, jobs and break ` +
        "do not apply, the gate depends on a hook, and it cannot see a line that you type with !, or what is typed into an open shell.",
    );
  }
  if (programs.length > 0) {
    notices.push(
      `${title} starts from ${
        listFirst(programs)
      }, which a command can replace, and so reach Weir. ` +
        "Install it outside the project and /tmp.",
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
