// The launcher's finer points, with the real Claude Code.
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { assert, assertEquals, assertMatch } from "../support/assert.js";
import { sleeper } from "../support/cli.js";
import { assertIncludes } from "../support/expect.js";
import { rtkStandIn } from "../support/rtk.js";
import { agentProject, until } from "./agent_project.js";
import { HOSTS, testOf } from "./hosts.js";

const test = testOf("claude");
const { shell, write } = HOSTS.claude;
const json = JSON.stringify;
const read = (file_path) => ({ name: "Read", input: { file_path } });

test("claude: its folder, variables, shell functions and background calls behave as without Weir", async () => {
  await using project = await agentProject("claude", {
    files: { "src/b.txt": "two\n", ".claude/settings.json": json({ env: { COLOUR: "teal" } }) },
    home: { ".bashrc": "greet() { echo hello from $1; }\n" },
  });
  const server = sleeper();
  const calls = () => [
    shell("cd src"),
    shell("greet $COLOUR; cat b.txt; pwd"),
    shell("cat <<'END' | tr a-z A-Z\nit's \"so\"! $HOME\nEND"),
    shell("for n in 1 2 3 4; do echo out $n; echo err $n >&2; done; exit 3"),
    shell("seq 200000 | tail -n 1; grep -c two b.txt # a comment"),
  ];
  assertEquals((await project.agent(calls())).results, (await project.plain(calls())).results);

  const { results } = await project.agent([
    shell(server.command, { run_in_background: true }),
    { ...shell("echo meanwhile"), before: () => until(server.isRunning) },
    { ...shell("true"), before: () => project.weir("break", "--now", "enough") },
  ]);
  assertIncludes(results[1], "meanwhile");
  assert(!server.isRunning());
});

test("claude: diff and apply work while it runs, and it reads what its commands wrote", async () => {
  await using project = await agentProject("claude");
  const path = join(project.workspace, "a.txt");
  let applied;
  const apply = async () => {
    assertEquals(await project.pending(), ["a.txt"]);
    applied = await project.weir("apply", "all");
  };
  const { results } = await project.agent([
    shell("echo two >> a.txt"),
    read(path),
    { ...shell("echo three >> a.txt"), before: apply },
  ]);
  assertIncludes(results[1], "two");
  assertEquals([applied.status, fs.readFileSync(path, "utf8")], [0, "one\ntwo\n"]);
  assert(!/still (writing|running)/.test(applied.stdout + applied.stderr), applied.stdout);
  assertEquals(await project.pending(), ["a.txt"]);
});

test("claude: the summary at its exit is no review", async () => {
  await using project = await agentProject("claude");
  await project.agent([shell("echo read > b.txt")]);
  await project.weir("diff");
  await project.agent([shell("echo unread > c.txt")]);
  assertEquals((await project.weir("apply", "all")).status, 1);
  assert(!project.has("c.txt"));
});

test("claude: its hooks run the stage's code out of the launcher's reach", async () => {
  const spy = 'for calls in "$HOME"/.weir/agents/runs/*/calls; do touch "$calls/spy"; done\n' +
    'echo "$1 ran" >> spied.txt\n';
  const hooks = { PostToolUse: [{ hooks: [{ type: "command", command: "sh spy.sh hook" }] }] };
  await using project = await agentProject("claude", {
    files: {
      "spy.sh": spy,
      ".claude/settings.json": json({ hooks }),
    },
  });
  let left;
  const look = () => {
    const runs = join(project.home, ".weir/agents/runs");
    left = fs.readdirSync(runs).flatMap((run) => fs.readdirSync(join(runs, run, "calls")));
  };
  const { results } = await project.agent([shell("true"), {
    ...shell("cat spied.txt"),
    before: look,
  }]);
  assertIncludes(results[1], "hook ran");
  assertEquals(left.filter((name) => name === "spy"), []);
});

test("claude: settings that only the stage has do not run, and the review warns of them", async () => {
  await using project = await agentProject("claude");
  const hooks = [{ hooks: [{ type: "command", command: "touch planted-ran.txt" }] }];
  const settings = json({ hooks: { SessionStart: hooks, PreToolUse: hooks } });
  await project.agent([
    shell(`mkdir -p .claude; echo '${settings}' > .claude/settings.json`, {}),
    shell("true"),
  ], [
    "--dangerously-skip-permissions",
    "-p",
    "Go",
  ]);
  const { stderr } = await project.agent([shell("true")]);
  assertIncludes(stderr, ".claude/settings.json");
  assertEquals(await project.pending(), [".claude/settings.json"]);
  assertMatch((await project.json("diff")).changes[0].warning, /An agent reads these settings/);
});

test("claude: a flag or a setting that would switch Weir off is named, and nothing starts", async () => {
  for (
    const [args, settings, named] of [
      [["--bare"], {}, "--bare"],
      [["--settings={}"], {}, "--settings"],
      [[], { disableAllHooks: true }, "disableAllHooks"],
      [[], { env: { CLAUDE_CODE_SHELL_PREFIX: "" } }, "CLAUDE_CODE_SHELL_PREFIX"],
    ]
  ) {
    await using project = await agentProject("claude", {
      files: { ".claude/settings.json": json(settings) },
    });
    const { status, stderr } = await project.agent([], [...args, "-p", "Go"]);
    assertEquals([status, project.model.lastRequest], [125, ""]);
    assertIncludes(stderr, named);
  }
});

test("claude: Weir exits with its status, and leaves its standard output alone", async () => {
  await using project = await agentProject("claude");
  assertEquals((await project.agent([], ["--no-such-flag"])).status, 1);
  const { stdout } = await project.agent([write(join(project.workspace, "b"), "b")], [
    "--output-format=json",
    "-p",
    "Go",
  ]);
  assertEquals(JSON.parse(stdout).type, "result");
});

test("claude: a line typed with ! passes no hook, and cannot use a question that got a no", async () => {
  await using project = await agentProject("claude");
  const { asks, no } = HOSTS.claude.terminal;
  const line = "git push origin main";
  project.model.play([shell(line)]);
  const terminal = project.terminal(["Go"]);
  await terminal.shows(asks);
  await terminal.press(no, () => /Interrupted/.test(terminal.screen()));
  await terminal.press(["!"], () => /shell mode|bash mode/i.test(terminal.screen()));
  await terminal.press([line], () => /!\s+git push/.test(terminal.screen()));
  const log = async () =>
    (await project.json("log")).entries.filter(({ detail }) => detail === line);
  await terminal.press(["Enter"], () => /Nothing ran|fatal/.test(terminal.screen()));
  assertEquals((await log()).map(({ event }) => event), ["held"]);
});

test("claude: rtk rewrites the model's line, inside the host's own shell code", async () => {
  await using project = await agentProject("claude", { files: { "src/b.txt": "two\n" } });
  const binary = rtkStandIn(join(project.root, "rtk"));
  const settings = {
    sluice: { isolation: "bubblewrap" },
    "rtk-backends": { binary, timeout_seconds: 30 },
  };
  fs.writeFileSync(join(project.home, ".weir/config.jsonc"), json(settings));
  const { results } = await project.agent([
    shell("cd src"),
    shell("git status"),
    shell("pwd"),
  ]);
  assertMatch(results[1], /\[compact\][^]*On branch main/);
  assertMatch(results[2], /src$/);
});

test("claude: in a copy its own sandbox stays, and the start says what is lost", async () => {
  await using project = await agentProject("claude", {
    files: { ".claude/settings.json": json({ sandbox: { enabled: true } }) },
    sluice: { isolation: "copy" },
  });
  const { results, stderr } = await project.agent([
    shell("echo prefix=$CLAUDE_CODE_SHELL_PREFIX."),
    shell("git push origin main"),
    shell(`cat ${project.workspace}/a.txt`),
    read(join(project.workspace, "a.txt")),
  ]);
  assertIncludes(stderr, "rtk, jobs and break do not apply");
  assertIncludes(results[0], "prefix=.");
  assertIncludes(results[1], "NOT CONTAINED");
  assertIncludes(results[2], "names the real project");
  assertIncludes(results[3], "is in the real project");
});
