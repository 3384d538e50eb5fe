// A landing keeps the promises of an apply: nothing unread, approval, and undo.
import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { loadRuntime } from "../../../mod.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { cliProject } from "../../support/cli.js";
import { commit, edit, refusal, repository } from "../../support/commits.js";
import { assertIncludes, failure } from "../../support/expect.js";
import { commitAll, git, numbered } from "../../support/project.js";
import { slowGnuTest as test } from "../../support/system.js";

test("after commits or a review, a newer or amended commit is refused until the reader looks again", async () => {
  await using p = await repository();
  const looks = [() => p.cell.commits(), () => p.cell.diff()];
  const newer = [commit("newer"), "git add -A; git commit -q --amend -m newer"];
  for (const [round, look] of looks.entries()) {
    await p.sh(`echo ${round} > c; ${commit("seen")}`);
    await look();
    await p.sh(`echo ${round} > d; ${newer[round]}`);
    await p.cell.commits({ peek: true });
    await p.cell.diff({ peek: true });
    await p.ok("sluice_commits");
    assertIncludes((await refusal(p)).message, " newer\n");
    await refusal(p, { branch: "other" });
    await look();
    await p.cell.land();
  }
});

test("a review of one path vouches for no commit, and a caller's tip for no other", async () => {
  await using p = await repository();
  await p.sh(`echo x > c; echo x > d; ${commit("one")}`);
  await p.cell.diff({ path: "c" });
  await refusal(p);
  await refusal(p, { tip: p.real("rev-parse", "HEAD").trim() });
  await p.cell.land({ tip: (await p.sh("git rev-parse HEAD")).trim() });
  assertEquals(p.subjects(), ["one", "start"]);
});

test("a committed change that the stage has taken back is not covered by a review of the files", async () => {
  await using p = await repository();
  await p.sh(`echo evil >> a; echo x > c; ${commit("one")}; git show HEAD~:a > a`);
  assertEquals((await p.cell.diff()).data.changes.map(({ path }) => path), ["c"]);
  assertIncludes((await refusal(p)).message, "change a, which your review did not show");
  await p.cell.commits();
  await p.cell.land();
  assertEquals((await p.changes()).map((line) => line.slice(2)), ["hunk a"]);
});

test("a model's landing and its undo wait for the operator, who is shown every commit", async () => {
  const asked = [];
  let answer = () => false;
  const approve = (request) => (asked.push(request), answer());
  await using p = await repository({}, { approval: "operator", weir: { approve } });
  await p.sh(`echo PASSWORD=hunter2 > c; ${commit("one")}; rm c; echo x > d; ${commit("two")}`);
  const before = p.state();
  for (const input of [{ branch: "x" }, {}]) {
    assertIncludes((await p.call("sluice_land", input)).text, "The operator said no");
  }
  assertIncludes(asked[1].title, 'Land 2 commits on branch "main"');
  for (const shown of ["+PASSWORD=hunter2", "looks like a secret", "Agent <agent@example.com>"]) {
    assertIncludes(asked[1].detail, shown);
  }
  answer = async () => (await p.sh(`echo x > e; ${commit("sneaked")}`), true);
  assertIncludes((await p.call("sluice_land")).text, "changed while the operator was asked");
  assertEquals(p.state(), before);

  answer = () => true;
  await p.ok("sluice_land");
  await p.ok("sluice_undo");
  assertIncludes(asked.at(-1).title, "Undo the landing");
  assertEquals(p.state(), before);
});

test("undo takes back the branch, index and files, and the commits are the stage's again", async () => {
  for (const isDiscarded of [false, true]) {
    await using p = await repository();
    await p.sh(`${edit("a", 2, "agent")}; rm b; mkdir d; echo x > d/x; ${commit("agent")}`);
    p.realCommit("mine", { c: "1\n" });
    p.write({ a: numbered(30, { 15: "staged" }) });
    p.real("add", "a");
    p.write({ a: numbered(30, { 15: "staged", 25: "unstaged" }) });
    const before = p.state();
    await p.cell.land();
    const after = p.state();
    if (isDiscarded) await p.cell.discard();

    assertIncludes((await p.cell.undo()).text, 'branch "main" is back at');
    assertEquals(p.state(), before);
    await p.cell.sync();
    assertEquals((await p.cell.commits()).data.commits.map(({ subject }) => subject), ["agent"]);
    assertEquals((await p.changes()).map((line) => line.slice(2)), [
      "hunk a",
      "delete b",
      "create d/x",
    ]);
    await p.cell.land();
    assertEquals(p.state(), after);
  }
});

test("undo removes a branch that a landing made, or moves it back", async () => {
  await using p = await repository();
  for (const name of ["one", "two"]) {
    await p.sh(`echo x > ${name}; ${commit(name)}`);
    const before = p.state();
    await p.cell.land({ branch: "x" });
    await p.cell.undo();
    assertEquals(p.state(), before);
    await failure(() => p.cell.undo());
    await p.cell.land({ branch: "x" });
  }
});

test("undo changes nothing once the person has built on the landing, and works when they have gone back", async () => {
  await using p = await repository();
  await p.sh(`${edit("a", 2, "agent")}; echo x > c; ${commit("agent")}`);
  const before = p.state();
  await p.cell.land();
  const tip = p.real("rev-parse", "HEAD").trim();
  const obstacles = {
    "has moved since": () => p.realCommit("mine", { d: "1\n" }),
    "c: it has changed": () => p.write({ c: "mine\n" }),
    "the index has changed": () => p.real("update-index", "--chmod=+x", "c"),
    'now on branch "other"': () => p.real("switch", "-qc", "other"),
  };
  for (const [cause, act] of Object.entries(obstacles)) {
    act();
    const built = p.state();
    assertIncludes((await failure(() => p.cell.undo())).message, cause);
    assertEquals(p.state(), built);
    p.real("checkout", "-qfB", "main", tip);
  }
  p.real("branch", "-D", "other");
  await p.cell.undo();
  assertEquals(p.state(), before);
});

test("a locked index leaves the branch where it was", async () => {
  await using p = await repository();
  await p.sh(`echo x > c; ${commit("agent")}`);
  p.write({ ".git/index.lock": "" });
  assertIncludes((await refusal(p)).message, "index.lock");
  fs.rmSync(join(p.workspace, ".git/index.lock"));
  await p.cell.land();
  assertEquals(p.real("status", "--short"), "");
});

test("the command lists, lands and takes back commits", async () => {
  await using p = cliProject({ a: "1\n" });
  commitAll(p.workspace);
  await p.weir(["run", `echo 2 > a; ${commit("agent")}`]);
  const [{ id, subject }] = (await p.json(["commits"])).commits;
  assertEquals((await p.json(["land", "--branch", "x"])).landed, [{ id, subject }]);
  const { status, stdout } = await p.weir(["land"]);
  assert(status === 0 && stdout.includes(`${id.slice(0, 7)} agent`), stdout);
  assertEquals([git(p.workspace, "rev-parse", "HEAD").trim(), p.read("a")], [id, "2\n"]);
  assertEquals((await p.weir(["land"])).status, 1);
});

test("Ctrl-C cannot reach the git that moves the branch, and a git that it ends gives no answer", async () => {
  const runtime = await loadRuntime();
  const sharesGroup = {};
  let ends;
  function spawn(argv, options) {
    const verb = argv.find((word) => ["update-ref", "symbolic-ref"].includes(word));
    sharesGroup[verb] = options.sharesGroup;
    return runtime.spawn(verb && verb === ends ? ["sh", "-c", "kill -KILL $$"] : argv, options);
  }
  await using p = await repository({}, { weir: { runtime: { ...runtime, spawn } } });
  await p.sh(`${edit("a", 2, "agent")}; ${commit("agent")}`);
  ends = "symbolic-ref";
  assertIncludes((await failure(() => p.cell.land())).message, "was ended by SIGKILL");
  ends = undefined;
  await p.cell.land();
  assertEquals([sharesGroup["update-ref"], p.subjects()], [false, ["agent", "start"]]);
});
