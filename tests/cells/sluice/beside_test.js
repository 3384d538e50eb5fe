// The person works in the real folder while the agent works in the stage.
import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { commit, edit, repository } from "../../support/commits.js";
import { assertIncludes, failure, until } from "../../support/expect.js";
import { numbered, project } from "../../support/project.js";
import { gnuTest as test } from "../../support/system.js";

test("after a switch of branch, status, review, request and apply name both branches", async () => {
  const asked = [];
  const approve = ({ detail }) => asked.push(detail) > 0;
  await using p = await repository({}, { approval: "operator", weir: { approve } });
  p.real("switch", "-qc", "feature");
  await p.sh(edit("a", 2, "agent"));
  assert(!(await p.cell.status()).text.includes("feature"));
  p.real("switch", "-q", "main");
  const answers = [await p.cell.status(), await p.cell.diff(), await p.apply("all")];
  for (const text of [...answers.map(({ text }) => text), asked[0]]) {
    assertIncludes(text, 'made from branch "feature", but the real folder is now on branch "main"');
  }
  await p.cell.sync();
  assert(!(await p.cell.status()).text.includes("feature"));
});

test("apply --merge lands the chosen changes among the person's edits, beside a running job", async () => {
  await using p = await project({ a: numbered(40) });
  await p.sh(`${edit("a", 2, "one")}; ${edit("a", 12, "two")}; sleep 300 &`);
  const mine = `top\n${numbered(40, { 30: "mine" })}`;
  p.write({ a: mine });
  await p.cell.diff();
  const refused = await failure(() => p.cell.apply("1"));
  assertIncludes(refused.message, "weir apply --merge");
  assertEquals([refused.data.mergeable, p.read("a")], [["a"], mine]);

  assertEquals((await p.cell.apply("1", { merge: true })).data.applied, [1]);
  assertEquals(p.read("a"), `top\n${numbered(40, { 2: "one", 30: "mine" })}`);
  assertEquals(await p.changes(), ["2 hunk a"]);
  await p.cell.undo();
  assertEquals([p.read("a"), await p.changes()], [mine, ["1 hunk a", "2 hunk a"]]);

  await p.ok("sluice_apply", { selection: "all", merge: true });
  await p.cell.sync();
  const all = `top\n${numbered(40, { 2: "one", 12: "two", 30: "mine" })}`;
  assertEquals([p.read("a"), await p.sh("cat a"), await p.changes()], [all, all, []]);
});

test("apply --merge follows a rename, keeps the person's mode, and deletes no edited file", async () => {
  await using p = await project({ a: numbered(40), b: "1\n", c: numbered(9, { 1: "c" }) });
  await p.sh(`mv a moved; ${edit("moved", 2, "agent")}; rm b; ${edit("c", 2, "agent")}`);
  p.write({ a: numbered(40, { 30: "mine" }), b: "mine\n" });
  fs.chmodSync(join(p.workspace, "c"), 0o600);
  const { data } = await failure(() => p.cell.apply("all", { merge: true }));
  assertEquals(data.conflicts.map(({ path }) => path), ["b"]);
  assertEquals([p.exists("a"), p.read("moved")], [false, numbered(40, { 2: "agent", 30: "mine" })]);
  assertEquals(p.snapshot().c, `file 600 ${numbered(9, { 1: "c", 2: "agent" })}`);
  await p.cell.sync({ keep: "real", path: "b" });
  assertEquals([p.snapshot(await p.tree()), await p.changes()], [p.snapshot(), []]);
});

test("a real overlap is shown as the two sides' lines, by a merge, a sync and a landing", async () => {
  await using p = await repository();
  await p.sh(`${edit("a", 5, "ours 1\\nours 2")}; ${commit("agent")}`);
  const mine = numbered(30, { 5: "theirs 1\ntheirs \x1b[2J" });
  p.write({ a: mine });
  assert(!(await failure(() => p.cell.apply("all"))).message.includes("--merge"));
  for (const act of [() => p.cell.apply("all", { merge: true }), p.cell.sync, p.cell.land]) {
    const { message } = await failure(act);
    assertIncludes(
      message,
      "  in the stage:\n    5 | ours 1\n    6 | ours 2\n" +
        "  in the real folder:\n    5 | theirs 1\n    6 | theirs \\x1b[2J",
    );
    assert(!message.includes("\\n"), message);
  }
  assertEquals(p.read("a"), mine);
});

test("sync works while a job or an agent runs, and waits for a command to end", async () => {
  await using p = await project({ a: numbered(30) });
  await p.sh(`${edit("a", 2, "agent")}; sleep 300 &`);
  using _agent = await p.cell.enter(["true"], { agent: { mounts: [] } });
  p.write({ a: numbered(30, { 20: "mine" }) });
  const go = join(p.root, "go");
  const running = p.sh(`until [ -e ${go} ]; do sleep 0.02; done; cat a`);
  await until(async () => (await p.cell.status()).data.jobs.length === 3);

  const progress = () => fs.writeFileSync(go, "");
  assertEquals((await (await p.open()).cell.sync({ progress })).data.merged, ["a"]);
  assertEquals(await running, numbered(30, { 2: "agent" }));
  await p.cell.apply("all");
  assertEquals(p.read("a"), numbered(30, { 2: "agent", 20: "mine" }));
});

test("after a lockfile is applied or landed, an install is said to be due", async () => {
  await using p = await repository({ "web/pnpm-lock.yaml": "1\n", "clock.json": "1\n" });
  await p.sh("echo 2 | tee web/pnpm-lock.yaml clock.json");
  assert(!(await p.cell.apply("clock.json")).text.includes("install"));
  assertIncludes(
    (await p.cell.apply("web")).text,
    'An install is due in the real folder: "pnpm install"',
  );
  await p.sh(`echo 1 > Cargo.lock; echo 1 > yarn.lock; ${commit("agent")}`);
  await p.cell.commits();
  assertIncludes((await p.cell.land()).text, '"yarn install" for yarn.lock');
});

test("after the person pulls and installs, the next command finds the new package", async () => {
  await using p = await project({ "package.json": "1\n", "node_modules/old/m": "1\n" });
  await p.sh("true");
  p.write({ "package.json": "2\n", "node_modules/new/m": "2\n" });
  assertEquals(await (await p.open()).sh("cat node_modules/new/m"), "2\n");

  p.write({ "package.json": "3\n", "node_modules/new/m": "33\n" });
  const { text } = await (await p.open()).ok("sluice_run", { command: "true" });
  assertIncludes(text, "installed packages were not refreshed");
});

test("a review marks as mergeable only the conflicts that a merge then lands", async () => {
  const file = (name) => numbered(40, { 1: name });
  await using p = await project({ apart: file("a"), gone: file("g"), overlap: file("o") });
  await p.sh(["apart", "gone", "overlap"].map((path) => edit(path, 2, "agent")).join("; "));
  p.write({ apart: `${file("a")}mine\n`, overlap: numbered(40, { 1: "o", 2: "mine" }) });
  fs.rmSync(join(p.workspace, "gone"));
  const { changes, notes } = (await p.cell.diff()).data;
  assertEquals(changes.filter(({ conflict }) => conflict).length, 3);
  assertEquals(changes.filter(({ mergeable }) => mergeable).map(({ path }) => path), ["apart"]);
  assertIncludes(notes.join("\n"), "edited different lines of apart.");
  assertEquals((await failure(() => p.cell.apply("all", { merge: true }))).data.paths, ["apart"]);
});
