import { helpTool } from "../../mcp/guide.ts";
import { serveMcp } from "../../mcp/server.ts";
import { mcpSettings } from "../../mcp/settings.ts";
import type { Invocation, Outcome } from "../invocation.ts";
import { open, USUAL_CELLS } from "../open.ts";

export async function mcp(invocation: Invocation): Promise<Outcome> {
  const { screen, signal, host, interrupts } = invocation;
  const tools = [helpTool((line) => opened.weir.command(line))];
  await using opened = await open(invocation, { cells: USUAL_CELLS, reachable: true, tools });
  const settings = mcpSettings(opened.settings.config);
  if (host.isTerminal("stdin")) {
    screen.remark('This is an MCP server, for an agent to start. See "weir setup --help".');
  }
  await serveMcp(opened.weir, { ...settings, signal, log: (text) => screen.remark(text) });
  return { status: interrupts.status };
}
