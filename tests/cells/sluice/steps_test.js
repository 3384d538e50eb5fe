import fs from "node:fs";
import { STEP_BOUNDS } from "../../../cells/sluice/steps/trim.ts";
import { join } from "../../../core/std/path.ts";
import { loadRuntime } from "../../../mod.ts";
import { assert, assertEquals, assertMatch } from "../../support/assert.js";
import { assertIncludes, failure, testUnless, until } from "../../support/expect.js";
import { writeFiles } from "../../support/folder.js";
import { numbered, project } from "../../support/project.js";
import { gnuTest as test } from "../../support/system.js";

const real = await loadRuntime();
const stepsOf = async (p) => (await p.cell.steps()).data.steps;
const listed = async (p) =>
  (await stepsOf(p)).map(({ number, label, paths }) => [number, label, ...paths].join(" | "));
/** Reviews, and gives each change as `a: 1,2`. */
const blame = async (p) =>
  (await p.ok("sluice_diff")).data.changes.map(({ path, steps }) => `${path}: ${steps}`);
const edit = (p, line, text, path = "a") => p.sh(`sed -i 's/^line ${line}$/${text}/' ${path}`);

test("each call that changes a reviewable file is a step, and the log has the file tools", async () => {
  await using p = await project({ a: "1\n", ".gitignore": "out\n" });
  const events = [];
  p.weir.bus.on("sluice:step", (step) => events.push(step));
  await p.sh("cat a; mkdir -p out new/out; echo 1 > out/x; echo 1 > new/out/x");
  assertEquals((await p.ok("sluice_run", { command: "echo 2 > a; exit 3" })).data.step, 1);
  await p.ok("sluice_write", { path: "d/e/b", content: "b\n" });
  await p.ok("sluice_read", { path: "a" });
  await p.ok("sluice_edit", { path: "a", old_string: "2", new_string: "3" });
  await p.call("sluice_run", { command: "rm -r d; sleep 30", timeout: 1 });
  assertEquals(await listed(await p.open()), [
    "1 | echo 2 > a; exit 3 | a",
    "2 | write d/e/b | d/e/b",
    "3 | edit a | a",
    "4 | rm -r d; sleep 30 | d/e/b",
  ]);
  assertEquals(events, await stepsOf(p));
  assert(Math.abs(Date.parse(events[0].at) - Date.now()) < 600_000);
  const log = (await p.cell.log()).data.entries.map(({ event, detail }) => `${event} ${detail}`);
  assertEquals(log.slice(3, 6), ["wrote d/e/b", "read a", "edited a"]);
});

test("changes that no one call made are a step that says so", async () => {
  await using p = await project({});
  await p.sh("true");
  const tree = await p.tree();
  writeFiles(tree, { outside: "1\n" });
  await p.sh("echo 1 > own");

  const waiting = p.sh("echo 1 > slow; until test -e go; do sleep 0.01; done");
  await until(() => fs.existsSync(join(tree, "slow")));
  assertEquals(await blame(p), ["outside: 1", "own: 2", "slow: "]);
  await p.sh("echo 1 > quick");
  await p.ok("sluice_write", { path: "go", content: "" });
  await waiting;

  await p.sh("(until test -e now; do sleep 0.01; done; echo 1 > late; sleep 60) >/dev/null 2>&1 &");
  await p.ok("sluice_write", { path: "now", content: "" });
  await until(() => fs.existsSync(join(tree, "late")) && fs.statSync(join(tree, "late")).size > 0);
  const steps = await stepsOf(p);
  assertEquals(steps.map(({ unclaimed, paths }) => [!!unclaimed, ...paths]), [
    [true, "outside"],
    [false, "own"],
    [true, "quick", "slow"],
    [false, "go"],
    [false, "now"],
    [true, "late"],
  ]);
  assertMatch(steps[2].label, /^echo 1 > quick \(and maybe "echo 1 > slow/);
  assertMatch(steps[5].label, /outside any one call, by the job "\(until/);
});

test("step:N takes a formatter's hunks at once, and leaves the edit that it also touched", async () => {
  await using p = await project({ a: numbered(300), b: numbered(9) });
  await edit(p, 100, "logic");
  await edit(p, 155, "other logic");
  await p.sh("sed -i '0~10s/$/;/' a; sed -i '1i header' a b; chmod +x b");
  const changes = await blame(p);
  assertEquals(changes.filter((change) => !change.endsWith(": 3")), ["a: 1,3", "a: 2"]);
  assertEquals((await p.apply("step:3")).data.pending, 2);
  assertEquals(await blame(p), ["a: 1,3", "a: 2"]);
  assertIncludes(
    (await p.apply("step:1")).text,
    "no pending change was made by that step alone. It shares 11 ",
  );
  await p.ok("sluice_undo");
  assertEquals(await blame(p), changes);
});

test("a change keeps its steps through a sync, a rename, a discard and its restore, and a rewind", async () => {
  await using p = await project({ a: numbered(60), gone: "1\n" });
  await edit(p, 10, "ten");
  await p.sh("sed -i '/^line 30$/d' a; rm gone");
  await edit(p, 50, "wrong");
  await p.sh("sed -i 's/wrong/line 50/' a");
  await edit(p, 50, "fifty");
  p.write({ a: `one\ntwo\nthree\n${numbered(60)}` });
  await p.ok("sluice_sync");
  assertEquals(await blame(p), ["a: 1", "a: 2", "a: 5", "gone: 2"]);
  await p.sh("mv a b");
  const renamed = ["b: 6", "b: 1", "b: 2", "b: 5", "gone: 2"];
  assertEquals(await blame(p), renamed);
  await p.ok("sluice_discard", { selection: "step:1" });
  await p.cell.restore();
  assertEquals(await blame(p), renamed);
  await p.sh("echo ruined > b");
  await p.cell.rewind(6);
  assertEquals((await blame(await p.open())).slice(1), renamed.slice(1));
});

test("an edit that keeps a fresh copy's size and mtime is still reviewed, and can be rewound", async () => {
  await using p = await project({ a: "aaaa\n" }, {
    prepare: ({ workspace }) => fs.utimesSync(join(workspace, "a"), 5, 5),
  });
  await p.sh("printf 'bbbb\\n' 1<> a; touch -d @5 a");
  assertEquals(await blame(p), ["a: 1"]);
  await p.cell.rewind(0);
  assertEquals(await p.sh("cat a"), "aaaa\n");
});

test("a restore that meets a later edit adds no step of its own", async () => {
  await using p = await project({ a: "1\n" });
  await p.sh("echo 2 > a");
  await p.ok("sluice_discard", { selection: "a" });
  await p.sh("echo later > a");
  assert((await p.weir.command("/sluice restore")).isError);
  assertEquals(await listed(p), ["1 | echo 2 > a | a", "2 | echo later > a | a"]);
});

test("the review of a step shows what it did, numbers only what is still pending, and counts for that", async () => {
  await using p = await project({ a: numbered(60) });
  await p.sh("sed -i 's/line 5$/five/; s/line 50$/fifty/' a");
  await p.sh("sed -i 's/fifty/FIFTY/' a; echo 1 > b");
  const { text, data } = await p.weir.command("/sluice diff --step 1");
  assertEquals(data.changes.map(({ number, lines }) => [number, lines[4]]), [[1, "+five"], [
    0,
    "+fifty",
  ]]);
  assertIncludes(text, "[-] hunk: line 50");
  assertIncludes((await p.weir.command("/sluice apply all")).text, "newer than your last review");
  assertEquals((await p.cell.apply("step:1")).data.applied, [1]);
  assertIncludes(
    (await p.call("sluice_diff", { step: 3 })).text,
    "there is no such step. Choose from 1 to 2.",
  );
});

test("a rewind brings back what git checkout destroyed, is a step, and says what it leaves", async () => {
  await using p = await project({ a: "1\n", ".gitignore": "out\n" }, { git: true });
  const before = p.snapshot();
  await p.sh("echo hour > a; mkdir d; echo new > d/n; ln -s a l; echo 1 > out");
  const work = p.snapshot(await p.tree());
  await p.sh("git checkout -- .; git clean -fdq; echo 2 > out");
  const { text, data } = await p.ok("sluice_rewind", { step: 1 });
  assertEquals(data, { to: 1, step: 3, paths: ["a", "d/n", "l"], conflicts: [], pending: 3 });
  assertIncludes(text, "does not restore ignored files, or git's own state");
  assertEquals([{ ...p.snapshot(await p.tree()), out: work.out }, p.snapshot()], [work, before]);
  assertEquals(await p.sh("cat out"), "2\n");
  assertEquals((await p.weir.command("/sluice rewind 2")).data.pending, 0);
  assertEquals((await p.cell.rewind(0)).data.step, undefined);
  assertEquals((await p.cell.rewind(3)).data.pending, 3);
  for (const step of [-1, 1.5, 99, NaN]) {
    assertEquals((await failure(() => p.cell.rewind(step))).kind, "usage");
  }
});

test("a rewind never takes back what was applied or synced, and an undone apply is pending work again", async () => {
  await using p = await project({ a: numbered(60), old: numbered(20, { 1: "moves" }) });
  await p.sh("sed -i 's/line 5$/five/; s/line 20$/twenty/' a; mv old new");
  await edit(p, 35, "applied");
  await edit(p, 50, "dropped");
  await p.cell.apply("step:2 1");
  p.write({
    a: numbered(60, { 35: "applied", 60: "mine" }),
    old: numbered(20, { 1: "moves", 9: "mine" }),
  });
  await p.ok("sluice_sync");
  await p.cell.rewind(1);
  assertEquals(await p.sh("cat a"), numbered(60, { 20: "twenty", 35: "applied", 60: "mine" }));
  assertEquals(await p.sh("ls; cat new"), `a\nnew\n${numbered(20, { 1: "moves", 9: "mine" })}`);

  await p.cell.apply("all");
  await p.cell.undo();
  await p.cell.rewind(0);
  assertEquals(p.snapshot(await p.tree()), p.snapshot());
  await p.cell.rewind(4);
  assertEquals(await blame(p), ["a: 1", "new: 1"]);
});

test("a rewind leaves a file that no step could record", async () => {
  await using p = await project({ a: "1\n" }, { max_file_mb: 0.001 });
  await p.sh("echo 2 > a");
  await p.sh("seq 900 > a; seq 900 > big");
  const { text } = await p.weir.command("/sluice rewind 0");
  assertIncludes(text, "No step records these, so they are as they were: a, big.");
  assertEquals(await p.sh("tail -qn 1 a big"), "900\n900\n");
});

test("a stage whose only work is in its steps can be restored, though an earlier one had work too", async () => {
  await using p = await project({ a: "1\n" });
  await p.sh("echo earlier > b");
  await p.ok("sluice_discard");
  await p.sh("echo hour > a");
  await p.sh("echo 1 > a");
  assertEquals((await p.ok("sluice_discard")).data.restorable, true);
  await p.cell.restore();
  await p.cell.rewind(1);
  assertEquals(await p.sh("cat a"), "hour\n");
});

test("a verb that finds nothing names the project's other stages with work, which the list puts first", async () => {
  await using p = await project({ "../aaa/x": "1\n" });
  await (await p.open({ workspace: join(p.root, "aaa") })).sh("echo 1 > a");
  await (await p.open({ stage: "bob" })).sh("echo 1 > a; echo 22 > b");
  await (await p.open({ stage: "idle" })).sh("true");
  for (const _ of ["without a stage", "with a clean one"]) {
    for (const verb of ["diff", "status", "steps", "apply all", "discard all"]) {
      assertIncludes(
        (await p.weir.command(`/sluice ${verb}`)).text,
        "have work: bob (2 changes). ",
      );
    }
    await p.sh("true");
  }
  const { stages } = (await p.cell.stages()).data;
  assertEquals(stages.map(({ name, pending }) => `${name} ${pending}`), [
    "bob 2",
    "default 0",
    "idle 0",
    "default 1",
  ]);
});

test("small edits of a large file take little room, and the oldest steps go at the bound", async () => {
  await using p = await project({ a: numbered(20_000) }, { quick: true });
  const editLine = (line) =>
    p.ok("sluice_edit", { path: "a", old_string: `line ${line}\n`, new_string: `edit ${line}\n` });
  const size = (folder) =>
    fs.readdirSync(folder).reduce((sum, name) => sum + fs.statSync(join(folder, name)).size, 0);
  for (let step = 1; step <= 140; step++) await editLine(step * 100);
  const folder = join(await p.tree(), "../../steps");
  assert(size(folder) < 3 * p.read("a").length);

  const { events } = STEP_BOUNDS;
  STEP_BOUNDS.events = 100;
  await editLine(5).finally(() => STEP_BOUNDS.events = events);
  const again = await p.open();
  assertEquals([(await stepsOf(again))[0].number, fs.readdirSync(folder).length], [92, 2]);
  assertIncludes(
    (await again.call("sluice_rewind", { step: 3 })).text,
    "no longer kept. Choose from 91 to 141",
  );
  assertEquals((await again.cell.rewind(91)).data.pending, 91);
  assertEquals((await p.cell.rewind(141)).data.pending, 141);
});

test("an apply parses no step from before the stage was last clean, and a rewind still has them", async () => {
  await using p = await project({ a: "1\n", b: "1\n" });
  for (const word of ["oldest", "older"]) await p.sh(`echo ${word} > a`);
  await p.ok("sluice_discard", { selection: "1" });
  for (const word of ["new", "newest"]) await p.sh(`echo ${word} > b`);

  const again = await p.open();
  const [{ parse }, labels] = [JSON, []];
  JSON.parse = (text) => {
    const value = parse(text);
    if (value.kind === "step") labels.push(value.label);
    return value;
  };
  await again.ok("sluice_apply", { selection: "all" }).finally(() => JSON.parse = parse);
  assertEquals(labels, ["echo newest > b", "echo new > b"]);

  assertEquals((await stepsOf(again)).map(({ number }) => number), [1, 2, 3, 4]);
  await again.cell.rewind(1);
  assertEquals(await again.sh("cat a b"), "oldest\nnewest\n");
});

test("a damaged history is reported, writes nothing, and stops no command or review", async () => {
  for (const name of ["log", ".pack"]) {
    await using p = await project({ a: "1\n" });
    for (const word of ["first", "second", "third"]) await p.sh(`echo ${word} > a`);
    const folder = join(await p.tree(), "../../steps");
    const path = join(folder, fs.readdirSync(folder).find((file) => file.endsWith(name)));
    fs.writeFileSync(path, fs.readFileSync(path, "latin1").replace("first", "worst"), "latin1");
    const again = await p.open();
    assertIncludes((await again.call("sluice_rewind", { step: 1 })).text, `${name} is damaged`);
    assertEquals(await again.sh("cat a; echo 4 > b"), "third\n");
    assertEquals(await again.changes(), ["1 hunk a", "2 create b"]);
  }
});

const testWatching = testUnless(
  real.os !== "linux" && "only Linux has a watcher that can be trusted",
);

testWatching(
  "a running Weir looks only at what changed, and still records a burst, a move and a new folder whole",
  async () => {
    let looks = 0;
    const runtime = { ...real, lstat: (path) => (looks++, real.lstat(path)) };
    const names = Array.from({ length: 1500 }, (_, index) => `d${index % 10}/f${index}`);
    const files = Object.fromEntries(names.map((name) => [name, `${name}\n`]));
    await using p = await project(files, { quick: true, weir: { runtime } });
    const pathsOf = async (command) => {
      const { step } = (await p.ok("sluice_run", { command })).data;
      return (await stepsOf(await p.open())).find(({ number }) => number === step)?.paths ?? [];
    };
    // On a busy machine the watcher may answer too late, and a scan takes its place.
    const untilWatching = () =>
      until(async () => {
        looks = 0;
        await p.sh("echo more >> d1/f1");
        return looks < 500;
      });

    const commands = {
      "echo 2 > d3/f3; rm d4/f4; ln -s d3 link": ["d3/f3", "d4/f4", "link"],
      "mkdir -p n/e; echo 1 > n/e/w": ["n/e/w"],
      "mkfifo d2/pipe; echo 2 > d2/f2; rm d2/pipe": ["d2/f2"],
      "echo 2 > n/e/w": ["n/e/w"],
      "mv n moved": ["moved/e/w", "n/e/w"],
      "echo 3 > moved/e/w; echo '*.log' > .gitignore; mkdir logs; echo 1 > logs/a.log": [
        ".gitignore",
        "moved/e/w",
      ],
      "echo 1 > logs/kept": ["logs/kept"],
      "rm .gitignore": [".gitignore", "logs/a.log"],
      "for f in d*/f*; do echo all >> $f; done": names.filter((name) => name !== "d4/f4").sort(),
    };
    for (const [command, paths] of Object.entries(commands)) {
      await untilWatching();
      assertEquals(await pathsOf(command), paths, command);
    }
    await untilWatching();
    p.write({ "synced/x": "1\n" });
    await p.ok("sluice_sync");
    assertEquals(await pathsOf("echo 2 > synced/x"), ["synced/x"]);
    assertEquals((await stepsOf(p)).filter(({ unclaimed }) => unclaimed), []);
  },
);

testWatching(
  "a burst is recorded whole though the system drops some of its events without a word",
  async () => {
    let passed = 0;
    const watchFolders = (paths, onChange) =>
      real.watchFolders(paths, (path) => {
        if (!path?.includes("/app/") || ++passed <= 300) onChange(path);
      });
    const files = Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`f${index}`, ""]));
    await using p = await project(files, {
      quick: true,
      weir: { runtime: { ...real, watchFolders } },
    });
    await until(async () => (await p.sh("echo 1 >> f1"), passed > 0));
    const { step } =
      (await p.ok("sluice_run", { command: "for f in f*; do echo 2 >> $f; done" })).data;
    assertEquals((await stepsOf(p))[step - 1].paths.length, 400);
  },
);

test("a line that only reads lists no staged folder, and any line that may write is a step", async () => {
  const listedFolders = [];
  const list = (path) => (listedFolders.push(path), real.list(path));
  await using p = await project({ "d/a": "1\n" }, { weir: { runtime: { ...real, list } } });
  await p.sh("echo 2 > d/b");
  listedFolders.length = 0;
  await p.sh("cd d && cat a 2>/dev/null | grep -c 1 2>&1");
  assertEquals(listedFolders.filter((path) => path.endsWith("/d")), []);

  const lines = [
    "cat d/a >c",
    "cat d/a &>e",
    "cat d/a >&f",
    "echo $(touch g)",
    "true 3<>h",
    "cat d/a | tee i",
    "ls; mkdir j",
  ];
  for (const line of lines) await p.sh(line);
  assertEquals((await stepsOf(p)).slice(1).map(({ label }) => label), lines);
});

test("a rewind says when its way back would also undo a discard", async () => {
  await using p = await project({ a: "1\n" });
  await p.sh("echo 1 > one");
  await p.sh("echo 2 > two; echo bad > bad");
  await p.cell.apply("one");
  assert(!(await p.cell.rewind(1)).text.includes("also undo"));
  await p.cell.rewind(2);
  await p.cell.discard("bad");
  assertIncludes(
    (await p.cell.rewind(1)).text,
    "rewind to step 4.\nThat would also undo what was discarded or restored after step 4: bad.",
  );
});
