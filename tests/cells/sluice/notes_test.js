import { toolBreak } from "../../../mod.ts";
import { assert, assertEquals, assertNotMatch } from "../../support/assert.js";
import { assertIncludes, failure, until } from "../../support/expect.js";
import { project } from "../../support/project.js";
import { test } from "../../support/testing.js";

const run = (weir, how) => weir.call("sluice_run", { command: "true" }, how);

test("a note waits with the stage, and reaches the agent once, with its next result of any kind", async () => {
  await using p = await project({});
  await p.cell.note("before there is a stage");
  assertEquals((await p.weir.command("/sluice note use tabs\x1b[2J\nplease")).data, { waiting: 2 });
  await p.weir.close();

  const [agent, other] = [await p.open(), await p.open({ stage: "other" })];
  for (const result of [await run(other), await run(agent, { operator: true })]) {
    assertNotMatch(result.text, /Note/);
  }
  const { text, data } = await agent.call("sluice_read", { path: "missing" });
  assertEquals(data.messages, [
    "Note from the operator: before there is a stage",
    "Note from the operator: use tabs\\x1b[2J\nplease",
  ]);
  assertEquals(text, `${data.error.message}\n\n${data.messages.join("\n")}`);
  assertNotMatch((await run(agent)).text, /Note/);
});

test("of calls that end at once, one gets the note", async () => {
  await using p = await project({});
  const weirs = [p, await p.open(), await p.open()];
  await p.cell.note("only once");
  const results = await Promise.all([...weirs, ...weirs].map((weir) => run(weir)));
  assertEquals(results.filter(({ text }) => text.includes("only once")).length, 1);
});

test("a result that nobody reads takes no note, and a broken call's does", async () => {
  await using p = await project({}, { cells: [toolBreak()] });
  await p.sh("true");
  await p.cell.note("keep me");
  await run(p, { signal: AbortSignal.abort() });
  await p.weir.callWithin(0, "sluice_run", { command: "sleep 0.1" });
  await p.weir.jobs.list()[0].done;
  const stalled = p.call("sluice_run", { command: "sleep 60" });
  await until(async () => !(await p.weir.command("/break --now stop")).isError);
  assertIncludes((await stalled).text, "keep me");
});

test("an empty or endless note is refused", async () => {
  await using p = await project({});
  assertIncludes((await failure(() => p.cell.note(" \n"))).message, "it is empty");
  assertIncludes(
    (await failure(() => p.cell.note("x".repeat(4001)))).message,
    "over 4,000 characters",
  );
});

test("the reason for a denial is in the refusal", async () => {
  await using p = await project({}, { approval: "operator" });
  await p.sh("echo 1 > a");
  const asking = p.apply("all");
  const { id } = await until(() => p.weir.approvals.list()[0]);
  assert(!(await p.weir.command(`/approve ${id} --deny add a  test --like this`)).isError);
  assertIncludes((await asking).text, "\nNote from the operator: add a  test --like this");
  assertNotMatch((await run(p)).text, /Note/);
});

test("the agent is told what the person applied, dropped and rewound, and not what it did itself", async () => {
  await using p = await project({});
  const person = await p.open();
  await person.call("sluice_run", { command: "echo 0 > early" }, { operator: true });
  await person.cell.apply("all");
  await p.sh("echo 1 > a; echo 22 > b; echo 333 > c; echo 4444 > d");
  assertEquals((await p.apply("d")).data.messages, undefined);
  await person.cell.apply("a");
  await person.cell.discard("b");
  await person.cell.rewind(1);
  assertEquals((await run(p)).data.messages, [
    "Since your last call, the operator applied: a.",
    "Since your last call, the operator discarded: b.",
    "Since your last call, the operator rewound to step 1: c.",
  ]);
  assertEquals(p.cell.takeNotes(), []);
});
