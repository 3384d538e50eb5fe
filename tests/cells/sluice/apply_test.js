import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { assert, assertEquals, assertMatch } from "../../support/assert.js";
import { assertIncludes } from "../../support/expect.js";
import { numbered, project } from "../../support/project.js";
import { gnuTest as test } from "../../support/system.js";

const THREE_EDITS = "sed -i 's/line 5$/five\\nand more/; s/line 50$/fifty/; /line 90$/d' a.txt";

test("of three distant edits the first and third land, and the second keeps its number", async () => {
  await using p = await project({ "a.txt": numbered(100) });
  const events = [];
  p.weir.bus.on("sluice:applied", (event) => events.push(event));
  await p.sh(THREE_EDITS);
  await p.changes();
  assertEquals((await p.apply("1,3")).data, {
    applied: [1, 3],
    conflicts: [],
    paths: ["a.txt"],
    pending: 1,
  });
  assertEquals(p.read("a.txt"), numbered(100, { 5: "five\nand more" }).replace("line 90\n", ""));
  assertEquals(await p.changes(), ["2 hunk a.txt"]);
  assertEquals(events, [{ numbers: [1, 3], paths: ["a.txt"] }]);
});

test("a real edit that keeps a file's size stops both halves of its rename", async () => {
  await using p = await project({ "a.txt": numbered(20), b: "b\n" });
  await p.sh("mv a.txt moved.txt; echo more >> b");
  await p.changes();
  const edited = numbered(20, { 5: "LINE 5" });
  fs.writeFileSync(join(p.workspace, "a.txt"), edited);
  assertEquals((await p.apply("all")).data.paths, ["b"]);
  assertEquals([fs.readdirSync(p.workspace).sort(), p.read("a.txt")], [["a.txt", "b"], edited]);
});

test("a selection mixes numbers, ranges and paths, with spaces", async () => {
  await using p = await project({});
  await p.sh("for f in a b c d 'e f, g' h 7 sub/x sub/y; do mkdir -p sub; echo $f > \"$f\"; done");
  await p.changes();
  assertEquals((await p.apply(` 2 - 3, e f, g  ${p.workspace}/sub/ ./7`)).data.paths, [
    "7",
    "a",
    "b",
    "e f, g",
    "sub/x",
    "sub/y",
  ]);
  assertEquals((await p.cell.apply(["../c", "5"], { cwd: "sub" })).data.paths, ["c", "d"]);
});

test("one unknown part refuses the whole selection, and says why", async () => {
  await using p = await project({});
  await p.sh("echo 1 > alpha.txt; echo 2 > b");
  const causes = {
    "1,9": "there is no change 9. Pending: 1-2",
    "0": "there is no change 0",
    "2-1": "a range runs upward",
    "1-99999999999999": "there is no change",
    "1 alpha.tx": 'Did you mean "alpha.txt"?',
    "../x": "no pending change has that path",
    " , ": "select all",
    "a\0b": "no pending change has that path",
  };
  for (const [selection, cause] of Object.entries(causes)) {
    const { text, data } = await p.apply(selection);
    assertIncludes(text, cause);
    assertEquals(data.error.kind, "usage");
  }
  assertEquals(p.snapshot(), {});
});

test("a number whose change has altered is refused, and the file's other numbers stand", async () => {
  await using p = await project({ "a.txt": numbered(100) });
  await p.sh(THREE_EDITS);
  await p.changes();
  await p.sh("sed -i 's/fifty/FIFTY/; 1i top' a.txt");
  assertEquals(
    (await p.apply("2")).text,
    'Cannot apply "2": it changed after your review. Call sluice_diff again.',
  );
  assertEquals((await p.apply("3")).data.applied, [3]);
  assertIncludes((await p.apply("3")).text, "applied or discarded already");
});

test("all is refused while it holds something newer than this reader's review, and a refusal is no review", async () => {
  await using p = await project({});
  await p.sh("echo 1 > a");
  await p.changes({}, { session: "one" });
  await p.cell.diff();
  await p.sh("echo 2 > b");
  await p.changes({}, { session: "two" });
  for (const selection of ["all", "all", "b", "2"]) {
    assertIncludes(
      (await p.apply(selection, { session: "one" })).text,
      "1 change newer than your last review, in b",
    );
  }
  assertIncludes(
    (await p.weir.command("/sluice apply all", { session: "two" })).text,
    'Run "weir diff" again',
  );
  await p.changes({ path: "a" }, { session: "one" });
  assert((await p.apply("all", { session: "one" })).isError);
  assertEquals((await p.apply("all", { session: "two" })).data.applied, [1, 2]);

  await p.sh("echo 3 > c");
  assertIncludes((await p.apply("all", { session: "one" })).text, "[1] c: create (+1 -0)");
});

test("a hunk chosen without its rename edits the old path, and the rename alone moves the old content", async () => {
  await using p = await project({ "old.txt": numbered(100) });
  await p.sh("mv old.txt new.txt; sed -i 's/line 5$/five/; s/line 50$/fifty/' new.txt");
  assertEquals(await p.changes(), ["1 rename new.txt", "2 hunk new.txt", "3 hunk new.txt"]);
  await p.apply("2");
  assertEquals([p.read("old.txt"), p.exists("new.txt")], [numbered(100, { 5: "five" }), false]);
  await p.apply("1");
  assertEquals([p.read("new.txt"), p.exists("old.txt")], [numbered(100, { 5: "five" }), false]);
  assertEquals((await p.apply("3")).data.pending, 0);
});

test("changes that depend on each other land together or are refused", async () => {
  await using p = await project({ "f": "file\n", "d/sub/x": "inner\n" });
  await p.sh("rm -r f d; mkdir f; echo new > f/y; echo flat > d");
  assertEquals(await p.changes(), [
    "1 replace d",
    "2 delete d/sub/x",
    "3 replace f",
    "4 create f/y",
  ]);
  assertIncludes((await p.apply("1")).text, "depends on change 2");
  assertIncludes((await p.apply("4")).text, "depends on change 3");
  assertIncludes((await p.call("sluice_discard", { selection: "3" })).text, "depends on change 4");
  await p.apply("1-4");
  assertEquals(p.snapshot(), p.snapshot(await p.tree()));
});

test("a file that changed, appeared or vanished is a conflict, and the others land", async () => {
  await using p = await project({ changed: "1\n", vanished: "1\n", fine: "1\n", already: "1\n" });
  await p.sh("for f in changed vanished fine already appeared; do echo stage > $f; done");
  p.write({ changed: "mine\n", appeared: "mine\n", already: "stage\n" });
  fs.rmSync(join(p.workspace, "vanished"));
  const { data, isError } = await p.apply("all");
  assertEquals([isError, data.paths, data.pending], [true, ["already", "fine"], 3]);
  assertEquals(data.conflicts, [
    { path: "appeared", reason: "it has appeared in the real folder" },
    { path: "changed", reason: "it has changed in the real folder" },
    { path: "vanished", reason: "it has vanished from the real folder" },
  ]);
  assertEquals([p.read("changed"), p.read("appeared"), p.exists("vanished")], [
    "mine\n",
    "mine\n",
    false,
  ]);
});

test("a rename whose source was edited lands neither half", async () => {
  await using p = await project({ old: numbered(9) });
  await p.sh("mkdir to; mv old to/new");
  p.write({ old: "mine\n" });
  const before = p.snapshot();
  assertEquals((await p.apply("all")).data.applied, []);
  assertEquals(p.snapshot(), before);
});

test("a rename does not bring back a file that the person deleted or moved elsewhere", async () => {
  await using p = await project({ gone: "1\n", moved: "22\n", agreed: "333\n" });
  await p.sh("for name in *; do mv $name $name.new; done");
  fs.rmSync(join(p.workspace, "gone"));
  fs.renameSync(join(p.workspace, "moved"), join(p.workspace, "elsewhere"));
  fs.renameSync(join(p.workspace, "agreed"), join(p.workspace, "agreed.new"));
  const { conflicts } = (await p.apply("all")).data;
  assertEquals(conflicts.map(({ path }) => path), ["gone", "gone.new", "moved", "moved.new"]);
  assertEquals(fs.readdirSync(p.workspace).sort(), ["agreed.new", "elsewhere"]);
  await p.ok("sluice_sync");
  const left = (await p.changes()).map((line) => line.replace(/^\d+ /, ""));
  assertEquals(left, ["create gone.new", "create moved.new"]);
});

test("no write passes through a folder that has become a link", async () => {
  await using p = await project({ "d/edit": "1\n", "d/gone": "2\n" });
  await p.sh("echo x > d/edit; echo y > d/new; rm d/gone");
  fs.renameSync(join(p.workspace, "d"), join(p.root, "outside"));
  p.write({ d: { link: "../outside" } });
  const before = p.snapshot(join(p.root, "outside"));
  const { conflicts } = (await p.apply("all")).data;
  assertEquals(
    conflicts.map(({ reason }) => reason),
    Array(3).fill('its folder "d" is now a link in the real folder'),
  );
  assertEquals(p.snapshot(join(p.root, "outside")), before);
});

test("a link to outside that becomes a folder is replaced, not written through", async () => {
  await using p = await project({ d: { link: "../outside" }, "../outside/x": "theirs\n" });
  await p.sh("rm d; mkdir d; echo ours > d/x");
  assertEquals((await p.apply("all")).data.conflicts, []);
  assertEquals([p.read("d/x"), p.read("../outside/x")], ["ours\n", "theirs\n"]);
});

test("a deleted folder stays while it holds an excluded, oversized or ignored file", async () => {
  const files = {
    "d/a": "1\n",
    "d/key.pem": "secret",
    "e/big": "x".repeat(3000),
    "e/b": "2\n",
    "f/node_modules/m": "m",
    "f/c": "3\n",
    "g/h/i": "4\n",
  };
  await using p = await project(files, { exclude: ["*.pem"], max_file_mb: 0.001 });
  await p.sh("rm -r d e f g");
  assertIncludes(
    (await p.apply("all")).text,
    "Kept, because they hold files that were not staged or reviewed: f, e, d.",
  );
  assertEquals(Object.keys(p.snapshot()), [
    "d",
    "d/key.pem",
    "e",
    "e/big",
    "f",
    "f/node_modules",
    "f/node_modules/m",
  ]);
  assertEquals(await p.changes(), []);
});

test("a folder that holds an unstaged file is not replaced by a file, and loses nothing", async () => {
  await using p = await project({ "d/a": "1\n", "d/key.pem": "secret" }, { exclude: ["*.pem"] });
  await p.sh("rm -r d; echo flat > d");
  const before = p.snapshot();
  assertIncludes((await p.apply("all")).text, 'still holds "d/key.pem"');
  assertEquals(p.snapshot(), before);
});

test("an excluded path is never overwritten, and the review says so", async () => {
  await using p = await project({ "key.pem": "secret" }, { exclude: ["*.pem"] });
  await p.sh("test ! -e key.pem; echo other > key.pem");
  assertMatch(
    (await p.ok("sluice_diff")).text,
    /cannot be applied: key\.pem \(it matches "exclude"\)/,
  );
  await p.apply("all");
  assertEquals(p.read("key.pem"), "secret");
});

test("a link made to the stage's path lands as one to the workspace", async () => {
  await using p = await project({ a: "1\n" });
  await p.sh('ln -s "$PWD/a" b');
  await p.apply("all");
  assertEquals(fs.readlinkSync(join(p.workspace, "b")), join(p.workspace, "a"));
  assertEquals(await p.changes(), []);
});

test("discarding some changes takes them out of the stage, and the rest keep their numbers", async () => {
  await using p = await project({ "a.txt": numbered(100), "d/gone": "x\n" });
  await p.sh(`${THREE_EDITS}; rm -r d; mkdir e; echo 1 > e/new`);
  await p.changes();
  assertIncludes(
    (await p.ok("sluice_discard", { selection: "1 d e" })).text,
    "Discarded 3 changes in 3 files",
  );
  assertEquals(await p.changes(), ["2 hunk a.txt", "3 hunk a.txt"]);
  await p.apply("all");
  assertEquals(p.read("a.txt"), numbered(100, { 50: "fifty" }).replace("line 90\n", ""));
  assertEquals(p.snapshot(), p.snapshot(await p.tree()));
});

test("discarded changes can be brought back, before a discarded stage, and never over a later edit", async () => {
  await using p = await project({ a: numbered(60), b: "1\n", "d/c": "22\n", e: "333\n" });
  await p.sh(
    "sed -i 's/line 5$/five/; s/line 50$/fifty/' a; mv b moved; rm -r d; mkdir n; echo 4444 > n/x",
  );
  const work = p.snapshot(await p.tree());
  for (const selection of ["all", "1"]) {
    await p.changes();
    assert((await p.ok("sluice_discard", { selection })).data.restorable);
    await p.cell.restore();
    assertEquals(p.snapshot(await p.tree()), work);
  }
  await p.changes();
  await p.ok("sluice_discard", { selection: "a n" });
  await p.sh("echo later > a");
  const { text } = await p.weir.command("/sluice restore");
  assertIncludes(text, "changes to n/x.\nNot brought back:\na: it has changed in the stage");
  assertEquals(await p.sh("cat a n/x"), "later\n4444\n");

  await p.ok("sluice_discard");
  await p.sh("echo new > e");
  await p.ok("sluice_discard", { selection: "e" });
  assertIncludes((await p.cell.restore()).text, 'Another "weir restore"');
  assertEquals(await p.sh("cat e"), "new\n");
  await p.cell.restore();
  assertEquals(await p.sh("cat a"), "later\n");
});

test("discarding the stage follows no link, and it can be brought back for a day", async () => {
  await using p = await project({ "../outside/x": "safe\n", "out": { link: "../outside" } });
  await p.sh("echo work > a");
  const tree = await p.tree();
  assertEquals((await p.ok("sluice_discard")).data, {
    discarded: [1],
    paths: ["a"],
    whole: true,
    restorable: true,
  });
  await p.sh("test ! -e a");
  assertEquals((await p.ok("sluice_discard")).data.restorable, false);
  assertEquals(p.read("../outside/x"), "safe\n");

  await p.sh("echo other > b");
  assertIncludes((await p.cell.restore()).text, "held work too");
  assertEquals(await p.changes(), ["1 create a"]);
  await p.cell.restore();
  assertEquals(await p.changes(), ["1 create b"]);

  fs.utimesSync(join(tree, "../../discarded"), 0, Date.now() / 1000 - 25 * 3600);
  assertIncludes((await p.weir.command("/sluice restore")).text, "no stage to bring back");
  assert(!fs.existsSync(tree));
});

test("an empty selection does not discard the stage", async () => {
  await using p = await project({});
  await p.sh("echo work > a");
  assert((await p.call("sluice_discard", { selection: "" })).isError);
  assertEquals(await p.changes(), ["1 create a"]);
});

test("undo leaves a note and a later edit, and lists what it left", async () => {
  await using p = await project({ a: "1\n", b: "1\n", "d/gone": "1\n" });
  await p.sh("echo 2 > a; echo 2 > b; rm -r d; mkdir n; echo new > n/new");
  await p.apply("all");
  p.write({ "n/note": "note\n", b: "later\n" });
  const { text, data } = await p.weir.command("/sluice undo");
  assertEquals(data.undone, ["a", "d/gone", "n/new"]);
  assertIncludes(text, "b: it has changed in the real folder");
  assertEquals(["a", "b", "d/gone", "n/note"].map(p.read), ["1\n", "later\n", "1\n", "note\n"]);
  assertEquals(await p.changes(), ["1 hunk a", "3 delete d/gone", "4 create n/new"]);
  p.write({ b: "2\n" });
  assertEquals((await p.ok("sluice_undo")).data.undone, ["b"]);
  assertIncludes((await p.call("sluice_undo")).text, "nothing to undo");
});

test("undo takes back the last apply that landed anything, even after a discard", async () => {
  await using p = await project({ a: "1\n", b: "1\n", c: "1\n" });
  await p.sh("for f in a b c; do echo 2 > $f; done");
  p.write({ b: "mine\n", c: "2\n" });
  await p.apply("a c");
  await p.apply("b");
  await p.ok("sluice_discard");
  const { text, data } = await p.ok("sluice_undo");
  assertEquals(data, { undone: ["a"], left: [] });
  const madeAt = Date.parse(/the apply of (.* UTC)/.exec(text)[1]);
  assert(Math.abs(Date.now() - madeAt) < 600_000, text);
  assertEquals(["a", "b", "c"].map(p.read), ["1\n", "mine\n", "2\n"]);
  assertEquals(await p.changes(), ["1 hunk a"]);
});

test("changes that come back after all were applied or discarded have the numbers that they had", async () => {
  for (
    const [tool, back] of [["sluice_apply", "/sluice undo"], ["sluice_discard", "/sluice restore"]]
  ) {
    await using p = await project({});
    await p.sh("echo junk > z");
    await p.changes();
    await p.sh("echo good > a");
    const shown = await p.changes();
    assertEquals(shown, ["2 create a", "1 create z"]);
    await p.ok(tool, { selection: "all" });
    assertEquals(await p.changes(), []);
    assert(!(await p.weir.command(back)).isError);
    assertEquals(await p.changes(), shown);
  }
});

test("superseded originals are dropped, so storage stays bounded over many applies", async () => {
  await using p = await project({ a: "1\n" });
  const folder = join((await p.sh("true"), await p.tree()), "../..");
  for (let round = 0; round < 8; round++) {
    await p.sh("head -c 6000000 /dev/urandom > blob");
    await p.apply("all");
  }
  const packs = fs.readdirSync(folder).filter((name) => name.endsWith(".pack"));
  assertEquals(packs.length, 1);
  assert(fs.statSync(join(folder, packs[0])).size < 30e6);
  await p.sh("echo 2 > a");
  assertEquals((await p.ok("sluice_diff")).data.changes[0].lines, ["-1", "+2"]);
});
