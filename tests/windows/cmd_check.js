// The cmd reader against `cmd.exe`. Each line only echoes, or writes in a temporary folder.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { parseCmd } from "../../core/shell/mod.ts";
import { join } from "../../core/std/path.ts";
import { assertEquals } from "../support/assert.js";
import { tempFolder } from "../support/folder.js";
import { test } from "./windows.js";

/** The reader lists every command that may run, so each condition here is true. */
const SCRIPTS = String.raw`
echo a&echo b && echo c
echo "a & echo b" & echo c
echo a^&echo b
echo a^^& echo b
echo "a^" & echo b
echo 'a & echo b'
echo a\"b & echo c" & echo d
echo "open & echo b
echo a^>b "c>d" e^|f
echo a; echo b, echo c
e^cho a & @ECHO b
echo a>b
echo a > "b c" d
>b echo a & >>b echo c
echo a 2>b
echo a>b 2>&1
echo a>b^&c
echo a>b&echo c>d
(echo a & echo b) > c & echo (d)
((echo a) & (echo b^) & echo "c)"))
if a==a echo b & echo c
if /i "a b"=="A B" (echo c) & echo d
if not exist "a b" echo c>d
if 2 gtr 1 if not defined WEIR_UNSET echo a
for %%a in (1) do echo b & echo c
for /l %%a in (1,1,1) do (echo b>c)
rem a & echo b>c
echo a & rem b & echo c
:: a & echo b
mkdir "a b" c^&d e"f g"
`.trim().split("\n").concat("echo a ^\nb", "(\necho a\necho b\n)>c", "echo a\n:b & echo c\necho d");

/** `echo` prints quotes and spaces as they are, and the reader keeps neither. */
const linesIn = (text) =>
  text.split("\n").map((line) => line.replaceAll('"', "").trim().replace(/ +/g, " "))
    .filter(Boolean);

/** Returns what the script prints and makes, if the reader is right. */
function predict(script) {
  const [printed, made] = [[], {}];
  function walk(statements, outer) {
    for (const { command, redirects, text } of statements) {
      let output = outer;
      for (const { path } of redirects) {
        made[path] ??= [];
        // The reader does not say which stream is redirected.
        if (!text.includes(`2>${path}`)) output = made[path];
      }
      if (command.body) walk(command.body, output);
      const [name, ...args] = command.words?.map(({ value }) => value) ?? [];
      if (/^echo$/i.test(name)) output.push(...linesIn(args.join(" ")));
      if (name === "mkdir") { for (const arg of args) made[arg] = "folder"; }
    }
  }
  walk(parseCmd(script), printed);
  return { script, printed, made };
}

function observe(script) {
  // The script enters the folder itself. A console that started there would keep it from being removed.
  const batch = `@echo off\ncd /d "%~dp0work"\n${script}\n`.replaceAll("\n", "\r\n");
  using folder = tempFolder({ "script.bat": batch, work: null });
  const cwd = join(folder.path, "work");
  const options = { encoding: "utf8", stdio: ["ignore", "pipe", "pipe"], timeout: 60_000 };
  const { stdout } = spawnSync("cmd", ["/d", "/c", join(folder.path, "script.bat")], options);
  const made = fs.readdirSync(cwd, { withFileTypes: true }).map((entry) => [
    entry.name,
    entry.isFile() ? linesIn(fs.readFileSync(join(cwd, entry.name), "utf8")) : "folder",
  ]);
  return { script, printed: linesIn(stdout), made: Object.fromEntries(made) };
}

test("the cmd reader finds the commands, words and redirections that cmd.exe does", () => {
  assertEquals(SCRIPTS.map(predict), SCRIPTS.map(observe));
});
