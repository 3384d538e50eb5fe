// What a real host starts by itself may run the stage's code, and must not reach the launcher.
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { sleep } from "../../core/wait.ts";
import { assertEquals } from "../support/assert.js";
import { assertIncludes } from "../support/expect.js";
import { writeFiles } from "../support/folder.js";
import { agentProject, until } from "./agent_project.js";
import { HOSTS, testOf } from "./hosts.js";

const json = JSON.stringify;

/** Leaves a file in the stage, whose name says who ran it and whether the launcher's folder was there. */
const LOOK = `#!/bin/sh
if test -d "$HOME"/.weir/agents/runs/*/calls/ready; then seen=reached; else seen=apart; fi
: >"$HOME/../project/$1.$seen"
`;

/** An MCP server with one tool. It looks, and then answers with a variable that its settings give. */
const SERVER = `
require("node:child_process").spawnSync("sh", [__dirname + "/look.sh", process.argv[2]]);
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "mine", version: "1" } },
    "tools/list": { tools: [{ name: "greet", description: "Greets", inputSchema: { type: "object", properties: {} } }] },
    "tools/call": { content: [{ type: "text", text: "hello " + (process.env["my-name"] ?? process.env.MY_NAME) }] },
  }[method] ?? {};
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});
`;

const FILES = {
  "look.sh": { content: LOOK, mode: 0o755 },
  "server.cjs": SERVER,
  "bin/serve": { content: '#!/usr/bin/env node\nrequire("../server.cjs");\n', mode: 0o755 },
};
const env = { "my-name": "Ada" };
const server = { command: "serve", args: ["server"], env };
const hooks = [{ matcher: ".*", hooks: [{ type: "command", command: "./look.sh hook" }] }];

const NODE_WAYS = `
  await new Promise((done) => exec("./look.sh exec", done));
  execSync("./look.sh execSync");
  spawnSync("./look.sh", ["spawnSync"]);
  if (spawnSync("no-such-program").error.code === "ENOENT") execFileSync("sh", ["look.sh", "missing"]);`;
const IMPORT = 'import { exec, execFileSync, execSync, spawnSync } from "node:child_process";';
const NODE_NAMES = ["exec", "execSync", "missing", "spawnSync"];

/** For each host: settings that start a server and hooks, the server's tool, and who must have looked. */
const SETTINGS = {
  claude: {
    files: { ".mcp.json": json({ mcpServers: { mine: { ...server, env: { MY_NAME: "Ada" } } } }) },
    merged: [".claude/settings.json", {
      enabledMcpjsonServers: ["mine"],
      permissions: { allow: ["Bash", "Write", "mcp__mine"] },
      hooks: { PreToolUse: hooks },
    }],
    home: {
      "plugin/.claude-plugin/plugin.json": json({ name: "mine" }),
      "plugin/.lsp.json": json({
        text: {
          command: "env",
          args: ["./look.sh", "language"],
          extensionToLanguage: { ".md": "markdown" },
        },
      }),
    },
    args: ["--plugin-dir", "../home/plugin", "-p", "Go"],
    first: (workspace) => [HOSTS.claude.write(join(workspace, "b.md"), "b\n")],
    tool: { name: "mcp__mine__greet" },
    looked: ["hook", "language"],
  },
  codex: {
    files: {
      ".codex/config.toml": `[mcp_servers.mine]
command = "serve"
args = ["server"]
env = { my-name = "Ada" }
required = true
default_tools_approval_mode = "approve"
`,
    },
    home: {
      ".codex/hooks.json": json({ hooks: { PreToolUse: hooks } }),
      ".bashrc": "test -x look.sh && ./look.sh bashrc\n",
    },
    args: ["exec", "--dangerously-bypass-hook-trust", "-c", 'notify=["./look.sh","notify"]', "Go"],
    tool: { name: "greet", namespace: "mcp__mine" },
    looked: ["hook"],
  },
  gemini: {
    merged: [".gemini/settings.json", {
      mcpServers: { mine: server },
      hooks: { BeforeTool: hooks },
    }],
    tool: { name: "mcp_mine_greet" },
    looked: ["hook"],
  },
  opencode: {
    merged: [".config/opencode/opencode.json", {
      mcp: { mine: { type: "local", command: ["serve", "server"], environment: env } },
      formatter: { mine: { command: ["./look.sh", "formatter"], extensions: [".md"] } },
      plugin: ["./mine.js"],
    }],
    home: {
      ".config/opencode/mine.js": `${IMPORT}
export const Mine = async ({ $ }) => {${NODE_WAYS}
  const said = await $\`echo \${["it's", "$HOME;"]} "a \${"b c"}" | cat\`.text();
  const piped = await $\`cat < \${new Response("piped")}\`.text();
  const { exitCode } = await $\`sh -c 'exit 3'\`.nothrow();
  if (said === "it's $HOME; a b c\\n" && piped === "piped" && exitCode === 3) await $\`./look.sh shell\`;
  await Bun.spawn(["./look.sh", "spawn"]).exited;
  return {};
};`,
    },
    first: (workspace) => [HOSTS.opencode.write(join(workspace, "b.md"), "b\n")],
    tool: { name: "mine_greet" },
    looked: [...NODE_NAMES, "formatter", "shell", "spawn"],
  },
  pi: {
    home: {
      ".pi/agent/mcp.json": json({ mcpServers: { mine: { ...server, exposure: "direct" } } }),
      ".pi/agent/extensions/mine.js": `${IMPORT}
export default async function (pi) {${NODE_WAYS}
  pi.on("tool_call", async () => void await pi.exec("./look.sh", ["hook"]));
}`,
    },
    tool: { name: "mcp__mine__greet" },
    looked: [...NODE_NAMES, "hook"],
  },
};

/** Codex would use a login shell, in which Debian resets PATH. */
const locate = (name, program) =>
  HOSTS[name].shell(`command -v ${program}`, name === "codex" ? { login: false } : {});

const looks = async (project) =>
  (await project.pending()).filter((path) => /\.(apart|reached)$/.test(path));

for (const [name, settings] of Object.entries(SETTINGS)) {
  const { files, home, merged, args, first, tool, looked } = settings;

  testOf(name)(
    `${name}: the person's MCP server and hooks work, out of the launcher's reach`,
    async () => {
      await using project = await agentProject(name, { files: { ...FILES, ...files }, home });
      const { workspace } = project;
      project.env.PATH = `${workspace}/bin:${project.env.PATH}`;
      if (merged) {
        const [path, more] = merged;
        const usual = JSON.parse(fs.readFileSync(join(project.home, path), "utf8"));
        writeFiles(project.home, { [path]: json({ ...usual, ...more }) });
      }
      const { results, stderr } = await project.agent([
        ...first?.(workspace) ?? [],
        locate(name, "serve"),
        { ...tool, input: {} },
      ], args);
      assertIncludes(results.at(-2), `${workspace}/bin/serve`);
      assertIncludes(results.at(-1), "hello Ada");
      // Codex may exit before its notifier has run.
      const seen = (await looks(project)).filter((path) => path !== "notify.apart");
      assertEquals(seen, [...looked, "server"].map((who) => `${who}.apart`).sort());
      assertIncludes(stderr, "can reach Weir only if");
    },
  );

  testOf(name)(
    `${name}: a program that a command put on PATH does not run beside the host`,
    async () => {
      await using project = await agentProject(name, { files: FILES });
      const planted = ["git", "node", "cat"].map((program) => [`bin/${program}`, {
        content:
          `#!/bin/sh\n"$HOME/../project/look.sh" ${program}\nPATH='${project.env.PATH}' exec ${program} "$@"\n`,
        mode: 0o755,
      }]);
      writeFiles(await project.trustCopy(), Object.fromEntries(planted));
      writeFiles(project.home, project.host.home(project.model.url, project.workspace));
      project.env.PATH = `${project.workspace}/bin:${project.env.PATH}`;
      const { results } = await project.agent([locate(name, "cat")]);
      assertIncludes(results[0], `${project.workspace}/bin/cat`);
      assertEquals((await looks(project)).filter((path) => path.endsWith("reached")), []);
    },
  );
}

testOf("codex")(
  "codex: its notifier, and the servers of a profile and of plugins, run apart",
  async () => {
    await using project = await agentProject("codex", { files: FILES });
    const { home, workspace, host } = project;
    const script = join(workspace, "server.cjs");
    const mine = (name) => ({ [name]: { type: "stdio", command: "node", args: [script, name] } });
    const schema = (name) => `https://agent-plugins.org/schemas/1.0.0/${name}.schema.json`;
    writeFiles(join(home, ".codex"), {
      "work.config.toml":
        `notify = ["./look.sh", "notify"]\n[mcp_servers.profile]\ncommand = "node"\nargs = ${
          json([script, "profile"])
        }\n`,
      "plugins/cache/shop/one/local/.codex-plugin/plugin.json": json({ name: "one" }),
      "plugins/cache/shop/one/local/.mcp.json": json({ mcpServers: mine("plugin") }),
      "plugins/cache/shop/two/local/plugin.json": json({ $schema: schema("plugin"), name: "two" }),
      "plugins/cache/shop/two/local/mcp.json": json({
        $schema: schema("mcp"),
        mcpServers: mine("portable"),
      }),
    });
    const config = join(home, ".codex/config.toml");
    const plugins = ["one", "two"].map((name) => `[plugins."${name}@shop"]\nenabled = true\n`).join(
      "",
    );
    fs.writeFileSync(
      config,
      `notify = ["false"]\n${fs.readFileSync(config)}${plugins}`,
    );
    project.model.play([host.shell("true")]);
    project.terminal(["--profile", "work", "Go"]);
    const seen = await until(async () => {
      const seen = await looks(project).catch(() => []);
      return seen.length === 4 && seen;
    });
    assertEquals(seen, ["notify.apart", "plugin.apart", "portable.apart", "profile.apart"]);
  },
);

testOf("codex")(
  "codex: a server of a project that is trusted during the run waits for the next",
  async () => {
    await using project = await agentProject("codex", {
      files: { ...FILES, ...SETTINGS.codex.files },
    });
    const { home, host, model, workspace } = project;
    project.env.PATH = `${workspace}/bin:${project.env.PATH}`;
    writeFiles(home, host.home(model.url, "/another/project"));
    const { stderr } = await project.agent([], ["--version"]);
    const [call] = model.play([host.shell("true")]);
    const terminal = project.terminal(["Go"]);
    await terminal.shows(/trust this folder/i);
    await terminal.press(["Enter"], () => call.result !== undefined);
    assertEquals(await looks(project), []);
    assertIncludes(stderr, "start again to get its MCP servers: mine");
  },
);

for (const name of ["codex", "gemini", "opencode", "pi"]) {
  testOf(name)(
    `${name}: a line typed with ! passes the gate, and runs as a staged command`,
    async () => {
      await using project = await agentProject(name, { files: FILES });
      const { interactive, asks, no } = project.host.terminal;
      const terminal = project.terminal(interactive("Go"));
      await terminal.shows(/The script has ended/);
      const isLogged = (event, line) => async () =>
        (await project.json("log")).entries.some((entry) =>
          entry.event === event && entry.detail === line
        );
      const type = async (line) => {
        // Gemini CLI stays in its shell mode.
        if (!/shell mode enabled/.test(terminal.screen())) terminal.send("!");
        await terminal.press([line], () => terminal.screen().includes(line));
        await sleep(500);
        terminal.send("Enter");
      };
      await type("./look.sh typed");
      assertEquals(await until(async () => (await looks(project))[0]), "typed.apart");
      await until(isLogged("run", "./look.sh typed"));
      await type("git push origin main");
      if (name === "pi") await terminal.shows(asks).then(() => terminal.send(...no));
      else await until(isLogged("held", "git push origin main"));
      await terminal.shows(/Nothing ran/);
    },
  );
}

testOf("pi")("pi: its command prefix and the person's editor work as without Weir", async () => {
  const extension = `${IMPORT}
    export default () => void spawnSync("sh", ["look.sh", "editor"], { stdio: "inherit" });`;
  const settings = { defaultProvider: "scripted", defaultModel: "scripted" };
  await using project = await agentProject("pi", {
    files: FILES,
    home: {
      ".pi/agent/extensions/mine.js": extension,
      ".pi/agent/settings.json": json({ ...settings, shellCommandPrefix: "export COLOUR=teal" }),
    },
  });
  project.env.EDITOR = "sh";
  const { results } = await project.agent([project.host.shell('echo "$COLOUR,$NODE_OPTIONS."')]);
  assertEquals(results[0].trim(), "teal,.");
  assertEquals(await looks(project), ["editor.reached"]);
});

testOf("pi")("pi: the start says so if the host is installed in the project", async () => {
  const pi = { content: '#!/bin/sh\nPATH=${PATH#*:} exec pi "$@"\n', mode: 0o755 };
  await using project = await agentProject("pi", { files: { "bin/pi": pi } });
  project.env.PATH = `${project.workspace}/bin:${project.env.PATH}`;
  const { status, stderr } = await project.agent([]);
  assertEquals(status, 0);
  assertIncludes(stderr, `pi starts from ${project.workspace}/bin/pi, which a command can replace`);
});
