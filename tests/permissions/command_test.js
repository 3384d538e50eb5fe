import fs from "node:fs";
import { permissionFlags } from "../../core/permissions.ts";
import { join } from "../../core/std/path.ts";
import { assert, assertEquals, assertNotMatch } from "../support/assert.js";
import { cliProject, MAIN } from "../support/cli.js";
import { assertIncludes, SLOW, testUnless } from "../support/expect.js";
import { connect } from "../support/mcp.js";
import { test } from "../support/testing.js";
import { denoRun, notOnDeno, withoutLoaderVariables } from "./scoped.js";

const scoped = testUnless(notOnDeno || SLOW);

/** The command, with the flags that it prints when it may only read. */
async function commandIn(project, variables = {}) {
  const options = {
    cwd: project.workspace,
    env: { ...withoutLoaderVariables(project.env), ...variables },
  };
  const weir = (flags, ...args) => denoRun(flags, MAIN, args, options);
  const { stdout, stderr } = await weir(["-RE"], "permissions", "--json");
  const { flags } = JSON.parse(stdout);
  assert(flags, stdout + stderr);
  return { flags, weir, env: options.env };
}

scoped(
  "the printed flags are scoped, and enough with a linked home that does not exist yet",
  async () => {
    await using project = cliProject({ "a.txt": "one\n", link: { link: "a.txt" } });
    fs.symlinkSync("home", join(project.root, "user"));
    const home = join(project.root, "user/not/yet");
    const { flags, weir } = await commandIn(project, { WEIR_HOME: home });
    assertEquals(flags.map((flag) => flag.replace(/=.*/, "=")), [
      "--allow-read",
      "--allow-write=",
      "--allow-run=",
      "--allow-env",
    ]);
    const verbs = [["run", "ln -s link new"], ["diff"], ["apply", "all"], ["sync"], ["log"], [
      "doctor",
    ], ["discard"]];
    for (const args of verbs) {
      const { status, stdout, stderr } = await weir(flags, ...args);
      assertEquals(status, 0, `${args}: ${stdout}${stderr}`);
    }
    assertEquals(project.read("new"), "one\n");
  },
);

scoped("without any one of them, the error names it and shows no stack", async () => {
  await using project = cliProject();
  const { flags, weir } = await commandIn(project);
  for (const flag of flags) {
    const { status, stderr } = await weir(flags.filter((other) => other !== flag), "run", "true");
    assertEquals(status, 125, `without ${flag}: ${stderr}`);
    assertIncludes(stderr, flag.split("=")[0]);
    assertNotMatch(stderr, /^\s+at /m);
  }
});

scoped("LD_LIBRARY_PATH unscopes --allow-run, and reaches the command", async () => {
  await using project = cliProject();
  const { flags: usual } = await commandIn(project);
  const { flags, weir } = await commandIn(project, { LD_LIBRARY_PATH: "/opt/lib" });
  assertEquals((await weir(flags, "run", "echo $LD_LIBRARY_PATH")).stdout, "/opt/lib\n");
  assertIncludes((await weir(usual, "run", "true")).stderr, "--allow-run");
});

scoped("the server that setup registers works with the flags that it is given", async () => {
  await using project = cliProject({ link: { link: "new" } });
  const { weir, env } = await commandIn(project);
  const { command, args } = JSON.parse((await weir(["-A"], "setup", "claude", "--json")).stdout);
  await using server = await connect(project, { argv: [command, ...args], env });
  const { text, isError } = await server.call("sluice_run", { command: "echo hi > new; cat link" });
  assertEquals([isError ?? false, text.split("\n")[0]], [false, "hi"]);
});

test("a path that Deno opens only with every permission asks for them all", () => {
  const flagsFor = (path) => permissionFlags({}, [{ write: [path] }]);
  assertEquals(flagsFor("/dev/shm/app"), ["--allow-all"]);
  assertEquals(flagsFor("/develop"), ["--allow-write=/develop"]);
  assertEquals(flagsFor("/dev/null"), ["--allow-write=/dev/null"]);
});
