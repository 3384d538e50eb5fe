// A call that waits for another process's lock says so, in the terminal and over MCP.
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { assertEquals } from "../support/assert.js";
import { cliProject } from "../support/cli.js";
import { assertIncludes, slowTest as test, until } from "../support/expect.js";
import { connect } from "../support/mcp.js";
import { startModule } from "../support/processes.js";

/** Creates the project's stage, and starts a process that holds its lock, as in the middle of an apply. */
async function lockStage(project) {
  await project.weir(["run", "touch a"]);
  const { tree } = await project.json(["status"]);
  const lock = join(tree, "../../../lock");
  const holder = startModule(new URL("../core/other_process.js", import.meta.url), ["lock", lock]);
  await holder.printed("ready");
  fs.mkdirSync(join(lock, "../journal"));
  return holder;
}

test("weir diff names the process that it waits for, and goes on when that one dies", async () => {
  await using project = cliProject();
  await using holder = await lockStage(project);
  const diff = project.start(["diff", "--json"]);
  let remarks = "";
  diff.child.stderr.on("data", (text) => remarks += text);
  await until(() => remarks.includes(`Waiting for process ${holder.pid} (apply)`));
  await holder.kill();
  assertEquals(JSON.parse((await diff.ended).stdout).changes.map(({ path }) => path), ["a"]);
});

test("an MCP call reports the process that it waits for as progress", async () => {
  await using project = cliProject();
  await using holder = await lockStage(project);
  await using agent = await connect(project);
  const messages = [];
  const onprogress = ({ message }) => messages.push(message);
  const diff = agent.call("sluice_diff", {}, { onprogress });
  await until(() => messages.join().includes(`Waiting for process ${holder.pid}`));
  await holder.kill();
  assertIncludes((await diff).text, "create");
});
