// Random work on both sides. Every edit writes a word of its own, so the oracle only follows words.
import fs from "node:fs";
import fc from "fast-check";
import { join } from "../../../core/std/path.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { repository } from "../../support/commits.js";
import { seeded } from "../../support/file_operations.js";
import { writeFiles } from "../../support/folder.js";
import { git } from "../../support/project.js";
import { slowGnuTest as test } from "../../support/system.js";

const PATHS = ["a", "b", "d/new"];
const file = { path: fc.constantFrom(...PATHS), line: fc.nat(30) };
const action = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      kind: fc.constant("agent"),
      how: fc.constantFrom("commit", "commit", "edit"),
      ...file,
    }),
  },
  {
    weight: 3,
    arbitrary: fc.record({
      kind: fc.constant("person"),
      how: fc.constantFrom("commit", "add", "edit"),
      ...file,
    }),
  },
  {
    weight: 4,
    arbitrary: fc.record({ kind: fc.constantFrom("land", "land", "sync", "undo", "merge") }),
  },
);

const wordsIn = (text, side) => new Set(text.match(new RegExp(`${side}\\d+`, "g")));
const textOf = (p, root) => Object.values(p.snapshot(root)).join("\n");
const committed = (root) => git(root, "grep", "-h", "", "HEAD");

function assertHolds(text, words, what) {
  const lines = new Set(text.split(/\s/));
  assertEquals([...words].filter((word) => !lines.has(word)), [], what);
}

function insert(root, { path, line, how }, word) {
  const old = fs.existsSync(join(root, path)) ? fs.readFileSync(join(root, path), "utf8") : "";
  const lines = old.split(/(?<=\n)/).filter(Boolean);
  lines.splice(line, 0, `${word}\n`);
  writeFiles(root, { [path]: lines.join("") });
  if (how !== "edit") git(root, "add", path);
  if (how === "commit") git(root, "commit", "-qm", word, path);
}

test("whatever both sides do, a landing is whole or changes nothing, and no line is lost", async () => {
  let landings = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(action, { minLength: 12, maxLength: 12 }), async (actions) => {
      await using p = await repository({}, { quick: true });
      await p.sh("true");
      const tree = await p.tree();
      const written = { agent: new Set(), person: new Set() };
      for (const [at, action] of actions.entries()) {
        const { kind } = action;
        if (kind in written) {
          insert(kind === "agent" ? tree : p.workspace, action, `${kind}${at}`);
          written[kind].add(`${kind}${at}`);
          continue;
        }
        const [before, inReal, inStage] = [p.state(), committed(p.workspace), committed(tree)];
        const staged = wordsIn(p.real("grep", "-h", "--cached", ""), "person");
        const verb = kind === "merge" ? p.cell.apply("all", { merge: true }) : p.cell[kind]();
        const error = await verb.then(() => undefined, (error) => error);
        if (error) assertEquals(error.kind, "refused", error.stack);
        const label = `${at} ${kind}: ${error?.message}`;

        assertHolds(textOf(p), written.person, label);
        assertHolds(textOf(p, tree), written.agent, label);
        assertHolds(p.real("grep", "-h", "--cached", ""), kind === "undo" ? [] : staged, label);
        assertHolds(committed(tree), wordsIn(inStage, "agent"), label);
        if (kind === "sync" || kind === "land" && error) assertEquals(p.state(), before, label);
        if (kind !== "land" || error) continue;
        landings++;
        // The branch gains exactly what the stage had committed.
        const expected = wordsIn(`${inReal}\n${inStage}`, "(agent|person)");
        assertEquals(wordsIn(committed(p.workspace), "(agent|person)"), expected, label);
        assertHolds(textOf(p), wordsIn(inStage, "agent"), label);
        const all = textOf(p).match(/(agent|person)\d+/g) ?? [];
        assert(all.length === new Set(all).size, `${label}: a line is there twice`);
      }
      p.assertSound();
    }),
    { ...seeded(4), endOnFailure: true },
  );
  assert(landings > 0);
});
