// Whether an MCP server's memory levels off. It rises at first, while V8 sizes its heap.
import { spawnSync } from "node:child_process";
import { cliProject } from "../support/cli.js";
import { connect } from "../support/mcp.js";

const CALLS = { warm: 3000, all: 9000 };

export default async function () {
  await using project = cliProject({ read: "a line\n".repeat(100) });
  await using agent = await connect(project);
  const round = (number) => [
    ["sluice_run", { command: `echo ${number} > ran; seq 300` }],
    ["sluice_read", { path: "read" }],
    ["sluice_write", { path: "written", content: `${number}\n` }],
    ["sluice_diff"],
    ["sluice_apply", { selection: "all" }],
  ];
  let made = 0;
  async function megabytesAfter(calls) {
    while (made < calls) {
      for (const call of round(made)) {
        const { isError, text } = await agent.call(...call);
        if (isError) throw new Error(text);
        made++;
      }
    }
    const pid = String(agent.client.transport.pid);
    return Number(String(spawnSync("ps", ["-o", "rss=", "-p", pid]).stdout)) / 1024;
  }
  const [warm, all] = [await megabytesAfter(CALLS.warm), await megabytesAfter(CALLS.all)];
  return [{
    work: `Memory of \`weir mcp\` after ${CALLS.all} calls`,
    weir: `${all.toFixed(0)} MB`,
    peer: `${warm.toFixed(0)} MB, after ${CALLS.warm}`,
    ratio: (all / warm).toFixed(2),
    target: "at most 1.1",
    met: all <= 1.1 * warm,
  }];
}
