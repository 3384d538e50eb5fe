// Lines in Git's bash. Under Wine, bash can start a program only as the last command of a line.
import fs from "node:fs";
import process from "node:process";
import { findShell } from "../../core/process/program.ts";
import { quote } from "../../core/shell/quote.ts";
import { basename, join } from "../../core/std/path.ts";
import { loadRuntime } from "../../mod.ts";
import { assertEquals } from "../support/assert.js";
import { bareWeir } from "../support/bare_weir.js";
import { cliProject } from "../support/cli.js";
import { assertIncludes, until } from "../support/expect.js";
import { project } from "../support/project.js";
import { clean, isRunning, test } from "./windows.js";

test("bash gets the line whole, whatever backslashes, quotes and wildcards it holds", async () => {
  await using weir = await bareWeir({ files: { a: "" } });
  const texts = [String.raw`a\\b`, String.raw`\\\"\\`, `"'*'" {a,b} @a %PATH% é日本😀`, "\\"];
  const lines = [
    ...texts.map((text) => [`printf %s ${quote(text)}`, text]),
    [`printf\${IFS}%s\${IFS}'*'`, "*"],
    [`printf %s ${quote("\\\\".repeat(20_000))} > long`, ""],
    ['printf %s "$WEIR_START$#"', "0"],
  ];
  for (const [line, output] of lines) {
    assertEquals(clean((await weir.run(line)).data.output), output, line.slice(0, 80));
  }
  assertEquals(fs.statSync(join(weir.folder, "long")).size, 40_000);
  assertEquals(fs.readdirSync(join(weir.home, "output")), []);
});

test("a carriage return, which Git's bash drops, hides nothing from the gate", async () => {
  await using p = await project();
  assertEquals(clean(await p.sh("ec\rho a")), "a\n");
  assertEquals((await p.cell.check("git pu\rsh")).data.findings.length, 1);
});

test("a terminal program gets its arguments whole", async () => {
  await using p = cliProject();
  const script = "fs.writeFileSync('../argument', process.argv[1])";
  await p.weir(["shell", "--", "node", "-e", script, String.raw`a\\b`]);
  const { tree } = await p.json(["status"]);
  assertEquals(fs.readFileSync(join(tree, "../argument"), "utf8"), String.raw`a\\b`);
});

test("a timeout ends a program and its child", async () => {
  await using weir = await bareWeir();
  const script = `const options = { detached: true, stdio: "ignore" };
    const child = child_process.spawn("node", ["-e", "setInterval(() => {}, 1000)"], options);
    fs.writeFileSync("ids", process.pid + " " + child.pid);
    setInterval(() => {}, 1000);`;
  // A busy machine may need longer to get as far as the child.
  for (let timeoutMs = 2000; !fs.existsSync(join(weir.folder, "ids")); timeoutMs *= 2) {
    const { data } = await weir.run(`node -e ${quote(script)}`, { timeoutMs });
    assertEquals(data.ended, "timeout");
  }
  const ids = fs.readFileSync(join(weir.folder, "ids"), "utf8").split(" ");
  await until(() => !ids.some(isRunning));
});

test("bash is found beside git.exe, in a Git that is installed for one user", async () => {
  await using p = cliProject();
  const bash = findShell(await loadRuntime());
  const tools = join(bash, /\\usr\\bin\\/i.test(bash) ? ".." : "../../usr/bin");
  fs.mkdirSync(join(p.root, "Git/bin"), { recursive: true });
  for (
    const name of fs.readdirSync(tools).filter((name) => /^(bash\.exe|msys-.*\.dll)$/.test(name))
  ) {
    fs.copyFileSync(join(tools, name), join(p.root, "Git/bin", name));
  }
  const path = Object.keys(process.env).find((name) => /^path$/i.test(name));
  const env = { [path]: join(p.root, "Git/cmd") };
  assertIncludes((await p.json(["run", "cd /; pwd -W"], { env })).output, basename(p.root));
});
