// Large ignored folders, which commands see through an overlay.
import fs from "node:fs";
import { join } from "../../../../core/std/path.ts";
import { assert, assertEquals, assertMatch } from "../../../support/assert.js";
import { testNeeding } from "../../../support/containers.js";
import { assertIncludes, until } from "../../../support/expect.js";
import { writeFiles } from "../../../support/folder.js";
import { numbered, project } from "../../../support/project.js";
import { failing, MISSING, runtimeWith } from "./staged.js";

const test = testNeeding(MISSING.bubblewrap);

const FILES = {
  ".gitignore": "node_modules\ntarget\n",
  "main.c": "real\n",
  "node_modules/a/index.js": numbered(30),
  "node_modules/a/lib/deep.js": "deep\n",
  "node_modules/b/index.js": "b\n",
  "node_modules/b/other.js": "other\n",
  "node_modules/.bin/a": { link: "../a/index.js" },
  "node_modules/large": "x".repeat(20_000),
  "target/debug/out": "x".repeat(20_000),
};
/** With so little room to copy, both folders are large. */
const overlaid = (options) =>
  project(FILES, { isolation: "bubblewrap", max_workspace_mb: 0.01, ...options });
const paths = (changes) => changes.map((change) => change.replace(/^\d+ /, ""));

test("a large ignored folder is there without a copy, and writing it changes nothing real", async () => {
  await using p = await overlaid();
  const before = p.snapshot();
  assertEquals(await p.sh("cat node_modules/b/index.js; wc -c < target/debug/out"), "b\n20000\n");
  assertEquals(fs.readdirSync(join(await p.tree(), "node_modules")), []);
  await p.sh("echo more >> index.js; rm other.js; touch ../../target/new", {
    cwd: "node_modules/b",
  });
  assertEquals(await p.sh("cat node_modules/b/*; ls target"), "b\nmore\ndebug\nnew\n");
  assertEquals([await p.changes(), p.snapshot()], [[], before]);
  const { data, text } = await p.cell.status();
  assertEquals([data.leftOut, data.clean], [[], true]);
  assertIncludes(text, "Not copied: node_modules, target");
});

test("a folder of many small files is large too, and a small one is copied", async () => {
  const many = Array.from({ length: 1001 }, (_, index) => [`node_modules/${index}`, ""]);
  const files = { ...Object.fromEntries(many), ".gitignore": "node_modules\ndist", "dist/a": "" };
  await using p = await project(files, { isolation: "bubblewrap" });
  assertEquals(await p.sh("ls node_modules | wc -l"), "1001\n");
  const staged = async (path) => fs.readdirSync(join(await p.tree(), path));
  assertEquals([await staged("node_modules"), await staged("dist")], [[], ["a"]]);
});

test("the file tools see what commands see", async () => {
  await using p = await overlaid();
  const before = p.snapshot();
  const read = async (path) => (await p.call("sluice_read", { path })).text;
  assertEquals(await read("node_modules/b/index.js"), "1\tb");
  await p.ok("sluice_edit", {
    path: "node_modules/.bin/a",
    old_string: "line 2\n",
    new_string: "two\n",
  });
  assertEquals(await p.sh("sed -n 2p node_modules/a/index.js"), "two\n");

  await p.sh("cd node_modules; rm -r b a/lib; mkdir b; touch b/new");
  assertEquals([await read("node_modules/b"), await read("node_modules/a")], ["new", "index.js"]);
  assertEquals(await read("node_modules"), ".bin/\na/\nb/\nlarge");
  for (const gone of ["b/index.js", "a/lib/deep.js"]) {
    assertIncludes(await read(`node_modules/${gone}`), "no such file");
  }
  await p.ok("sluice_write", { path: "node_modules/a/lib/-new one.js", content: "new\n" });
  assertEquals(await p.sh("ls node_modules/a/lib"), "-new one.js\n");
  assertEquals(p.snapshot(), before);
});

test("a running command sees what a file tool writes", async () => {
  await using p = await overlaid();
  const line = "cd node_modules/b; until grep -q new index.js; do sleep 0.02; done &";
  const { data } = await p.ok("sluice_run", { command: line });
  await p.ok("sluice_write", { path: "node_modules/b/index.js", content: "new\n" });
  assertEquals((await p.ok("job_wait", { id: data.job })).data.running, false);
});

test("naming a path reviews its changes, which can be applied and undone", async () => {
  await using p = await overlaid();
  const before = p.snapshot();
  await p.sh(`cd node_modules; sed -i 's/^line 2$/two/' a/index.js; rm -r a/lib b; touch large
    mkdir b; echo b > b/index.js; echo new > b/new.js`);
  assertEquals(paths(await p.changes({ path: "node_modules/a/index.js" })), [
    "hunk node_modules/a/index.js",
  ]);
  assertEquals(paths(await p.changes({ path: "node_modules" })), [
    "hunk node_modules/a/index.js",
    "delete node_modules/a/lib/deep.js",
    "create node_modules/b/new.js",
    "delete node_modules/b/other.js",
  ]);
  const staged = await p.sh("find node_modules | sort");
  assert(!(await p.apply("all")).isError);
  assertEquals(p.read("node_modules/a/index.js"), numbered(30, { 2: "two" }));
  assertEquals([p.exists("node_modules/a/lib"), p.exists("node_modules/b/other.js")], [
    false,
    false,
  ]);
  assertEquals(await p.changes({ path: "node_modules" }), []);
  assertEquals(await p.sh("find node_modules | sort"), staged);
  await p.cell.undo();
  assertEquals(p.snapshot(), before);
});

test("discarding a change brings back what the real folder has", async () => {
  await using p = await overlaid();
  const all = "find node_modules -type f | sort | xargs cksum";
  const before = await p.sh(all);
  await p.sh("cd node_modules; echo more >> b/index.js; rm -r a b/other.js; touch new");
  await p.changes({ path: "node_modules" });
  await p.ok("sluice_discard", { selection: "node_modules" });
  assertEquals([await p.sh(all), await p.changes({ path: "node_modules" })], [before, []]);
});

test("a file that both sides changed is a conflict, and one that the real folder added is kept", async () => {
  await using p = await overlaid();
  await p.sh("cd node_modules; echo staged >> b/index.js; rm -r a");
  p.write({ "node_modules/b/index.js": "real\n", "node_modules/a/added.js": "real\n" });
  await p.changes({ path: "node_modules" });
  assert((await p.apply("node_modules/b")).isError);
  await p.apply("node_modules/a");
  assertEquals([p.read("node_modules/b/index.js"), p.read("node_modules/a/added.js")], [
    "real\n",
    "real\n",
  ]);
});

test("the real folder's changes show at once, and a sync drops copies that hold no work", async () => {
  await using p = await overlaid();
  await p.sh("cd node_modules; touch b/index.js; echo work >> b/other.js; ! test -e c");
  await p.cell.sync();
  fs.renameSync(join(p.workspace, "node_modules"), join(p.root, "old"));
  assertEquals(await p.sh("cat node_modules/b/*"), "other\nwork\n");
  p.write({ "node_modules/b/index.js": "newer\n", "node_modules/c": "c\n" });
  assertEquals(await p.sh("cd node_modules; cat b/* c"), "newer\nother\nwork\nc\n");

  await p.cell.sync();
  await p.sh("echo staged >> node_modules/c");
  assertEquals(paths(await p.changes({ path: "node_modules/c" })), ["hunk node_modules/c"]);
  assert(!(await p.apply("node_modules/c")).isError);
});

test("a sync overlays a large folder that the real folder has gained", async () => {
  await using p = await overlaid();
  await p.sh("true");
  p.write({ "sub/a": "", "sub/target/out": "x".repeat(20_000) });
  await p.cell.sync();
  assertEquals(await p.sh("wc -c < sub/target/out"), "20000\n");
});

test("the folder can be removed, at once or at the second try", async () => {
  await using p = await overlaid();
  const before = p.snapshot();
  const held = await p.call("sluice_run", { command: "rm -rf node_modules && git push" });
  assertEquals([held.data.error.kind, await p.sh("cat node_modules/b/index.js")], ["held", "b\n"]);
  assertEquals(await p.sh("rm -rf ./node_modules/ && mkdir node_modules && ls node_modules"), "");
  assertEquals(await p.sh("ls -A node_modules"), "");

  const rename = await p.ok("sluice_run", { command: "mv target old" });
  assertMatch(rename.text, /"target" is a mount point/);
  await p.ok("sluice_write", { path: "clean.sh", content: "rm -r target" });
  assertMatch((await p.ok("sluice_run", { command: "sh clean.sh" })).text, /run a command again/);
  await p.sh("sh clean.sh && ! test -e target");
  assertEquals(p.snapshot(), before);
  assertEquals(paths(await p.changes({ path: "target" })), ["delete target/debug/out"]);
});

test("a build in the real folder is never newer than a source that the stage has changed", async () => {
  await using p = await overlaid();
  await p.sh("echo staged > main.c");
  const { mtimeMs } = fs.statSync(join(await p.tree(), "main.c"));
  await until(() => {
    p.write({ "target/debug/out": "built from the real source" });
    return fs.statSync(join(p.workspace, "target/debug/out")).mtimeMs > mtimeMs + 1;
  });
  await p.sh("test main.c -nt target/debug/out");
});

test("a folder with an excluded file in it is not overlaid", async () => {
  await using p = await overlaid({ exclude: ["other.js"] });
  assertEquals(await p.sh("cat node_modules/b/other.js 2>/dev/null; ls target"), "debug\n");
});

test("with no overlay, large folders are copied or left out as in any stage", async () => {
  using broken = failing("mount", "unknown filesystem type");
  const weir = { runtime: runtimeWith(broken.env) };
  await using p = await overlaid({ weir, max_workspace_mb: 0.03 });
  assertEquals(await p.sh("cat node_modules/b/index.js; ls"), "b\nmain.c\nnode_modules\n");
  assertEquals((await p.cell.status()).data.leftOut.map(({ path }) => path), ["target"]);
});

test("a folder that was copied stays a copy, with its edits, once overlays work", async () => {
  using broken = failing("mount", "unknown filesystem type");
  await using p = await overlaid({
    weir: { runtime: runtimeWith(broken.env) },
    max_workspace_mb: 0.03,
  });
  await p.sh("cd node_modules/b; echo edit >> index.js; rm other.js");
  await p.weir.close();
  const later = await p.open({ max_workspace_mb: 0.03 }, { runtime: undefined });
  await later.cell.sync();
  assertEquals(await later.sh("cat node_modules/b/*; ls target"), "b\nedit\ndebug\n");
  assertEquals((await later.changes({ path: "node_modules" })).length, 2);
});

test("a link in an overlaid folder is judged by where it leads", async () => {
  const prepare = ({ root, workspace }) => writeFiles(workspace, { "target/out": { link: root } });
  await using p = await overlaid({ prepare });
  const { data } = await p.call("sluice_run", { command: "touch target/out/new" });
  assertEquals(data.error?.kind, "held");
});
