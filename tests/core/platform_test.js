import * as platform from "../../core/platform.ts";
import { assertEquals } from "../support/assert.js";
import { test } from "../support/testing.js";

const env = (values) => (name) => values[name];

test("a program is looked for only in the absolute entries of PATH", () => {
  const posix = env({ PATH: "/bin/::.:bin:/opt/my tools" });
  assertEquals(platform.programCandidates("linux", "rtk", posix), [
    "/bin/rtk",
    "/opt/my tools/rtk",
  ]);
  assertEquals(platform.programCandidates("linux", "./rtk", posix), ["./rtk"]);
  assertEquals(platform.programCandidates("linux", "rtk", env({})), []);
  const windows = env({ PATH: '"C:\\My Tools\\";.;\\\\host\\bin' });
  assertEquals(platform.programCandidates("windows", "rtk", windows), [
    "C:\\My Tools\\rtk.exe",
    "\\\\host\\bin\\rtk.exe",
  ]);
  assertEquals(platform.programCandidates("windows", "D:/rtk.EXE", windows), ["D:/rtk.EXE"]);
});

test("the shell is bash, else sh, and on Windows never the door to WSL", () => {
  assertEquals(platform.shellCandidates("darwin", env({ PATH: "/a:/b" })), [
    "/a/bash",
    "/b/bash",
    "/a/sh",
    "/b/sh",
    "/bin/sh",
  ]);
  const windows = env({ PATH: "C:\\Windows\\system32", ProgramFiles: "D:\\Apps" });
  assertEquals(platform.shellCandidates("windows", windows), ["D:\\Apps\\Git\\bin\\bash.exe"]);
});

test("on Windows bash is found beside git.exe, and where Git installs for one user", () => {
  const windows = env({ PATH: "E:\\Git\\cmd;F:\\P\\mingw64\\bin", LOCALAPPDATA: "C:\\me\\Local" });
  assertEquals(platform.shellCandidates("windows", windows).slice(-4), [
    "E:\\Git\\bin\\bash.exe",
    "F:\\P\\bin\\bash.exe",
    "C:\\Program Files\\Git\\bin\\bash.exe",
    "C:\\me\\Local\\Programs\\Git\\bin\\bash.exe",
  ]);
});

test("a path is below a folder by whole components, in the system's case", () => {
  for (
    const [os, folder, path, expected] of [
      ["linux", "/app", "/app", ""],
      ["linux", "/app/", "/app/a/b", "a/b"],
      ["linux", "/", "/app", "app"],
      ["linux", "/app", "/apple", undefined],
      ["linux", "/app", "/App/a", undefined],
      ["linux", "/app", "/app/a\\b", "a\\b"],
      ["darwin", "/app", "/App/A", "A"],
      ["windows", "C:\\App", "c:/app\\a\\b", "a/b"],
      ["windows", "C:\\App", "D:\\App", undefined],
    ]
  ) assertEquals(platform.below(os, folder, path), expected, `${os} ${folder} ${path}`);
});

test("a Windows path has a spelling in the shell, and comes back from it", () => {
  assertEquals(platform.spellings("windows", "C:\\a b"), ["C:\\a b", "C:/a b", "/c/a b"]);
  assertEquals(platform.fromShellPath("windows", "/c/a b/c"), "C:\\a b\\c");
  assertEquals(platform.fromShellPath("windows", "/c"), "C:\\");
  assertEquals(platform.toShellPath("linux", "/c\\d"), "/c\\d");
  assertEquals(platform.fromShellPath("linux", "/c/d"), "/c/d");
});

test("only Windows has kinds of link, a program to end a tree, and renames worth a retry", () => {
  assertEquals(platform.linkKind("windows", "C:\\a", true), "junction");
  assertEquals(platform.linkKind("windows", "..\\a", true), "dir");
  assertEquals(platform.linkKind("windows", "C:\\a", false), "file");
  assertEquals(platform.linkKind("linux", "/a", true), undefined);
  assertEquals(platform.endTreeCommand("windows", 7), ["taskkill", "/pid", "7", "/t", "/f"]);
  assertEquals(platform.endTreeCommand("darwin", 7), undefined);
  assertEquals(platform.renameMayClear("windows", "EBUSY"), true);
  assertEquals(platform.renameMayClear("windows", "ENOENT"), false);
  assertEquals(platform.renameMayClear("linux", "EPERM"), false);
});

test("Windows reserves the names of devices, and names that end in a dot or a space", () => {
  const reasons = (...names) => [...new Set(names.map(platform.reservedOnWindows))];
  assertEquals(reasons("nul", "AUX", "con.txt", "Com1.tar.gz", "lpt²", "prn .c"), ["device"]);
  assertEquals(reasons("a.", "a ", "..."), ["ending"]);
  assertEquals(reasons("null", "console.ts", "com10", ".nul", "a.con", ".", ".."), [undefined]);
});

test("a path with a reserved name is spelled so that Windows takes it literally", () => {
  assertEquals(platform.exactPath("C:\\app/nul/a"), "\\\\?\\C:\\app\\nul\\a");
  assertEquals(platform.exactPath("\\\\host\\share/a."), "\\\\?\\UNC\\host\\share\\a.");
  for (const path of ["C:\\app/a", "\\\\?\\C:\\nul", "nul"]) {
    assertEquals(platform.exactPath(path), path);
  }
});

test("a junction's target reads the same, whichever program made it", () => {
  const targets = ["C:\\a", "C:\\a\\", "\\\\?\\C:\\a\\", "C:\\", "..\\a\\"];
  assertEquals(targets.map(platform.plainLinkTarget), [
    "C:\\a",
    "C:\\a",
    "C:\\a",
    "C:\\",
    "..\\a\\",
  ]);
});
