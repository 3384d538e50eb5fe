import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { slowTest } from "../../support/expect.js";
import { faultyRuntime, STRIDE } from "../../support/faults.js";
import { snapshot, writeFiles } from "../../support/folder.js";
import { numbered, project } from "../../support/project.js";
import { test } from "../../support/testing.js";

const FILES = {
  "edit": numbered(9),
  "old": "moves\n",
  "d/gone": "bye\n",
  "swap": "file\n",
  "node_modules/m": "1\n",
};

/** An edit, a rename, a deleted folder, a file that becomes a folder, and a link. */
function change(root) {
  fs.renameSync(join(root, "old"), join(root, "new"));
  for (const name of ["d", "swap"]) fs.rmSync(join(root, name), { recursive: true });
  writeFiles(root, {
    "edit": numbered(9, { 1: "edited" }),
    "swap/in": "inner\n",
    "link": { link: "edit" },
  });
}

const withoutDrafts = (root) => snapshot(root, (path) => /\.weir-.*\.tmp$/.test(path));

function assertOldOrNew(now, old, next, label) {
  for (const path of Object.keys({ ...now, ...old, ...next })) {
    // Between the two calls that turn a file into a folder, there is nothing.
    const allowed = [old[path], next[path], ...path === "swap" ? [undefined] : []];
    assert(allowed.includes(now[path]), `${label}: ${path} is ${now[path]}`);
  }
}

/** Breaks `act` at each of its file operations in turn, and has `verify` start again from there. */
function atEveryOperation(name, { prepare, act, verify }) {
  for (const stop of [false, true]) {
    slowTest(
      `${name} that ${
        stop ? "stops" : "fails"
      } at any file operation loses nothing, and can be finished`,
      async () => {
        const { runtime, fault } = faultyRuntime();
        let nth = stop ? STRIDE >> 1 : 0;
        for (let struck = true; struck; nth += STRIDE) {
          await using p = await project(FILES, { quick: true, weir: { runtime } });
          const state = await prepare(p);
          fault.arm(nth, stop);
          const result = await act(p);
          struck = fault.struck;
          fault.arm(Infinity);
          assert(struck || !result.isError, result.text);
          await verify(p, state, result, `operation ${nth} (${result.text})`);
        }
        assert(nth > 50);
      },
    );
  }
}

async function stageChanges(p) {
  await p.ok("sluice_read", { path: "." });
  const tree = await p.tree();
  change(tree);
  return { tree, old: p.snapshot(), next: p.snapshot(tree) };
}

atEveryOperation("an apply", {
  prepare: stageChanges,
  act: (p) => p.apply("all"),
  async verify(p, { tree, old, next }, result, label) {
    assertOldOrNew(withoutDrafts(p.workspace), old, next, label);
    if (!result.isError) assertEquals(p.snapshot(), next, label);
    const again = await p.open();
    assertOldOrNew(p.snapshot(), old, next, label);
    await again.ok("sluice_apply", { selection: "all" });
    assertEquals([p.snapshot(), p.snapshot(tree), await again.changes()], [next, next, []], label);
  },
});

atEveryOperation("an undo", {
  async prepare(p) {
    const state = await stageChanges(p);
    await p.apply("all");
    return state;
  },
  act: (p) => p.call("sluice_undo"),
  async verify(p, { tree, old, next }, result, label) {
    assertOldOrNew(withoutDrafts(p.workspace), old, next, label);
    if (!result.isError) assertEquals(p.snapshot(), old, label);
    const again = await p.open();
    await again.call("sluice_undo");
    assertEquals([p.snapshot(), p.snapshot(tree)], [old, next], label);
    await again.ok("sluice_apply", { selection: "all" });
    assertEquals(p.snapshot(), next, label);
  },
});

atEveryOperation("a discard and its restore", {
  prepare: stageChanges,
  async act(p) {
    const discarded = await p.call("sluice_discard", { selection: "all" });
    return discarded.isError ? discarded : await p.weir.command("/sluice restore");
  },
  async verify(p, { tree, old, next }, _, label) {
    await (await p.open()).weir.command("/sluice restore");
    assertEquals([p.snapshot(), p.snapshot(tree)], [old, next], label);
  },
});

atEveryOperation("a step and a rewind", {
  prepare: stageChanges,
  async act(p) {
    const written = await p.call("sluice_write", { path: "edit", content: "later\n" });
    return written.isError ? written : await p.call("sluice_rewind", { step: 0 });
  },
  async verify(p, { tree, old, next }, result, label) {
    const { cell } = await p.open();
    if (!result.isError) assertEquals(p.snapshot(tree), old, label);
    const states = [];
    for (const { number } of [{ number: 0 }, ...(await cell.steps()).data.steps]) {
      await cell.rewind(number);
      states.push(JSON.stringify(p.snapshot(tree)));
    }
    assertEquals([p.snapshot(), JSON.parse(states[0])], [old, old], label);
    // A step that could not be recorded is part of the next one.
    const later = { ...next, edit: next.edit.replace(/edited[^]*/, "later\n") };
    assert([next, later].some((state) => states.includes(JSON.stringify(state))), label);
  },
});

atEveryOperation("a sync", {
  async prepare(p) {
    await p.ok("sluice_write", { path: "edit", content: numbered(9, { 9: "ours" }) });
    change(p.workspace);
    p.write({ "node_modules/m": "22\n" });
    return { tree: await p.tree(), real: p.snapshot() };
  },
  act: (p) => p.call("sluice_sync"),
  async verify(p, { tree, real }, _, label) {
    assertEquals(p.snapshot(), real, label);
    const again = await p.open();
    await again.ok("sluice_sync");
    assertEquals(await again.changes(), ["1 hunk edit"], label);
    await again.ok("sluice_apply", { selection: "all" });
    assertEquals([p.read("edit"), p.snapshot()], [
      numbered(9, { 1: "edited", 9: "ours" }),
      p.snapshot(tree),
    ], label);
  },
});

atEveryOperation("a first copy", {
  prepare: (p) => (p.write({ link: { link: "edit" } }), p.snapshot()),
  act: (p) => p.call("sluice_read", { path: "." }),
  async verify(p, real, _, label) {
    const again = await p.open();
    await again.ok("sluice_read", { path: "." });
    const tree = await again.tree();
    assertEquals([p.snapshot(), p.snapshot(tree), await again.changes()], [real, real, []], label);
    assertEquals(
      fs.readdirSync(join(tree, "../../..")).filter((name) => /^[0-9a-f]{6}/.test(name)).length,
      1,
      label,
    );
  },
});

test("recovery leaves a file that the person edited after the crash, and says so", async () => {
  const { runtime, fault } = faultyRuntime();
  const dying = {
    ...runtime,
    replace: (from, to) => (to.endsWith("app/b") && fault.arm(0, true), runtime.replace(from, to)),
  };
  await using p = await project({ a: "1\n", b: "1\n", c: "1\n" }, { weir: { runtime: dying } });
  await p.sh("for f in a b c; do echo 2 > $f; done");
  assert((await p.apply("all")).isError);
  p.write({ b: "mine\n" });
  const again = await p.open({}, { runtime: undefined });
  assertEquals(Object.values(p.snapshot()).map((state) => state.split(" ")[2]), [
    "2\n",
    "mine\n",
    "2\n",
  ]);
  assertEquals(
    (await again.ok("sluice_diff")).text.split("\n")[0],
    "An interrupted apply was finished for 2 paths; left alone: b.",
  );
  assertEquals((await again.ok("sluice_undo")).data.undone, ["a", "c"]);
});

test("a file that the person edits while drafts are being synced is not overwritten", async () => {
  const { runtime } = faultyRuntime();
  const open = (
    path,
    ...rest
  ) => (/app\/\.weir-/.test(path) && p.write({ a: "mine\n" }), runtime.open(path, ...rest));
  await using p = await project({ a: "1\n" }, { weir: { runtime: { ...runtime, open } } });
  await p.sh("echo 2 > a");
  assertEquals((await p.apply("all")).data.applied, []);
  assertEquals([Object.keys(p.snapshot()), p.read("a")], [["a"], "mine\n"]);
});

test("a file that the person edits while others are landing is not overwritten", async () => {
  const { runtime } = faultyRuntime();
  const replace = (
    from,
    to,
  ) => (to.endsWith("app/a") && p.write({ z: "mine\n" }), runtime.replace(from, to));
  await using p = await project({ a: "1\n", z: "1\n" }, {
    weir: { runtime: { ...runtime, replace } },
  });
  await p.sh("echo 2 > a; echo 2 > z");
  assertEquals((await p.apply("all")).data.conflicts, [{
    path: "z",
    reason: "it has changed in the real folder",
  }]);
  assertEquals([Object.keys(p.snapshot()), p.read("z")], [["a", "z"], "mine\n"]);
});
