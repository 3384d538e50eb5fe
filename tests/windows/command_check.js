// The command, the MCP server and the outside programs, as a person on Windows uses them.
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { assertEquals, assertMatch } from "../support/assert.js";
import { cliProject, THIRTY } from "../support/cli.js";
import { assertIncludes } from "../support/expect.js";
import { connect } from "../support/mcp.js";
import { standIn, test } from "./windows.js";

test("a change is run, reviewed, applied and undone, and keeps its line ends", async () => {
  const original = THIRTY.replaceAll("\n", "\r\n");
  await using p = cliProject({ "src/a.txt": original });
  await p.weir(["run", String.raw`printf 'last\r\n' >> src/a.txt; echo new > b.txt`]);
  assertEquals(p.read("src/a.txt"), original);
  assertIncludes((await p.weir(["diff"])).stdout, "+last");
  assertEquals((await p.weir(["apply", "all"])).status, 0);
  assertEquals([p.read("src/a.txt"), p.read("b.txt")], [`${original}last\r\n`, "new\n"]);
  assertEquals((await p.weir(["undo"])).status, 0);
  assertEquals([p.read("src/a.txt"), p.has("b.txt")], [original, false]);
  assertEquals((await p.weir(["discard"])).status, 0);
});

test("the MCP server says that its shell is bash, and runs and reviews a line", async () => {
  await using p = cliProject();
  await using agent = await connect(p);
  const { tools } = await agent.client.listTools();
  assertMatch(tools.find(({ name }) => name === "sluice_run").description, /\bbash\b/);
  await agent.call("sluice_run", { command: "echo hello > a.txt" });
  assertIncludes((await agent.call("sluice_diff")).text, "+hello");
  assertEquals([agent.faults, p.has("a.txt")], [[], false]);
});

test("rtk.exe is asked for a rewrite, and bash can start it", async () => {
  await using p = cliProject();
  const { binary, env } = standIn(p.root, "rtk");
  configure(p, "rtk-backends", { binary, timeout_seconds: 60 });
  await using agent = await connect(p, { env: { ...p.env, ...env } });
  assertIncludes(
    (await agent.call("sluice_run", { command: "git status" })).text,
    "[compact] git status",
  );
});

test("wslc.exe is given the stage as a mount, and the line whole", async () => {
  await using p = cliProject({}, { sluice: { isolation: "wslc" } });
  const { binary, env } = standIn(p.root, "wslc");
  configure(p, "wslc", { binary, image: "alpine" });
  const line = String.raw`echo "a\\b" '%PATH%' \"`;
  const { status, stderr } = await p.weir(["run", line], { env });
  assertEquals(status, 0, stderr);
  await p.weir(["diff"], { env });
  await p.weir(["apply", "all"], { env });
  assertEquals(p.read("line.txt"), line);
});

function configure(p, section, settings) {
  const file = join(p.home, "config.jsonc");
  const sections = JSON.parse(fs.readFileSync(file, "utf8"));
  fs.writeFileSync(file, JSON.stringify({ ...sections, [section]: settings }));
}
