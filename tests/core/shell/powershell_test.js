import fc from "fast-check";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { parsePowerShell, Unreadable } from "../../../core/shell/mod.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { testNeeding } from "../../support/containers.js";
import { tempFolder } from "../../support/folder.js";
import { test } from "../../support/testing.js";

// These scripts are only ever parsed.
const SCRIPTS = fs.readFileSync(new URL("powershell_lines.jsonl", import.meta.url), "utf8")
  .trim().split("\n").map((line) => JSON.parse(line));

/** Shows a word as powershell_oracle.ps1 does: its value if that is fixed, and otherwise `?`. */
function format(node) {
  if (node.type === "Text") return node.value;
  if (node.type === "List") return node.items.map(format).join();
  if (node.type !== "Parameter") return "?";
  return node.value ? `-${node.name}:${format(node.value)}` : `-${node.name}`;
}

/** Lists the commands and the redirected files anywhere in `script`. */
function read(script) {
  const [commands, files] = [[], []];
  function visit(node) {
    if (typeof node !== "object") return;
    if (node.type === "Command") {
      commands.push(JSON.stringify([node.name, ...node.args].map(format)));
    }
    for (const { path } of node.redirects ?? []) files.push(format(path));
    Object.values(node).forEach(visit);
  }
  visit(parsePowerShell(script));
  return { commands: commands.sort(), files: files.sort() };
}

/** Runs PowerShell with a home of its own, and without its telemetry or its check for updates. */
function pwsh(args, input) {
  using home = tempFolder();
  const env = {
    PATH: process.env.PATH,
    HOME: home.path,
    POWERSHELL_TELEMETRY_OPTOUT: "1",
    POWERSHELL_UPDATECHECK: "Off",
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
  };
  return spawnSync("pwsh", ["-NoProfile", ...args], {
    input,
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 26,
  });
}

const withPowerShell = testNeeding(pwsh(["-Version"]).status !== 0 && "pwsh is not on PATH");

/** Returns those of `scripts` that PowerShell accepts, each with how our reader differs from it. */
function compare(scripts) {
  const oracle = fileURLToPath(new URL("powershell_oracle.ps1", import.meta.url));
  const ascii = JSON.stringify(scripts)
    .replace(/[^\0-~]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const { stdout, stderr } = pwsh(["-File", oracle], ascii);
  assertEquals(stderr, "");
  return JSON.parse(stdout).flatMap(({ valid, commands, files }, index) => {
    if (!valid) return [];
    const script = scripts[index];
    const real = {
      commands: commands.map((text) => JSON.stringify(JSON.parse(text))).sort(),
      files: files.sort(),
    };
    let ours;
    try {
      ours = read(script);
    } catch (error) {
      ours = error.message;
    }
    const [a, b] = [ours, real].map((each) => JSON.stringify(each).replace(/\\?"/g, ""));
    const isSame = JSON.stringify(ours) === JSON.stringify(real);
    return { script, difference: isSame ? undefined : `${script} is ${b}, not ${a}` };
  });
}

/**
 * Odd words that PowerShell splits differently: a parameter or label joined to `.`, `$` or a
 * backtick, a dot before a string or variable, and odd members. `--%` is only represented differently.
 */
const KNOWN_DIFFERENCE = /(?:-[a-z?]|:a).*[.[$`:]|\.[1$"']|["']\.[^a]|T:|--%/;

withPowerShell("the reader finds the same commands and words as PowerShell's parser", () => {
  const script = fc.constantFrom(...SCRIPTS.filter((each) => !/^param|^class|#|`"|""/.test(each)));
  const frame = fc.constantFrom(
    ..."A; B|A\r\nB|if ($a) { A } else { B }|& { A }; B|gci | % {A} -End {B}|echo $(A) @(B)"
      .split(/(?<! )\|/),
    'echo "a $(A) b"; B',
    "try { A } finally { B }",
    "function f { A }\n\n# note\nB",
  );
  const word = fc.array(
    fc.constantFrom(
      ..."a 1 -x -- - / \\ .. . * = : + % ? ~ [b] # > 'c d' \"e\" `$ $v $env:T ,".split(/ (?!d)/),
    ),
    { minLength: 1, maxLength: 3 },
  ).map((pieces) => pieces.join("")).filter((text) => !KNOWN_DIFFERENCE.test(text));
  const generated = fc.sample(
    fc.oneof(
      fc.tuple(frame, script, script).map(([text, a, b]) =>
        text.replace(/\b[AB]\b/g, (name) => name === "A" ? a : b)
      ),
      fc.array(word, { maxLength: 4 }).map((words) => `tool ${words.join(" ")}; ls`),
    ),
    { seed: 7, numRuns: 600 * Number(process.env.WEIR_TEST_RUNS ?? 1) },
  );
  const results = compare([...SCRIPTS, ...generated]);
  assertEquals(results.slice(0, SCRIPTS.length).map((each) => each.script), SCRIPTS);
  assert(results.length > SCRIPTS.length + generated.length / 2);
  assertEquals(results.flatMap((each) => each.difference ?? []), []);
});

test("quotes, escapes and nesting are read without PowerShell too", () => {
  assertEquals(read('Re`move-Item \'a b\',"c`"" -fo > $(pwd); if ($a) { git push }'), {
    commands: ['["Remove-Item","a b,c\\"","-fo"]', '["git","push"]', '["pwd"]'],
    files: ["?"],
  });
  assertEquals(read('tool --% $a; "b c" | more').commands, ['["more"]', '["tool","$a;","b c"]']);
});

test("a script with an open quote or bracket, or nested too deeply, is unreadable", async () => {
  for (const script of ["echo 'a", 'echo "$(a"', "if ($a) { b", "a )", "a |", "(".repeat(5000)]) {
    const error = await Promise.resolve(script).then(parsePowerShell).catch((error) => error);
    assert(error instanceof Unreadable, script);
  }
});
