// A file of over 16 MB is read piece by piece, with the same checks as a small one.
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { chunksOf, holdsText } from "../../../cells/sluice/stage/chunks.ts";
import { digest, itemOf } from "../../../cells/sluice/stage/item.ts";
import { join } from "../../../core/std/path.ts";
import { loadRuntime } from "../../../mod.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { assertIncludes, slowTest as test } from "../../support/expect.js";
import { project } from "../../support/project.js";

const MB = 1024 * 1024;
const real = await loadRuntime();
/** Past the size at which a file is compared line by line. */
const BIG = Buffer.alloc(64 * MB + 5, "\0 a chunk does not repeat");
const poke = (offset, text) => `printf %s ${text} | dd of=big bs=1 seek=${offset} conv=notrunc`;
const bigProject = (more) =>
  project({ a: "1\n", big: BIG, z: "1\n" }, {
    max_file_mb: 100,
    weir: { runtime: { ...real, ...more } },
  });

test("a large file is staged, reviewed, applied and undone, and never read whole", async () => {
  let most = 0;
  const measured = (bytes) => (most = Math.max(most, bytes.length), bytes);
  await using p = await bigProject({
    read: (...args) => measured(real.read(...args)),
    open(...args) {
      const file = real.open(...args);
      return { ...file, read: (...range) => measured(file.read(...range)) };
    },
    copyFiles(jobs) {
      const batch = real.copyFiles(jobs);
      measured(batch.kept);
      return batch;
    },
  });
  const isOriginal = () => BIG.equals(fs.readFileSync(join(p.workspace, "big")));
  await p.sh(`${poke(BIG.length - 1, "X")}; echo 2 > z`);
  assertEquals(await p.changes(), ["1 replace big", "2 hunk z"]);
  await p.ok("sluice_apply", { selection: "all" });
  const landed = fs.readFileSync(join(p.workspace, "big"));
  assert(landed.equals(Buffer.concat([BIG.subarray(0, -1), Buffer.from("X")])));
  await p.ok("sluice_undo");
  assert(isOriginal());
  assert(most <= MB, `${most} bytes were read at once`);
});

test("a large file that changes in the real folder, or in the undo record, is left alone", async () => {
  await using p = await bigProject();
  const flip = (path, offset) => {
    const [fd, byte] = [fs.openSync(path, "r+"), Buffer.alloc(1)];
    fs.readSync(fd, byte, 0, 1, offset);
    fs.writeSync(fd, Buffer.of(byte[0] ^ 1), 0, 1, offset);
    fs.closeSync(fd);
  };
  const big = join(p.workspace, "big");
  await p.sh(poke(1, "X"));
  flip(big, 40 * MB);
  assertIncludes((await p.apply("all")).text, "has changed in the real folder");
  flip(big, 40 * MB);
  assertEquals((await p.apply("all")).isError, false);

  flip(join(await p.tree(), "../../../undo/contents.pack"), 40 * MB);
  assertIncludes((await p.call("sluice_undo")).text, "a checksum does not match");
  assertEquals(fs.readFileSync(big)[1], "X".charCodeAt(0));
});

test("a large file that is rewritten during an apply does not land", async () => {
  let rewrite = () => {};
  await using p = await bigProject({
    makeFolder(path, options) {
      if (path.endsWith("journal")) rewrite();
      real.makeFolder(path, options);
    },
  });
  await p.sh(poke(1, "X"));
  const staged = join(await p.tree(), "big");
  await p.changes();
  rewrite = () => fs.writeFileSync(staged, "unreviewed", { flag: "r+" });
  assertEquals((await p.apply("all")).isError, true);
  assert(BIG.equals(fs.readFileSync(join(p.workspace, "big"))));
});

test("a large file has the digest that it would have if it were read whole", () => {
  assertEquals(digest(chunksOf(itemOf("file", 0, BIG))), digest([BIG]));
});

test("a text is found wherever the pieces of a large file divide it", () => {
  const text = "/stage/été";
  const bytes = Buffer.alloc(17 * MB);
  const item = itemOf("file", 0, bytes);
  assertEquals(holdsText(chunksOf(item), text), false);
  for (const edge of [64 * 1024, MB]) {
    for (let before = 0; before <= Buffer.byteLength(text); before++) {
      bytes.fill(0).write(text, edge - before);
      assert(holdsText(chunksOf(item), text), `${before} bytes before ${edge}`);
    }
  }
});
