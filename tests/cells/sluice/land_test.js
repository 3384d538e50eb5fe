import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { commit, edit, refusal, repository } from "../../support/commits.js";
import { assertIncludes, failure } from "../../support/expect.js";
import { writeFiles } from "../../support/folder.js";
import { numbered } from "../../support/project.js";
import { gnuTest as test } from "../../support/system.js";

const isClean = async (p) => (await p.cell.status()).data.clean;

test("land fast-forwards the branch, files and index, and the stage is clean and carries on", async () => {
  await using p = await repository({ "old/deep/x": "1\n", "swap": "1\n", "dir/x": "1\n" });
  await p.sh(
    `${edit("a", 2, "two")}; mkdir -p new/deep; echo x > new/deep/x; ${commit("One\n\nWhy.")}`,
  );
  await p.sh(`git rm -rq old swap dir; mkdir swap; echo 2 > swap/x; echo 2 > dir; chmod +x b
    ln -s a link; ${commit("Two")}`);
  const tip = await p.sh("git rev-parse HEAD");

  const { data } = await p.ok("sluice_land");
  assertEquals([data.landed.map(({ subject }) => subject), data.branch], [["One", "Two"], "main"]);
  assertEquals(p.real("rev-parse", "main"), tip);
  assertEquals([p.real("diff-index", "HEAD"), p.real("status", "--short")], ["", ""]);
  assertEquals(p.snapshot(), p.snapshot(await p.tree()));
  p.assertSound();
  assert(await isClean(p));

  await p.sh(`echo 3 > dir; ${commit("Three")}`);
  assertEquals((await p.cell.land()).data.paths, ["dir"]);
  assertIncludes((await refusal(p)).message, "no commits of its own");
});

test("on a branch that has moved on, commits are replayed with their authors, dates and messages", async () => {
  await using p = await repository();
  await p.sh(`git switch -qc work; ${edit("a", 2, "agent")}; ${edit("b", 2, "agent")}
    GIT_AUTHOR_DATE='2001-02-03 04:05:06 +0530' git commit -qa --author 'Zoë <z@example.com>' \
      --cleanup=verbatim -m '# Ünï' -m 'Why.  '; git commit -q --allow-empty -m Empty`);
  p.realCommit("mine", { a: numbered(30, { 20: "mine" }), c: "1\n" });
  p.real("mv", "b", "moved");
  p.real("commit", "-qm", "move");
  const format = ["-2", "--format=%an %ae %aI %B"];
  const written = await p.sh(`git log -2 '${format[1]}'`);

  assertIncludes((await p.cell.land()).text, "replayed");
  assertEquals(p.real("log", ...format), written);
  assertEquals(p.subjects().slice(2), ["move", "mine", "start"]);
  assertEquals(p.read("a"), numbered(30, { 2: "agent", 20: "mine" }));
  assertEquals([p.read("moved"), p.real("status", "--short")], [numbered(30, { 2: "agent" }), ""]);
  assertEquals(
    await p.sh("git status -sb; git rev-parse HEAD main"),
    `## work\n${p.real("rev-parse", "HEAD", "HEAD")}`,
  );
  assert(await isClean(p));
  p.assertSound();
});

test("the person's staged and unstaged edits stay, and the stage's uncommitted ones stay pending", async () => {
  await using p = await repository({ c: "1\n" });
  await p.sh(`${edit("a", 2, "agent")}; ${commit("agent")}; ${edit("a", 8, "loose")}; echo x > d`);
  p.write({ a: numbered(30, { 15: "staged" }), c: "staged\n" });
  p.real("add", "a", "c");
  p.write({ a: numbered(30, { 15: "staged", 25: "unstaged" }), b: "unstaged\n", e: "new\n" });
  const edits = () =>
    [["diff"], ["diff", "--cached"], ["status", "--short"]]
      .map((args) => p.real(...args).replace(/^index .*/gm, ""));
  const before = edits();

  await p.cell.land();
  assertEquals(edits(), before);
  assertEquals(p.real("show", "HEAD:a"), numbered(30, { 2: "agent" }));
  assertEquals((await p.changes()).map((line) => line.slice(2)), ["hunk a", "create d"]);
  await p.cell.apply("all");
  assertEquals(p.read("a"), numbered(30, { 2: "agent", 8: "loose", 15: "staged", 25: "unstaged" }));
});

test("commits may build on the person's uncommitted lines, but never overwrite them unseen", async () => {
  await using p = await repository();
  p.write({ a: numbered(30, { 2: "mine" }), b: numbered(30, { 2: "mine" }), notes: "mine\n" });
  p.real("add", "a");
  await p.sh(
    `${edit("a", 3, "beside")}; echo more >> notes; git add notes; git commit -qm 1 a notes`,
  );
  assertIncludes((await p.cell.land()).text, "uncommitted in the real folder: a, notes.");
  assertEquals([p.real("status", "--short"), p.read("notes")], [" M b\n", "mine\nmore\n"]);
  assertEquals(await p.changes(), []);

  await p.sh(`${edit("b", 2, "over")}; ${commit("2")}`);
  await p.cell.commits();
  assertEquals((await refusal(p)).data.conflicts.map(({ path }) => path), ["b"]);
  await p.changes();
  await p.cell.apply("b");
  await p.cell.land();
  assertEquals(p.real("status", "--short"), "");
});

test("on any conflict nothing changes, and the answer names the files and the other way", async () => {
  const mine = numbered(30, { 2: "mine" });
  const cases = [
    ["a", (p) => p.realCommit("mine", { a: mine })],
    ["a", (p) => p.write({ a: mine })],
    ["a", (p) => p.write({ a: numbered(30).replace("line 2\n", "") })],
    ["a", (p) => (p.write({ a: mine }), p.real("add", "a"), p.write({ a: numbered(30) }))],
    ["a", (p) => fs.rmSync(join(p.workspace, "a"))],
    ["a", (p) => p.real("update-index", "--skip-worktree", "a")],
    ["b", (p) => p.write({ b: mine })],
    ["new/x", (p) => p.write({ "new/x": "mine\n", ".git/info/exclude": "new\n" })],
    ["new/x", (p) => fs.symlinkSync(p.root, join(p.workspace, "new"))],
    [
      "new",
      (p) => (p.write({ new: "" }), p.real("add", "new"), fs.rmSync(join(p.workspace, "new"))),
    ],
  ];
  for (const [path, act] of cases) {
    await using p = await repository();
    await p.sh(`echo ok > c; ${commit("fine")}`);
    await p.sh(`${edit("a", 2, "agent")}; rm b; mkdir new; echo x > new/x; ${commit("agent")}`);
    act(p);
    const { message, data } = await refusal(p);
    assertEquals(data.conflicts.map(({ path }) => path), [path], String(act));
    assertIncludes(message, `\n${path}: `);
    assertIncludes(message, "weir land --branch NAME");
  }
});

test("--branch makes or fast-forwards a branch, and touches no file", async () => {
  await using p = await repository();
  await p.sh(`${edit("a", 2, "agent")}; ${commit("one")}`);
  p.realCommit("mine", { a: numbered(30, { 2: "mine" }) });
  const { refs: _, ...before } = p.state();
  await p.cell.land({ branch: "agent/work" });
  await p.sh(`echo x > c; ${commit("two")}`);
  const { data } = await p.ok("sluice_land", { branch: "agent/work" });
  assertEquals([data.landed.length, data.branch, data.paths], [1, "agent/work", []]);
  assertEquals(p.real("rev-parse", "agent/work"), await p.sh("git rev-parse HEAD"));
  assertEquals({ ...p.state(), refs: 0 }, { ...before, refs: 0 });
  assertIncludes((await p.cell.land({ branch: "agent/work" })).text, "Nothing to land");
  p.assertSound();

  p.real("branch", "ahead");
  p.real("worktree", "add", "-q", "-b", "elsewhere", join(p.root, "other"), "HEAD~");
  p.real("symbolic-ref", "refs/heads/alias", "refs/heads/elsewhere");
  const causes = {
    main: "fall behind",
    ahead: "lacks",
    elsewhere: "checked out",
    alias: "another name",
    agent: "agent/work",
  };
  for (const [branch, cause] of Object.entries(causes)) {
    assertIncludes((await refusal(p, { branch })).message, cause);
  }
  for (const branch of ["", "-f", "a b", "a..b", "HEAD", "@{-1}", "x\n", "../../x", "$(id).lock"]) {
    assertEquals((await failure(() => p.cell.land({ branch }))).kind, "usage", branch);
  }
});

test("only objects cross: no setting, hook or other ref, and no hook or filter runs", async () => {
  await using p = await repository({ ".gitattributes": "b filter=x\n" });
  const marker = join(p.root, "marker");
  await p.sh(`echo x > c; ${commit("agent")}; git tag v1; git branch side HEAD~; git notes add -m x
    git config alias.x '!evil'; echo evil > .git/hooks/pre-commit
    echo unrelated | git hash-object -w --stdin > id`);
  p.realCommit("mine", { d: "1\n" });
  const hook = { content: `#!/bin/sh\ntouch ${marker}\n`, mode: 0o755 };
  for (
    const name of "reference-transaction post-index-change post-checkout post-merge".split(" ")
  ) {
    writeFiles(p.workspace, { [`.git/hooks/${name}`]: hook });
  }
  p.real("config", "filter.x.clean", `touch ${marker}; cat`);
  p.real("config", "filter.x.required", "true");
  fs.utimesSync(join(p.workspace, "b"), 1, 1);
  const config = p.read(".git/config");

  await p.cell.land();
  assertEquals(fs.existsSync(marker), false);
  assertEquals([p.read(".git/config"), p.exists(".git/hooks/pre-commit")], [config, false]);
  assertEquals(p.real("for-each-ref", "--format=%(refname)"), "refs/heads/main\n");
  await failure(async () => p.real("cat-file", "-e", (await p.sh("cat id")).trim()));
  assertEquals(await p.sh("git tag"), "v1\n");
});

test("whoever signs their commits is told whether these are signed", async () => {
  await using p = await repository();
  const signed = (name) =>
    `echo x > ${name}; ${commit(name)}; git update-ref HEAD $(git cat-file commit HEAD |
    sed '/^committer/a gpgsig -----BEGIN PGP SIGNATURE-----\\n -----END PGP SIGNATURE-----' |
    git hash-object -wt commit --stdin)`;
  await p.sh(signed("c"));
  assert(!(await p.cell.commits()).text.includes("Every one"));
  p.real("config", "commit.gpgSign", "true");
  assertIncludes((await p.cell.land()).text, "Every one of these commits is signed");

  await p.sh(signed("d"));
  p.real("commit", "-q", "--allow-empty", "--no-gpg-sign", "-m", "mine");
  assertIncludes((await p.cell.land()).text, "these are not signed");
  assert(!p.real("cat-file", "commit", "HEAD").includes("SIGNATURE"));
});
