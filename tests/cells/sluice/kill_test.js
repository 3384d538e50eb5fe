import process from "node:process";
import fc from "fast-check";
import { assert, assertEquals } from "../../support/assert.js";
import { slowTest as test } from "../../support/expect.js";
import { seeded } from "../../support/file_operations.js";
import { writeFiles } from "../../support/folder.js";
import { startModule } from "../../support/processes.js";
import { numbered, project } from "../../support/project.js";

const KILLS = Number(process.env.WEIR_TEST_KILLS) || 4;
const files = (word) =>
  Object.fromEntries(
    Array.from(
      { length: 200 },
      (_, i) => [`d${i % 10}/f${i}`, numbered(200, { 100: `${word} ${i}` })],
    ),
  );

test(`a process killed ${KILLS} times while it applies, undoes and syncs 200 files loses nothing`, async () => {
  await using p = await project(files("old"));
  await p.sh("true");
  const tree = await p.tree();
  writeFiles(tree, files("new"));
  const [old, next] = [p.snapshot(), p.snapshot(tree)];
  let recovered = 0;
  const delays = fc.sample(fc.noBias(fc.integer({ min: 0, max: 900 })), {
    ...seeded(1),
    numRuns: KILLS + 60,
  });
  let kills = 0;

  // A kill can fall between two journals, so this goes on until one has not.
  for (; kills < KILLS || recovered === 0; kills++) {
    assert(kills < delays.length, "no kill left a journal to finish");
    const delay = delays[kills];
    const child = startModule(new URL("../../support/apply_until_killed.js", import.meta.url), [
      p.workspace,
      p.home,
    ]);
    await child.printed("ready");
    await new Promise((resolve) => setTimeout(resolve, delay));
    await child.kill();
    assertEquals((await child.ended).code, null);

    const killed = p.snapshot();
    for (const path of Object.keys(old)) {
      assert([old[path], next[path]].includes(killed[path]), path);
    }
    const again = await p.open();
    const now = p.snapshot();
    assertEquals([Object.keys(now), p.snapshot(tree)], [Object.keys(old), next]);
    const { text, data } = await again.cell.diff({ stat: true });
    assertEquals(
      data.changes.map(({ path }) => path),
      Object.keys(old).filter((path) => now[path] !== next[path]).sort(),
    );
    recovered += Number(text.startsWith("An interrupted"));
    if (data.changes.length === 0) await again.cell.undo();
    assertEquals(p.snapshot(), old);
    await again.weir.close();
  }
  await p.cell.apply("all");
  assertEquals(p.snapshot(), next);
  console.log(`${recovered} of ${kills} kills left a journal to finish`);
});

test(`a process killed ${KILLS} times while it records steps and rewinds 200 files loses none of them`, async () => {
  await using p = await project(files("old"));
  await p.sh("true");
  const tree = await p.tree();
  writeFiles(tree, files("new"));
  await p.cell.recordStep("the work");
  const [old, next] = [p.snapshot(), p.snapshot(tree)];
  const delays = fc.sample(fc.noBias(fc.integer({ min: 0, max: 600 })), {
    ...seeded(1),
    numRuns: KILLS,
  });

  for (const delay of delays) {
    const script = new URL("../../support/rewind_until_killed.js", import.meta.url);
    const child = startModule(script, [p.workspace, p.home]);
    await child.printed("ready");
    await new Promise((resolve) => setTimeout(resolve, delay));
    await child.kill();
    await child.ended;

    const again = await p.open();
    const { "d0/f0": _, ...rest } = p.snapshot(tree);
    const isWholly = (state) => Object.keys(rest).every((path) => rest[path] === state[path]);
    assert(isWholly(old) || isWholly(next));
    for (const [step, state] of [[0, old], [1, next]]) {
      await again.cell.rewind(step);
      assertEquals([p.snapshot(tree), p.snapshot()], [state, old]);
    }
    await again.weir.close();
  }
});
