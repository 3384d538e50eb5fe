import fs from "node:fs";
import { copyAll } from "../../../cells/sluice/stage/copy.ts";
import { join } from "../../../core/std/path.ts";
import { sleep } from "../../../core/wait.ts";
import { loadRuntime } from "../../../mod.ts";
import { assertEquals } from "../../support/assert.js";
import { failure, until } from "../../support/expect.js";
import { QUICK, tempFolder } from "../../support/folder.js";
import { test } from "../../support/testing.js";

const real = await loadRuntime();
const filesNamed = (prefix, length) =>
  Array.from({ length }, (_, index) => ({ name: prefix + index, size: 1 }));

/** Starts to copy one source to each of `files`. Their listing lasts until `end` or `refuse` is called. */
function startCopy(root, files) {
  const state = { copied: 0, threads: 0 };
  const listing = new Promise((end, refuse) => Object.assign(state, { end, refuse }));
  function thread() {
    const started = real.thread();
    state.threads++;
    return { ...started, close: () => (state.threads--, started.close()) };
  }
  state.copying = copyAll({ ...real, cores: 2, thread }, {
    files,
    listing,
    job: ({ name, size }) => {
      const [from, to] = [join(root, "source"), join(root, "to", name)];
      return { from, to, size, mode: 0o644, mtime: 0, keep: false };
    },
    done: (batch) => state.copied += batch.length,
  }, {});
  return state;
}

test("a copy begins while its files are listed, and takes those that come later too", async () => {
  using folder = tempFolder({ source: "x", to: null }, QUICK);
  const files = filesNamed("early", 1600);
  const copy = startCopy(folder.path, files);
  await until(() => copy.copied === 1600);
  files.push(...filesNamed("late", 500));
  copy.end();
  await copy.copying;
  assertEquals([fs.readdirSync(join(folder.path, "to")).length, copy.threads], [2100, 0]);
});

test("a listing that is refused ends the copy, which has made few files and no large one", async () => {
  const large = [...filesNamed("small", 1600), { name: "large", size: 2 ** 30 }];
  for (const [files, made] of [[large, 1600], [filesNamed("many", 9000), 8000]]) {
    using folder = tempFolder({ source: "x", to: null }, QUICK);
    const copy = startCopy(folder.path, files);
    await until(() => copy.copied >= made);
    await sleep(50);
    copy.refuse(new Error("over the limit"));
    assertEquals((await failure(() => copy.copying)).message, "over the limit");
    assertEquals([fs.readdirSync(join(folder.path, "to")).length, copy.threads], [made, 0]);
  }
});
