// What a plain copy does in place of a sandbox.
import fs from "node:fs";
import { redirectLine, redirectText } from "../../../../cells/sluice/isolation/redirect.ts";
import { quote } from "../../../../core/shell/quote.ts";
import { join } from "../../../../core/std/path.ts";
import { assert, assertEquals, assertMatch } from "../../../support/assert.js";
import { cliProject } from "../../../support/cli.js";
import { assertIncludes } from "../../../support/expect.js";
import { writeFiles } from "../../../support/folder.js";
import { git, project } from "../../../support/project.js";
import { test } from "../../../support/testing.js";

/** Runs `lines` from a script that knows the real folder, and returns the paths that the result names. */
async function namedAfter(p, lines) {
  const content = `cd ${quote(p.workspace)}\n${lines}\n`;
  await p.ok("sluice_write", { path: "test", content });
  const { data, text } = await p.ok("sluice_run", { command: "chmod +x test; ./test" });
  assertEquals(data.exitCode, 0, text);
  return /The real folder changed.*: (.*)/.exec(text)?.[1].split(", ") ?? [];
}

test("a result names the real files that a script changed by their path", async () => {
  const files = { a: "1\n", b: "1\n", c: "1\n", same: "1\n", "old/x": "1\n", "old/y/z": "1\n" };
  await using p = await project({ ...files, ".gitignore": ".env\n", ".env": "1\n" });
  assertEquals(
    await namedAfter(p, "echo 2 > a; rm b; mv c d; rm -r old; mkdir new; : > new/x; : > .env"),
    [".env", "a", "b", "c", "d", "new/x", "old"],
  );
});

test("a script's change to the real dependencies or branches is named, and git's own upkeep is not", async () => {
  await using p = await project({ "node_modules/x/index.js": "1\n" }, { git: true });
  assertEquals(
    await namedAfter(p, "echo 22 > node_modules/x/index.js; git branch b; git status"),
    [".git/refs/heads/b", "node_modules/x/index.js"],
  );
});

test("what changed in the real folder before a command is not put down to it", async () => {
  await using p = await project({ a: "1\n", b: "1\n" });
  assertEquals(await namedAfter(p, "echo 2 > a"), ["a"]);
  p.write({ b: "the person's\n" });
  assertEquals(await namedAfter(p, "cat a b"), []);
});

test("a real file's name cannot put a terminal escape in the result", async () => {
  await using p = await project();
  assertEquals(await namedAfter(p, `: > "$(printf 'a\\033[2J')"`), ["a\\x1b[2J"]);
});

test("each stage has a temporary folder of its own, which may be written and is never reviewed", async () => {
  await using p = await project();
  await p.sh('echo a > "$TMPDIR/x"; mkdir "$TMP/y" "$TEMP/z"');
  assertEquals(await p.sh('cat "$TMPDIR/x"; ls "$TMPDIR"'), "a\nx\ny\nz\n");
  assertEquals(await p.changes(), []);
  assertEquals(await (await p.open({ stage: "other" })).sh('ls "$TMPDIR"'), "");
  const above = await p.call("sluice_run", { command: 'echo a > "$TMPDIR/../x"' });
  assertIncludes(above.text, "NOT CONTAINED");
});

test("the temporary folder's path leaves room for a socket's, and it goes with its stage", async () => {
  await using p = await project();
  const tmp = await p.sh('printf %s "$TMPDIR" | tee "$TMPDIR/x"');
  assert(tmp.startsWith(p.home) && tmp.length <= p.home.length + 12, tmp);
  await p.cell.discard();
  assertEquals(fs.existsSync(tmp), false);
});

test('git in a copy has the settings that includeIf "gitdir:" gives the project', async () => {
  await using p = cliProject({ a: "1\n" });
  git(p.workspace, "init", "-q");
  git(p.workspace, "config", "user.name", "Local");
  const when = (folder, file) => `[includeIf "gitdir:${folder}/"]\npath = ${file}\n`;
  writeFiles(p.root, {
    global: `[user]\nemail = me@home.example\n${when(p.workspace, "work")}${when(p.home, "other")}`,
    work:
      '[user]\nemail = me@work.example\nname = Work\n[url "a.b \\"c"]\ninsteadOf = "x\\\\ #y"\n',
    other: "[user]\nemail = me@other.example\n",
  });
  const env = { GIT_CONFIG_GLOBAL: join(p.root, "global") };
  const line = `git commit -q --allow-empty -m a; git log --format='%an %ae'
    git config 'url.a.b "c.insteadOf'; git init -q "$TMPDIR/r"; git -C "$TMPDIR/r" config user.name`;
  assertEquals((await p.weir(["run", line], { env })).stdout, "Local me@work.example\nx\\ #y\n");
});

test("a failure names what is missing around the copy of one package", async () => {
  await using p = await project({
    "node_modules/hoisted/index.js": "",
    "packages/web/fail": `echo "Error: Cannot find module 'hoisted'"; exit 1`,
  }, { prepare: ({ workspace }) => join(workspace, "packages/web") });
  const { data: { notes } } = await p.ok("sluice_run", { command: "sh fail | cat" });
  assertIncludes(notes.join(), join(p.root, "app/node_modules"));
  assertIncludes(notes.join(), `"${join(p.root, "app")}" as the workspace`);
  assertEquals((await p.ok("sluice_run", { command: "false" })).data.notes, []);
});

test("a missing module is not blamed on the copy when nothing lies around it", async () => {
  await using p = await project();
  const { data } = await p.ok("sluice_run", { command: "echo Cannot find module x; false" });
  assert(!data.notes.join().includes(p.root), data.notes.join());
});

test("a path through a link above the workspace leads to the stage, as /tmp does on macOS", async () => {
  await using p = await project({ a: "1\n" });
  writeFiles(p.root, { "my link": { link: "." }, direct: { link: "app" } });
  const [quoted, escaped] = [`"${p.root}/my link/app/a"`, `${p.root}/my\\ link/app/a`];
  assertEquals(await p.sh(`echo 2 > ${quoted}; cat /dev/null ${escaped}`), "2\n");
  assertMatch((await p.call("sluice_run", { command: `rm ${p.root}/direct/a` })).text, /NOT CONT/);
  assertEquals([p.read("a"), fs.readlinkSync(join(p.root, "direct"))], ["1\n", "app"]);
});

const WINDOWS = {
  os: "windows",
  from: ["C:\\Users\\me\\my app"],
  to: "D:\\wh\\it's",
  belowHome: "my app",
  belowProfile: "my app",
  exists: () => false,
};

test("on Windows each spelling of the workspace becomes the same spelling of the stage", () => {
  const r = String.raw;
  for (
    const [line, expected] of [
      [r`cat "C:\Users\me\my app\a.txt"`, r`cat "D:\wh\it's\a.txt"`],
      [r`cat 'c:\USERS\me\My App\a'`, r`cat 'D:\wh\it'\''s\a'`],
      [r`cat "C:\Users/me\my app/a"`, r`cat "D:\wh\it's/a"`],
      [r`cat C:\\Users\\me\\my\ app\\a`, r`cat D:\\wh\\it\'s\\a`],
      [r`cat c:/users/me/my\ app/a`, r`cat D:/wh/it\'s/a`],
      [r`cat /C/Users/me/my\ app`, r`cat /d/wh/it\'s`],
      [r`cat "/cygdrive/c/Users/me/my app/a"`, r`cat "/cygdrive/d/wh/it's/a"`],
      [r`cat "\\?\C:\Users\me\my app\a"`, r`cat "\\?\D:\wh\it's\a"`],
      [r`cat ~/my\ app/a "$USERPROFILE\my app\a"`, r`cat D:/wh/it\'s/a "D:\wh\it's\a"`],
      [r`node -p "read('C:/Users/me/my app')"`, r`node -p "read('D:/wh/it's')"`],
      [r`x "\"C:\\\\Users\\\\me\\\\my app\""`, r`x "\"D:\\\\wh\\\\it's\""`],
      [r`start "file:///C:/Users/me/my app/a"`, r`start "file:///D:/wh/it's/a"`],
    ]
  ) assertEquals(redirectLine(line, WINDOWS), expected);
});

test("on Windows a neighbour, another drive and a path that bash would garble stay as they are", () => {
  for (
    const line of [
      String.raw`cat "C:\Users\me\my apple" "E:\Users\me\my app"`,
      String.raw`cat "E:/c/Users/me/my app" /c/Users/me/my\ app\ 2`,
      String.raw`cat C:\Users\me\my\ app`,
    ]
  ) assertEquals(redirectLine(line, WINDOWS), line);
});

test("on Windows a workspace on a share is redirected, and so is one in a list of paths", () => {
  const how = { ...WINDOWS, from: ["\\\\host\\share\\app"], to: "C:\\wh\\app" };
  assertEquals(
    redirectLine(String.raw`cat '\\host\share\app\a' //HOST/share/app/b`, how),
    String.raw`cat 'C:\wh\app\a' C:/wh/app/b`,
  );
  assertEquals(
    redirectText("windows", "C:\\bin;c:\\App\\bin;C:\\apple", "C:\\app", "D:\\s"),
    "C:\\bin;D:\\s\\bin;C:\\apple",
  );
});
