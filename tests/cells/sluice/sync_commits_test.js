import { assert, assertEquals } from "../../support/assert.js";
import { commit, edit, repository } from "../../support/commits.js";
import { assertIncludes, failure } from "../../support/expect.js";
import { numbered } from "../../support/project.js";
import { gnuTest as test } from "../../support/system.js";

const LOG = "git log --format=%s";

test("sync moves the stage's commits onto the real tip, and keeps its index, stash and settings", async () => {
  await using p = await repository();
  await p.sh(`${edit("a", 2, "agent")}; ${commit("agent")}; echo x > b; git stash -q
    git config my.setting 1; echo x > staged; git add staged`);
  p.realCommit("mine", { a: numbered(30, { 20: "mine" }), c: "1\n" });
  await p.cell.commits();

  assertIncludes((await p.cell.sync()).text, '1 commit, now on top of branch "main"');
  assertEquals(await p.sh(`${LOG}; git status --short`), "agent\nmine\nstart\nA  staged\n");
  assertEquals(
    await p.sh("git fsck --no-dangling; git config my.setting; git stash list | wc -l"),
    "1\n1\n",
  );
  await p.cell.land();
  assertEquals(await p.sh("git rev-parse HEAD"), p.real("rev-parse", "HEAD"));

  await p.cell.discard("all");
  p.realCommit("more", { c: "2\n" });
  await p.cell.sync();
  assertEquals(await p.sh(`${LOG} -1; git stash list | wc -l`), "more\n1\n");
});

test("commits that the person has made by hand are dropped, so the next holds only the agent's edit", async () => {
  const byHand = {
    "as they are": () => {},
    "with an edit of their own": (p) => p.write({ a: numbered(30, { 2: "two", 12: "mine" }) }),
  };
  for (const [name, change] of Object.entries(byHand)) {
    await using p = await repository();
    await p.sh(
      `${edit("a", 2, "one")}; ${commit("one")}; ${edit("a", 2, "two")}; ${commit("two")}`,
    );
    await p.cell.apply("all");
    change(p);
    p.real("commit", "-qam", "both");
    const later = name === "as they are" ? { a: numbered(30, { 2: "again" }) } : {};
    p.realCommit("more", { ...later, b: "mine\n", c: "mine\n" });

    assertIncludes((await p.cell.sync()).text, "Dropped 2 commits");
    assert((await p.cell.status()).data.clean);
    await p.sh(`${edit("a", 28, "next")}; git commit -qam next`);
    assertEquals(await p.sh("git show --numstat --format="), "1\t1\ta\n");
    assertEquals(await p.sh(LOG), "next\nmore\nboth\nstart\n");
  }
});

test("when the commits conflict, sync says so, and its advice resolves that in the stage", async () => {
  await using p = await repository();
  await p.sh(`${edit("a", 2, "agent")}; ${commit("agent")}`);
  p.realCommit("mine", { a: numbered(30, { 2: "mine" }), b: "mine\n", c: "mine\n" });
  const { message } = await failure(() => p.cell.sync());
  assertIncludes(message, "was not moved");
  assertEquals(await p.sh(LOG), "agent\nstart\n");

  await p.sh(`${/run "(.*)" in the stage/.exec(message)[1]}; git checkout -q --ours a
    ${edit("a", 2, "both")}; git add a; GIT_EDITOR=true git rebase --continue`);
  await p.cell.land();
  assertEquals([p.subjects(), p.read("a")], [
    ["agent", "mine", "start"],
    numbered(30, { 2: "both" }),
  ]);
  assertEquals([await p.sh("git status --short"), await p.changes()], ["", []]);
});

test("HEAD does not move past a file that could not be synced, or in the middle of a merge", async () => {
  await using p = await repository();
  await p.sh(`echo x > c; ${commit("agent")}; ${edit("a", 2, "loose")}`);
  p.realCommit("mine", { a: numbered(30, { 2: "mine" }) });
  assertIncludes((await failure(() => p.cell.sync())).message, "a must be synced first");
  await p.sh("git rev-parse HEAD > .git/MERGE_HEAD");
  assertIncludes((await p.cell.sync({ keep: "real", path: "a" })).text, "in the middle of a merge");
  assertEquals(await p.sh(`rm .git/MERGE_HEAD; ${LOG}`), "agent\nstart\n");
  await p.cell.sync();
  assertEquals(await p.sh(`${LOG}; git status --short`), "agent\nmine\nstart\n");
});

test("a link in the stage's .git does not lead a sync's writes outside", async () => {
  await using p = await repository();
  await p.sh(
    `echo x > c; ${commit("agent")}; mv .git/refs/heads .git/heads; ln -s ../heads .git/refs/heads`,
  );
  const before = await p.sh("cat .git/heads/main");
  p.realCommit("mine", { d: "1\n" });
  assertIncludes((await p.cell.sync()).text, '".git/refs/heads" is not a folder');
  assertEquals(await p.sh("cat .git/heads/main"), before);
});

test("a sync does not make a stage clean whose only work is a commit that no branch holds", async () => {
  await using p = await repository();
  await p.sh(`echo x > c; ${commit("orphan")}; git reset -q --hard HEAD~`);
  for (const name of ["one", "two"]) {
    p.realCommit(name, { d: `${name}\n` });
    await p.cell.sync();
  }
  assertEquals(await p.sh(`${LOG} -1; git reflog | grep -c orphan`), "two\n1\n");
  assert(!(await p.cell.status()).data.clean);
});

test("in a sparse checkout, the files that it lacks are not deleted by the stage's next commit", async () => {
  await using p = await repository({ "near/x": "1\n", "far/x": "1\n" });
  p.real("switch", "-qc", "upstream");
  p.realCommit("far", { "far/x": "2\n", "far/new": "2\n" });
  p.real("switch", "-q", "main");
  p.real("sparse-checkout", "set", "--sparse-index", "near");
  await p.sh(`echo 2 > near/x; ${commit("agent")}`);
  p.real("merge", "-q", "upstream");
  await p.cell.sync();
  assertEquals(await p.sh(`${LOG}; git status --short`), "agent\nfar\nstart\n");
  await p.cell.land();
  assertEquals([p.real("status", "--short"), p.exists("far")], ["", false]);
});

test("under an agent, git is moved in place, and never copied over", async () => {
  await using p = await repository();
  using _agent = await p.cell.enter(["true"], { agent: { mounts: [] } });
  await p.sh("git config my.setting 1");
  p.realCommit("mine", { a: "mine\n" });
  await p.cell.sync();
  assertEquals(await p.sh(`${LOG}; git status --short; git config my.setting`), "mine\nstart\n1\n");
});
