import { assertEquals, assertMatch, assertNotMatch } from "../../support/assert.js";
import { cliProject } from "../../support/cli.js";
import { assertIncludes, until } from "../../support/expect.js";
import { connect } from "../../support/mcp.js";
import { test } from "../../support/testing.js";

test("steps are listed, shown, applied and rewound from the command line", async () => {
  await using project = cliProject();
  for (const line of ["echo one > a", "echo two > b", "rm a"]) await project.weir(["run", line]);
  const text = async (...args) => (await project.weir(args)).stdout;
  assertEquals(
    (await project.json(["steps"])).steps.map(({ number, paths }) => [number, ...paths]),
    [[1, "a"], [2, "b"], [3, "a"]],
  );
  const gone = await text("diff", "--step", "1");
  assertMatch(gone, /\[-\] create[^]*\+one/);
  assertNotMatch(gone, /weir apply|landed yet/);
  assertIncludes(await text("rewind", "2"), "to the state after step 2");
  assertMatch(await text("diff"), /── b [^]*\(step 2\)/);
  await text("apply", "step:2");
  assertEquals([project.has("a"), project.read("b")], [false, "two\n"]);
  for (const args of [["rewind", "two"], ["diff", "--step", "1.5"], ["rewind", "99"]]) {
    const { status, stderr } = await project.weir(args);
    assertEquals([status, stderr.includes(args.at(-1))], [2, true]);
  }
});

test("a note, and the reason for a no, reach the agent", async () => {
  await using project = cliProject();
  await using agent = await connect(project, { args: ["--approval", "operator"] });
  await agent.call("sluice_write", { path: "a", content: "1\n" });
  await project.weir(["note", "use", "tabs"]);
  assertIncludes((await agent.call("sluice_diff")).text, "use tabs");
  const applying = agent.call("sluice_apply", { selection: "all" });
  const { id } = await until(async () => (await project.json(["approve"])).requests[0]);
  assertEquals((await project.weir(["approve", id, "not yet"])).status, 2);
  await project.weir(["approve", id, "--deny", "not yet"]);
  assertIncludes((await applying).text, "not yet");
});
