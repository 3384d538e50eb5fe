// Sequences in which work could be lost, or a change could land unseen.
import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { loadRuntime } from "../../../mod.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { assertIncludes } from "../../support/expect.js";
import { numbered, project } from "../../support/project.js";
import { gnuTest as test } from "../../support/system.js";

const real = await loadRuntime();

/** The real runtime, refusing one call on the paths that `pattern.now` matches. */
function refusing(name, code, pattern) {
  const refuse = (path, ...rest) => {
    if (pattern.now?.test(path)) throw Object.assign(new Error(code), { code });
    return real[name](path, ...rest);
  };
  return { weir: { runtime: { ...real, [name]: refuse } } };
}

test("whatever became of the stage since, what an undo takes out is pending again", async () => {
  const cases = {
    "a file too large to be staged again": [
      "mkdir new; seq 900 > new/big",
      "all",
      (p) => p.ok("sluice_discard"),
    ],
    "an ignored file": [
      "echo 2 > .env; echo 2 > out/new",
      ".env out",
      (p) => p.ok("sluice_discard"),
    ],
    "an edit that the stage reverted": [
      "echo 2 > a",
      "all",
      (p) => p.ok("sluice_write", { path: "a", content: "1\n" }),
    ],
    "an older stage": ["mkdir new; echo 2 > new/w; rm a", "all", (p) => p.cell.restore()],
  };
  for (const [name, [command, selection, then]] of Object.entries(cases)) {
    await using p = await project({
      "a": "1\n",
      ".env": "1\n",
      "out/old": "1\n",
      ".gitignore": ".env\nout\n",
    }, { max_file_mb: 0.001 });
    await p.sh("echo older > older");
    await p.ok("sluice_discard");
    const before = p.snapshot();
    await p.sh(command);
    const { paths } = (await p.ok("sluice_apply", { selection })).data;
    const applied = p.snapshot();
    await then(p);
    assertEquals((await p.ok("sluice_undo")).data.undone, paths, name);
    assertEquals(p.snapshot(), before, name);
    await p.ok("sluice_sync");
    await p.changes();
    await p.cell.apply(paths);
    assertEquals(p.snapshot(), applied, name);
  }
});

test("a merge that could not be written is not taken for made", async () => {
  const pattern = {};
  await using p = await project({ a: numbered(20) }, refusing("open", "ENOSPC", pattern));
  await p.sh("mv a b");
  p.write({ a: numbered(20, { 3: "person" }) });
  pattern.now = /\.weir-/;
  assertIncludes((await p.call("sluice_sync")).text, "the disk is full");
  pattern.now = undefined;
  await p.ok("sluice_sync");
  await p.apply("all");
  assertEquals(p.read("b"), numbered(20, { 3: "person" }));
});

test("a real folder that is gone or empty does not empty the stage by itself", async () => {
  for (const remake of [false, true]) {
    await using p = await project({ a: "1\n" });
    await p.sh("echo 2 > a");
    await p.apply("all");
    fs.rmSync(p.workspace, { recursive: true });
    if (remake) fs.mkdirSync(p.workspace);
    assertIncludes(
      (await p.ok("sluice_run", { command: "cat a" })).text,
      "2\n[exit 0; copy isolation]\nThe stage was not brought up to date",
    );
  }
});

test("a number from before the numbering started again is refused", async () => {
  for (const input of [{ selection: "all" }, {}]) {
    await using p = await project({ a: "1\n", keep: "1\n" });
    await p.sh("echo 2 > a");
    await p.cell.diff();
    await p.ok("sluice_discard", input);
    await p.sh("rm keep");
    assertIncludes(
      (await p.weir.command("/sluice apply 1")).text,
      "the numbers have started again",
    );
    await p.cell.diff();
    await p.cell.apply("1");
    await p.sh("echo 3 > a");
    assertEquals((await p.cell.apply("1")).data.paths, ["a"]);
  }
});

test("a number does not pass to a like hunk elsewhere when a sync moves the base", async () => {
  const body = (name) => `${name}\n{\ncheck\n}\n\n\n`;
  await using p = await project({ a: `${body("safe")}${body("danger")}end\n` });
  await p.sh("sed -i 3d a");
  await p.changes();
  await p.sh("sed -i '2a check' a; sed -i 9d a");
  p.write({ a: `${body("safe")}${body("danger")}the end\n` });
  await p.ok("sluice_sync");
  assertIncludes((await p.apply("1")).text, "changed after your review");
});

test("the person's new ignore rule does not hide a pending file", async () => {
  await using p = await project({});
  await p.sh("mkdir docs; echo plan > docs/plan.md");
  await p.changes();
  p.write({ ".gitignore": "*.md\ndocs\n" });
  await p.ok("sluice_sync");
  assertEquals(await p.changes(), ["1 create docs/plan.md"]);
});

test("a discarded stage can be brought back for an ignored file, or a commit that no branch holds", async () => {
  for (
    const command of [
      "echo notes > x.local",
      "git checkout -q --detach; git commit -q --allow-empty -m x; git checkout -q main",
    ]
  ) {
    await using p = await project({ ".gitignore": "*.local\n" }, { git: true });
    await p.sh(command);
    assertEquals((await p.ok("sluice_discard")).data.restorable, true);
  }
});

test("a restore that is cut short loses neither stage", async () => {
  const pattern = {};
  await using p = await project({}, refusing("remove", "EIO", pattern));
  await p.sh("echo 1 > first");
  await p.ok("sluice_discard");
  await p.sh("echo 2 > second");
  pattern.now = /discarded$/;
  assert((await p.weir.command("/sluice restore")).isError);
  pattern.now = undefined;
  const seen = [];
  for (const _ of [1, 2]) seen.push(await p.cell.restore().then(() => p.changes()));
  assertEquals(seen.flat().sort(), ["1 create first", "1 create second"]);
});

test("files that cannot be removed with a stage are named, and stop nothing", async () => {
  await using p = await project({ a: "1\n" }, refusing("remove", "EPERM", { now: /\.gone$/ }));
  await p.sh("true");
  assertIncludes((await p.ok("sluice_discard")).text, "could not be removed, and are in");
  assertEquals(await p.sh("cat a"), "1\n");
});

test("a real file that cannot be read any more is named, and the rest is synced", async () => {
  const pattern = {};
  const { runtime } = refusing("open", "EACCES", pattern).weir;
  const weir = {
    runtime: { ...runtime, read: refusing("read", "EACCES", pattern).weir.runtime.read },
  };
  await using p = await project({
    "a": "1\n",
    "b": "1\n",
    "node_modules/a": "1\n",
    "node_modules/b": "1\n",
  }, { weir });
  await p.sh("true");
  p.write({ "a": "22\n", "b": "22\n", "node_modules/a": "22\n", "node_modules/b": "22\n" });
  pattern.now = new RegExp(`^${p.workspace}/(node_modules/)?a$`);
  assertIncludes(
    (await p.ok("sluice_sync")).text,
    "Not synced: a (it cannot be read: permission denied), node_modules/a (",
  );
  assertEquals(await p.sh("cat a b node_modules/*"), "1\n22\n1\n22\n");
});

test("an ignored file that both sides edited can be settled either way", async () => {
  for (const [keep, content] of [["stage", "ours\n"], ["real", "theirs\n"]]) {
    await using p = await project({ ".gitignore": ".env\n", ".env": "1\n" });
    await p.sh("echo ours > .env");
    p.write({ ".env": "theirs\n" });
    assertEquals((await p.apply(".env")).data.conflicts.length, 1);
    await p.ok("sluice_sync", { keep, path: ".env" });
    await p.ok("sluice_apply", { selection: "all" });
    assertEquals([p.read(".env"), await p.sh("cat .env")], [content, content]);
  }
});

test("a rename whose source cannot be removed says which half was made", async () => {
  const pattern = {};
  await using p = await project({ old: "text\n" }, refusing("remove", "EACCES", pattern));
  await p.sh("mv old new");
  pattern.now = /app\/old$/;
  const { text, data } = await p.apply("all");
  assertIncludes(text, "Half of a rename was made before that, in new.");
  assertEquals([data.paths, await p.changes()], [["new"], ["2 delete old"]]);
});

test("a read-only folder made in the stage can be applied, undone and discarded", async () => {
  await using p = await project({});
  await p.sh("mkdir n; echo x > n/x; chmod 555 n");
  await p.ok("sluice_apply", { selection: "all" });
  assertEquals(p.snapshot().n, "folder 555");
  await p.ok("sluice_undo");
  await p.ok("sluice_discard", { selection: "n" });
  assertEquals([p.snapshot(), p.snapshot(await p.tree())], [{}, {}]);
});

test("a new folder that anyone may write in has a number of its own", async () => {
  await using p = await project({});
  await p.sh("mkdir d; echo 1 > d/x");
  await p.changes();
  await p.sh("chmod 777 d");
  assertIncludes((await p.apply("all")).text, "newer than your last review");
  assertIncludes((await p.ok("sluice_diff")).text, "[2] create: folder, mode 777");
});

test("the warning about the stage's path is on the hunk that holds it", async () => {
  await using p = await project({ a: numbered(30) });
  await p.sh('sed -i "2s|.*|$PWD|; 28s/.*/plain/" a');
  assertEquals((await p.ok("sluice_diff")).data.changes.map(({ warning }) => !!warning), [
    true,
    false,
  ]);
});

test("a database URL, a path list and a link to the parent all lead to the stage", async () => {
  const touch = { content: 'touch "${1##*:}"\n', mode: 0o755 };
  await using p = await project({
    "touch.sh": touch,
    "up": { link: ".." },
    "via.sh": "touch up/app/c\n",
  });
  const before = p.snapshot();
  await p.sh(`./touch.sh sqlite:///${p.workspace}/a; ./touch.sh "src:${p.workspace}/b"; sh via.sh`);
  assertEquals([p.snapshot(), await p.changes()], [before, [
    "1 create a",
    "2 create b",
    "3 create c",
  ]]);
});

test("a copy says when its links lead to the rest of a monorepo", async () => {
  await using p = await project({ "a/node_modules/b": { link: "../../b" }, "b/index.js": "" }, {
    prepare: ({ workspace }) => join(workspace, "a"),
  });
  assertIncludes(
    (await p.ok("sluice_run", { command: "true" })).text,
    "These links lead to real folders outside the workspace: node_modules/b.",
  );
});

test("a restore keeps the stage that it replaces, though only an ignored file changed in it", async () => {
  await using p = await project({ ".env": "old\n", ".gitignore": ".env\n" });
  await p.sh("echo 1 > first");
  await p.ok("sluice_discard");
  await p.sh("echo edited > .env");
  assertIncludes((await p.cell.restore()).text, '"weir restore" brings that back');
  assertEquals(await p.sh("cat first .env"), "1\nold\n");
  await p.cell.restore();
  assertEquals(await p.sh("cat .env"), "edited\n");
});
