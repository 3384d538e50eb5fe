// Names, attributes and open files as Windows has them.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { loadRuntime } from "../../mod.ts";
import { assertEquals } from "../support/assert.js";
import { assertIncludes } from "../support/expect.js";
import { tempFolder } from "../support/folder.js";
import { project } from "../support/project.js";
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

test("2>nul and other reserved names are warned of in the review", async () => {
  await using p = await project();
  await p.sh("echo a 2>nul; echo > aux; echo > con.txt; echo > b.; echo > null");
  const { changes } = (await p.ok("sluice_diff")).data;
  const warned = changes.filter(({ warning }) => warning?.includes("Windows"));
  assertEquals(warned.map(({ path }) => path), ["aux", "b.", "con.txt", "nul"]);
});

test("a read-only file is read-only in the stage, and its conflict says so", async () => {
  await using p = await project({ a: { content: "1\n", mode: 0o444 } });
  assertEquals((await p.ok("sluice_run", { command: "echo 2 > a" })).data.exitCode, 1);
  assertEquals(await p.changes(), []);
  await p.sh(`node -e "fs.chmodSync('a', 0o666); fs.writeFileSync('a', '2')"`);
  assertIncludes((await p.ok("sluice_diff")).text, "read-only");
  assertIncludes((await p.apply("all")).text, "read-only");
  assertEquals(p.read("a"), "1\n");
  fs.chmodSync(join(p.workspace, "a"), 0o666);
  await p.ok("sluice_apply", { selection: "all" });
  assertEquals(p.read("a"), "2");
});

test("a read-only file follows the real one by a sync, and goes with a discarded stage", async () => {
  await using p = await project({ a: { content: "1\n", mode: 0o444 } });
  await p.sh("echo > b");
  fs.chmodSync(join(p.workspace, "a"), 0o666);
  p.write({ a: "22\n" });
  await p.ok("sluice_sync");
  const tree = await p.tree();
  assertEquals(fs.readFileSync(join(tree, "a"), "utf8"), "22\n");
  await p.cell.discard("all");
  await p.cell.discard();
});

/** Has cmd hold a file open, as most Windows programs do: others may read it, but not remove it. */
async function hold(path) {
  const child = spawn("cmd", [
    "/d",
    "/c",
    `"node -e "console.log(1);setInterval(()=>{},1e3)" <"${path}""`,
  ], {
    windowsVerbatimArguments: true,
  });
  await once(child.stdout, "data");
  const ended = once(child, "close");
  const release = () => {
    if (child.exitCode === null) spawnSync("taskkill", ["/pid", String(child.pid), "/t", "/f"]);
  };
  return { release, [Symbol.asyncDispose]: () => (release(), ended) };
}

test("a change waits for a program that has the file open, and is a conflict if that takes too long", async () => {
  const hooks = {};
  const watched = { ...runtime };
  for (const name of ["rename", "remove"]) {
    watched[name] = (...args) => {
      try {
        runtime[name](...args);
      } catch (error) {
        hooks.onRefusal?.();
        throw error;
      }
    };
  }
  await using p = await project({ a: "1\n", b: "1\n" }, { weir: { runtime: watched } });
  await p.sh(`echo 2 > b; node -e "fs.rmSync('a')"`);
  await p.changes();
  await using a = await hold(join(p.workspace, "a"));
  await using b = await hold(join(p.workspace, "b"));
  const { text } = await p.apply("all");
  for (const path of ["a", "b"]) {
    assertIncludes(text, `${path}: it cannot be written: another program`);
  }
  assertEquals(fs.readdirSync(p.workspace), ["a", "b"]);
  hooks.onRefusal = () => [a, b].forEach(({ release }) => release());
  await p.ok("sluice_apply", { selection: "all" });
  assertEquals([fs.readdirSync(p.workspace), p.read("b")], [["b"], "2\n"]);
});
