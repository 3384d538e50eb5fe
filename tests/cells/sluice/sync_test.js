import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { assertIncludes } from "../../support/expect.js";
import { numbered, project } from "../../support/project.js";
import { gnuTest as test } from "../../support/system.js";

const remove = (p, path) => fs.rmSync(join(p.workspace, path), { recursive: true });

test("edits far apart conflict on apply, and after a sync both are in the stage and both land", async () => {
  await using p = await project({ a: numbered(60) });
  await p.sh("sed -i 's/line 5$/stage/' a");
  await p.changes();
  p.write({ a: numbered(60, { 1: "one\nmore", 50: "person" }) });
  assertIncludes((await p.apply("all")).text, "a: it has changed in the real folder\nSync");
  assertEquals((await p.cell.status()).data.drifted, ["a"]);
  assertEquals((await p.ok("sluice_sync")).data, { updated: [], merged: ["a"], conflicts: [] });
  const both = numbered(60, { 1: "one\nmore", 5: "stage", 50: "person" });
  assertEquals([await p.sh("cat a"), (await p.cell.status()).data.drifted], [both, []]);
  assertEquals((await p.apply("1")).data.pending, 0);
  assertEquals(p.read("a"), both);
});

test("edits to one line are a named conflict with both sides intact, which either side can settle", async () => {
  for (const [keep, winner] of [["stage", "ours"], ["real", "theirs"]]) {
    await using p = await project({ a: numbered(60), b: "1\n" });
    await p.sh("sed -i 's/line 5$/ours/; s/line 20$/ours too/' a");
    const theirs = numbered(60, { 5: "theirs", 40: "theirs too" });
    p.write({ a: theirs, b: "2\n" });
    const { isError, data } = await p.call("sluice_sync");
    const reason =
      'both sides edited at or beside line 5: the stage has "ours", and the real folder "theirs"';
    assertEquals([isError, data.updated, data.conflicts], [true, ["b"], [{ path: "a", reason }]]);
    assertEquals([p.read("a"), await p.sh("cat a")], [
      theirs,
      numbered(60, { 5: "ours", 20: "ours too" }),
    ]);
    assertIncludes((await p.call("sluice_sync", { keep, path: "b" })).text, "it has no conflict");
    assert(!(await p.weir.command(`/sluice sync --keep ${keep} a`)).isError);
    await p.apply("all");
    assertEquals(p.read("a"), numbered(60, { 5: winner, 20: "ours too", 40: "theirs too" }));
  }
});

test("a conflict quotes each side from its own edit, however wide the other's is", async () => {
  await using p = await project({ a: numbered(90) });
  await p.sh("sed -i '2,80d' a");
  p.write({ a: numbered(90, { 79: "theirs" }) });
  const [{ reason }] = (await p.call("sluice_sync")).data.conflicts;
  assertIncludes(reason, 'the stage has nothing, and the real folder "…theirs\\nline 80"');
  const { text } = await p.ok("sluice_sync", { keep: "real", path: "." });
  assertEquals(
    text,
    "Kept the real side's edits, and dropped the other's, where they overlap or touch in a.",
  );
});

test("what a sync brings of the real folder's build is older than each source that it lacks", async () => {
  const sources = ["staged.c", "edited.c", "same.c"];
  await using p = await project({
    ".gitignore": "out\n",
    ...Object.fromEntries(sources.map((name) => [name, "1\n"])),
  });
  await p.sh("echo 2 > staged.c");
  p.write({ "out/program": "built\n", "edited.c": "after the build\n" });
  for (
    const [path, hoursAgo] of [["same.c", 3], ["staged.c", 3], ["out/program", 2], ["edited.c", 1]]
  ) {
    const time = new Date(Date.now() - hoursAgo * 3600_000);
    fs.utimesSync(join(p.workspace, path), time, time);
  }
  await p.ok("sluice_sync");
  assertEquals(await p.sh("find *.c -newer out/program"), "edited.c\nstaged.c\n");
});

test("a stage that only its commits keep from syncing says that it is behind", async () => {
  await using p = await project({ a: "1\n" }, { git: true });
  await p.sh("git commit -q --allow-empty -m mine");
  const run = async () => (await (await p.open()).ok("sluice_run", { command: "cat a" })).text;
  assertEquals(await run(), "1\n[exit 0; copy isolation]");
  p.write({ a: "22\n" });
  assertIncludes(
    await run(),
    "1\n[exit 0; copy isolation]\nThe stage lacks the real folder's edits to a.",
  );
});

test("a sync names the changes that the real folder has made too", async () => {
  await using p = await project({ a: "1\n", b: "1\n", c: "1\n" });
  await p.sh("rm a; echo 22 > b; echo 22 > c");
  remove(p, "a");
  p.write({ b: "22\n" });
  const { text } = await p.ok("sluice_sync");
  assertEquals(text, "No longer pending, because the real folder is the same: a, b.");
});

test("a review and a request for approval say which files will not land before a sync", async () => {
  const asked = [];
  const approve = ({ detail }) => (asked.push(detail), false);
  const files = { a: "1\n", b: "1\n", c: "1\n", d: "1\n" };
  await using p = await project(files, { approval: "operator", weir: { approve } });
  await p.sh("for f in a b c new; do echo 22 > $f; done");
  p.write({ a: "mine\n", b: "22\n", d: "mine\n", new: "mine\n" });
  const note = "The real folder has changed these too, so they will not land before a sync:";
  assertEquals((await p.ok("sluice_diff")).data.notes, [`${note} a, new.`]);
  await p.apply("a b");
  assertIncludes(asked[0], `${note} a.`);
});

test("a stage that syncs a lockfile by itself says that its packages are old", async () => {
  await using p = await project({ "package-lock.json": "1\n", "node_modules/m": "1\n" });
  await p.sh("true");
  p.write({ "package-lock.json": "22\n", "node_modules/m": "22\n" });
  const { text } = await (await p.open()).ok("sluice_run", { command: "true" });
  assertIncludes(text, "installed packages were not refreshed");
});

test("no kind of conflict is a dead end", async () => {
  const kinds = {
    "both create": ["echo ours > n", (p) => p.write({ n: "theirs\n" })],
    "delete and edit": ["rm f", (p) => p.write({ f: "theirs\n" })],
    "edit and delete": ["echo ours > f", (p) => remove(p, "f")],
    "binary": ["printf '\\0a' > f", (p) => p.write({ f: new Uint8Array([0, 1]) })],
    "modes": ["chmod 700 f", (p) => fs.chmodSync(join(p.workspace, "f"), 0o600)],
    "link and edit": ["ln -sf d f", (p) => p.write({ f: "theirs\n" })],
    "folder and edit": ["rm f; mkdir f; echo ours > f/x", (p) => p.write({ f: "theirs\n" })],
    "edit and folder": ["echo ours > f", (p) => (remove(p, "f"), p.write({ "f/x": "theirs\n" }))],
    "flatten and add": ["rm -r d; echo ours > d", (p) => p.write({ "d/new": "theirs\n" })],
    "add and flatten": ["echo ours > d/new", (p) => (remove(p, "d"), p.write({ d: "theirs\n" }))],
    "edit in a deleted folder": ["echo ours > d/x", (p) => remove(p, "d")],
  };
  for (const [kind, [command, edit]] of Object.entries(kinds)) {
    for (const keep of ["stage", "real"]) {
      await using p = await project({ "f": "base\n", "d/x": "inner\n" }, { quick: true });
      await p.sh(command);
      edit(p);
      const sides = { stage: p.snapshot(await p.tree()), real: p.snapshot() };
      const { conflicts } = (await p.call("sluice_sync")).data;
      assertEquals(conflicts.length, 1, `${kind}: ${JSON.stringify(conflicts)}`);
      assertEquals(p.snapshot(), sides.real, kind);
      await p.ok("sluice_sync", { keep, path: conflicts[0].path });
      await p.ok("sluice_apply", { selection: "all" });
      assertEquals(p.snapshot(), p.snapshot(await p.tree()), `${kind}, keeping ${keep}`);
      assertEquals(
        p.snapshot()[conflicts[0].path],
        sides[keep][conflicts[0].path],
        `${kind}, keeping ${keep}`,
      );
    }
  }
});

test("the person's edit follows a file that the stage renamed, and a new file keeps a deleted folder", async () => {
  await using p = await project({ "old": numbered(30), "d/x": "inner\n" });
  await p.sh("mv old new; rm -r d");
  p.write({ "old": numbered(30, { 3: "person" }), "d/note": "note\n" });
  await p.ok("sluice_sync");
  assertEquals(await p.changes(), ["1 delete d/x", "2 rename new"]);
  await p.apply("all");
  assertEquals([p.read("new"), p.read("d/note")], [numbered(30, { 3: "person" }), "note\n"]);
});

test("what a sync writes gets the current time", async () => {
  await using p = await project({ "a": "1\n", "node_modules/m": "1\n" });
  await p.sh("touch pending");
  p.write({ "a": "2\n", "node_modules/m": "2\n" });
  for (const name of ["a", "node_modules/m"]) fs.utimesSync(join(p.workspace, name), 5, 5);
  await p.ok("sluice_sync");
  assertEquals(await p.sh("find a node_modules/m -mmin -5 -exec cat {} +"), "2\n2\n");
});

test("an explicit sync refreshes the ignored files that the stage has not touched", async () => {
  const names = ["same", "updated", "removed", "touched", "dropped"];
  await using p = await project(
    Object.fromEntries(names.map((name) => [`node_modules/${name}`, "1\n"])),
  );
  await p.sh("echo ours > node_modules/touched; rm node_modules/dropped");
  p.write({
    "node_modules/updated": "22\n",
    "node_modules/touched": "22\n",
    "node_modules/dropped": "22\n",
    "node_modules/new/x": "new\n",
  });
  remove(p, "node_modules/removed");
  await p.ok("sluice_sync");
  assertEquals(
    await p.sh("cd node_modules; grep -r . * | sort"),
    "new/x:new\nsame:1\ntouched:ours\nupdated:22\n",
  );
});

test("a clean stage syncs by itself on a process's first run and after an apply, and one with work does not", async () => {
  await using p = await project({ a: "1\n" });
  await p.sh("true");
  p.write({ a: "2\n" });
  assertEquals(await p.sh("cat a"), "1\n");
  const { text } = await (await p.open()).ok("sluice_run", { command: "cat a; touch work" });
  assertEquals(text, "2\n[exit 0; copy isolation]\nUpdated 1 path from the real folder: a.");
  p.write({ a: "3\n" });
  assertEquals(await (await p.open()).sh("cat a"), "2\n");
  await (await p.open()).apply("all");
  assertEquals(await p.sh("cat a"), "3\n");
});
