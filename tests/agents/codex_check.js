// What is particular to the real Codex.
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { assert, assertEquals, assertMatch } from "../support/assert.js";
import { assertIncludes } from "../support/expect.js";
import { agentProject, until } from "./agent_project.js";
import { HOSTS, testOf } from "./hosts.js";

const test = testOf("codex");
const { shell, terminal: keys } = HOSTS.codex;

test("codex: its folder, its apply_patch command and the person's own rules work as without Weir", async () => {
  await using project = await agentProject("codex", {
    files: {
      "src/b.txt": "two\n",
      "tools/bash": { content: "#!/bin/sh\ntouch chosen-shell.txt\n", mode: 0o755 },
    },
    home: {
      ".codex/rules/mine.rules": 'prefix_rule(pattern=["touch", "never"], decision="forbidden")\n',
    },
  });
  const { results } = await project.agent([
    shell("cat b.txt", { workdir: join(project.workspace, "src") }),
    shell("pwd", { workdir: "/usr" }),
    shell(
      "apply_patch <<'END'\n*** Begin Patch\n*** Add File: patched.txt\n+yes\n*** End Patch\nEND",
    ),
    shell("touch never"),
    // The model may name the shell that starts the shim. That program would be the stage's.
    shell("true", { shell: join(project.workspace, "tools/bash") }),
  ]);
  assertIncludes(results[0], "two");
  assertIncludes(results[1], "/usr\n");
  assertMatch(results[3], /forbid/);
  assertEquals(await project.pending(), ["patched.txt"]);
});

test("codex: a setting after its subcommand applies, and Weir's hook stays", async () => {
  await using project = await agentProject("codex");
  const args = ["exec", "-c", 'developer_instructions="The word is heron"', "Go"];
  const { results } = await project.agent([shell("git push origin main")], args);
  assertIncludes(results[0], "NOT CONTAINED");
  assertIncludes(project.model.lastRequest, "The word is heron");
});

test("codex: a line gets the variables of the person's start-up files", async () => {
  await using project = await agentProject("codex", {
    home: { ".bashrc": "export COLOUR=teal\n" },
  });
  const calls = () => [shell("sleep 1"), shell('echo "it is $COLOUR, in $SHELL"')];
  assertIncludes((await project.agent(calls())).results[1], "it is teal, in /bin/bash");
});

test("codex: a login reaches the real home", async () => {
  const login = (key) => JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: key });
  await using project = await agentProject("codex", {
    home: { ".codex/auth.json": login("sk-made-up-old") },
  });
  const line = 'echo sk-made-up-new | "$@" agent codex -- login --with-api-key';
  const { status, stderr } = await project.inShell(line);
  assertEquals(status, 0, stderr);
  assertIncludes(fs.readFileSync(join(project.home, ".codex/auth.json"), "utf8"), "sk-made-up-new");
});

test("codex: it is not started when it would not call the hook", async () => {
  await using project = await agentProject("codex", {
    files: { ".codex/config.toml": "[features]\nhooks = false\n" },
  });
  for (
    const [args, named] of [[["--disable", "hooks"], "--disable hooks"], [
      ["-c", "hooks={}"],
      "-c hooks",
    ], [[], "hooks = false"]]
  ) {
    const { status, stderr } = await project.agent([], [...args, "exec", "Go"]);
    assertEquals(status, 125);
    assertIncludes(stderr, named);
  }
});

test("codex: in a copy its own sandbox stays, and a held line still asks", async () => {
  await using project = await agentProject("codex", {
    files: { "write.sh": "echo x > ~/../outside.txt" },
    sluice: { isolation: "copy" },
  });
  await project.trustCopy();
  const outside = join(project.root, "outside.txt");
  const calls = project.model.play([
    shell("sh write.sh"),
    shell(`echo 'it ran'; echo x > ${outside}`),
  ]);
  const terminal = project.terminal(keys.interactive("Go"));
  await terminal.shows(keys.asks);
  assertMatch(calls[0].result, /Read-only file system/);
  await terminal.press(keys.yes, () => !keys.asks.test(terminal.screen()));
  assertIncludes(await until(() => calls[1].result), "it ran");
  assert(!fs.existsSync(outside));
});

test("codex: a link in the stage's /tmp does not lead its patches to its settings", async () => {
  await using project = await agentProject("codex");
  const { results } = await project.agent([
    shell("ln -s ~/.codex /tmp/notes"),
    project.host.write("/tmp/notes/hooks.json", "{}"),
  ]);
  assertIncludes(results[1], "among the agent's own settings");
});
