import fs from "node:fs";
import { globalExcludesFile } from "../../../cells/sluice/git/excludes.ts";
import { indexPaths } from "../../../cells/sluice/git/index_paths.ts";
import { locateGit } from "../../../cells/sluice/git/locate.ts";
import { runGit } from "../../../cells/sluice/git/run.ts";
import { join } from "../../../core/std/path.ts";
import { loadRuntime } from "../../../mod.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { tempFolder, writeFiles } from "../../support/folder.js";
import { commitAll, git, project } from "../../support/project.js";
import { test } from "../../support/testing.js";

const runtime = await loadRuntime();

test("a staged partial clone that lacks a tree does not get its uploadpack run", async () => {
  await using p = await project({ a: "1\n", "far/b": "1\n", ".gitignore": "out\n" }, { git: true });
  await p.sh("echo 2 > a; touch out");
  const [tree, marker] = [await p.tree(), join(p.root, "marker")];
  const missing = git(tree, "rev-parse", "HEAD:far").trim();
  git(tree, "sparse-checkout", "set", "--sparse-index", "near");
  git(tree, "config", "remote.origin.url", p.workspace);
  git(tree, "config", "remote.origin.promisor", "true");
  git(tree, "config", "remote.origin.uploadpack", `touch ${marker}; false`);
  fs.rmSync(join(tree, ".git/objects", missing.slice(0, 2), missing.slice(2)));

  assert((await p.changes()).includes("1 hunk a"));
  assertEquals(fs.existsSync(marker), false);
});

test("the stage's fsmonitor and hooks never run, in a review or when its repository is renewed", async () => {
  const files = { "other": "1\n", "pkg/a": "1\n", ".gitignore": "out\n" };
  await using p = await project(files, {
    git: true,
    prepare: ({ workspace }) => join(workspace, "pkg"),
  });
  await p.sh("touch out; git add -f out");
  const [tree, marker] = [await p.tree(), join(p.root, "marker")];
  const script = { content: `#!/bin/sh\ntouch ${marker}\n`, mode: 0o755 };
  // The copy has the real repository's settings, and they lead to the stage's files.
  git(p.workspace, "config", "core.hooksPath", tree);
  writeFiles(tree, { "post-index-change": script });
  for (const at of [tree, p.workspace]) {
    git(at, "config", "core.fsmonitor", join(tree, "post-index-change"));
  }

  assertEquals(await p.changes(), ["1 create out", "2 create post-index-change"]);
  await p.ok("sluice_sync");
  assertEquals(fs.existsSync(marker), false);
});

test("Weir's git starts no fsmonitor and no hook, in the real repository either", async () => {
  for (
    const [setting, value] of [["fsmonitor", "tools/post-index-change"], ["hooksPath", "tools"]]
  ) {
    const script = { content: "#!/bin/sh\ntouch marker\n", mode: 0o755 };
    using folder = tempFolder({ "a": "1\n", "tools/post-index-change": script });
    const [top, marker] = [folder.path, join(folder.path, "marker")];
    commitAll(top);
    git(top, "config", `core.${setting}`, join(top, value));

    const place = { gitDir: join(top, ".git"), top };
    await runGit(runtime, place, ["update-index", "--chmod=+x", "a"]);
    assertEquals(fs.existsSync(marker), false, setting);
    git(top, "update-index", "--chmod=-x", "a");
    assertEquals(fs.existsSync(marker), true, setting);
  }
});

test("a pipe, or a link to one, anywhere in the staged .git blocks no verb", async () => {
  const names = "packed-refs HEAD index config commondir logs/HEAD info/exclude refs/heads/main";
  for (const make of ["mkfifo $f", "ln -s $PWD/.git/pipe $f"]) {
    await using p = await project({ a: "1\n", ".gitignore": "out\n" }, { git: true });
    await p.sh("echo 2 > a; touch out; mkfifo .git/pipe");
    for (const name of names.split(" ")) {
      await p.sh(`f=.git/${name}; rm -f $f; ${make}`);
      assertEquals(await p.changes(), ["1 hunk a"]);
    }
    await p.ok("sluice_sync");
    assertEquals((await p.apply("all")).data.paths, ["a"]);
  }
});

test("the index is read as git reads it, in every version, split, sparse or with a conflict", () => {
  const many = Array.from({ length: 300 }, (_, i) => [`d${i % 3}/${"é".repeat(i % 90)} ${i}`, ""]);
  for (const format of ["sha1", "sha256"]) {
    using folder = tempFolder({ ...Object.fromEntries(many), "top": "1\n" });
    const run = (...args) => git(folder.path, ...args);
    run("init", "-q", `--object-format=${format}`);
    commitAll(folder.path);
    const read = () => indexPaths(runtime, locateGit(runtime, folder.path));
    const check = (...args) => {
      run(...args);
      const listed = run("ls-files", "-z", "--sparse", "--deduplicate").split("\0");
      assertEquals(read().sort(), listed.filter((path) => path && !path.endsWith("/")).sort());
    };
    check("update-index", "--skip-worktree", "top");
    check("update-index", "--index-version", "4", "--no-skip-worktree", "top");
    run("config", "splitIndex.maxPercentChange", "100");
    check("update-index", "--split-index");
    writeFiles(folder.path, { top: "2\n", new: "" });
    check("add", "-A");
    check("rm", "-rq", "--cached", "d0", "d1", "d2/éé 2");
    check("update-index", "--no-split-index", "--index-version", "2");
    run("reset", "-q", "--hard");
    const trees = ["1", "2", "3"].map((text) => {
      writeFiles(folder.path, { top: text });
      return run("add", "top"), run("write-tree").trim();
    });
    check("read-tree", "-m", "-i", trees[0], trees[2], trees[1]);
    run("reset", "-q", "--hard");
    check("sparse-checkout", "set", "--sparse-index", "d1");

    const index = join(folder.path, ".git/index");
    fs.truncateSync(index, 500);
    assertEquals(read(), []);
  }
});

test("the global ignore file is found as git finds it, and git is asked only when it may be set", async () => {
  using folder = tempFolder({ "app/a": "" });
  const [home, top] = [folder.path, join(folder.path, "app")];
  commitAll(top);
  const env = { HOME: home, PATH: runtime.env("PATH"), GIT_CONFIG_SYSTEM: "/dev/null" };
  let spawned = 0;
  const spawn = (...args) => (spawned++, runtime.spawn(...args));
  const find = (top) => globalExcludesFile({ ...runtime, env: (name) => env[name], spawn }, top);

  writeFiles(home, { ".gitconfig": "[user]\nname = x\n" });
  assertEquals(await find(), join(home, ".config/git/ignore"));
  env.XDG_CONFIG_HOME = join(home, "xdg");
  assertEquals([await find(top), spawned], [join(home, "xdg/git/ignore"), 0]);
  writeFiles(home, { "xdg/git/config": "[core]\nexcludesFile = ~/one\n" });
  assertEquals(await find(), join(home, "one"));
  writeFiles(home, {
    ".gitconfig": '\ufeff[include]\r\npath = more\r\n[includeIf "gitdir:app/"]\r\npath = work\r\n',
    "more": '[core]\nexcludesfile = "~/two words" # mine\n',
    "work": "[core]\nexcludesfile = ~/three\n",
  });
  assertEquals([await find(), await find(top)], [join(home, "two words"), join(home, "three")]);
});
