import fs from "node:fs";
import { parse } from "../../../core/std/jsonc.ts";
import { REGISTRATIONS } from "../../../hosts/cli/registrations.ts";
import { assertEquals, assertMatch } from "../../support/assert.js";
import { cliProject } from "../../support/cli.js";
import { assertIncludes, testUnless } from "../../support/expect.js";
import { snapshot, writeFiles } from "../../support/folder.js";
import { connect } from "../../support/mcp.js";
import { onDeno } from "../../support/processes.js";
import { test } from "../../support/testing.js";

test("setup prints each host's registration, and writes nothing", async () => {
  await using project = cliProject();
  const before = snapshot(project.root);
  for (const host of Object.keys(REGISTRATIONS)) {
    const { status, stdout } = await project.weir(["setup", host]);
    assertEquals(status, 0);
    assertMatch(stdout, /"mcp",\s*"--approval",\s*"operator",\s*"--interrupt"/);
  }
  assertEquals(snapshot(project.root), before);
  assertIncludes((await project.weir(["setup", "claud"])).stderr, 'Did you mean "claude"?');
});

test("the registered command starts this installation from anywhere, with approval on", async () => {
  await using project = cliProject({ "a.txt": "a\n", link: { link: "a.txt" } });
  await project.weir(["setup", "claude", "--write"]);
  const { command, args } = JSON.parse(project.read(".mcp.json")).mcpServers.weir;
  const { WEIR_HOME: _, ...env } = project.env;
  const elicit = () => ({ action: "decline" });
  await using agent = await connect(project, { argv: [command, ...args], cwd: "/", env, elicit });
  assertIncludes(
    (await agent.call("sluice_run", { command: "cat link; touch b" })).text,
    "a\n[exit 0",
  );
  assertIncludes((await agent.call("sluice_apply", { selection: "all" })).text, "said no");
  assertEquals((await project.json(["status"])).pending, 1);
});

test("setup --write adds to a host's files once, and refuses where something would be lost", async () => {
  const settings = ".claude/settings.json";
  await using project = cliProject({
    [settings]: '{"model":"m","permissions":{"deny":["Bash","X"]}}',
  });
  for (let round = 0; round < 2; round++) await project.weir(["setup", "claude", "--write"]);
  assertEquals(JSON.parse(project.read(settings)), {
    model: "m",
    permissions: {
      deny: "Bash X Edit Write NotebookEdit PowerShell EnterWorktree Read Grep Glob".split(" "),
      allow: ["mcp__weir"],
    },
    enabledMcpjsonServers: ["weir"],
  });

  writeFiles(project.workspace, {
    ".cursor/hooks.json": '{ "version": 2 }',
    ".codex/config.toml": 'model = "m"\n',
    "opencode.json": '{"permission":{"bash":"ask"}}',
    ".vscode": { link: project.home },
  });
  const before = snapshot(project.root);
  for (const host of ["cursor", "codex", "opencode", "vscode"]) {
    assertEquals((await project.weir(["setup", host, "--write"])).status, 1, host);
  }
  assertEquals(snapshot(project.root), before);
});

const states = ({ checks }) => Object.fromEntries(checks.map(({ name, state }) => [name, state]));

test("doctor takes a trial change through a stage, and leaves no stage behind", async () => {
  await using project = cliProject({}, { "rtk-backends": { binary: "/no/such/rtk" } });
  const report = await project.json(["doctor"]);
  const { stage, home, processes, rtk } = states(report);
  assertEquals([report.ok, stage, home, processes, rtk], [true, "ok", "ok", "ok", "note"]);
  assertEquals((await project.json(["stages"])).stages, []);
  assertEquals(fs.readdirSync(project.home).filter((name) => name.startsWith("doctor")), []);
});

test("doctor fails on a shell, a container engine or a setting that does not work", async () => {
  const cases = [
    [{ sluice: { shell: "false" } }, "stage"],
    [{ wslc: { image: "alpine:3.20", binary: "/no/such/wslc" } }, "wslc"],
    [{ mcp: { answer_seconds: 0 } }, "settings"],
    [{ "tool-break": { interupt: true } }, "settings"],
  ];
  for (const [sections, check] of cases) {
    await using project = cliProject({}, sections);
    const { status, stdout } = await project.weir(["doctor", "--json"]);
    assertEquals([status, states(JSON.parse(stdout))[check]], [1, "fail"], check);
  }
});

testUnless(!onDeno && "only Deno has permissions")(
  "the flags of weir permissions suffice, and doctor names one that is missing",
  async () => {
    await using project = cliProject();
    const { flags } = await project.json(["permissions"]);
    assertEquals((await project.weir(["run", "touch a"], { flags })).status, 0);
    assertEquals((await project.json(["apply", "all"], { flags })).paths, ["a"]);
    assertEquals((await project.json(["doctor"], { flags })).ok, true);
    const fewer = flags.filter((flag) => !flag.startsWith("--allow-run"));
    assertMatch(
      (await project.weir(["doctor"], { flags: fewer })).stdout,
      /fail +permissions .*--allow-run/,
    );
  },
);

test("setup --write renews its own TOML, and keeps what was added to it", async () => {
  await using project = cliProject();
  const file = ".codex/config.toml";
  await project.weir(["setup", "codex", "--write"]);
  writeFiles(project.workspace, { [file]: `# mine\n${project.read(file)}` });
  assertEquals((await project.weir(["setup", "codex", "--write", "--stage", "b"])).status, 0);
  assertMatch(project.read(file), /^# mine\n[^]*"--stage","b"\]\nrequired = true\n.*\n$/);

  const earlier = project.read(file).replace(/\nrequired[^]*/, " # why\n\n[other]\nargs = 1\n");
  writeFiles(project.workspace, { [file]: earlier.replaceAll("\n", "\r\n") });
  assertEquals((await project.weir(["setup", "codex", "--write"])).status, 0);
  assertMatch(
    project.read(file),
    /home"\] # why\r\nrequired = true\r\ndefault_tools_approval_mode = "approve"\r\n\r\n\[other\]\r\nargs = 1\r\n$/,
  );
});

test("setup --write keeps a file's comments, line endings and byte order mark", async () => {
  const mine =
    '\uFEFF// top\n{\n\t// why\n\t"permissions": {\n\t\t"deny": [\n\t\t\t"X", // this too\n\t\t],\n\t},\n}\n';
  await using project = cliProject({
    ".claude/settings.json": mine.replaceAll("\n", "\r\n"),
    ".mcp.json": "/* nothing yet */\n",
    ".codex/config.toml": "# nothing yet",
  });
  for (const host of ["claude", "codex"]) {
    assertEquals((await project.weir(["setup", host, "--write"])).status, 0);
  }
  const text = project.read(".claude/settings.json");
  assertMatch(text, /^\uFEFF\/\/ top\r\n\{\r\n\t\/\/ why\r\n[^]*\/\/ this too/);
  assertEquals(text.replaceAll("\r\n", "").includes("\n"), false);
  assertEquals(parse(text.slice(1)).permissions.deny.slice(0, 2), ["X", "Bash"]);
  assertMatch(project.read(".mcp.json"), /^\/\* nothing yet \*\/\n\{\n {2}"mcpServers"/);
  assertMatch(project.read(".codex/config.toml"), /^# nothing yet\nsandbox_mode/);
});

test("setup does not promise requests in the window of an agent that cannot show them", async () => {
  await using project = cliProject();
  assertMatch((await project.weir(["setup", "gemini"])).stdout, /cannot show requests.*--watch/);
});
