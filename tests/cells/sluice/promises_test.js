// Two stages and a person work on one project, at random. The oracle knows nothing of how Weir merges
// or numbers. Every edit writes a new word, and it follows only where each word is.
import fs from "node:fs";
import process from "node:process";
import fc from "fast-check";
import { dirname, join } from "../../../core/std/path.ts";
import { assert } from "../../support/assert.js";
import { seeded } from "../../support/file_operations.js";
import { project } from "../../support/project.js";
import { test } from "../../support/testing.js";

const [REVIEWED, IGNORED] = [["one", "d/two", "n/new"], [".env", "dist/out", "dist/new"]];
const FILES = [...REVIEWED, ...IGNORED];
const START = ["one", "d/two", ".env", "dist/out"];
const SLOTS = [0, 1, 2];
const render = (words) =>
  words.map((word, slot) => `above ${slot}\n${word}\nbelow ${slot}\n\n`).join("");
const wordsIn = (text) => text.match(/\bw\d+\b/g) ?? [];

const stage = fc.constantFrom("default", "default", "bob");
const reader = fc.constantFrom(undefined, "agent");
const file = fc.constantFrom(...FILES);
const place = { file, slot: fc.constantFrom(...SLOTS) };
const name = fc.constantFrom(...FILES, "dist");
const selection = fc.oneof(fc.constant("all"), name, fc.integer({ min: 1, max: 8 }).map(String));
const of = (weight, verb, fields) => ({
  weight,
  arbitrary: fc.record({ do: fc.constant(verb), stage, ...fields }),
});
const action = fc.oneof(
  of(8, "edit", place),
  of(2, "revert", { file }),
  of(3, "personEdits", place),
  of(5, "review", { reader, path: fc.option(name, { nil: undefined, freq: 2 }) }),
  of(6, "apply", { reader, selection }),
  of(2, "discard", { reader, selection }),
  of(1, "discard", { reader }),
  of(2, "restore"),
  of(2, "undo"),
  of(2, "sync"),
  of(1, "sync", { keep: fc.constantFrom("stage", "real"), path: file }),
  of(1, "restart"),
);

function read(root, path) {
  return root && fs.existsSync(join(root, path)) ? fs.readFileSync(join(root, path), "utf8") : "";
}

/** The file of each word in a tree. */
function wordsOf(root) {
  return new Map(FILES.flatMap((path) => wordsIn(read(root, path)).map((word) => [word, path])));
}

async function play(actions) {
  let lastWord = 0;
  /** The words that each word was written over, directly or not. Writing over a word is asking it to go. */
  const replaces = new Map();
  const newWords = () => SLOTS.map(() => `w${++lastWord}`);
  const files = Object.fromEntries(START.map((path) => [path, render(newWords())]));
  await using p = await project({ ...files, ".gitignore": ".env\ndist\n" }, { quick: true });

  const stages = {};
  for (const name of ["default", "bob"]) {
    stages[name] = {
      weir: await p.open({ stage: name }),
      own: new Set(),
      shown: new Map(),
      named: new Set(),
    };
  }

  function write(root, { file, slot }) {
    const old = wordsIn(read(root, file));
    const words = old.length === 0 ? newWords() : old.with(slot, `w${++lastWord}`);
    if (old.length > 0) {
      replaces.set(words[slot], new Set([old[slot], ...replaces.get(old[slot]) ?? []]));
    }
    fs.mkdirSync(dirname(join(root, file)), { recursive: true });
    fs.writeFileSync(join(root, file), render(words));
    return words.filter((word) => !old.includes(word));
  }

  async function step(next) {
    const s = stages[next.stage];
    const { cell } = s.weir;
    if (!s.tree) {
      await s.weir.ok("sluice_read", { path: "." });
      s.tree = await s.weir.tree();
    }
    const [realBefore, stagedBefore] = [wordsOf(p.workspace), wordsOf(s.tree)];
    const how = { session: next.reader };
    const attempt = (promise) =>
      promise.catch((error) => {
        assert(["refused", "usage"].includes(error.kind), error.stack);
        return { data: error.data };
      });

    if (next.do === "edit") return write(s.tree, next).forEach((word) => s.own.add(word));
    if (next.do === "personEdits") return void write(p.workspace, next);
    if (next.do === "restart") return void (s.weir = await p.open({ stage: next.stage }));
    if (next.do === "revert") {
      const text = read(p.workspace, next.file);
      if (text && fs.existsSync(dirname(join(s.tree, next.file)))) {
        fs.writeFileSync(join(s.tree, next.file), text);
      } else if (!text && !START.includes(next.file)) {
        fs.rmSync(join(s.tree, next.file), { force: true });
      }
      return;
    }
    const named = next.path ?? next.selection;
    if (next.do !== "sync" && named) s.named.add(named);
    const { data } = await attempt({
      review: () => cell.diff({ ...how, path: next.path }),
      apply: () => cell.apply(next.selection, how),
      discard: () => cell.discard(next.selection, how),
      restore: () => cell.restore(),
      undo: () => cell.undo(),
      sync: () => cell.sync({ keep: next.keep, path: next.path }),
    }[next.do]());
    const wasTree = s.tree;
    const status = (await cell.status({ drift: false })).data;
    s.tree = status.tree;
    const [real, staged] = [wordsOf(p.workspace), wordsOf(s.tree)];
    const label = JSON.stringify(next);
    const isWrittenOver = (word, tree) =>
      [...tree.keys()].some((other) => replaces.get(other)?.has(word));

    // Only an apply or an undo writes the real folder.
    const arrived = [...real.keys()].filter((word) => !realBefore.has(word));
    const gone = [...realBefore.keys()].filter((word) => !real.has(word));
    if (next.do === "apply") {
      for (const word of arrived) {
        assert(stagedBefore.has(word), `${label} landed ${word} from nowhere`);
      }
      for (const word of gone) {
        assert(
          s.hasHad?.has(word) || stagedBefore.has(word) || isWrittenOver(word, staged),
          `${label} overwrote ${word}`,
        );
      }
      if (arrived.length + gone.length > 0) s.lastApplied = new Set(arrived);
    } else if (next.do === "undo") {
      for (const word of gone) {
        assert(s.lastApplied.has(word), `${label} removed ${word}, which it had not applied`);
        assert(staged.has(word) || isWrittenOver(word, staged), `${label} lost ${word}`);
      }
    } else assert(arrived.length + gone.length === 0, `${label} wrote the real folder`);

    // What the stage wrote stays, unless it is discarded or gives way on request.
    const lost = [...stagedBefore].filter(([word]) => s.own.has(word) && !staged.has(word));
    for (const [word, path] of lost) {
      const isAsked = next.do === "discard" || next.keep === "real" && next.path === path;
      const isSetAside = next.do === "restore" && s.tree !== wasTree && wordsOf(wasTree).has(word);
      assert(
        isAsked || isSetAside || real.has(word) || s.hasLanded?.has(word),
        `${label} lost ${word}`,
      );
    }

    // Once a reader has reviewed, only what they were shown lands, or an ignored file that they now name.
    const shown = s.shown.get(next.reader);
    for (const word of next.do === "apply" ? arrived : []) {
      const path = real.get(word);
      const isNamed = (names) => names.some((name) => path === name || path.startsWith(`${name}/`));
      if (IGNORED.includes(path)) {
        assert(isNamed([...s.named]), `${label} landed ${path}, which nobody named`);
      }
      const isNamedNow = IGNORED.includes(path) && isNamed([next.selection]);
      assert(!shown || shown.has(word) || isNamedNow, `${label} landed ${word} unread`);
    }
    if (next.do === "review" && data.changes) {
      const added = data.changes.flatMap(({ lines }) =>
        wordsIn(lines.filter((line) => line[0] === "+").join())
      );
      s.shown.set(next.reader, new Set([...shown ?? [], ...added]));
    }
    // A reader starts afresh once they have seen nothing pending, or all that they reviewed has landed.
    const isDone = data.changes || data.applied || data.discarded;
    if (status.pending === 0 && isDone) {
      s.shown.delete(next.reader);
      if (next.do === "apply") {
        for (const [other, words] of s.shown) {
          if ([...words].every((word) => !staged.has(word) || real.has(word))) {
            s.shown.delete(other);
          }
        }
      }
    }
  }

  for (const next of actions) {
    const s = stages[next.stage];
    await step(next);
    s.hasHad ??= new Set();
    s.hasLanded ??= new Set();
    for (const word of wordsOf(s.tree).keys()) s.hasHad.add(word);
    for (const word of wordsOf(p.workspace).keys()) s.hasLanded.add(word);
  }
  played += actions.length;
}

let played = 0;

test("whatever two stages and a person do, no line is lost unasked and none lands unread", async () => {
  const actions = fc.array(action, { minLength: 10, maxLength: 70, size: "max" });
  await fc.assert(fc.asyncProperty(actions, play), {
    ...seeded(25),
    seed: Number(process.env.WEIR_TEST_SEED ?? 12),
  });
  console.log(`${played} actions`);
});
