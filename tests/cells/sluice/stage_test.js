import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createServer } from "node:net";
import { join } from "../../../core/std/path.ts";
import { createWeir, loadRuntime, sluice } from "../../../mod.ts";
import { assert, assertEquals, assertMatch } from "../../support/assert.js";
import { assertIncludes, failure, slowTest } from "../../support/expect.js";
import { tempFolder, writeFiles } from "../../support/folder.js";
import { commitAll, project } from "../../support/project.js";
import { linuxTest } from "../../support/system.js";
import { test } from "../../support/testing.js";

const sizeOf = (path) => +execFileSync("du", ["-sk", path], { encoding: "utf8" }).split("\t")[0];

test("a fresh stage has the ignored, the untracked and the uncommitted", async () => {
  await using p = await project(
    { ".gitignore": ".env\n", ".env": "KEY=1\n", "lib.sh": "V=old\n" },
    { git: true },
  );
  p.write({
    "lib.sh": "V=edited\n",
    "test.sh": { content: '. ./.env; . ./lib.sh; echo "$KEY $V"\n', mode: 0o755 },
  });
  assertEquals(await p.sh("./test.sh"), "1 edited\n");
});

test("a stage has the same modes, mtimes and links, and shares no inode", async () => {
  const files = {
    "a": { content: "1", mode: 0o640 },
    "node_modules/b": { content: "2", mode: 0o777 },
    "l": { link: "a" },
    "dangling": { link: "none" },
    "empty": null,
    "ro/c": "3",
  };
  await using p = await project(files);
  fs.chmodSync(join(p.workspace, "empty"), 0o777);
  fs.chmodSync(join(p.workspace, "ro"), 0o555);
  for (const name of ["a", "node_modules/b"]) fs.utimesSync(join(p.workspace, name), 1000, 1000.25);
  await p.sh("true");
  const tree = await p.tree();
  assertEquals(p.snapshot(tree), p.snapshot());
  for (const name of ["a", "node_modules/b"]) {
    const { mtimeMs, nlink } = fs.statSync(join(tree, name));
    assertEquals([Math.floor(mtimeMs), nlink], [1_000_250, 1]);
  }
  assertEquals(await p.changes(), []);
  for (const top of [tree, p.workspace]) fs.chmodSync(join(top, "ro"), 0o755);
});

test("a large tree is copied whole on several threads, with progress", async () => {
  const files = Object.fromEntries(
    Array.from(
      { length: 4000 },
      (_, i) => [`${i % 2 ? "src" : "node_modules"}/${i % 40}/${i}`, `file ${i}\n`],
    ),
  );
  await using p = await project(files);
  const seen = [];
  await p.ok("sluice_run", { command: "echo more >> src/1/1; echo more >> src/39/3999" }, {
    onProgress: (progress) => seen.push(progress),
  });
  assertEquals(seen.at(-1), { message: "Copying the project", done: 2000, total: 2000 });
  assertEquals((await p.ok("sluice_diff")).data.changes.map(({ lines }) => lines), [[
    " file 1",
    "+more",
  ], [" file 3999", "+more"]]);
  await p.apply("all");
  assertEquals(p.snapshot(), p.snapshot(await p.tree()));
});

test("in a tree large enough for a second thread, no edit or deletion is missed", async () => {
  const names = Array.from({ length: 13_000 }, (_, i) => `${i % 100}/${i}`);
  await using p = await project(Object.fromEntries(names.map((name) => [name, name])), {
    quick: true,
  });
  await p.sh("sleep 1.2");
  await p.changes();
  const edited = names.filter((_, i) => i % 1001 === 0);
  await p.sh(
    `for f in ${
      edited.join(" ")
    }; do cp -p $f ref; printf x 1<> $f; touch -r ref $f; done; rm ref; mv 99 moved; ln -s moved 99`,
  );
  const { changes } = (await p.cell.diff({ stat: true })).data;
  const pathsOf = (wanted) => changes.filter(({ kind }) => kind === wanted).map(({ path }) => path);
  assertEquals([pathsOf("hunk"), pathsOf("replace"), pathsOf("rename").length], [edited.sort(), [
    "99",
  ], 130]);
});

slowTest(
  "after a slow first copy, a review still finds what lies beside the copied files",
  async () => {
    const files = {
      ".gitignore": "*.log\n",
      "a/kept": "",
      "a/x.log": "1\n",
      "b/sub/kept": "",
      "b/.gitignore": "*.log\n",
      "c/kept": "",
    };
    await using p = await project(files, {
      prepare: ({ workspace }) => commitAll(join(workspace, "b")),
    });
    // By the end of this copy, the stamps of its folders can be trusted.
    const onProgress = ({ done, total }) => {
      if (done && done === total) {
        Atomics.wait(
          new Int32Array(new SharedArrayBuffer(4)),
          0,
          0,
          1200,
        );
      }
    };
    const command =
      "echo 2 >> a/x.log; echo 1 > b/sub/y.log; git -C b add -f sub/y.log; echo 1 > c/new";
    await p.ok("sluice_run", { command }, { onProgress });
    const { changes, notes } = (await p.ok("sluice_diff")).data;
    assertEquals(changes.map(({ path }) => path), ["b/sub/y.log", "c/new"]);
    assertIncludes(notes.join("\n"), "Ignored files are left out: a/x.log");
  },
);

test("no link in a stage leads into the real project, and none shows as changed", async () => {
  await using p = await project({ "src/a": "1\n", "../neighbour": "next door\n" }, {
    prepare({ root, workspace }) {
      writeFiles(root, { alias: { link: workspace } });
      writeFiles(workspace, {
        absolute: { link: join(workspace, "src") },
        around: { link: "../app/src" },
        aliased: { link: join(root, "alias/src") },
        "node_modules/pkg": { link: join(workspace, "src") },
        out: { link: "../neighbour" },
      });
    },
  });
  const before = p.snapshot();
  assertEquals(
    await p.sh(
      "for l in absolute around aliased node_modules/pkg; do echo $l >> $l/a; done; cat out",
    ),
    "next door\n",
  );
  assertEquals(p.snapshot(), before);
  assertEquals(await p.changes(), ["1 hunk src/a"]);
});

test("a 300 MB asset is named, never shown as deleted or overwritten, and costs no storage over ten runs", async () => {
  await using p = await project({ "asset.bin": "", "a": "1\n" });
  fs.truncateSync(join(p.workspace, "asset.bin"), 300 * 1024 * 1024);
  assertIncludes(
    (await p.ok("sluice_run", { command: "true" })).text,
    "asset.bin (at 300 MB it is over the limit of 25 MB)",
  );
  const first = sizeOf(p.home);
  for (let run = 0; run < 10; run++) await p.sh(`echo ${run} > a`);
  assertEquals(await p.changes(), ["1 hunk a"]);
  assert(first < 500 && sizeOf(p.home) < first + 50);

  await p.sh("echo small > asset.bin");
  assertIncludes((await p.ok("sluice_diff")).text, "It will not be overwritten");
  assertEquals((await p.apply("all")).data.paths, ["a"]);
  assertEquals(fs.statSync(join(p.workspace, "asset.bin")).size, 300 * 1024 * 1024);
});

test("an ignored folder comes whole or not at all, dependencies first", async () => {
  const block = "x".repeat(400_000);
  const files = {
    ".gitignore": "build\n.env\n",
    ".env": "1",
    "build/a": block,
    "build/b": block,
    "node_modules/a": block,
    "node_modules/b": block,
  };
  await using p = await project(files, { max_workspace_mb: 1 });
  const { text, data } = await p.ok("sluice_run", { command: "LC_ALL=C ls -A . node_modules" });
  assertEquals(data.output, ".:\n.env\n.gitignore\nnode_modules\n\nnode_modules:\na\nb\n");
  assertIncludes(text, "Left out of the stage: build (it is ignored");
});

test("a plain copy leaves out a build that is set up for the real folder, or warns of it", async () => {
  await using p = await project({ ".gitignore": "out\nmoved\ntarget\nconfig.status\n" });
  const tied = `CMAKE_HOME_DIRECTORY:INTERNAL=${p.workspace}\n`;
  p.write({
    "out/build/debug/CMakeCache.txt": tied,
    "moved/build.ninja": "build a.o: cc ../a.c\n",
    "target/debug/build/x/out/CMakeCache.txt": tied,
    "node_modules/addon/CMakeCache.txt": tied,
    "plain/build.ninja": tied,
    "config.status": tied,
  });
  const { text, data } = await p.ok("sluice_run", { command: "echo */" });
  assertEquals(data.output, "moved/ node_modules/ plain/ target/\n");
  assertIncludes(text, "Left out of the stage: out (it is set up to build the real folder");
  assertIncludes(text, "for the real folder: plain/build.ninja, config.status.");
  await p.ok("sluice_sync");
  assertEquals(await p.sh("echo */"), data.output);
});

test("reviewable files over the limit refuse the stage, naming the largest folders", async () => {
  await using p = await project({ "data/a": "x".repeat(2_000_000), "src/b": "1" }, {
    max_workspace_mb: 1,
  });
  assertMatch(
    (await p.call("sluice_run", { command: "true" })).text,
    /over the limit of 1 MB\. The largest found: data\/ \(1\.9 MB\), src\//,
  );
  assertEquals(await p.tree(), undefined);
});

linuxTest("a socket, a pipe and a name that is not UTF-8 are named and left alone", async () => {
  await using p = await project({ "d/a": "1\n" });
  const server = createServer();
  await new Promise((resolve) => server.listen(join(p.workspace, "d/sock"), resolve));
  try {
    execFileSync("sh", ["-c", `mkfifo d/pipe; echo kept > "$(printf 'd/bad\\377')"`], {
      cwd: p.workspace,
    });
    const { text } = await p.ok("sluice_run", {
      command: `rm -r d; echo x > "$(printf 'new\\376')"`,
    });
    for (
      const part of [
        "d/sock (it is a socket",
        "d/pipe (it is a socket",
        "d/bad\ufffd (its name is not valid UTF-8)",
      ]
    ) assertIncludes(text, part);
    assertIncludes((await p.ok("sluice_diff")).text, "new\ufffd (its name is not valid UTF-8)");
    await p.apply("all");
    assertEquals(fs.readdirSync(join(p.workspace, "d")).sort(), ["bad\ufffd", "pipe", "sock"]);
    assertEquals((await p.cell.status()).data.clean, false);
  } finally {
    await new Promise((resolve) => server.close(resolve));
    execFileSync("rm", ["-rf", p.home, p.workspace]);
  }
});

test("a file that cannot be read is named, and is never shown as deleted", async () => {
  // Root reads everything, so the refusal comes from the runtime. The command line's tests have a real one.
  const real = await loadRuntime();
  const denied = { code: "EACCES", message: "denied" };
  const runtime = {
    ...real,
    copyFiles(jobs) {
      const { results, kept } = real.copyFiles(jobs.filter(({ from }) => !from.endsWith("secret")));
      return {
        kept,
        results: jobs.map(({ from }) => from.endsWith("secret") ? denied : results.shift()),
      };
    },
  };
  await using p = await project({ a: "1\n", secret: "2\n", z: "3\n" }, { weir: { runtime } });
  assertIncludes(
    (await p.ok("sluice_run", { command: "echo 4 > z" })).text,
    "secret (it cannot be read: permission denied)",
  );
  assertEquals((await p.ok("sluice_diff")).data.changes.map(({ lines }) => lines), [["-3", "+4"]]);
});

test("a workspace that is missing, a file, or around Weir's home refuses the start", async () => {
  using folder = tempFolder({ file: "x" });
  const start = async (workspace, home) =>
    (await failure(() =>
      createWeir({ cells: [sluice({ workspace })], home: join(folder.path, home) })
    )).message;
  assertIncludes(await start(join(folder.path, "none"), "home"), "there is no such folder");
  assertIncludes(await start(join(folder.path, "file"), "home"), "it is a file, not a folder");
  assertIncludes(await start(folder.path, "home"), "is inside it");
  assertIncludes(await start(undefined, "home"), 'the setting "workspace" is required');
});

test("status, log and review take no stage, and write nothing", async () => {
  await using p = await project({ a: "1" });
  for (const verb of ["", "status", "log", "diff", "stages", "sync", "discard"]) {
    assert(!(await p.weir.command(`/sluice ${verb}`)).isError);
  }
  assert(!fs.existsSync(p.home));
  assertIncludes((await p.weir.command("/sluice aply all")).text, 'Did you mean "apply"?');
});

test("work survives a restart, another project, and another stage of the same one", async () => {
  await using p = await project({ "../other/b": "1\n" });
  await p.sh("echo A > a");
  await p.weir.close();
  await (await p.open({ workspace: join(p.root, "other") })).sh("echo B > b");
  const named = await p.open({ stage: "second" });
  await named.sh("test ! -e a; echo C > a");
  const back = await p.open();
  assertEquals(await back.sh("cat a"), "A\n");
  const { stages } = (await back.cell.stages()).data;
  assertEquals(stages.map(({ name, bytes }) => [name, bytes > 0]), [["default", true], [
    "second",
    true,
  ], ["default", true]]);

  const results = await Promise.all([back.apply("all"), named.apply("all")]);
  assertEquals(results.map(({ isError }) => isError).sort(), [false, true]);
  assertEquals(fs.statSync(p.home).mode & 0o777, 0o700);
});

test("the list of stages says where the work of a workspace that has gone is", async () => {
  await using p = await project({});
  await p.sh("echo mine > work");
  const tree = await p.tree();
  fs.renameSync(p.workspace, `${p.workspace}-moved`);
  const { text } = await p.cell.stages();
  assertIncludes(text, `${p.workspace} is gone. Put it back, or take the files from ${tree} `);
});

test("two Weirs that start at once share one stage, and lose nothing", async () => {
  await using p = await project({ a: "1\n" });
  const weirs = [p, await p.open(), await p.open()];
  await Promise.all(weirs.map((weir, index) => weir.sh(`echo ${index} > new${index}`)));
  assertEquals(await p.changes(), ["1 create new0", "2 create new1", "3 create new2"]);
});

test("only a clean stage, unused for 14 days, is pruned", async () => {
  await using p = await project({ a: "1\n" }, { git: true });
  const trees = {};
  const work = {
    clean: "true",
    recent: "true",
    changed: "echo 2 > a",
    committed: "git commit -q --allow-empty -m x",
  };
  for (const [stage, command] of Object.entries(work)) {
    const other = await p.open({ stage });
    await other.sh(command);
    trees[stage] = await other.tree();
  }
  for (const [stage, tree] of Object.entries(trees)) {
    fs.utimesSync(
      join(tree, "../../../log.jsonl"),
      0,
      Date.now() / 1000 - (stage === "recent" ? 13 : 15) * 86_400,
    );
  }
  await p.sh("true");
  assertEquals(Object.keys(trees).filter((stage) => !fs.existsSync(trees[stage])), ["clean"]);
});

test("a damaged or newer stage says where its files are, and is never taken again", async () => {
  const harms = [
    ["stage.json", (path) => fs.writeFileSync(path, "{"), "stage.json is damaged"],
    ["stage.json", (path) => fs.rmSync(path), "stage.json is damaged"],
    ["stage.json", (path) => fs.writeFileSync(path, '{"format":1}'), "stage.json is damaged"],
    ["stage.json", (path) => fs.writeFileSync(path, '{"format":3}'), "a newer Weir stored it"],
    ["base.index", (path) => fs.truncateSync(path, 40), "base.index is damaged"],
    ["0.pack", (path) => fs.truncateSync(path, 1), "0.pack is damaged"],
    ["review.json", (path) => fs.writeFileSync(path, "[]"), "review.json is damaged"],
  ];
  for (const [name, harm, cause] of harms) {
    await using p = await project({ a: "original\n" });
    await p.sh("echo work > a");
    await p.changes();
    const tree = await p.tree();
    const folder = join(tree, "../..");
    harm(join(folder, name));
    const next = await p.open();
    for (
      const [tool, input] of [["sluice_run", { command: "true" }], ["sluice_diff"], [
        "sluice_apply",
        { selection: "all" },
      ], ["sluice_discard"]]
    ) {
      const { text } = await next.call(tool, input);
      assertIncludes(text, cause);
      assertIncludes(text, folder);
    }
    assertEquals([fs.readFileSync(join(tree, "a"), "utf8"), p.read("a")], ["work\n", "original\n"]);
  }
});

test("a copy pauses between batches, and so can be cancelled, though nobody takes progress", async () => {
  const cancel = new AbortController();
  const real = await loadRuntime();
  const copyFiles = (jobs) => {
    setTimeout(() => cancel.abort(), 0);
    return real.copyFiles(jobs);
  };
  const files = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`f${index}`, ""]));
  await using p = await project(files, { quick: true, weir: { runtime: { ...real, copyFiles } } });
  await failure(() => p.cell.enter(["true"], { signal: cancel.signal }));
  assertEquals(await p.tree(), undefined);
});
