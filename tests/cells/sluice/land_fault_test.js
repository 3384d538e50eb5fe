// Whatever stops a landing or its undo, the branch, the index and the files end up all old or all new.
import fs from "node:fs";
import process from "node:process";
import { join } from "../../../core/std/path.ts";
import { loadRuntime } from "../../../mod.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { commit, edit, repository } from "../../support/commits.js";
import { assertIncludes, until } from "../../support/expect.js";
import { startModule } from "../../support/processes.js";
import { numbered } from "../../support/project.js";
import { slowGnuTest as test } from "../../support/system.js";

/** Each round runs git some hundred times, so the suite takes a sample. WEIR_TEST_RUNS=24 takes every write. */
const STRIDE = Math.ceil(24 / (Number(process.env.WEIR_TEST_RUNS) || 1));
const KILLS = Number(process.env.WEIR_TEST_KILLS) || 4;
const real = await loadRuntime();

/** The real runtime, until `strikes` picks a write. That fails, and with `stops` so does all that follows. */
function failing() {
  const fault = { strikes: undefined, stops: false, struck: false };
  const runtime = { ...real, syncFolder: async () => {} };
  for (
    const name of [
      "open",
      "makeFolder",
      "chmod",
      "hardLink",
      "rename",
      "replace",
      "remove",
      "spawn",
    ]
  ) {
    runtime[name] = (...args) => {
      const call = `${name} ${args.flat().filter((arg) => typeof arg === "string").join(" ")}`;
      const isWrite = name === "spawn"
        ? /update-ref|update-index|index-pack/.test(call)
        : !/\/scratch\S*( \w+)?$| read$/.test(call);
      // Claims are exempt, because a death releases them and this process lives on.
      const isExempt = !fault.strikes || /\/(\.?lock|users)(\/|\s|$)/.test(call);
      if (isExempt || !(fault.struck ? fault.stops : isWrite && fault.strikes(call))) {
        return real[name](...args);
      }
      fault.struck ||= call;
      throw Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
    };
  }
  return { runtime, fault };
}

/** A commit that must be replayed, over edits of the person's that are staged and not. */
async function prepared(options) {
  const p = await repository({ "d/gone": "1\n" }, { quick: true, ...options });
  await p.sh(`${edit("a", 2, "agent")}; rm -r d; mkdir e; echo x > e/new; ${commit("agent")}`);
  p.realCommit("mine", { b: "mine\n" });
  p.write({ a: numbered(30, { 15: "staged" }) });
  p.real("add", "a");
  p.write({ a: numbered(30, { 15: "staged", 25: "unstaged" }) });
  return p;
}

/** A replayed commit's id depends on the time, so the branch is told by its subjects and tree. */
function stateOf(p) {
  const { files, index } = p.state();
  return { files, index, subjects: p.subjects(), tree: p.real("rev-parse", "HEAD^{tree}") };
}

const [OLD, NEW] = await (async () => {
  await using p = await prepared();
  const old = stateOf(p);
  await p.cell.land();
  return [old, stateOf(p)];
})();

/** Starts Weir again, and checks the real folder. Returns whether it has the landing, and the notices. */
async function recovered(p, label) {
  const again = await p.open({}, { runtime: undefined });
  const { text } = await again.cell.status();
  const hasLanded = p.subjects()[0] === "agent";
  assertEquals(stateOf(p), hasLanded ? NEW : OLD, label);
  p.assertSound();
  return { again, hasLanded, text };
}

for (const verb of ["land", "undo"]) {
  for (const stops of [false, true]) {
    test(
      `${verb === "land" ? "a landing" : "its undo"} that ${
        stops ? "stops" : "fails"
      } at a write is all old or all new, and can go on`,
      async () => {
        const outcomes = new Set();
        for (let nth = Number(stops) % STRIDE, struck = true; struck; nth += STRIDE) {
          const { runtime, fault } = failing();
          await using p = await prepared({ weir: { runtime } });
          if (verb === "undo") await p.cell.land();
          let left = nth;
          Object.assign(fault, { stops, strikes: () => left-- === 0 });
          const { isError, text } = await p.call(`sluice_${verb}`);
          fault.strikes = undefined;
          struck = fault.struck;

          const label = `write ${nth}, ${struck}: ${text}`;
          const { again, hasLanded } = await recovered(p, label);
          const isDone = hasLanded === (verb === "land");
          assert(isDone || isError && struck, label);
          assert(!isDone || !text.includes("Nothing was changed"), label);
          outcomes.add(isDone);
          if (hasLanded) await again.cell.undo();
          assertEquals(stateOf(p), OLD, label);
          await again.cell.land();
          assertEquals([stateOf(p), await again.changes()], [NEW, []], label);
          assertEquals(
            await again.sh("git fsck --no-dangling; git diff --name-only HEAD"),
            "a\n",
            label,
          );
        }
        assertEquals(outcomes.size, 2);
      },
    );
  }
}

test("a landing that stops between the branch, the index and the files is finished", async () => {
  for (const point of [/update-ref/, /update-index/, /app\/e\/new$/]) {
    const { runtime, fault } = failing();
    await using p = await prepared({ weir: { runtime } });
    Object.assign(fault, { stops: true, strikes: (call) => point.test(call) });
    assert((await p.call("sluice_land")).isError);
    fault.strikes = undefined;
    const { hasLanded, text } = await recovered(p, String(point));
    assert(hasLanded);
    assertIncludes(text, "An interrupted landing was finished");
  }
});

test("a landing that stopped before the branch moved is given up if the person has worked on", async () => {
  for (const work of [(p) => p.write({ a: "mine\n" }), (p) => p.realCommit("more", { c: "1\n" })]) {
    const { runtime, fault } = failing();
    await using p = await prepared({ weir: { runtime } });
    Object.assign(fault, { stops: true, strikes: (call) => call.includes("update-ref") });
    await p.call("sluice_land");
    fault.strikes = undefined;
    work(p);
    const again = await p.open({}, { runtime: undefined });
    assertIncludes((await again.cell.status()).text, "An interrupted landing was given up");
    assertEquals([p.subjects().includes("agent"), p.exists("d/gone"), p.exists("e")], [
      false,
      true,
      false,
    ]);
  }
});

test(`a process killed ${KILLS} times while it lands and undoes loses nothing`, async () => {
  await using p = await prepared();
  const journal = join(await p.tree(), "../../../journal/steps.json");
  let recoveries = 0;
  for (let round = 0; round < KILLS; round++) {
    await using child = startModule(
      new URL("../../support/land_until_killed.js", import.meta.url),
      [
        p.workspace,
        p.home,
      ],
    );
    const verb = round % 2 === 0 ? "land" : "undo";
    await until(() => verbIn(journal) === verb);
    // The first kills come at once, and later ones at other points of the landing and the sync after it.
    await new Promise((resolve) => setTimeout(resolve, (round >> 1) * 7 % 150));
    await child.kill();
    assertEquals((await child.ended).code, null);

    const { again, hasLanded, text } = await recovered(p, `round ${round}`);
    recoveries += Number(text.startsWith("An interrupted"));
    if (hasLanded) await again.cell.undo();
    assertEquals(stateOf(p), OLD);
    await again.weir.close();
  }
  assert(recoveries > 0);
  await p.cell.land();
  assertEquals(stateOf(p), NEW);
});

function verbIn(journal) {
  try {
    return JSON.parse(fs.readFileSync(journal, "utf8")).verb;
  } catch {
    return undefined;
  }
}
