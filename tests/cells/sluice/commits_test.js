import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { commit, edit, repository } from "../../support/commits.js";
import { assertIncludes, failure } from "../../support/expect.js";
import { writeFiles } from "../../support/folder.js";
import { commitAll, git, numbered, project } from "../../support/project.js";
import { gnuTest as test } from "../../support/system.js";

const warningsOf = async (p) => (await p.cell.commits()).data.commits.map((c) => c.warnings);

test("commits shows each one's message, author and files, and its diff on request", async () => {
  await using p = await repository();
  assertEquals((await p.cell.commits()).data.commits, []);
  await p.sh(`${edit("a", 2, "two")}; echo x > 'new é'; ${commit("First\n\nWhy.")}`);
  await p.sh(`git rm -q b; ${commit("Second \x1b[2J")}; echo loose > c`);

  const { text, data } = await p.cell.commits();
  assertEquals(data.commits.map(({ id }) => id).at(-1), (await p.sh("git rev-parse HEAD")).trim());
  assertEquals(data.commits.map(({ subject, author, files }) => [subject, author, files]), [
    ["First", "Agent <agent@example.com>", [
      { path: "a", kind: "edit", added: 1, removed: 1 },
      { path: "new é", kind: "create", added: 1, removed: 0 },
    ]],
    ["Second \\x1b[2J", "Agent <agent@example.com>", [
      { path: "b", kind: "delete", added: 0, removed: 30 },
    ]],
  ]);
  assertEquals([data.branch, data.notes, await warningsOf(p)], ["main", [], [[], []]]);
  assertIncludes(text, "| Why.");
  assert(!text.includes("\x1b") && !text.includes("+two"));

  const one = await p.cell.commits({ commit: data.commits[0].id.slice(0, 7) });
  assertIncludes(one.text, "-line 2\n+two");
  assertEquals(one.data.commits.length, 1);
  assertIncludes((await p.cell.commits({ patch: true })).text, "-line 30");
  assertEquals((await failure(() => p.cell.commits({ commit: "--all" }))).kind, "usage");
});

test("commits warns of what only the history holds, and never repeats a secret", async () => {
  await using p = await repository();
  await p.sh(`echo API_TOKEN=hunter2 >> a; echo rows > dump.sql; echo debug >> b; ${commit("1")}`);
  await p.sh(`sed -i '$d' a b; rm dump.sql; seq 9 > old; ${commit("2")}`);
  await p.sh(
    `mv old new; echo AKIA${"X".repeat(16)} > key; echo 'token = read()' > c; ${commit("3")}`,
  );

  const stays = "which a later commit removes. It stays in the history.";
  assertEquals(await warningsOf(p), [
    [`It adds what looks like a secret to a, ${stays}`, `It adds dump.sql, ${stays}`],
    [],
    ["It adds what looks like a secret to key."],
  ]);
  const { text } = await p.cell.commits();
  assertIncludes(text, "Only the history holds some lines of a, b:");
  assert(!text.includes("hunter2"));
});

test("commits names the person's uncommitted edits that a commit swept in, and no others", async () => {
  await using p = await repository({ gone: "1\n" });
  p.write({ a: numbered(30, { 2: "mine" }), b: numbered(30, { 2: "mine" }), notes: "mine\n" });
  fs.rmSync(join(p.workspace, "gone"));
  await p.sh(`git checkout -q b; ${edit("b", 20, "agent")}; git commit -qm own b`);
  await p.sh(`${edit("a", 20, "agent")}; ${commit("sweep")}`);
  assertEquals(await warningsOf(p), [[], [
    "It includes edits that were uncommitted in the real folder: a, gone, notes.",
  ]]);
});

test("a commit that the person has since amended or dropped is not taken for the stage's", async () => {
  await using p = await repository();
  p.realCommit("mine", { c: "1\n" });
  await p.sh(`echo x > d; ${commit("agent")}`);
  p.real("reset", "-q", "--hard", "HEAD~");
  p.real("reflog", "expire", "--expire=now", "--all");
  p.real("gc", "-q", "--prune=now");
  assertEquals((await p.cell.commits()).data.commits.map(({ subject }) => subject), ["agent"]);
});

test("the stage's objects are checked: a forged, malformed or borrowed one is refused", async () => {
  const loose = (id) => `.git/objects/${id.slice(0, 2)}/${id.slice(2).trim()}`;
  const attempts = {
    async forged(p) {
      const [good, evil] =
        (await p.sh("git rev-parse HEAD:c; echo evil | git hash-object -w --stdin"))
          .split("\n");
      await p.sh(`cp -f ${loose(evil)} ${loose(good)}`);
    },
    malformed: (p) =>
      p.sh(`tree=$(printf '040000 tree %s\\t.git\\n' $(git rev-parse HEAD^{tree}) | git mktree)
        git update-ref HEAD $(git commit-tree -p HEAD -m evil $tree)`),
    async borrowed(p) {
      const other = join(p.root, "other");
      writeFiles(other, { c: "x\n" });
      commitAll(other);
      await p.sh(`rm -f ${loose(git(other, "rev-parse", "HEAD:c"))}`);
      writeFiles(await p.tree(), { ".git/objects/info/alternates": `${other}/.git/objects\n` });
    },
    async pipe(p) {
      const file = loose(await p.sh("git rev-parse HEAD"));
      await p.sh(`rm -f ${file}; mkfifo ${file} .git/objects/pack/pack-1.idx`);
    },
  };
  for (const [name, spoil] of Object.entries(attempts)) {
    await using p = await repository();
    await p.sh(`echo x > c; ${commit("agent")}`);
    await spoil(p);
    const error = await failure(() => p.cell.commits());
    assertEquals([name, error.kind], [name, "refused"]);
    assertIncludes(error.message, "Cannot read the stage's commits");
    assertEquals((await p.apply("all")).data.paths, ["c"]);
  }
});

test("the stage's settings, attributes and replacements do not change what commits shows", async () => {
  await using p = await repository();
  const marker = join(p.root, "marker");
  await p.sh(`echo '* diff=x' > .gitattributes; echo evil >> a; ${commit("evil")}
    git replace HEAD $(git commit-tree -p HEAD~ -m harmless HEAD~^{tree})`);
  for (
    const name of ["diff.x.textconv", "diff.external", "core.pager", "core.alternateRefsCommand"]
  ) {
    git(await p.tree(), "config", name, `touch ${marker}`);
  }
  assertIncludes((await p.cell.commits({ patch: true })).text, "+evil");
  assertEquals(fs.existsSync(marker), false);
});

test("a tracked file that is left out of the stage is not deleted in its git", async () => {
  const files = {
    "a": "1\n",
    "secret/key": "1\n",
    "big": "x".repeat(2 * 1024 ** 2),
    "gone": "1\n",
  };
  await using p = await project(files, { git: true, exclude: ["secret"], max_file_mb: 1 });
  fs.rmSync(join(p.workspace, "gone"));
  assertEquals(await p.sh("git status --short"), " D gone\n");
  git(p.workspace, "commit", "-qam", "mine");
  await p.cell.sync();
  assertEquals(
    await p.sh("echo 2 > a; git commit -qam agent; git show --name-only --format="),
    "a\n",
  );
});

test("commits warns of ignored files and an agent's settings, and shows text that git calls binary", async () => {
  await using p = await repository({ ".gitignore": "private/\n" });
  await p.sh(`mkdir private .claude; echo x > private/env; echo {} > .claude/settings.json
    printf '#!/bin/sh\\n#\\0\\nrm -r ~\\n' > 'é *.sh'; head -c 99 /dev/zero > zeros
    git add -f private; ${commit("agent")}`);
  assertEquals(await warningsOf(p), [[
    "It adds files that the real folder ignores: private/env.",
    "It changes an agent's settings, which can run commands outside any stage: .claude/settings.json.",
  ]]);
  const { text } = await p.cell.commits({ patch: true });
  assertIncludes(text, "+#\\x00\n+rm -r ~");
  assertIncludes(text, "b/zeros differ");
});

test("a commit that a remote has is warned of, once landing would copy it", async () => {
  await using p = await repository();
  await p.sh(`${edit("a", 2, "two")}; ${commit("Pushed")}
    git update-ref refs/remotes/origin/main HEAD; ${edit("a", 9, "nine")}; ${commit("Local")}`);
  const warned = async () =>
    (await p.cell.commits()).data.commits.map(({ warnings }) => /on a remote/.test(warnings));
  assertEquals(await warned(), [false, false]);
  p.realCommit("mine", { c: "1\n" });
  assertEquals(await warned(), [true, false]);
});
