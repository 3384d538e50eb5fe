/**
 * Serves the tools of a Weir over MCP, so that a program can offer its own cells to any agent.
 *
 * @example
 * ```ts ignore
 * import { createWeir, sluice } from "@weir/cells";
 * import { serveMcp } from "@weir/cells/mcp";
 *
 * await using weir = await createWeir({ cells: [sluice({ workspace: "." })], reachable: true });
 * await serveMcp(weir);
 * ```
 *
 * @module
 */
export { type McpOptions, serveMcp } from "./server.ts";
