// Names, attributes and open files as Windows has them.
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { loadRuntime } from "../../mod.ts";
import { assertEquals } from "../support/assert.js";
import { tempFolder } from "../support/folder.js";
import { test } from "./windows.js";

const runtime = await loadRuntime();

test("a file with a reserved name is a file, and not the device or its neighbour", () => {
  using folder = tempFolder({ a: "plain" });
  for (const name of ["nul", "con.txt", "a.", "a "]) {
    const path = join(folder.path, name);
    const file = runtime.open(path, "create");
    file.append(new TextEncoder().encode(name));
    file.close();
    assertEquals(new TextDecoder().decode(runtime.read(path, { regular: true })), name);
    assertEquals(runtime.lstat(path).size, name.length);
    runtime.remove(path);
  }
  assertEquals(runtime.list(folder.path), ["a"]);
});

test("a copy and a new file can be read-only", () => {
  const size = 200_000;
  using folder = tempFolder({ a: { content: "x".repeat(size), mode: 0o444 } });
  const [from, kept, cloned, made] = ["a", "b", "c", "d"].map((name) => join(folder.path, name));
  const job = { from, size, mode: 0o444, mtime: 1000 };
  const { results } = runtime.copyFiles([
    { ...job, to: kept, keep: true },
    { ...job, to: cloned, keep: false },
  ]);
  assertEquals(results.map(({ message, mtime }) => message ?? mtime), [1000, 1000]);
  runtime.open(made, "create", 0o444).close();
  runtime.setTime(made, 2000);
  assertEquals([kept, cloned, made].map((path) => fs.statSync(path).mode & 0o200), [0, 0, 0]);
  runtime.remove(made);
  runtime.remove(folder.path, { recursive: true });
});
