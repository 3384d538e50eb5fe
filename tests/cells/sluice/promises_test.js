// Two stages and a person work on one project, at random. The oracle knows nothing of how Weir merges
// or numbers. Every edit writes a new word, and it follows only where each word is.
import fs from "node:fs";
import process from "node:process";
import fc from "fast-check";
import { dirname, join } from "../../../core/std/path.ts";
import { assert } from "../../support/assert.js";
import { seeded } from "../../support/file_operations.js";
import { project } from "../../support/project.js";
import { slowTest as test } from "../../support/expect.js";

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

/** One run of the model: the project, and what the oracle remembers. */
class World {
  lastWord = 0;
  /** For each word, those that it was written over, directly or not. */
  replaces = new Map();
  /** Every word that the real folder has had. */
  everReal = new Set();
  stages = new Map();

  newWords() {
    return SLOTS.map(() => `w${++this.lastWord}`);
  }

  /** Writes a new word in a file, or makes the file. */
  write(root, { file, slot }) {
    const old = wordsIn(read(root, file));
    const words = old.length === 0 ? this.newWords() : old.with(slot, `w${++this.lastWord}`);
    if (old.length > 0) {
      this.replaces.set(words[slot], [old[slot], ...this.replaces.get(old[slot]) ?? []]);
    }
    fs.mkdirSync(dirname(join(root, file)), { recursive: true });
    fs.writeFileSync(join(root, file), render(words));
  }

  async stage(name) {
    const stage = this.stages.get(name) ?? {
      weir: await this.project.open({ stage: name }),
      /** The words that its agent wrote, and those that it asked to remove. */
      written: new Set(),
      removed: new Set(),
      /** The paths that its readers have named, and the words that each reader was shown. */
      named: new Set(),
      shown: new Map(),
    };
    this.stages.set(name, stage);
    if (!stage.tree) {
      await stage.weir.ok("sluice_read", { path: "." });
      stage.tree = await stage.weir.tree();
    }
    return stage;
  }

  async perform(action) {
    const { workspace } = this.project;
    const stage = await this.stage(action.stage);
    const before = { tree: stage.tree, real: wordsOf(workspace), staged: wordsOf(stage.tree) };
    for (const word of before.real.keys()) this.everReal.add(word);
    if (action.do === "personEdits") return this.write(workspace, action);
    if (action.do === "restart") {
      return void (stage.weir = await this.project.open({ stage: action.stage }));
    }
    if (action.do === "edit" || action.do === "revert") {
      if (action.do === "edit") this.write(stage.tree, action);
      else revert(workspace, stage.tree, action.file);
      const staged = wordsOf(stage.tree);
      for (const word of missing(before.staged, staged)) stage.removed.add(word);
      for (const word of missing(staged, before.staged)) {
        if (action.do === "edit") stage.written.add(word);
      }
      return;
    }

    const data = await runVerb(stage.weir.cell, action);
    const { tree, pending } = (await stage.weir.cell.status({ drift: false })).data;
    stage.tree = tree;
    const after = { real: wordsOf(workspace), staged: wordsOf(tree) };
    const check = (holds, what) => assert(holds, `${JSON.stringify(action)} ${what}`);
    const turn = { action, stage, before, after, data, pending, check };
    this.checkRealFolder(turn);
    this.checkStage(turn);
    checkReader(turn);
  }

  /** A word leaves the real folder only if the stage asked to remove it, or an undo takes it back to the stage. */
  checkRealFolder({ action, stage, before, after, check }) {
    const [arrived, gone] = [missing(after.real, before.real), missing(before.real, after.real)];
    if (action.keep === "stage") {
      for (const word of missing(after.real, after.staged)) {
        if (after.real.get(word) === action.path) stage.removed.add(word);
      }
    }
    if (action.do === "apply") {
      for (const word of arrived) check(before.staged.has(word), `landed ${word} from nowhere`);
      for (const word of gone) check(stage.removed.has(word), `overwrote ${word}`);
      if (arrived.length + gone.length > 0) stage.lastApplied = arrived;
    } else if (action.do === "undo") {
      const replaced = [...after.staged.keys()].flatMap((word) => this.replaces.get(word) ?? []);
      for (const word of gone) {
        check(stage.lastApplied.includes(word), `removed ${word}, which it had not applied`);
        check(
          after.staged.has(word) || replaced.includes(word) || stage.removed.has(word),
          `lost ${word}`,
        );
      }
    } else check(arrived.length + gone.length === 0, "wrote the real folder");
  }

  /** A word that has never landed leaves the stage only if that was asked. */
  checkStage({ action, stage, before, after, check }) {
    for (const word of missing(before.staged, after.staged)) {
      if (!stage.written.has(word) || this.everReal.has(word)) continue;
      const isAsked = action.do === "discard" ||
        action.keep === "real" && action.path === before.staged.get(word);
      const isSetAside = action.do === "restore" && stage.tree !== before.tree &&
        wordsOf(before.tree).has(word);
      check(isAsked || isSetAside, `lost ${word}`);
    }
  }
}

/** Once a reader has reviewed, only what they were shown lands, or an ignored file that they name. */
function checkReader({ action, stage, before, after, data, pending, check }) {
  const { reader, selection } = action;
  if (action.do !== "sync") stage.named.add(action.path ?? selection);
  const shown = stage.shown.get(reader);
  for (const word of action.do === "apply" ? missing(after.real, before.real) : []) {
    const path = after.real.get(word);
    const isNamedBy = (name) => path === name || path.startsWith(`${name}/`);
    const isIgnored = IGNORED.includes(path);
    check(!isIgnored || [...stage.named].some(isNamedBy), `landed ${path}, which nobody named`);
    check(!shown || shown.has(word) || isIgnored && isNamedBy(selection), `landed ${word} unread`);
  }
  if (data.changes) {
    const added = data.changes.flatMap(({ lines }) => lines.filter((line) => line[0] === "+"));
    stage.shown.set(reader, new Set([...shown ?? [], ...wordsIn(added.join())]));
  }

  // A reader starts afresh once they have seen nothing pending, or all that they reviewed has landed.
  if (pending > 0 || !(data.changes || data.applied || data.discarded)) return;
  stage.shown.delete(reader);
  for (const [other, words] of data.applied ? stage.shown : []) {
    if ([...words].every((word) => !after.staged.has(word) || after.real.has(word))) {
      stage.shown.delete(other);
    }
  }
}

function missing(words, from) {
  return [...words.keys()].filter((word) => !from.has(word));
}

/** Makes a staged file as the real one is. */
function revert(workspace, tree, file) {
  const text = read(workspace, file);
  if (!text) fs.rmSync(join(tree, file), { force: true });
  else if (fs.existsSync(dirname(join(tree, file)))) fs.writeFileSync(join(tree, file), text);
}

/** Returns the verb's data. It may refuse, but never fail. */
async function runVerb(cell, { do: verb, reader: session, selection, path, keep }) {
  const verbs = {
    review: () => cell.diff({ session, path }),
    apply: () => cell.apply(selection, { session }),
    discard: () => cell.discard(selection, { session }),
    restore: () => cell.restore(),
    undo: () => cell.undo(),
    sync: () => cell.sync({ keep, path }),
  };
  try {
    return (await verbs[verb]()).data;
  } catch (error) {
    assert(["refused", "usage"].includes(error.kind), error.stack);
    return error.data;
  }
}

test("whatever two stages and a person do, no line is lost unasked and none lands unread", async () => {
  let played = 0;
  async function play(actions) {
    const world = new World();
    const files = Object.fromEntries(START.map((path) => [path, render(world.newWords())]));
    await using p = await project({ ...files, ".gitignore": ".env\ndist\n" }, { quick: true });
    world.project = p;
    for (const action of actions) await world.perform(action);
    played += actions.length;
  }
  const actions = fc.array(action, { minLength: 10, maxLength: 70, size: "max" });
  const seed = Number(process.env.WEIR_TEST_SEED ?? 12);
  await fc.assert(fc.asyncProperty(actions, play), { ...seeded(25), seed });
  console.log(`${played} actions`);
});
