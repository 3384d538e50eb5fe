import fs from "node:fs";
import { decode } from "../../../core/text.ts";
import { toolBreak } from "../../../mod.ts";
import { assert, assertEquals, assertMatch } from "../../support/assert.js";
import { bubblewrapMissing, testNeeding } from "../../support/containers.js";
import { assertIncludes, until } from "../../support/expect.js";
import { isRunning } from "../../support/processes.js";
import { project } from "../../support/project.js";
import { test } from "../../support/testing.js";

/** Starts a line, breaks it once it has printed, and gives its result. */
async function broken(app, command) {
  let output = "";
  const onOutput = (bytes) => void (output += decode(bytes));
  const running = app.call("sluice_run", { command }, { onOutput });
  await until(() => output);
  await app.weir.command("/break --now use the small suite");
  return await running;
}

test("a broken run ends a child that ignores TERM, and its writes stay for review", async () => {
  await using app = await project({ "a.txt": "old\n" }, { cells: [toolBreak()] });
  const { text, data } = await broken(
    app,
    "echo new > a.txt; (trap '' TERM; exec sh -c 'echo $$ in $PWD; exec sleep 300') & wait; touch late",
  );
  assertMatch(text, /^The operator says: use the small suite\n[^]*Do not retry the same call/);
  assertIncludes(data.output, ` in ${app.workspace}\n`);
  await until(() => !isRunning(parseInt(data.output)));
  assertEquals([await app.changes(), app.read("a.txt")], [["1 hunk a.txt"], "old\n"]);
});

testNeeding(bubblewrapMissing())("a break reaches the processes inside a sandbox", async () => {
  await using app = await project({}, { cells: [toolBreak()], isolation: "bubblewrap" });
  const beat = "(trap '' TERM; while echo . >> beats; do echo on; sleep 0.01; done) & wait";
  assertEquals((await broken(app, beat)).data.error.kind, "broken");
  const beats = `${await app.tree()}/beats`;
  await until(async () => {
    const { size } = fs.statSync(beats);
    await new Promise((resolve) => setTimeout(resolve, 100));
    return fs.statSync(beats).size === size;
  });
  assertEquals(await app.changes(), ["1 create beats"]);
});

test("an apply that has begun to write is let finish, and the note says so", async () => {
  await using app = await project({}, { cells: [toolBreak({ interrupt: true })] });
  await app.sh("for n in $(seq 100); do echo $n > $n.txt; done");
  const applying = app.apply("all");
  const landed = () => fs.readdirSync(app.workspace).filter((name) => /^\d+\.txt$/.test(name));
  while (fs.readdirSync(app.workspace).length === 0) await new Promise(setImmediate);
  assert(landed().length < 100, "the apply is part way through");
  assertMatch((await app.weir.command("/break")).text, /cannot be left half done/);
  const { text, data } = await applying;
  assertIncludes(text, "It was let finish, so what it did stands.");
  assertEquals([data.result.applied.length, landed().length], [100, 100]);
});

test("an apply broken before it writes lands nothing, and the note says so", async () => {
  await using app = await project({}, { cells: [toolBreak()] });
  await app.sh("touch new");
  const applying = app.apply("all");
  await app.weir.command("/break --now");
  assertEquals([(await applying).data.outcome, app.exists("new")], ["stopped", false]);
  assertEquals(await app.changes(), ["1 create new"]);
});

test("a run broken while its stage is being taken leaves the next one a whole stage", async () => {
  const files = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`d${n % 9}/${n}`, "x"]));
  await using app = await project(files, { cells: [toolBreak()] });
  const running = app.call("sluice_run", { command: "touch ran" });
  await app.weir.command("/break --now");
  assertEquals((await running).data.error.kind, "broken");
  assertEquals((await app.sh("find . -type f | wc -l")).trim(), "300");
  assertEquals(await app.changes(), []);
});
