import { assertEquals } from "../../../support/assert.js";
import { test } from "../../../support/testing.js";
import { categories, findings } from "./where.js";

const STAGE = "/c/Users/me/.weir/stages/1/app";
const WINDOWS = {
  os: "windows",
  workspace: STAGE,
  cwd: STAGE,
  home: "/c/Users/me",
  allowPaths: [],
  protect: ["/c/app", "/d/lib", "//server/share/app"],
};
const isProtected = (line, where = WINDOWS) =>
  findings(line, where).some((finding) => finding.protected);

test("on Windows, no spelling of a protected folder may be written or handed to a program", () => {
  const spellings = String.raw`C:\app c:/app /c/app /C/APP C:\App\.\ \app C:\app. C:\\app
    ..\..\..\..\..\..\app C:..\..\..\..\..\..\app \\?\C:\app \\.\c:\app \\localhost\C$\app
    /cygdrive/c/app /mnt/c/app D:lib \\server\share\app //SERVER/share/app
    \\?\UNC\server\share\app`.split(/\s+/);
  const uses = [
    String.raw`echo a > '@\a.txt'`,
    String.raw`rm '@\a.txt'`,
    "cp a '@'",
    "cd '@'",
    "git -C '@' status",
    "tidy '@'",
    "tidy '--dirs=src;@'",
    String.raw`'@\build.exe'`,
  ];
  const lines = spellings.flatMap((path) => uses.map((use) => use.replace("@", () => path)));
  lines.push(
    "tidy file:///C:/app/a.txt",
    String.raw`node -e 'tidy("\\app\\a.txt")'`,
    String.raw`python -c 'open(r"C:\app\a.txt", "w")'`,
  );
  assertEquals(lines.filter((line) => !isProtected(line)), []);
});

test("on Windows, a backslash separates names", () => {
  for (
    const [line, writes] of [
      [String.raw`rm -rf '..\other'`, "/c/Users/me/.weir/stages/1/other"],
      [String.raw`touch '\\nas\share\x'`, "/nas/share/x"],
      [String.raw`touch '\x'`, "/c/x"],
      ["touch E:x", "/e"],
      [String.raw`cp 'src\a.txt' 'E:\'`, "/e"],
      [String.raw`rm -r 'src\old' 'src\..\dist' C:notes.txt`],
      [String.raw`cp '..\other\a.txt' 'C:\app\.env' .`],
      [String.raw`touch 'c:\USERS\me\.weir\stages\1\APP\a'`],
      [String.raw`cat 'C:\app\a.txt'; git show HEAD:a; tidy '\d+'`],
    ]
  ) {
    const found = findings(line, WINDOWS).map((finding) => finding.writes);
    assertEquals(found, writes ? [[writes]] : [], line);
  }
});

test("on Linux and in a container, a backslash is part of a name", () => {
  assertEquals(categories(String.raw`rm -rf '..\other' '\app'`), []);
  assertEquals(categories("git 'pu\rsh'", { os: "windows", container: true }), []);
});

test("on Windows, carriage returns are dropped as Git Bash drops them", () => {
  assertEquals(categories("git 'pu\rsh'", WINDOWS), ["publish"]);
});

test("on macOS, paths are compared without regard to case", () => {
  const where = { workspace: "/stage/app", cwd: "/stage/app", protect: ["/Users/me/App"] };
  assertEquals(isProtected("tidy /users/ME/app/a", { ...where, os: "darwin" }), true);
  assertEquals(isProtected("tidy /users/ME/app/a", where), false);
  assertEquals(categories("touch /Stage/App/a", { ...where, os: "darwin" }), []);
});
