import { Buffer } from "node:buffer";
import fs from "node:fs";
import { loadChecksum } from "../../../cells/sluice/stage/checksum.ts";
import { itemOf } from "../../../cells/sluice/stage/item.ts";
import { Pack, StoredItem } from "../../../cells/sluice/stage/pack.ts";
import { join } from "../../../core/std/path.ts";
import { loadRuntime } from "../../../mod.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { tempFolder } from "../../support/folder.js";
import { test } from "../../support/testing.js";

const runtime = await loadRuntime();
await loadChecksum();
const KB = 1024;

test("a pack holds each content once, on either side of the size at which it writes", async () => {
  using folder = tempFolder();
  const path = join(folder.path, "pack");
  const sizes = [1, 100 * KB, 156 * KB - 1, 2, 256 * KB, 3, 256 * KB - 1, 0, 900 * KB, 4];
  const contents = sizes.map((size, index) => Buffer.alloc(size, index + 1));
  using pack = new Pack(runtime, path);
  const add = (bytes) => pack.add(itemOf("file", 0o644, bytes));
  const stored = contents.map((bytes) => (add(bytes), add(bytes)));
  assertEquals(contents.map((bytes) => add(bytes).offset), stored.map(({ offset }) => offset));
  await pack.sync();
  assert(fs.readFileSync(path).equals(Buffer.concat(contents)));
  using again = new Pack(runtime, path, { readOnly: true });
  for (const [index, item] of stored.entries()) assert(contents[index].equals(again.read(item)));
});

test("a content with the checksum of another is stored too, whether that is written yet or not", async () => {
  for (const isWritten of [false, true]) {
    using folder = tempFolder();
    using pack = new Pack(runtime, join(folder.path, "pack"));
    using other = new Pack(runtime, join(folder.path, "other"));
    const [first, second] = ["one", "two"].map((text) => itemOf("file", 0, Buffer.from(text)));
    const { checksum } = other.add(second);
    pack.remember([new StoredItem(pack, { ...pack.add(first), checksum })]);
    if (isWritten) await pack.sync();
    assertEquals(pack.add(second).offset, 3);
  }
});
