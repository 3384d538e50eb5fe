// What Weir says when something goes wrong, and that one bad thing does not block the rest.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { loadRuntime } from "../../../mod.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { assertIncludes } from "../../support/expect.js";
import { numbered, project } from "../../support/project.js";
import { gnuTest as test } from "../../support/system.js";

const real = await loadRuntime();

/** The real runtime, with `disk.free` bytes left in Weir's home. Removing a tree there frees it all. */
function smallDisk() {
  const disk = { free: Infinity };
  const runtime = {
    ...real,
    open(path, ...rest) {
      const file = real.open(path, ...rest);
      if (!path.includes("/home/stages/")) return file;
      const append = (bytes) => {
        file.append(bytes.subarray(0, Math.min(disk.free, bytes.length)));
        const fits = bytes.length <= disk.free;
        if (!/\/\.?lock\//.test(path)) disk.free = Math.max(0, disk.free - bytes.length);
        if (!fits) throw Object.assign(new Error("ENOSPC"), { code: "ENOSPC" });
      };
      return { ...file, append };
    },
    remove(path, options) {
      if (path.endsWith(".gone")) disk.free = Infinity;
      real.remove(path, options);
    },
  };
  return { disk, weir: { runtime } };
}

test("however little room Weir's home has, an apply says truly what landed", async () => {
  const outcomes = new Set();
  for (let free = 0; !outcomes.has("recorded"); free += 400) {
    const { disk, weir } = smallDisk();
    await using p = await project({ a: numbered(100), b: "1\n" }, { weir, quick: true });
    await p.sh("sed -i '0~10s/$/!/' a; echo 2 > b");
    await p.changes();
    const [before, after] = [p.snapshot(), { ...p.snapshot(await p.tree()), b: p.snapshot().b }];
    disk.free = free;
    const { text, data, isError } = await p.apply("a");
    assertEquals(p.snapshot(), isError ? before : after, text);
    if (!isError) assertEquals(data.applied.length, 10);
    const outcome = isError
      ? "refused"
      : text.includes("could not record")
      ? "unrecorded"
      : "recorded";
    if (outcome !== "recorded") {
      assertIncludes(text, `The disk that holds ${p.home}/stages is full`);
    }
    outcomes.add(outcome);

    disk.free = Infinity;
    assertEquals((await p.changes()).length, isError ? 11 : 1);
    if (!isError) assertEquals((await p.ok("sluice_undo")).data.undone, ["a"]);
  }
  assertEquals([...outcomes].sort(), ["recorded", "refused", "unrecorded"]);
});

test("on a full disk a discard frees the stage's space, even with a journal unfinished", async () => {
  for (const hasJournal of [false, true]) {
    const { disk, weir } = smallDisk();
    const replace = (from, to) => {
      if (to === join(p.workspace, "a")) disk.free = 0;
      return real.replace(from, to);
    };
    await using p = await project({ a: "1\n" }, {
      weir: { runtime: { ...weir.runtime, replace } },
    });
    await p.sh("echo 2 > a; echo 2 > b");
    const tree = await p.tree();
    if (hasJournal) assertIncludes((await p.apply("a")).text, "Applied 1 change");
    disk.free = 0;
    assertIncludes(
      (await p.call("sluice_diff")).text,
      'is full. Free some space, or delete this stage for good with "weir discard"',
    );
    const { text, data } = await p.ok("sluice_discard");
    assertIncludes(text, "deleted for good");
    assertEquals([data.restorable, fs.existsSync(tree)], [false, false]);
    assertEquals(await p.sh("cat a"), hasJournal ? "2\n" : "1\n");
  }
});

test("a review names exactly the conflicts that an apply then has", async () => {
  const remove = (p, path) => fs.rmSync(join(p.workspace, path), { recursive: true });
  const cases = [
    ["mv old new", (p) => remove(p, "old")],
    ["echo 2 > d/new", (p) => remove(p, "d")],
    ["echo 2 > d/x", (p) => (remove(p, "d"), p.write({ d: { link: "." } }))],
    ["rm -r d; echo flat > d", (p) => p.write({ "d/mine": "1\n" })],
    ["echo 2 > new", (p) => p.write({ "new/x": "1\n" })],
    ["echo 2 > big", () => {}],
  ];
  for (const [command, edit] of cases) {
    const files = { old: "moves\n", "d/x": "1\n", big: "x".repeat(2000) };
    await using p = await project(files, { max_file_mb: 0.001 });
    await p.sh(`${command}; echo 1 > fine`);
    edit(p);
    const { data: { changes, notes } } = await p.ok("sluice_diff");
    const { conflicts, applied } = (await p.apply("all")).data;
    assert(conflicts.length > 0, command);
    assertEquals(changes.filter(({ conflict }) => !conflict).map(({ number }) => number), applied);
    for (const { path } of conflicts) assertIncludes(notes.join("\n"), path, command);
  }
});

test("a review says that a hard link keeps the old content", async () => {
  await using p = await project({ a: "1\n", b: "1\n" });
  fs.linkSync(join(p.workspace, "a"), join(p.root, "other name"));
  await p.sh("echo 2 > a; echo 2 > b");
  const warnings = (await p.ok("sluice_diff")).data.changes.map(({ warning }) => warning);
  assertEquals(warnings, [
    "The real file has other names (hard links), and they will keep the old content.",
    undefined,
  ]);
});

test("a large file that is written between any two reads holds up no other", async () => {
  const writes = {
    appended: (path) => fs.appendFileSync(path, "more\n"),
    rewritten: (path) => fs.writeFileSync(path, `${performance.now()}\n`, { flag: "r+" }),
  };
  for (const [name, write] of Object.entries(writes)) {
    for (const megabytes of [2, 33]) {
      const read = (path, ...rest) => {
        if (path.endsWith("app/log") && path.includes("/home/")) write(path);
        return real.read(path, ...rest);
      };
      await using p = await project({ a: "1\n", log: "start\n" }, {
        weir: { runtime: { ...real, read } },
        quick: true,
      });
      await p.sh(`echo 2 > a; yes ${"x".repeat(1023)} | head -n ${megabytes * 1024} >> log`);
      assert((await p.cell.status()).data.pending >= 1, name);
      assertEquals((await p.changes({ path: "a" })).length, 1);
      assertEquals((await p.apply("a")).data.paths, ["a"]);
      assertEquals(p.read("log"), "start\n");
    }
  }
});

test("the list of stages names a folder that is too deep to read, and lists the rest", async () => {
  await using p = await project({});
  await (await p.open({ stage: "other" })).sh("echo 1 > a");
  const name = "d".repeat(200);
  await p.sh(
    `echo 1 > a; python3 -c "import os\nfor _ in range(25): os.mkdir('${name}'); os.chdir('${name}')"`,
  );
  try {
    const [deep, other] = (await p.cell.stages()).data.stages;
    assertIncludes(deep.problem, `/${name.slice(0, 50)}`);
    assertEquals([deep.pending, other.pending, other.problem], [1, 1, undefined]);
  } finally {
    execFileSync("rm", ["-rf", p.home]);
  }
});

test("equal contents are stored once", async () => {
  const content = "x".repeat(100_000);
  await using p = await project({ a: content, b: content });
  await p.sh("cp a c");
  await p.ok("sluice_apply", { selection: "all" });
  assertEquals(fs.statSync(join(await p.tree(), "../../0.pack")).size, content.length);
});

test("status and a refused apply store nothing about the stage", async () => {
  await using p = await project({ ".gitignore": ".env\n", ".env": "1\n" });
  await p.sh("echo 2 > .env; echo 1 > a");
  const folder = join(await p.tree(), "../../..");
  const before = p.snapshot(folder);
  await p.cell.status();
  assert((await p.apply(".env nothing")).isError);
  assertEquals(p.snapshot(folder), before);
});

test("a discard names the stage's git work, in its question and in its answer", async () => {
  const asked = [];
  const approve = ({ title }) => asked.push(title) > 0;
  await using p = await project({ a: "1\n" }, {
    git: true,
    approval: "operator",
    weir: { approve },
  });
  await p.sh("echo 2 > a && git stash -q");
  const { text } = await p.ok("sluice_discard");
  for (const said of [asked[0], text]) assertIncludes(said, "0 changes, and its own commits");
});
