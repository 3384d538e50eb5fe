// A home that release 0.1.0 wrote must open whole. tests/fixtures/make_format_1.js says what is in it.
import { Buffer } from "node:buffer";
import fs from "node:fs";
import process from "node:process";
import { StageStore } from "../../../cells/sluice/stage/store.ts";
import { dirname, join } from "../../../core/std/path.ts";
import { loadRuntime } from "../../../mod.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { assertIncludes } from "../../support/expect.js";
import { faultyRuntime, STRIDE } from "../../support/faults.js";
import { startModule } from "../../support/processes.js";
import { numbered, project } from "../../support/project.js";
import { test } from "../../support/testing.js";

const real = await loadRuntime();
const FIXTURE = JSON.parse(
  fs.readFileSync(new URL("../../fixtures/format_1.json", import.meta.url)),
);

/** Unpacks the fixture. Only the project's path changes, in the stages' folder name and in their records. */
function oldProject(weir) {
  return project({}, {
    quick: true,
    weir,
    prepare({ root, workspace }) {
      const stores = dirname(
        StageStore.of(real, join(root, "home"), workspace, "x").folder,
      );
      for (const [name, state] of Object.entries(FIXTURE)) {
        const path = join(root, name).replace(/.*\/home\/stages\/[^/]+/, () => stores);
        const [, type, mode, content] = /^(\w+) (\S+) ?([^]*)$/.exec(state);
        if (type === "folder") fs.mkdirSync(path, { recursive: true });
        else if (type === "link") fs.symlinkSync(mode, path);
        else {
          const text = name.endsWith("stage.json")
            ? content.replace("/tmp/weir-format-1/app", workspace)
            : content;
          fs.writeFileSync(path, Buffer.from(text, "latin1"), { mode: parseInt(mode, 8) });
        }
      }
    },
  });
}

const PENDING = ["5 hunk .env", "2 hunk a", "4 rename moved", "7 create unread"];

async function assertWhole(p, label) {
  const weir = await p.open({}, { runtime: undefined });
  assertIncludes(
    (await weir.weir.command("/sluice apply all")).text,
    "1 change newer than your last review, in unread",
  );
  assertEquals(await weir.changes(), PENDING, label);
  assertEquals((await weir.cell.undo()).data.undone, ["a", "dist/out"], label);
  assertEquals([p.read("a"), p.read("dist/out")], [numbered(60), "1\n"], label);
  await weir.cell.restore();
  const { changes } = (await weir.cell.diff()).data;
  assertEquals(changes.filter(({ ignored }) => ignored).map(({ path }) => path), [
    ".env",
    "dist/out",
  ], label);
  await weir.cell.apply("all");
  assertEquals(["a", ".env", "moved", "dropped", "dist/out"].map(p.read), [
    numbered(60, { 5: "five", 50: "fifty" }),
    "KEY=2\n",
    "a file that moves\n",
    "dropped\n",
    "2\n",
  ], label);
}

test("a stage of format 1 keeps its pending work, numbers, reviews, undo and discarded changes", async () => {
  await using p = await oldProject();
  await assertWhole(p);
  await p.sh("echo KEY=3 > .env; echo 3 > dist/out");
  assertEquals(await p.changes(), []);
});

test("its numbers and its readers' reviews hold without a new review", async () => {
  await using p = await oldProject();
  assertIncludes((await p.weir.command("/sluice apply 1")).text, "applied or discarded already");
  assertEquals((await p.cell.apply("2,4")).data.paths, ["a", "old", "moved"]);
  assertEquals((await p.apply("all")).data.applied, [5, 7]);
});

test("its log, its discarded stage and its unfinished journal are all still there", async () => {
  await using p = await oldProject();
  const events = (await p.cell.log()).data.entries.map(({ event }) => event);
  assertEquals(events.join(" "), "taken run discarded taken run run applied discarded run");
  await p.cell.restore();
  await p.cell.restore();
  assertEquals([await p.sh("cat earlier"), await p.changes()], ["earlier work\n", [
    "1 create earlier",
  ]]);

  assertEquals([p.read("x"), p.read("y")], ["2\n", "1\n"]);
  const crashed = await p.open({ stage: "crashed" });
  assertEquals([p.read("y"), await crashed.changes()], ["2\n", []]);
  assertEquals((await crashed.cell.undo()).data.undone, ["x", "y"]);
  assertEquals([p.read("x"), p.read("y"), fs.readdirSync(p.workspace).join().includes(".weir")], [
    "1\n",
    "1\n",
    false,
  ]);
});

test("a command is as good a first use as a review", async () => {
  await using p = await oldProject();
  assertEquals(await p.sh("cat .env unread"), "KEY=2\nunread\n");
  await assertWhole(p);
});

test("a migration that stops at any file operation is finished by the next use", async () => {
  const { runtime, fault } = faultyRuntime();
  for (let nth = 0, isMigrated = false; !isMigrated; nth += STRIDE) {
    await using p = await oldProject({ runtime });
    const { folder } = StageStore.of(real, p.home, p.workspace, "default");
    fault.arm(nth, true);
    await p.weir.command("/sluice status");
    fault.arm(Infinity);
    const record = join(new StageStore(real, folder).current(), "stage.json");
    isMigrated = JSON.parse(fs.readFileSync(record)).format === 2;
    assert(nth > 40 || !isMigrated);
    await assertWhole(p, `operation ${nth}`);
  }
});

test("so is one whose process is killed between any two of its files", async () => {
  for (const name of ["review.json", "ignored.index", "steps.json", "base.index", "stage.json"]) {
    await using p = await oldProject();
    const script = new URL("../../support/die_at_rename.js", import.meta.url);
    const { code } = await startModule(script, [p.workspace, p.home, name]).ended;
    assert(code !== 0 && (process.platform === "win32" || code === null), name);
    await assertWhole(p, name);
  }
});
