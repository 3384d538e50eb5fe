import fc from "fast-check";
import fs from "node:fs";
import { quote } from "../../../../core/shell/mod.ts";
import { assert, assertEquals, assertMatch } from "../../../support/assert.js";
import { test } from "../../../support/testing.js";
import { categories, findings } from "./where.js";

const pwsh = (script) => `pwsh -c ${quote(script)}`;
const cmd = (script) => `cmd /c ${quote(script)}`;

test("a finding quotes the command inside PowerShell or cmd, and has that command's like", () => {
  for (
    const [line, part, like] of [
      [pwsh("ls; git push origin | Out-Null"), "git push origin", "git push"],
      [pwsh("git push -f"), "git push -f", undefined],
      [pwsh("gps node | kill"), "kill", "stop-process"],
      [pwsh("if (1) { ri C:\\old }"), "ri C:\\old", "remove-item in /c/old"],
      [pwsh("[IO.File]::Delete('/a')"), "[IO.File]::Delete('/a')", undefined],
      [cmd("dir & md ..\\a"), "md ..\\a", "md in /home/dev"],
    ]
  ) assertEquals(findings(line).map((each) => [each.part, each.like]), [[part, like]], line);
});

test("an allowed prefix covers its own command inside PowerShell or cmd", () => {
  const allowCommands = ["npm ci", "Stop-Process"];
  const allowed = (line) => findings(line, { allowCommands }).map((each) => each.allowed);
  assertEquals(allowed(pwsh("npm ci; Stop-Process 7; git push")), [true, true, undefined]);
  assertEquals(allowed(cmd("npm ci > ..\\log")), [undefined, true]);
});

test("Windows's ways to stop a process are held even in a sandbox with its own processes", () => {
  for (const line of [pwsh("Stop-Process -Name node"), "taskkill.exe /IM node.exe"]) {
    assertEquals(categories(line, { ownProcesses: true }), ["system"], line);
  }
});

test("environment variables ignore case in PowerShell and cmd", () => {
  const where = { env: { Out: "dist", TEMP: "/tmp" } };
  assertEquals(categories(pwsh("ri $env:OUT\\a, $env:temp\\b"), where), []);
  assertEquals(categories(cmd("del %out%\\a %Temp%\\b"), where), []);
});

test("PowerShell and cmd may read a protected folder, and do nothing else with it", () => {
  const where = {
    os: "windows",
    workspace: "/c/stage/app",
    cwd: "/c/stage/app",
    protect: ["/c/src/app"],
    allowPaths: ["/"],
  };
  const isProtected = (line) => findings(line, where).some((each) => each.protected);
  const held = [
    ...String.raw`sc C:\src\app\a b|ri \src -r|cd c:\SRC\app|Format-Code -Path ..\..\src\app
      |& C:\src\app\build.ps1|tidy "$env:SystemDrive\src\app"|ni -Type Junction j -Target C:\src\app
      |[Tidy]::Run('C:\src\app')|Export-Thing -Folder C:\src\app|Set-Thing C:\src\app|$env:OUT='C:\src\app'`
      .split("|").map(pwsh),
    ...String.raw`rd /s C:\src|cd /d C:\src\app|echo a > \src\app\a|tidy C:\src\app`.split("|").map(
      cmd,
    ),
    String.raw`pwsh -File 'C:\src\app\build.ps1'`,
    String.raw`pwsh -File build.ps1 'C:\src\app'`,
    String.raw`robocopy dist 'C:\src' /MIR`,
    "wsl rm /mnt/c/src/app/a",
  ];
  assertEquals(held.filter((line) => !isProtected(line)), []);
  const reads = [
    pwsh(String.raw`gci C:\src\app | sls a; Test-Path C:\src\app; cp C:\src\app\.env .`),
    cmd(String.raw`type C:\src\app\a & copy C:\src\app\.env . & dir C:\src\app`),
  ];
  assertEquals(reads.flatMap((line) => findings(line, where)), []);
});

test("PowerShell or cmd code past a limit is unreadable, and says which", () => {
  const doubling = Array.from({ length: 40 }, (_, n) => `function f${n + 1} { f${n}; f${n} }`);
  for (
    const [line, reason] of [
      [pwsh("echo 'a"), /PowerShell code that does not parse: a string is not closed/],
      [pwsh("$a = 'iex $a'; iex $a"), /nested/],
      [pwsh(`${doubling.join(";")}; f40`), /too much work/],
      [pwsh("$a = 'aa';" + "$a = $a + $a;".repeat(60)), /too much work/],
      [pwsh("$a = 1, 2;" + '$a = "$a$a";'.repeat(60)), /too much work/],
      [cmd("for %a in (a b c d e f) do ".repeat(20) + "dir"), /too much work/],
      ["echo a.bat > a.bat; cmd /c a.bat", /nested/],
    ]
  ) {
    const [finding] = findings(line);
    assertEquals(finding?.category, "unreadable", line.slice(0, 40));
    assertMatch(finding.detail, reason);
  }
});

test("no damaged PowerShell, cmd or macOS line makes the gate throw", () => {
  const text = fs.readFileSync(new URL("platform_cases.jsonl", import.meta.url), "utf8");
  const lines = text.trim().split("\n").map((line) => JSON.parse(line).command.split(/(?=\W)/));
  const damaged = fc.tuple(
    fc.constantFrom(...lines),
    fc.nat(30),
    fc.nat(4),
    fc.array(fc.constantFrom(...lines.flat()), { maxLength: 3 }),
  ).map(([pieces, at, count, added]) => pieces.toSpliced(at, count, ...added).join(""));
  const where = fc.constantFrom({}, { os: "windows", protect: ["/c/app"], realPath: (p) => p });
  fc.assert(
    fc.property(damaged, where, (line, changes) => {
      for (const { detail, remedy } of findings(line, changes)) assert(detail && remedy);
    }),
    { seed: 7, numRuns: 3000 },
  );
});
