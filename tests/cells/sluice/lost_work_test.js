// Sequences in which the person's work, or the agent's, could be destroyed.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { loadRuntime } from "../../../mod.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { assertIncludes, failure } from "../../support/expect.js";
import { git, numbered, project } from "../../support/project.js";
import { gnuTest as test } from "../../support/system.js";

const real = await loadRuntime();
const remove = (p, path) => fs.rmSync(join(p.workspace, path), { recursive: true });
const storeOf = async (p) => join(await p.tree(), "../../..");

test("a file that the stage's side keeps stays pending, though a rule ignores it", async () => {
  const cases = {
    "named, applied and undone": async (p) => {
      await p.ok("sluice_apply", { selection: ".env" });
      await p.ok("sluice_undo");
    },
    "named": (p) => p.changes({ path: ".env" }),
    "tracked": (p) => p.changes(),
  };
  for (const [name, open] of Object.entries(cases)) {
    const files = { ".gitignore": ".env\nlog\n", ".env": "1\n", "log": "1\n" };
    await using p = await project(files, {
      git: true,
      prepare: ({ workspace }) => void (name === "tracked" && git(workspace, "add", "-f", ".env")),
    });
    await p.sh("echo work > .env");
    await open(p);
    if (name === "tracked") git(p.workspace, "rm", "-qf", ".env");
    else remove(p, ".env");
    await p.ok("sluice_sync", { keep: "stage", path: ".env" });
    await p.ok("sluice_sync");
    assertEquals(await p.sh("cat .env"), "work\n", name);
    assertEquals((await p.changes()).map((line) => line.slice(2)), ["create .env"], name);
  }
});

test("an undo leaves and lists a pending file or link that is where it would need a folder", async () => {
  for (const command of ["echo WORK > notes", "ln -s WORK notes"]) {
    for (const path of ["notes/x", "notes/deep/x"]) {
      await using p = await project({});
      await p.sh(command);
      const work = p.snapshot(await p.tree());
      await p.ok("sluice_discard");
      await p.ok("sluice_write", { path, content: "applied\n" });
      await p.ok("sluice_apply", { selection: "all" });
      await p.cell.restore();
      const { data } = await p.call("sluice_undo");
      assertEquals([data.undone, data.left[0].path], [[], "notes"]);
      assertEquals([p.snapshot(await p.tree()), p.read(path)], [work, "applied\n"]);
    }
  }
});

/** Runs SQL with Python's SQLite. With `crash`, the process ends without merging its log. */
const sqlite = (sql, crash) => [
  "-c",
  "import os, sqlite3; db = sqlite3.connect('dev.db', isolation_level=None)\n" +
  `for line in ${JSON.stringify(sql)}: rows = db.execute(line).fetchall()\n` +
  `print(rows, flush=True); ${crash ? "os._exit(0)" : "db.close()"}`,
];

test("a database is a conflict while its log on either side holds writes", async () => {
  for (const busy of ["real", "stage"]) {
    const run = (cwd, sql, crash) =>
      execFileSync("python3", sqlite(sql, crash), { cwd }).toString();
    await using p = await project({ ".gitignore": "*.db-*\n" }, {
      prepare: ({ workspace }) =>
        void run(workspace, ["pragma journal_mode=wal", "create table t(a)"]),
    });
    await p.sh("true");
    const tree = await p.tree();
    run(tree, ["create table migrated(a)"]);
    run(busy === "real" ? p.workspace : tree, ["insert into t values ('mine')"], true);
    const before = p.snapshot();

    assertIncludes((await p.ok("sluice_diff")).data.changes[0].conflict, '"dev.db-wal" in the');
    for (const selection of ["dev.db", "dev.db dev.db-wal"].slice(0, busy === "real" ? 1 : 2)) {
      assertEquals((await p.apply(selection)).data.paths ?? [], []);
    }
    assertEquals(p.snapshot(), before);
    assertEquals(run(busy === "real" ? p.workspace : tree, ["select * from t"]), "[('mine',)]\n");
    await p.changes();
    assertEquals((await p.apply("dev.db")).isError, busy === "real");
  }
});

test("a text file is no database, and a sync leaves a database whose staged log holds writes", async () => {
  const files = {
    ".gitignore": "*.db*\n",
    "my": "1\n",
    "my-journal": "dear diary\n",
    "a.db": "\0old",
  };
  await using p = await project(files);
  await p.sh("echo 2 > my; printf '\\0log' > a.db-wal");
  await p.ok("sluice_apply", { selection: "my" });
  p.write({ "a.db": "\0newer" });
  await p.ok("sluice_sync");
  assertEquals(await p.sh("tail -c 3 a.db"), "old");
});

test("a bare undo is refused when another stage has applied since", async () => {
  await using p = await project({});
  const bob = await p.open({ stage: "bob" });
  for (const [weir, name] of [[p, "a"], [bob, "b"]]) {
    await weir.sh(`sleep 0.02; echo 1 > ${name}`);
    await weir.ok("sluice_apply", { selection: "all" });
  }
  assertIncludes((await p.call("sluice_undo")).text, 'from the stage "bob". Give --stage bob');
  assert(p.exists("a"));
  assertEquals((await (await p.open({ stage: "default" })).cell.undo()).data.undone, ["a"]);
  assertEquals((await bob.cell.undo()).data.undone, ["b"]);
});

function flipByte(path, text) {
  const bytes = fs.readFileSync(path);
  const at = bytes.indexOf(text);
  assert(at >= 0, `${text} in ${path}`);
  bytes[at] ^= 1;
  fs.writeFileSync(path, bytes);
}

test("one changed byte in anything that is stored is reported, and nothing is written", async () => {
  const applied = (p) => p.ok("sluice_apply", { selection: "all" });
  const dropped = (p) => p.ok("sluice_discard", { selection: "all" });
  const cases = [
    [applied, "undo/contents.pack", "original", "/sluice undo"],
    [applied, "undo/steps.json", "zebra", "/sluice undo"],
    [dropped, "STAGE/dropped/contents.pack", "edited", "/sluice restore"],
    [() => {}, "STAGE/0.pack", "original", "/sluice discard all"],
    [() => {}, "STAGE/base.index", "zebra", "/sluice apply all"],
  ];
  for (const [prepare, name, text, line] of cases) {
    await using p = await project({ first: "1\n", zebra: "original\n" });
    await p.sh("echo 2 > first; echo edited > zebra");
    await prepare(p);
    const tree = await p.tree();
    const before = [p.snapshot(), p.snapshot(tree)];
    const folder = name.startsWith("STAGE") ? join(tree, "../..") : await storeOf(p);
    flipByte(join(folder, name.replace("STAGE/", "")), text);
    const result = await (await p.open()).weir.command(line);
    assertIncludes(result.text, `${name.split("/").at(-1)} is damaged`);
    assertEquals([p.snapshot(), p.snapshot(tree)], before, name);
  }
});

test("a save at the very moment that a file is replaced, removed or created is kept and reported", async () => {
  const commands = { replace: "echo 2 > a", remove: "rm a", hardLink: "echo 2 > new" };
  for (const [call, command] of Object.entries(commands)) {
    const path = call === "hardLink" ? "new" : "a";
    const saving = (...args) => {
      if (args.at(-1) === join(p.workspace, path)) p.write({ [path]: "9\n" });
      return real[call](...args);
    };
    await using p = await project({ a: "1\n" }, { weir: { runtime: { ...real, [call]: saving } } });
    await p.sh(command);
    const { data } = await p.apply("all");
    assertEquals(data.conflicts, [{ path, reason: "it has changed in the real folder" }], call);
    assertEquals([p.read(path), data.pending], ["9\n", 1]);
    assertEquals(fs.readdirSync(p.workspace).filter((name) => name.includes("weir")), []);
  }
});

test("a save by rename is kept while the files beside it are replaced", async () => {
  const names = ["a", "b", "c"];
  let previous;
  const hardLink = (from, to) => {
    if (previous) {
      p.write({ saved: "mine\n" });
      fs.renameSync(join(p.workspace, "saved"), previous);
    }
    previous = from;
    return real.hardLink(from, to);
  };
  await using p = await project(Object.fromEntries(names.map((name) => [name, "1\n"])), {
    weir: { runtime: { ...real, hardLink } },
  });
  await p.sh("echo 2 | tee a b c");
  await p.apply("all");
  assertEquals(names.map((name) => p.read(name)), ["mine\n", "mine\n", "2\n"]);
});

test("a save at that moment is also kept when Weir dies just after the rename", async () => {
  let isDead = false;
  const runtime = {
    ...real,
    async replace(from, to) {
      if (to === join(p.workspace, "a")) p.write({ a: "mine\n" });
      await real.replace(from, to);
      isDead ||= to === join(p.workspace, "a");
    },
    lstat(path) {
      if (isDead && path.startsWith(p.workspace)) throw new Error("dead");
      return real.lstat(path);
    },
  };
  await using p = await project({ a: "1\n" }, { weir: { runtime } });
  await p.sh("echo 2 > a");
  await p.apply("all");
  assertEquals(p.read("a"), "2\n");
  await p.open({}, { runtime: undefined });
  assertEquals([fs.readdirSync(p.workspace), p.read("a")], [["a"], "mine\n"]);
});

test("a disk without hard links takes an apply all the same", async () => {
  const hardLink = () => {
    throw Object.assign(new Error("not permitted"), { code: "EPERM" });
  };
  await using p = await project({ a: "1\n", b: "22\n" }, {
    weir: { runtime: { ...real, hardLink } },
  });
  await p.sh("echo 2 > a; rm b; echo 333 > c");
  await p.ok("sluice_apply", { selection: "all" });
  assertEquals(p.snapshot(), p.snapshot(await p.tree()));
});

test("while one stage applies, another's apply, sync and first copy wait", async () => {
  const others = {
    apply: async (bob) => assert((await bob.apply("all")).isError),
    sync: async (
      bob,
    ) => (await bob.ok("sluice_sync"), assertEquals(await bob.sh("cat a; ls -A"), "2\na\nb\n")),
    copy: async (_, p) =>
      assertEquals(await (await p.open({ stage: "new" })).sh("cat a; ls -A"), "2\na\nb\n"),
  };
  for (const [name, other] of Object.entries(others)) {
    let running;
    const replace = async (from, to) => {
      if (to === join(p.workspace, "a") && !running) {
        running = other(bob, p);
        // The other goes on at once, unless it finds the lock held.
        await Promise.race([running, blocked]);
      }
      return await real.replace(from, to);
    };
    let onBlocked;
    const blocked = new Promise((resolve) => onBlocked = resolve);
    const list = (path) => {
      if (running && path.endsWith("/.lock")) onBlocked();
      return real.list(path);
    };
    const runtime = { ...real, replace, list };
    await using p = await project({ a: "1\n", b: "1\n" }, { weir: { runtime } });
    const bob = await p.open({ stage: "bob" });
    await bob.sh(name === "apply" ? "echo bob > a" : "true");
    await p.sh("echo 2 > a");
    await p.ok("sluice_apply", { selection: "all" });
    await running;
    assertEquals(p.read("a"), "2\n", name);
  }
});

test("every draft is synced before it is renamed, and the journal before any draft", async () => {
  const calls = [];
  const runtime = {
    ...real,
    open(path, ...rest) {
      const file = real.open(path, ...rest);
      calls.push(["open", path]);
      return { ...file, sync: () => file.sync().then(() => void calls.push(["sync", path])) };
    },
    replace: (from, to) => (calls.push(["move", from]), real.replace(from, to)),
    hardLink: (from, to) => (calls.push(["move", from]), real.hardLink(from, to)),
  };
  await using p = await project({ a: "1\n" }, { weir: { runtime } });
  await p.sh("echo 2 > a; echo 3 > b");
  await p.ok("sluice_apply", { selection: "all" });
  const at = (call, test) => calls.findIndex(([name, path]) => name === call && test(path));
  const isDraft = (path) => path.startsWith(join(p.workspace, ".weir-"));
  const drafts = calls.filter(([name, path]) => name === "move" && isDraft(path));
  assertEquals(drafts.length, 2);
  for (const [, draft] of drafts) {
    const [synced, moved] = ["sync", "move"].map((call) => at(call, (path) => path === draft));
    assert(synced >= 0 && synced < moved);
  }
  for (const name of ["journal/contents.pack", "journal/steps.json.new"]) {
    const synced = at("sync", (path) => path.endsWith(name));
    assert(synced >= 0 && synced < at("open", isDraft), name);
  }
});

test("a staged file that turns into a pipe while it is reviewed blocks nothing", async () => {
  const read = (path, ...rest) => {
    if (path.endsWith("app/new") && isArmed) {
      fs.rmSync(path);
      execFileSync("mkfifo", [path]);
      assert(rest[0]?.regular, "a plain read of a pipe never returns");
    }
    return real.read(path, ...rest);
  };
  let isArmed = false;
  await using p = await project({}, { weir: { runtime: { ...real, read } } });
  await p.sh("echo 1 > new; echo 2 > other");
  isArmed = true;
  const { text, data } = await p.cell.diff({ peek: true });
  assertEquals(data.changes.map(({ path }) => path), ["other"]);
  assertIncludes(text, "These cannot be applied: new (");
});

test("numbers that an undo or a restore brings back select what they did before", async () => {
  for (const [tool, back] of [["sluice_apply", "undo"], ["sluice_discard", "restore"]]) {
    await using p = await project({ a: numbered(60), b: "1\n" });
    await p.sh("sed -i 's/line 5$/five/; s/line 50$/fifty/' a; echo 2 > b");
    await p.changes();
    await p.ok(tool, { selection: "1,3" });
    if (back === "undo") await p.sh("sed -i 's/line 30$/thirty/' a").then(() => p.changes());
    await p.cell[back]();
    assertEquals((await p.apply(back === "undo" ? "1,3,4" : "1,3")).data.pending, 1);
    assertEquals(
      p.read("a"),
      numbered(60, { 5: "five", 30: back === "undo" ? "thirty" : undefined }),
    );
  }
});

test("a project that was moved is told of its stage, and can take it over", async () => {
  await using p = await project({ a: "1\n", b: "1\n", "../unrelated/x": "1\n" }, { git: true });
  await p.sh("echo 2 > a; echo 2 > b");
  await p.ok("sluice_apply", { selection: "b" });
  const workspace = `${p.workspace} moved`;
  fs.renameSync(p.workspace, workspace);

  const unrelated = await p.open({ workspace: join(p.root, "unrelated") });
  assertEquals((await unrelated.ok("sluice_diff")).data.notes, []);
  const moved = await p.open({ workspace });
  const advice =
    `has 1 pending change, and that folder is gone. If this is the same project, take it over with: weir restore --from ${p.workspace}`;
  const texts = [
    (await moved.cell.diff()).text,
    (await moved.cell.status()).text,
    (await moved.apply("all")).text,
    (await moved.ok("sluice_run", { command: "echo new > c" })).text,
  ];
  for (const text of texts) assertIncludes(text, advice);

  assertIncludes(
    (await failure(() => moved.cell.restore({ from: workspace }))).message,
    "still exists",
  );
  assertIncludes((await moved.cell.restore({ from: p.workspace })).text, "held work too");
  assertEquals(await moved.sh("git status --short"), " M a\n M b\n");
  await moved.ok("sluice_undo");
  await moved.changes();
  assertEquals((await moved.apply("all")).data.paths, ["a", "b"]);
  assertEquals(fs.readFileSync(join(workspace, "a"), "utf8"), "2\n");
});
