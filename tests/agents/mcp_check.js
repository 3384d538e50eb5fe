// What `weir setup` writes, in the real hosts.
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { assertEquals } from "../support/assert.js";
import { assertIncludes } from "../support/expect.js";
import { writeFiles } from "../support/folder.js";
import { test } from "../support/testing.js";
import { agentProject, until } from "./agent_project.js";
import { CHOSEN } from "./hosts.js";

/** How each host names a tool of Weir's, and the tools of its own that must be gone. */
const CLIENTS = {
  claude: {
    call: (tool) => ({ name: `mcp__weir__${tool}` }),
    gone: ["Bash", "Write", "Read", "Grep", "Glob"],
  },
  codex: { call: (name) => ({ name, namespace: "mcp__weir" }), gone: ["exec_command"] },
  opencode: {
    call: (tool) => ({ name: `weir_${tool}` }),
    gone: ["bash", "write", "read", "grep", "glob"],
  },
  pi: { call: (tool) => ({ name: `mcp__weir__${tool}` }), gone: ["bash", "write", "read"] },
};

for (const name of CHOSEN.filter((name) => name in CLIENTS)) {
  test(`${name}: after setup it has Weir's tools for its own, and weir approve answers for it`, async () => {
    await using project = await agentProject(name);
    const { home, workspace, env, weir, json } = project;
    writeFiles(home, {
      // A host may start its servers with few variables.
      ".cache/deno": { link: env.DENO_DIR },
      ".pi/agent/trust.json": JSON.stringify({ [workspace]: true }),
    });
    assertEquals((await weir("setup", name, "--write")).status, 0);
    const { call, gone } = CLIENTS[name];
    let approving;
    const approve = async () =>
      weir("approve", (await until(async () => (await json("approve")).requests[0])).id);
    const { results } = await project.plain([
      { ...call("sluice_run"), input: { command: "echo made | tee made.txt" } },
      {
        ...call("sluice_apply"),
        input: { selection: "all" },
        before: () => void (approving = approve()),
      },
    ]);
    assertIncludes(results[0], "made");
    assertIncludes(results[1], "Applied");
    await approving;
    assertEquals(fs.readFileSync(join(workspace, "made.txt"), "utf8"), "made\n");
    const offered = JSON.parse(project.model.lastRequest).tools.map((tool) =>
      (tool.function ?? tool).name
    );
    assertEquals(offered.filter((tool) => gone.includes(tool)), []);
  });
}
