import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { sleep } from "../../../core/wait.ts";
import { assertEquals, assertMatch } from "../../support/assert.js";
import { cliProject, THIRTY } from "../../support/cli.js";
import { assertIncludes, until } from "../../support/expect.js";
import { connect, jobIn, PROTOCOLS } from "../../support/mcp.js";
import { test } from "../../support/testing.js";

const OPERATOR = ["--approval", "operator"];
const YES = { action: "accept", content: { approve: true } };

const nextRequest = (project) => until(async () => (await project.json(["approve"])).requests[0]);

/** Read, edit, run, a held command, approval, review and a partial apply. `asked` takes each question and says yes. */
async function wholeTask(project, agent, asked) {
  const { call } = agent;
  assertIncludes((await call("sluice_read", { path: "a.txt" })).text, "line 15");
  for (const [from, to] of [["line 2\n", "line two\n"], ["line 28\n", "line last\n"]]) {
    await call("sluice_edit", { path: "a.txt", old_string: from, new_string: to });
  }
  assertEquals(
    (await call("sluice_run", { command: "grep two a.txt" })).text.split("\n")[0],
    "line two",
  );

  const outside = join(project.root, "outside");
  const command = `echo once >> ${outside}`;
  const held = await call("sluice_run", { command });
  assertEquals([held.isError, fs.existsSync(outside)], [true, false]);
  assertIncludes(held.text, "NOT CONTAINED");
  const [allowed, question] = await Promise.all([
    call("sluice_run", { command, allow: true }),
    asked(),
  ]);
  assertIncludes(question, command);
  assertEquals([allowed.isError, fs.readFileSync(outside, "utf8")], [false, "once\n"]);

  assertMatch((await call("sluice_diff")).text, /\+line two[^]*\+line last/);
  assertEquals(project.read("a.txt"), THIRTY);
  const [applied, shown] = await Promise.all([call("sluice_apply", { selection: "2" }), asked()]);
  assertEquals([shown.includes("+line last"), shown.includes("+line two")], [true, false]);
  assertEquals([applied.isError, project.read("a.txt")], [
    false,
    THIRTY.replace("line 28", "line last"),
  ]);
  assertEquals(agent.faults, []);
}

for (const protocol of Object.keys(PROTOCOLS)) {
  test(`a whole task, approved by elicitation, on protocol ${protocol}`, async () => {
    await using project = cliProject({ "a.txt": THIRTY });
    const questions = [];
    const elicit = ({ message }) => (questions.push(message), YES);
    await using agent = await connect(project, { protocol, elicit, args: OPERATOR });
    assertEquals(agent.client.getNegotiatedProtocolVersion(), protocol);
    await wholeTask(project, agent, () => until(() => questions.shift()));
  });

  test(`a whole task, approved by weir approve, on protocol ${protocol}`, async () => {
    await using project = cliProject({ "a.txt": THIRTY });
    await using agent = await connect(project, { protocol, args: OPERATOR });
    await wholeTask(project, agent, async () => {
      const { id, detail } = await nextRequest(project);
      assertEquals((await project.weir(["approve", id])).status, 0);
      assertEquals((await project.weir(["approve", id])).status, 1);
      return detail;
    });
  });

  test(`only a filled-in yes grants a request, on protocol ${protocol}`, async () => {
    await using project = cliProject();
    const answers = [
      { action: "decline" },
      { action: "accept", content: { approve: false } },
      { action: "accept" },
    ];
    const elicit = () => answers.shift();
    await using agent = await connect(project, { protocol, elicit, args: OPERATOR });
    await agent.call("sluice_write", { path: "a", content: "a" });
    while (answers.length > 0) {
      assertIncludes((await agent.call("sluice_apply", { selection: "all" })).text, "said no");
    }
    assertEquals(project.has("a"), false);
  });

  test(`a cancelled form is no answer, so weir approve can give one, on protocol ${protocol}`, async () => {
    await using project = cliProject();
    const messages = [];
    const elicit = ({ message }) => (messages.push(message), { action: "cancel" });
    await using agent = await connect(project, { protocol, elicit, args: OPERATOR });
    await agent.call("sluice_write", { path: "a.txt", content: "a" });
    const applying = agent.call("sluice_apply", { selection: "all" });
    await until(() => messages.length > 0);
    await project.weir(["approve", (await nextRequest(project)).id]);
    assertEquals([(await applying).isError, project.has("a.txt")], [false, true]);
    assertEquals(messages[0].split("\n")[0], "a.txt");
  });

  test(`a yes that comes after the request has expired grants nothing, on protocol ${protocol}`, async () => {
    await using project = cliProject({}, {
      sluice: { approval: "operator", approval_seconds: 0.2 },
    });
    const elicit = async () => {
      await until(async () => (await project.json(["approve"])).requests.length === 0);
      return YES;
    };
    await using agent = await connect(project, { protocol, elicit });
    await agent.call("sluice_write", { path: "a", content: "a" });
    assertIncludes((await agent.call("sluice_apply", { selection: "all" })).text, "did not answer");
    assertEquals(project.has("a"), false);
  });

  test(`a yes still counts after the call has become a job, on protocol ${protocol}`, async () => {
    await using project = cliProject({}, { mcp: { answer_seconds: 0.5 } });
    await project.weir(["run", "touch a"]);
    const elicit = () => sleep(700).then(() => YES);
    await using agent = await connect(project, { protocol, elicit, args: OPERATOR });
    let result = await agent.call("sluice_apply", { selection: "all" });
    while (result.text.includes("still running")) {
      result = await agent.call("job_wait", { id: jobIn(result.text) });
    }
    assertEquals([result.isError, project.has("a")], [false, true]);
  });
}

test("a job that waits for the person says so, each time that it is waited for", async () => {
  await using project = cliProject({}, { mcp: { answer_seconds: 0.1 } });
  await project.weir(["run", "touch a"]);
  await using agent = await connect(project, { args: OPERATOR });
  const { text } = await agent.call("sluice_apply", { selection: "all" });
  const { id } = await nextRequest(project);
  for (let round = 0; round < 2; round++) {
    assertIncludes((await agent.call("job_wait", { id: jobIn(text) })).text, `weir approve ${id}`);
  }
});

test("weir approve --deny says no, and withdraws the form", async () => {
  await using project = cliProject();
  let form;
  const elicit = (_, { mcpReq }) => new Promise(() => form = mcpReq.signal);
  await using agent = await connect(project, { elicit, args: OPERATOR });
  await agent.call("sluice_write", { path: "a", content: "a" });
  const applying = agent.call("sluice_apply", { selection: "all" });
  const { id } = await nextRequest(project);
  assertIncludes((await project.weir(["approve"])).stdout, `[${id}]`);
  await project.weir(["approve", id, "--deny"]);
  assertEquals([(await applying).isError, project.has("a")], [true, false]);
  await until(() => form.aborted);
});
