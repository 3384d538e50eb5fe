// Landing in every kind of repository, and with every kind of history.
import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { commit, edit, refusal, repository } from "../../support/commits.js";
import { assertIncludes, failure } from "../../support/expect.js";
import { writeFiles } from "../../support/folder.js";
import { commitAll, git, numbered } from "../../support/project.js";
import { slowGnuTest as test } from "../../support/system.js";

function init(folder, ...flags) {
  git(folder, "init", "-q", ...flags);
  identify(folder);
}

function identify(folder) {
  git(folder, "config", "user.name", "Test");
  git(folder, "config", "user.email", "test@example.com");
}

const SHAPES = {
  "a linked worktree"({ root, workspace }) {
    commitAll(workspace);
    git(workspace, "worktree", "add", "-q", "-b", "side", join(root, "side"));
    return join(root, "side");
  },
  "a subfolder"({ workspace }) {
    writeFiles(workspace, { "pkg/ü/a": numbered(30), "pkg/ü/b": numbered(30) });
    commitAll(workspace);
    return join(workspace, "pkg/ü");
  },
  "a detached HEAD"({ workspace }) {
    commitAll(workspace);
    git(workspace, "switch", "-q", "--detach");
  },
  "a shallow clone"({ root, workspace }) {
    commitAll(workspace);
    git(workspace, "commit", "-q", "--allow-empty", "-m", "deeper");
    git(root, "clone", "-q", "--depth=1", `file://${workspace}`, "shallow");
    identify(join(root, "shallow"));
    return join(root, "shallow");
  },
  "a SHA-256 repository with a split index"({ workspace }) {
    init(workspace, "--object-format=sha256");
    git(workspace, "config", "core.splitIndex", "true");
    git(workspace, "add", "-A");
    git(workspace, "commit", "-qm", "start");
    git(workspace, "gc", "-q");
  },
};

for (const [name, prepare] of Object.entries(SHAPES)) {
  test(`in ${name}, commits are fast-forwarded, replayed and taken back`, async () => {
    await using p = await repository({}, { git: false, prepare });
    await p.sh(`${edit("a", 2, "one")}; ${commit("one")}`);
    await p.cell.land();
    await p.sh(`${edit("a", 10, "two")}; mkdir d; echo x > d/x; ${commit("two")}`);
    p.realCommit("mine", { a: numbered(30, { 2: "one", 20: "mine" }) });
    const before = p.state();

    assertEquals((await p.cell.land()).data.paths, ["a", "d/x"]);
    assertEquals(p.subjects().slice(0, 3), ["two", "mine", "one"]);
    assertEquals(p.read("a"), numbered(30, { 2: "one", 10: "two", 20: "mine" }));
    assertEquals([p.real("status", "--short"), await p.sh("git status --short")], ["", ""]);
    assertEquals(await p.sh("git rev-parse HEAD"), p.real("rev-parse", "HEAD"));
    assert((await p.cell.status()).data.clean);
    p.assertSound();

    await p.cell.undo();
    assertEquals(p.state(), before);
  });
}

test("in a subfolder, a commit that changes a file outside it lands only on a branch", async () => {
  await using p = await repository({}, { git: false, prepare: SHAPES["a subfolder"] });
  await p.sh(
    "git update-index --add --cacheinfo 100644,$(git rev-parse :./a),evil; git commit -qm x",
  );
  assertIncludes((await refusal(p)).message, "evil: it is outside the workspace");
  await p.cell.land({ branch: "x" });
  assertEquals(p.subjects("x"), ["x", "start"]);
});

test("in a repository with no commit, the first ones land, and undo leaves it with none", async () => {
  await using p = await repository({}, { git: false, prepare: ({ workspace }) => init(workspace) });
  await p.sh(`echo x > c; git add a c; git commit -qm first; echo y > c; git commit -qam second`);
  const before = p.state();
  await p.cell.land();
  assertEquals([p.subjects(), p.real("status", "--short")], [["second", "first"], "?? b\n"]);
  await p.cell.undo();
  assertEquals(p.state(), before);

  p.realCommit("mine", { b: "mine\n" });
  await p.cell.land();
  assertEquals([p.subjects(), p.real("status", "--short")], [["second", "first", "mine"], ""]);
  p.assertSound();
});

test("a merge commit lands as a merge, with its resolution, and is replayed as one", async () => {
  for (const hasMovedOn of [false, true]) {
    await using p = await repository();
    await p.sh(`git switch -qc side; ${edit("a", 2, "side")}; echo x > c; ${commit("side")}
      git switch -q main; ${edit("a", 2, "main")}; ${commit("main")}
      git merge -q side; git checkout -q --ours a; ${edit("a", 2, "both")}; ${commit("merge")}`);
    const mine = hasMovedOn ? { 20: "mine" } : {};
    if (hasMovedOn) p.realCommit("mine", { a: numbered(30, mine) });

    assertEquals((await p.cell.land()).data.landed.length, 3);
    assertEquals(
      p.real("show", "-s", "--format=%s", "HEAD", "HEAD^1", "HEAD^2"),
      "merge\nmain\nside\n",
    );
    assertEquals(p.subjects("HEAD^2~")[0], hasMovedOn ? "mine" : "start");
    assertEquals([p.read("a"), p.read("c")], [numbered(30, { 2: "both", ...mine }), "x\n"]);
    assertEquals(p.real("status", "--short"), "");
    assert((await p.cell.status()).data.clean);
    p.assertSound();
  }
});

test("while the real repository is in the middle of a rebase, only another branch can be made", async () => {
  await using p = await repository();
  p.real("branch", "upstream");
  p.realCommit("mine", { b: "mine\n" });
  await p.sh(`echo x > c; ${commit("agent")}`);
  p.real("switch", "-q", "upstream");
  p.realCommit("theirs", { b: "theirs\n" });
  await failure(() => p.real("rebase", "upstream", "main"));

  assertIncludes((await refusal(p)).message, "in the middle of a rebase");
  assertIncludes((await refusal(p, { branch: "main" })).message, "in the middle of a rebase");
  await p.cell.land({ branch: "agent" });
  assertEquals(p.subjects("agent"), ["agent", "mine", "start"]);
  p.real("rebase", "--abort");
  await p.cell.land();
  assertEquals(p.subjects(), ["agent", "mine", "start"]);
});

test("a commit of the person's that the stage has rewritten is not replaced", async () => {
  await using p = await repository();
  p.realCommit("mine", { c: "1\n" });
  await p.sh("echo 2 > c; git commit -qa --amend -m amended");
  assertIncludes((await refusal(p)).message, "has rewritten or left the real commit");
  await p.cell.land({ branch: "amended" });
  assertEquals(p.subjects("amended"), ["amended", "start"]);
});

test("after a switch of branch, only the stage's commits land, and both branches are named", async () => {
  await using p = await repository();
  p.real("switch", "-qc", "feature");
  p.realCommit("feature", { c: "1\n" });
  await p.sh(`echo x > d; ${commit("agent")}`);
  p.real("switch", "-q", "main");
  assertIncludes(
    (await p.cell.land()).text,
    '"feature", but the real folder is now on branch "main"',
  );
  assertEquals([p.subjects(), p.exists("c")], [["agent", "start"], false]);
  assertEquals(await p.sh("git status -sb; ls"), "## main\na\nb\nd\n");
});

test("a submodule's commits, LFS objects, filters and excluded files are refused with the cause", async () => {
  const pointer = "version https://git-lfs.github.com/spec/v1\\noid sha256:00\\nsize 1\\n";
  await using p = await repository({ ".gitattributes": "*.enc filter=crypt\n" }, {
    exclude: ["private"],
    prepare({ root, workspace }) {
      writeFiles(join(root, "lib"), { x: "1\n" });
      commitAll(join(root, "lib"));
      git(workspace, "submodule", "add", "-q", join(root, "lib"));
      git(workspace, "commit", "-qm", "lib");
      git(workspace, "config", "filter.crypt.clean", "cat");
      identify(join(workspace, "lib"));
    },
  });
  const causes = [
    [`printf '${pointer}' > big.bin`, "Git LFS", "x"],
    ["echo x > a.enc", "the filter crypt"],
    ["mkdir private; echo x > private/key", "left out of the stage"],
    ["(cd lib; echo 2 > x; git commit -qam inner)", 'moves the submodule "lib"', "x"],
  ];
  for (const [line, cause, branch] of causes) {
    await p.sh(`${line}; ${commit("agent")}`);
    assertIncludes((await refusal(p)).message, cause);
    if (branch) assertIncludes((await refusal(p, { branch })).message, cause);
    await p.sh("git reset -q --hard HEAD~");
  }
  assertIncludes((await refusal(p)).message, "a submodule or a nested repository cannot land: lib");
});

test("files keep the line endings and modes that git does not store", async () => {
  const crlf = (text) => text.replaceAll("\n", "\r\n");
  await using p = await repository({
    ".gitattributes": "* text=auto\n",
    "a": { content: crlf(numbered(30)), mode: 0o600 },
    "b": crlf(numbered(30)),
  });
  await p.sh(`${edit("a", 2, "agent\\r")}; sed -i 's/\\r//; 2s/.*/agent/' b; printf 'x\\r\\n' > c
    chmod 640 c; ${commit("agent")}`);
  p.write({ a: { content: crlf(numbered(30, { 20: "mine" })), mode: 0o600 } });
  await p.cell.land();
  assertEquals([p.read("a"), p.read("c")], [
    crlf(numbered(30, { 2: "agent", 20: "mine" })),
    "x\r\n",
  ]);
  assertEquals(["a", "c"].map((path) => fs.statSync(join(p.workspace, path)).mode & 0o777), [
    0o600,
    0o640,
  ]);
  assertEquals([p.real("status", "--short"), await p.changes()], [" M a\n", []]);
});
