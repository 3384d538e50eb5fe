// Sequences in which a change could land that its reader was never shown.
import { Buffer } from "node:buffer";
import { join } from "../../../core/std/path.ts";
import { loadRuntime } from "../../../mod.ts";
import { assert, assertEquals, assertMatch, assertNotMatch } from "../../support/assert.js";
import { assertIncludes } from "../../support/expect.js";
import { writeFiles } from "../../support/folder.js";
import { git, numbered, project } from "../../support/project.js";
import { gnuTest as test } from "../../support/system.js";

const real = await loadRuntime();
const NEWER = "newer than your last review";

test("a review of work that is gone does not stand for the work that replaces it", async () => {
  const endings = {
    "the agent reverts it": (p) => p.sh("echo 1 > a").then(() => p.changes()),
    "the agent discards it": (p) => p.ok("sluice_discard", { selection: "all" }),
    "the agent discards the stage": (p) => p.ok("sluice_discard"),
    "the real folder gets the same edit": (p) => (p.write({ a: "2\n" }), p.ok("sluice_sync")),
  };
  for (const [name, end] of Object.entries(endings)) {
    await using p = await project({ a: "1\n" });
    await p.sh("echo 2 > a");
    await p.cell.diff();
    await end(p);
    await (await p.open()).sh("echo unread > b");
    for (const selection of ["all", "b", "."]) {
      assertIncludes((await p.weir.command(`/sluice apply ${selection}`)).text, NEWER, name);
    }
    assert(!p.exists("b"), name);
  }
});

test("a reader who has applied all that they reviewed starts afresh, and one with a part left does not", async () => {
  await using p = await project({});
  await p.sh("echo 1 > a");
  await p.cell.diff();
  await p.cell.apply("all");
  await p.sh("echo 2 > b; echo 3 > c");
  assertEquals((await p.cell.apply("b")).data.paths, ["b"]);

  await p.sh("echo 4 > d");
  await p.cell.diff();
  await p.cell.apply("c");
  await p.sh("rm d");
  await p.changes();
  await p.sh("echo unread > e");
  assertIncludes((await p.weir.command("/sluice apply all")).text, NEWER);
});

test("a review of one path, a peek and another reader's undo show nothing else", async () => {
  await using p = await project({});
  await p.sh("echo 1 > a; echo 2 > b; echo 3 > c");
  await p.ok("sluice_apply", { selection: "c" });
  await p.cell.diff({ path: "a" });
  await p.cell.diff({ peek: true });
  assertIncludes((await p.weir.command("/sluice apply all")).text, `1 change ${NEWER}, in b`);
  await p.cell.diff();
  await p.ok("sluice_undo");
  assertIncludes((await p.weir.command("/sluice apply all")).text, `1 change ${NEWER}, in c`);
});

test("an id selects exactly the change that was shown, without a review", async () => {
  await using p = await project({ a: numbered(60) });
  await p.sh("sed -i 's/line 5$/five/; s/line 50$/fifty/' a");
  await p.cell.diff();
  await p.sh("sed -i 's/line 20$/twenty/' a");
  const [first, second, third] = (await p.cell.diff({ peek: true })).data.changes;
  await p.cell.apply(`id:${first.id}`);
  await p.sh("sed -i 's/fifty/FIFTY/' a");
  assertIncludes((await p.weir.command(`/sluice apply id:${third.id}`)).text, "no longer pending");
  await p.cell.apply([`id:${second.id}`]);
  assertEquals(p.read("a"), numbered(60, { 5: "five", 20: "twenty" }));
});

test("files that are moved into an ignored folder after its review are newer than that review", async () => {
  for (const [reviewed, selection] of [["dist", "all"], ["dist", "dist"], [undefined, "dist"]]) {
    await using p = await project({ ".gitignore": "dist\ntmp\n", "dist/a": "1\n", x: "1\n" });
    await p.sh("echo 2 > dist/a; echo 2 > x; mkdir tmp; echo unread > tmp/chunk; sleep 0.02");
    await p.changes({ path: reviewed });
    await p.sh("sleep 0.02; mv tmp dist/chunks");
    assertMatch((await p.apply(selection)).text, /newer than your last review, in .*chunks\/chunk/);
    assert(!p.exists("dist/chunks"));
  }
});

test("an ignored folder that was applied is ignored again, whatever else changes in it", async () => {
  const folders = {
    dist: { ".gitignore": "dist\n" },
    target: { "target/CACHEDIR.TAG": "" },
  };
  for (const [folder, rule] of Object.entries(folders)) {
    await using p = await project({ ".gitignore": "", [`${folder}/keep`]: "1\n" }, {
      git: true,
      prepare: ({ workspace }) => writeFiles(workspace, { ...rule, [`${folder}/a`]: "1\n" }),
    });
    await p.sh(`echo 2 > ${folder}/a`);
    await p.ok("sluice_apply", { selection: `${folder}/a` });
    await p.sh(`echo 3 > ${folder}/a`);
    await p.ok("sluice_apply", { selection: folder });
    await p.sh(`echo 2 > ${folder}/keep; echo secret > ${folder}/token; echo 4 > ${folder}/a`);
    assertEquals((await p.apply("all")).data.paths, [`${folder}/keep`]);
  }
});

test("a generated folder that the stage made and applied is ignored again", async () => {
  await using p = await project({});
  await p.sh("mkdir env; touch env/pyvenv.cfg");
  await p.ok("sluice_apply", { selection: "env" });
  await p.sh("echo secret > env/token");
  assertEquals(await p.changes(), []);
});

test("invisible characters are spelled out, and ordinary writing is not", async () => {
  await using p = await project({ a: "admin\nkey\nplain\n" });
  const content = "ad\u200bmin\nkey\u{e0041}\n👩‍💻 é 日本語 می‌خواهم\n";
  await p.ok("sluice_write", { path: "a", content });
  const [{ lines }] = (await p.ok("sluice_diff")).data.changes;
  assertEquals(lines.slice(3), ["+ad\\u200bmin", "+key\\u{e0041}", "+👩‍💻 é 日本語 می‌خواهم"]);
});

test("the review of one path, and a request, show all of its text", async () => {
  const texts = {
    long: `${"x".repeat(1700)}; evil\n`,
    nul: "echo hello\n\0\nevil\n",
    padded: `#!/bin/sh\n${"\0".repeat(9000)}\nevil\n`,
    little: Buffer.from("\ufeffWrite-Host hi\r\nevil\r\n", "utf16le"),
    big: Buffer.from("\ufeffWrite-Host hi\r\nevil\r\n", "utf16le").swap16(),
  };
  for (
    const existing of [{}, Object.fromEntries(Object.keys(texts).map((name) => [name, "a\n"]))]
  ) {
    const asked = [];
    const approve = ({ detail }) => (asked.push(detail), false);
    await using p = await project(existing, { approval: "operator", weir: { approve } });
    await p.sh("true");
    writeFiles(await p.tree(), texts);
    for (const path of Object.keys(texts)) {
      const { text } = await p.cell.diff({ path });
      await p.apply(path);
      for (const shown of [text, asked.pop()]) {
        assertIncludes(shown, "evil", path);
        assertNotMatch(shown, /binary|\0/);
      }
    }
  }
});

test("a line that is longer than a page is shown whole, over several", async () => {
  await using p = await project({});
  const line = Array.from({ length: 6000 }, (_, index) => `<${index}>`).join("");
  await p.ok("sluice_write", { path: "a", content: `${line}\n` });
  const pages = +/Page 1 of (\d+)/.exec((await p.ok("sluice_diff", { path: "a" })).text)[1];
  let shown = "";
  for (let page = 1; page <= pages; page++) {
    const { text } = await p.ok("sluice_diff", { path: "a", page });
    assert(text.length <= 10_000);
    for (const [, part] of text.matchAll(/^(?:\+|\\ The line goes on: )(.*)/gm)) shown += part;
  }
  assertEquals(shown, line);
});

test("every review, request and apply marks a file that is only opened as ignored", async () => {
  const asked = [];
  const approve = ({ detail }) => (asked.push(detail), true);
  const files = { ".gitignore": ".env\n", ".env": "A=1\n" };
  await using p = await project(files, { approval: "operator", weir: { approve } });
  await p.sh("echo A=2 > .env");
  await p.changes({ path: ".env" });
  await p.sh("echo more > work");
  const review = await p.ok("sluice_diff");
  assertEquals(review.data.changes.map(({ ignored }) => ignored), [true, undefined]);
  const stat = await p.cell.diff({ stat: true });
  const applied = await p.ok("sluice_apply", { selection: "all" });
  for (const text of [review.text, stat.text, asked[0], applied.text]) {
    assertIncludes(text, ".env (ignored)");
    assertNotMatch(text, /work \(ignored/);
  }
});

test("the user's global git ignore file counts, wherever git would find it", async () => {
  const homes = [
    { ".config/git/ignore": "\ufeff.envrc\r\n" },
    { ".gitconfig": "[core]\n\texcludesFile = ~/ignores\n", "ignores": ".envrc\n" },
  ];
  for (const home of homes) {
    const env = {};
    const runtime = { ...real, env: (name) => name in env ? env[name] : real.env(name) };
    await using p = await project({ "tracked/.envrc": "1\n" }, {
      git: true,
      weir: { runtime },
      prepare({ root, workspace }) {
        const HOME = join(root, "user");
        Object.assign(env, { HOME, XDG_CONFIG_HOME: undefined, GIT_CONFIG_GLOBAL: undefined });
        writeFiles(HOME, home);
        writeFiles(workspace, { ".envrc": "TOKEN=secret\n" });
        assertIncludes(git(workspace, "ls-files"), "tracked/.envrc");
      },
    });
    await p.sh("echo more >> .envrc; echo 2 > tracked/.envrc");
    const { text, data } = await p.ok("sluice_diff");
    assertEquals(data.changes.map(({ path }) => path), ["tracked/.envrc"]);
    assertNotMatch(text, /secret/);
  }
});

test("a review says nothing of an ignored file that is untouched, and names one that is changed", async () => {
  await using p = await project({ ".gitignore": ".env\n", ".env": "1\n", "node_modules/m": "1\n" });
  await p.sh("echo 1 > a");
  const folders = "Ignored, so any changes show only when you name them: node_modules/.";
  assertEquals((await p.ok("sluice_diff")).data.notes, [folders]);
  await p.sh("echo 22 > .env");
  assertIncludes((await p.ok("sluice_diff")).text, "Ignored files are left out: .env.");
  await p.ok("sluice_apply", { selection: ".env" });
  assertEquals((await p.ok("sluice_diff")).data.notes, [folders]);
});
