import { execFileSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { removeTree, replaceDurably } from "../../../core/files.ts";
import { resolveLinks } from "../../../core/links.ts";
import { findProgram, runProgram } from "../../../core/process/program.ts";
import { loadRuntime } from "../../../core/runtime/mod.ts";
import { runtime as node } from "../../../core/runtime/node.ts";
import { stampOf } from "../../../core/runtime/stamp.ts";
import { decode, encode } from "../../../core/text.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { failure, until } from "../../support/expect.js";
import { snapshot, tempFolder } from "../../support/folder.js";
import { isRunning } from "../../support/processes.js";
import { test } from "../../support/testing.js";

const codeOf = async (action) => (await failure(action)).code;

for (const runtime of new Set([await loadRuntime(), node])) {
  /** A test in a new folder. `at` gives the paths in it. */
  const check = (name, files, body) =>
    test(`${runtime.name}: ${name}`, async () => {
      using folder = tempFolder(files);
      await body((path = "") => `${folder.path}${path && "/"}${path}`);
    });

  check("lstat tells kinds apart, and nothing from an error", {
    file: { content: "abc", mode: 0o751 },
    link: { link: "file" },
    loop: { link: "loop" },
  }, (at) => {
    const { type, mode, size } = runtime.lstat(at("file"));
    assertEquals([type, mode, size], ["file", 0o751, 3]);
    assertEquals([runtime.lstat(at("link")).type, runtime.lstat(at()).type], ["link", "folder"]);
    for (const path of ["none", "file/below", "loop/below"]) {
      assertEquals([runtime.lstat(at(path)), runtime.realPath(at(path))], [undefined, undefined]);
    }
    assertEquals(runtime.realPath(at("link")), at("file"));
    assertEquals(runtime.list(at()).sort(), ["file", "link", "loop"]);
  });

  check("errors carry the system's code", { "folder/file": "" }, async (at) => {
    assertEquals(await codeOf(() => runtime.read(at("none"))), "ENOENT");
    assertEquals(await codeOf(() => runtime.read(at("folder"))), "EISDIR");
    assertEquals(await codeOf(() => runtime.list(at("folder/file"))), "ENOTDIR");
    assertEquals(await codeOf(() => runtime.open(at("folder/file"), "create")), "EEXIST");
    assertEquals(await codeOf(() => runtime.makeFolder(at("folder"))), "EEXIST");
    assertEquals(await codeOf(() => runtime.remove(at("folder"))), "ENOTEMPTY");
    assertEquals(await codeOf(() => runtime.rename(at("none"), at("other"))), "ENOENT");
    assertEquals(await codeOf(() => runtime.spawn([at("none")])), "ENOENT");
    assertEquals(await codeOf(() => runtime.spawn(["weir-no-such-program"])), "ENOENT");
    assertEquals(await codeOf(() => runtime.spawn([at("folder/file")])), "EACCES");
  });

  check("a regular read refuses a pipe and a device at once", { file: "abc" }, async (at) => {
    execFileSync("mkfifo", [at("pipe")]);
    const read = (path) => runtime.read(path, { regular: true });
    assertEquals(decode(read(at("file"))), "abc");
    assertEquals(await codeOf(() => read(at("pipe"))), "EFTYPE");
    assertEquals(await codeOf(() => read("/dev/zero")), "EFTYPE");
    assertEquals(await codeOf(() => read(at())), "EISDIR");
    for (const size of [1, 3, 9]) {
      const sized = (path) => runtime.read(path, { regular: true, size });
      assertEquals(decode(sized(at("file"))), "abc");
      assertEquals(await codeOf(() => sized(at("pipe"))), "EFTYPE");
      assertEquals(await codeOf(() => sized("/dev/zero")), "EFTYPE");
    }
  });

  check("a file gets exactly its mode, and appends after a read", {}, async (at) => {
    runtime.open(at("shared"), "create", 0o666).close();
    const file = runtime.open(at("log"), "append");
    file.append(encode("abc"));
    assertEquals(decode(file.read(1, 1)), "b");
    file.append(encode("def"));
    assertEquals([decode(file.read(4, 9)), file.read(9, 1).length], ["ef", 0]);
    await file.sync();
    file.close();
    await replaceDurably(runtime, at("state"), "1");
    await replaceDurably(runtime, at("state"), "2");
    assertEquals(snapshot(at()), {
      log: "file 600 abcdef",
      shared: "file 666 ",
      state: "file 600 2",
    });
  });

  check("links are made as given, and removal follows none", { "kept/file": "a" }, (at) => {
    runtime.makeFolder(at("tree/locked"), { recursive: true });
    runtime.makeLinks([
      { path: at("tree/locked/out"), target: "../../kept" },
      { path: at("direct"), target: at("kept") },
      { path: at("dangling"), target: "kept/new" },
    ]);
    assertEquals(runtime.readLink(at("tree/locked/out")), "../../kept");
    assertEquals(resolveLinks(runtime, at("dangling/deep")), at("kept/new/deep"));
    runtime.chmod(at("tree/locked"), 0o500);
    for (const path of ["tree", "direct", "dangling", "none"]) removeTree(runtime, at(path));
    assertEquals(Object.keys(snapshot(at())), ["kept", "kept/file"]);
  });

  check("a large file, and one that has grown since it was measured, are copied whole", {
    large: "0123456789".repeat(50_000),
  }, (at) => {
    const job = (to, size, keep) => ({
      from: at("large"),
      to: at(to),
      size,
      mode: 0o644,
      mtime: 5000,
      keep,
    });
    const { results, kept } = runtime.copyFiles([
      job("a", 500_000, false),
      job("b", 1, true),
      job("c", 1, false),
    ]);
    const { large, ...copies } = snapshot(at());
    assertEquals(Object.values(copies).map((copy) => copy === large), [true, true, true]);
    assertEquals([results.map(({ mtime }) => mtime), kept.length], [[5000, 5000, 5000], 500_000]);
  });

  check("copies keep bytes, mode and mtime, on this thread and on another", {
    a: { content: "one", mode: 0o777 },
    b: { content: "two", mode: 0o444 },
  }, async (at) => {
    const mtime = 1_600_000_000_123;
    const thread = runtime.thread();
    try {
      for (const [suffix, copier] of [["1", runtime], ["2", thread]]) {
        const job = (name, mode, keep) => (
          { from: at(name), to: at(name + suffix), size: 3, mode, mtime, keep }
        );
        const { results, kept } = await copier.copyFiles([
          job("a", 0o777, true),
          job("none", 0o644, true),
          job("b", 0o444, false),
        ]);
        assertEquals(results.map((result) => result.code ?? [result.mode, result.mtime]), [
          [0o777, mtime],
          "ENOENT",
          [0o444, mtime],
        ]);
        assertEquals([decode(kept), fs.readFileSync(at(`b${suffix}`), "utf8")], ["one", "two"]);
      }
    } finally {
      thread.close();
    }
  });

  check(
    "a thread stamps each path, also into shared memory",
    { a: "1", "b/c": "22" },
    async (at) => {
      const paths = ["", "a", "none", "b/c"];
      const expected = paths.map((path) => path === "none" ? 0 : stampOf(runtime.lstat(at(path))));
      const shared = new Float64Array(new SharedArrayBuffer(8 * paths.length));
      const thread = runtime.thread();
      try {
        assertEquals([...await thread.stamps(at(""), paths)], expected);
        await thread.stamps(at(""), paths, shared);
        assertEquals([...shared], expected);
      } finally {
        thread.close();
      }
    },
  );

  check("a watcher hears of a new file", {}, async (at) => {
    let heard = false;
    const stop = runtime.watch(at(), () => heard = true);
    fs.writeFileSync(at("new"), "");
    await until(() => heard).finally(stop);
    assert(heard);
  });

  check("a program gets its arguments, folder and environment untouched", {}, async (at) => {
    const script = 'echo "$1|$A|${HOME-none}|$PWD"; cat; echo err >&2; exit 4';
    const options = { cwd: at(), env: { A: "é", HOME: undefined } };
    assertEquals(await runProgram(runtime, ["sh", "-c", script, "sh", "$(x) *"], options), {
      code: 4,
      stdout: `$(x) *|é|none|${at()}\n`,
      stderr: "err\n",
      cutShort: false,
    });
  });

  check("a program past its time or size is ended with all it started", {}, async () => {
    const slow = await runProgram(runtime, ["sh", "-c", "sleep 300 & echo $!; wait"], {
      timeoutMs: 300,
    });
    assertEquals([slow.code, slow.cutShort], [137, true]);
    await until(() => !isRunning(parseInt(slow.stdout)));
    assert((await runProgram(runtime, ["yes"], { maxBytes: 1000 })).cutShort);
  });

  check("a process is running until it is killed", {}, async () => {
    const child = await runtime.spawn(["sleep", "300"]);
    const read = child.read(() => {});
    assert(runtime.isRunning(child.pid, Date.now()) && runtime.kill(-child.pid, "SIGTERM"));
    assertEquals(await child.exited, { code: 143, signal: "SIGTERM" });
    await read;
    assert(!runtime.isRunning(child.pid, Date.now()) && !runtime.kill(-child.pid, 0));
    assertEquals(runtime.pid, process.pid);
  });

  check("a program's group can be signalled as soon as it has started", {}, async () => {
    for (let round = 0; round < 20; round++) {
      const child = await runtime.spawn([findProgram(runtime, "sleep"), "5"]);
      const read = child.read(() => {});
      assert(runtime.kill(-child.pid, "SIGTERM"));
      assertEquals(await child.exited, { code: 143, signal: "SIGTERM" });
      await read;
    }
  });

  check("only an executable file is a program", {
    run: { content: "", mode: 0o755 },
    text: "",
    link: { link: "run" },
  }, (at) => {
    const found = ["run", "link", "text", "", "none"].map((name) => findProgram(runtime, at(name)));
    assertEquals(found, [at("run"), at("link"), undefined, undefined, undefined]);
  });
}
