import { assert, assertEquals, assertMatch, assertNotMatch } from "../../support/assert.js";
import {
  cliProject,
  plain,
  sleeper,
  terminalTest,
  THIRTY,
  THREE_EDITS,
  weirCommand,
} from "../../support/cli.js";
import { assertIncludes, until } from "../../support/expect.js";
import { writeFiles } from "../../support/folder.js";
import { connect } from "../../support/mcp.js";

const pending = async (project) =>
  (await project.json(["diff"])).changes.map(({ number }) => number);

/** Presses each key once its question is on the screen. */
async function answer(terminal, steps) {
  for (const [question, keys] of steps) {
    await terminal.printed(question);
    terminal.type(keys);
  }
  return await terminal.ended;
}

async function edited(more = "") {
  const project = cliProject({ "a.txt": THIRTY });
  await project.weir(["run", THREE_EDITS + more]);
  return project;
}

terminalTest(
  "review lands the accepted, leaves the skipped and drops the dropped, at the end",
  async () => {
    await using project = await edited();
    const terminal = project.terminal(["review", "--plain"]);
    await terminal.printed("(1/3)");
    terminal.type("\x1b[A\x1bOq\r?y");
    await terminal.printed("(2/3)");
    assertEquals(project.read("a.txt"), THIRTY);
    const { status, stdout } = await answer(terminal, [["(2/3)", "n"], ["(3/3)", "x"], [
      "from the stage?",
      "y",
    ]]);
    assertEquals([status, project.read("a.txt")], [0, THIRTY.replace("line 2\n", "line two\n")]);
    assertEquals(await pending(project), [2]);
    assertIncludes(stdout, "\x1b[7mtwo\x1b[27m");
    for (const line of plain(stdout).split("\n")) assert(line.length <= 80, line);
  },
);

terminalTest("review takes a whole file, and quitting lands what was accepted", async () => {
  await using project = await edited("; touch b c");
  await answer(project.terminal(["review", "--plain"]), [["(1/5)", "a"], ["(4/5)", "q"]]);
  assertMatch(project.read("a.txt"), /two[^]*fifteen[^]*twenty-eight/);
  assertEquals(await pending(project), [4, 5]);
});

terminalTest("Ctrl-C in a review lands and drops nothing", async () => {
  await using project = await edited();
  const steps = [["(1/3)", "y"], ["(2/3)", "x"], ["(3/3)", "\x03"]];
  const { status, stdout } = await answer(project.terminal(["review", "--plain"]), steps);
  assertEquals([status, project.read("a.txt"), await pending(project)], [130, THIRTY, [1, 2, 3]]);
  assertIncludes(stdout, "Nothing has landed");
});

terminalTest("a change that alters while it is on the screen does not land", async () => {
  await using project = cliProject();
  await project.weir(["run", "echo shown > a"]);
  const terminal = project.terminal(["review", "--plain"]);
  await terminal.printed("(1/1)");
  writeFiles((await project.json(["status"])).tree, { a: "swapped\n" });
  terminal.type("y");
  const { status, stdout } = await terminal.ended;
  assertEquals([status, project.has("a")], [1, false]);
  assertIncludes(
    plain(stdout).replace(/\s+/g, " "),
    "You chose to apply 1. None of that was done.",
  );
});

terminalTest("a shell knows its stage, and a sync says to leave it", async () => {
  await using project = cliProject();
  const terminal = project.terminal([
    "shell",
    "--",
    "sh",
    "-c",
    'echo "in $WEIR_STAGE"; read line',
  ]);
  await terminal.printed("in default");
  assertIncludes((await project.weir(["sync"])).stderr, '"weir shell" must be left first.');
  terminal.type("\n");
  assertEquals((await terminal.ended).status, 0);
  const inside = await project.weir(["shell", "--", ...weirCommand(), "status"]);
  assertIncludes(inside.stderr, 'This is a "weir shell".');
});

terminalTest("run --review does not take what was typed meanwhile for answers", async () => {
  await using project = cliProject({ "a.txt": THIRTY });
  const wait = `echo working; until [ -e ${project.root}/go ]; do sleep 0.02; done; ${THREE_EDITS}`;
  const terminal = project.terminal(["run", "--review", "--plain", wait]);
  await terminal.printed("working");
  terminal.type("weir apply\n");
  await terminal.printed("weir apply");
  writeFiles(project.root, { go: "" });
  await answer(terminal, [["(1/3)", "n"], ["(2/3)", "y"], ["(3/3)", "n"]]);
  assertEquals(project.read("a.txt"), THIRTY.replace("line 15", "line fifteen"));
});

terminalTest(
  "colour is for terminals, NO_COLOR turns it off, and a file's escapes are never sent",
  async () => {
    await using project = cliProject();
    await project.weir(["run", String.raw`printf '\033]0;title\007\n' > "$(printf 'a\033[2J')"`]);
    const [colored, ...others] = await Promise.all([
      project.terminal(["diff"]).ended,
      project.terminal(["diff"], { env: { NO_COLOR: "1" } }).ended,
      project.terminal(["diff", "--patch"]).ended,
      project.weir(["diff"]),
    ]);
    assertIncludes(colored.stdout, "\x1b[32m+\\x1b]0;title");
    for (const { stdout } of others) {
      assertEquals([
        stdout.includes("title"),
        stdout.includes("\x1b"),
      ], [true, false]);
    }
    assertIncludes((await project.weir(["diff", "--color", "always"])).stdout, "\x1b[32m");
  },
);

terminalTest("Ctrl-C at a terminal ends the command", async () => {
  await using project = cliProject();
  const sleep = sleeper();
  const terminal = project.terminal(["run", sleep.command]);
  await until(sleep.isRunning);
  terminal.type("\x03");
  assertEquals([(await terminal.ended).status, sleep.isRunning()], [130, false]);
});

terminalTest("in weir shell, Ctrl-C goes to the program and not to Weir", async () => {
  await using project = cliProject();
  const script = "trap 'echo caught' INT; echo ready; until read name; do :; done; touch $name";
  const terminal = project.terminal(["shell", "--", "sh", "-c", script]);
  const { status } = await answer(terminal, [["ready", "\x03"], ["^C", "made\n"]]);
  assertEquals([status, await pending(project), project.has("made")], [0, [1], false]);
});

terminalTest("approve --watch shows each request, and takes a yes or a no", async () => {
  await using project = cliProject();
  await using agent = await connect(project, { args: ["--approval", "operator"] });
  const terminal = project.terminal(["approve", "--watch", "--plain"]);
  for (const [name, key] of [["denied", "n"], ["granted", "y"]]) {
    await agent.call("sluice_write", { path: name, content: `text of ${name}\n${THIRTY}` });
    await agent.call("sluice_diff");
    const applying = agent.call("sluice_apply", { selection: name });
    await terminal.printed(`+text of ${name}`);
    await terminal.printed("+line 30\n\nApply 1 change to");
    terminal.type(key);
    assertEquals([(await applying).isError, project.has(name)], [key === "n", key === "y"]);
  }
  terminal.type("\x03");
  assertNotMatch((await terminal.ended).stdout, /^\s+at /m);
});
