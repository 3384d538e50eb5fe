import fs from "node:fs";
import fc from "fast-check";
import { join } from "../../../core/std/path.ts";
import { assertEquals } from "../../support/assert.js";
import { fileOperation, perform, seeded } from "../../support/file_operations.js";
import { project } from "../../support/project.js";
import { test } from "../../support/testing.js";

test("after any commands and rewinds, rewind N gives exactly the files of step N", async () => {
  const operations = fc.array(fileOperation, { minLength: 1, maxLength: 4 });
  const moves = fc.array(fc.oneof({ weight: 3, arbitrary: operations }, fc.nat()), {
    maxLength: 10,
    size: "max",
  });
  await fc.assert(
    fc.asyncProperty(operations, moves, async (start, moves) => {
      const prepare = ({ workspace }) =>
        start.forEach((operation) => perform(workspace, operation));
      await using p = await project({}, { quick: true, prepare });
      await p.ok("sluice_read", { path: "." });
      const tree = await p.tree();
      const states = [p.snapshot()];
      async function rewind(weir, number) {
        const { step } = (await weir.cell.rewind(number)).data;
        assertEquals(p.snapshot(tree), states[number], `step ${number}`);
        if (step) states[step] = states[number];
      }
      for (const move of moves) {
        if (typeof move === "number") await rewind(p, move % states.length);
        else {
          move.forEach((operation) => perform(tree, operation));
          await p.cell.recordStep("a command");
          const number = (await p.cell.steps()).data.steps.length;
          states[number] ??= p.snapshot(tree);
          assertEquals(p.snapshot(tree), states[number]);
        }
      }
      const again = await p.open();
      for (const number of [...states.keys()]) await rewind(again, number);
      assertEquals(p.snapshot(), states[0]);
    }),
    seeded(30),
  );
});

// Each file has slots that are far enough apart to merge, and every edit writes a new value. After a
// rewind, a slot holds what it did at that step, unless its base has moved since then.
const PLACES = ["one", "two"].flatMap((file) => [0, 1, 2].map((slot) => ({ file, slot })));
const textOf = (values, file) =>
  PLACES.map((place, at) =>
    place.file === file ? `above ${place.slot}\n${values[at]}\nbelow\n\n` : ""
  ).join("");

test("across partial applies, undos, discards and syncs, a rewind takes back the agent's work and nothing else", async () => {
  const at = fc.nat(PLACES.length - 1);
  const action = fc.oneof(
    { weight: 4, arbitrary: fc.record({ do: fc.constant("edit"), at }) },
    {
      weight: 5,
      arbitrary: fc.record({
        do: fc.constantFrom("apply", "apply", "applyAndUndo", "discard", "sync"),
        at,
      }),
    },
    { weight: 3, arbitrary: fc.record({ do: fc.constant("rewind"), to: fc.nat() }) },
  );
  await fc.assert(
    fc.asyncProperty(fc.array(action, { maxLength: 25, size: "max" }), async (actions) => {
      let base = PLACES.map((_, at) => `start ${at}`);
      let staged = base;
      /** How often each slot's base has moved. */
      let moves = PLACES.map(() => 0);
      let edits = 0;
      const files = (values) => ({ one: textOf(values, "one"), two: textOf(values, "two") });
      await using p = await project(files(base), { quick: true });
      await p.ok("sluice_read", { path: "." });
      const tree = await p.tree();
      const states = [{ staged, moves }];
      const moveBase = (at, value) =>
        [base, moves] = [base.with(at, value), moves.with(at, moves[at] + 1)];
      async function select(verb, at) {
        const { changes } = (await p.cell.diff()).data;
        await p.cell[verb](
          String(changes.find(({ lines }) => lines.includes(`+${staged[at]}`)).number),
        );
      }

      for (const { do: verb, at, to } of actions) {
        const isPending = staged[at] !== base[at];
        if (verb === "edit") {
          staged = staged.with(at, `edit ${++edits}`);
          await p.ok("sluice_write", {
            path: PLACES[at].file,
            content: textOf(staged, PLACES[at].file),
          });
          states.push({ staged, moves });
        } else if (verb === "rewind") {
          const then = states[to % states.length];
          staged = PLACES.map((_, at) => then.moves[at] === moves[at] ? then.staged[at] : base[at]);
          if ((await p.cell.rewind(to % states.length)).data.step) states.push({ staged, moves });
        } else if (verb === "sync" && !isPending) {
          moveBase(at, `mine ${++edits}`);
          staged = staged.with(at, base[at]);
          p.write(files(base));
          await p.cell.sync();
        } else if (verb !== "sync" && isPending) {
          await select(verb === "discard" ? "discard" : "apply", at);
          if (verb === "discard") staged = staged.with(at, base[at]);
          else if (verb === "apply") moveBase(at, staged[at]);
          else await p.cell.undo();
        }
        for (const [root, values] of [[tree, staged], [p.workspace, base]]) {
          for (const [file, text] of Object.entries(files(values))) {
            assertEquals(fs.readFileSync(join(root, file), "utf8"), text);
          }
        }
      }
    }),
    seeded(30),
  );
});
