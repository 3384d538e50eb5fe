import fs from "node:fs";
import { join } from "../../../../core/std/path.ts";
import { assert, assertEquals, assertMatch, assertNotMatch } from "../../../support/assert.js";
import { cliProject, THIRTY, THREE_EDITS, weirCommand } from "../../../support/cli.js";
import { assertIncludes, until } from "../../../support/expect.js";
import { writeFiles } from "../../../support/folder.js";
import { connect } from "../../../support/mcp.js";
import { commitAll, git } from "../../../support/project.js";
import { inTmux, tmuxTest } from "../../../support/tmux.js";

const WITH_TWO = THIRTY.replace("line 2\n", "line two\n");

async function edited(more = "") {
  const project = cliProject({ "a.txt": THIRTY });
  await project.weir(["run", THREE_EDITS + more]);
  return project;
}

/** No caller holds the terminal yet, so a failure must close it here. */
async function onceShown(terminal, text) {
  await terminal.shows(text).catch(async (error) => {
    await terminal[Symbol.asyncDispose]();
    throw error;
  });
  return terminal;
}

async function review(project, options, args = []) {
  const terminal = await inTmux(project, ["review", ...args], options);
  return await onceShown(terminal, "weir review");
}

const pending = async (project) =>
  (await project.json(["diff"])).changes.map(({ summary }) => summary);

tmuxTest(
  "on 80 by 24, q lands the accepted, drops the dropped, and restores the terminal",
  async () => {
    await using project = await edited();
    await using terminal = await review(project);
    const first = await terminal.shows("? help");
    assertMatch(first, /a\.txt +\+3 -3 0\/3 │/);
    assertMatch(first, /▌ 2 {4}- line 2\n.*▌ {4}2 \+ line two\n/);
    await terminal.paste("yyyq");
    await terminal.type("?");
    await terminal.shows("accept all that is left");
    await terminal.type("?ynxq");
    await terminal.shows("Drop 1 change from the stage?");
    assertEquals(project.read("a.txt"), THIRTY);
    await terminal.type("y");
    const { status, restored, text } = await terminal.ended();
    assertEquals([status, restored, project.read("a.txt")], [0, true, WITH_TWO]);
    assertIncludes(text, "Applied 1 change");
    assertEquals(await pending(project), ["line 15"]);
  },
);

tmuxTest(
  "Ctrl-C and SIGTERM land nothing, and the next review has the answers that still fit",
  async () => {
    await using project = await edited();
    for (
      const [stop, expected] of [[(it) => it.press("C-c"), 130], [
        (it) => it.signal("SIGTERM"),
        143,
      ]]
    ) {
      await using terminal = await review(project);
      await terminal.type("y");
      await terminal.shows(expected === 130 ? "✓ 1" : "✓ 2");
      await stop(terminal);
      const { status, restored } = await terminal.ended();
      assertEquals([status, restored, project.read("a.txt")], [expected, true, THIRTY]);
    }
    await project.weir(["run", "sed -i s/fifteen/FIFTEEN/ a.txt"]);
    await using terminal = await review(project);
    await terminal.shows(/line 15 .* ● changed/);
    await terminal.type("q");
    assertEquals([(await terminal.ended()).status, project.read("a.txt")], [0, WITH_TWO]);
  },
);

tmuxTest(
  "it follows the stage: what changed after its answer stays pending, and the rest lands",
  async () => {
    await using project = await edited();
    await using terminal = await review(project);
    await terminal.type("yyg");
    await terminal.shows("✓ 2");
    await project.weir(["run", "sed -i s/fifteen/FIFTEEN/ a.txt; echo late > b.txt"]);
    await terminal.shows(/b\.txt[^]*● changed[^]*FIFTEEN/);
    await terminal.type("q");
    await terminal.ended();
    assertEquals(project.read("a.txt"), WITH_TWO);
    assertEquals((await pending(project)).length, 3);
  },
);

tmuxTest("it is side by side when there is room, and context expands", async () => {
  await using project = await edited();
  await using terminal = await review(project);
  await terminal.resize(170, 40);
  assertNotMatch(await terminal.shows(/- line 2 +│ *2 \+ line two/), /line 9\b/);
  await terminal.type("+");
  await terminal.shows(/line 9 +│ *9 +line 9/);
  await terminal.resize(50, 10);
  await terminal.shows(/^▌ {4}2 \+ line two\n[^]*\? help\n$/m);
});

tmuxTest(
  "wide characters keep the columns, escapes are spelled out, and NO_COLOR means none",
  async () => {
    await using project = cliProject();
    writeFiles(project.root, {
      "made/漢字.js": `const 語 = "${"漢字".repeat(30)}終";\n`,
      "made/b\x1b[2J": "\x1b]0;title\x07zero\u200bwidth\n",
    });
    await project.weir(["run", `cp ${project.root}/made/* .`]);
    await using terminal = await review(project, { env: { NO_COLOR: "1" } });
    const screen = await terminal.shows(/終[^]*\? help/);
    assertEquals(screen.match(/[漢字]/g).length, 60 + 4);
    assertIncludes(screen, "b\\x1b[2J");
    assertIncludes(screen, "\\x1b]0;title\\x07zero\\u200bwidth");
    const borders = screen.split("\n").slice(1, 23).map((row) =>
      row.replace(/[漢字]/g, "..").indexOf("│")
    );
    assertEquals(new Set(borders).size, 1);
    assertNotMatch(await terminal.screen("-e"), /[[;][34][0-8][;m]/);
  },
);

tmuxTest(
  "code has syntax colour and word highlights, in colours that suit the background",
  async () => {
    await using project = cliProject({ "a.js": "return old + 1;\n" });
    await project.weir(["run", "sed -i s/old/fresh/ a.js"]);
    // The digits of these replies would drop and accept, if they were taken for keys.
    for (const [background, keyword, word] of [["#1a1d1a", 183, 28], ["#fafdfa", 91, 157]]) {
      await using terminal = await review(project, { background });
      await terminal.shows(new RegExp(`38;5;${keyword}mreturn.*48;5;${word}mfresh`), "-e");
      assertIncludes(await terminal.screen(), "1 of 1 change left");
    }
  },
);

tmuxTest("the end of a very long file and line can be found and read", async () => {
  await using project = cliProject();
  await project.weir(["run", "{ seq 5000; seq 3000 | tr -d '\\n'; echo TAIL; } > big"]);
  await using terminal = await review(project);
  await terminal.type("/4321\r");
  await terminal.shows("4321 + 4321");
  await terminal.press("End");
  await terminal.shows(/T(\n.*↪)?A(\n.*↪)?I(\n.*↪)?L/);
});

const EDITOR = `#!/bin/sh
echo "editing $1"; read word
sed -i "s/line two/line $word/" "$1"
`;

async function inEditor(project) {
  writeFiles(project.root, { "my editor": EDITOR });
  const terminal = await review(project, {
    env: { EDITOR: `sh '${join(project.root, "my editor")}'` },
  });
  await terminal.type("e");
  return await onceShown(terminal, "editing ");
}

tmuxTest("e edits the staged file, and keeps what the agent wrote meanwhile", async () => {
  await using project = await edited();
  await using terminal = await inEditor(project);
  await project.weir(["run", "sed -i s/fifteen/FIFTEEN/ a.txt"]);
  await terminal.type("mine\r");
  await terminal.shows(/\+ line mine[^]*FIFTEEN/);
  assertEquals(project.read("a.txt"), THIRTY);
  await terminal.type("yq");
  assert((await terminal.ended()).restored);
  assertEquals(project.read("a.txt"), THIRTY.replace("line 2\n", "line mine\n"));
});

tmuxTest(
  "an edit that overlaps the agent's is kept in a file, and overwrites nothing",
  async () => {
    await using project = await edited();
    await using terminal = await inEditor(project);
    await project.weir(["run", "sed -i s/two/TWO/ a.txt"]);
    await terminal.type("mine\r");
    await terminal.shows(/TWO[^]*Cannot save/);
    const reviews = join(project.home, "reviews");
    const kept = await until(() =>
      fs.readdirSync(reviews).find((name) => name.startsWith("edit-"))
    );
    assertIncludes(fs.readFileSync(join(reviews, kept, "a.txt"), "utf8"), "line mine");
  },
);

tmuxTest("an ignored file is marked in every view", async () => {
  await using project = cliProject({ ".gitignore": ".env\n", ".env": "A=1\n" });
  await project.weir(["run", "echo A=2 > .env"]);
  for (const flags of [[], ["--stat"]]) {
    assertMatch((await project.weir(["diff", ".env", ...flags])).stdout, /\.env.*\(ignored\)/);
  }
  await using terminal = await review(project);
  await terminal.shows(/\.env +I [^]*This file is ignored/);
  await using plain = await inTmux(project, ["review"], {
    command: ["env", "TERM=dumb", ...weirCommand()],
  });
  await plain.shows(/\.env.*\(ignored\)[^]*\(1\/1\)/);
});

tmuxTest(
  "a file that the person has edited too is marked, and merges only on their word",
  async () => {
    await using project = await edited();
    const mine = THIRTY.replace("line 9\n", "my nine\n");
    writeFiles(project.workspace, { "a.txt": mine });
    {
      await using terminal = await review(project);
      await terminal.shows(/a\.txt +! [^]*Conflict: [^]*m[^]+merges/);
      await terminal.type("yq");
      await terminal.shows("Merge with your own edits to a.txt?");
      await terminal.type("n");
      assertEquals([(await terminal.ended()).status, project.read("a.txt")], [1, mine]);
    }
    await using terminal = await review(project);
    await terminal.type("mq");
    assertEquals((await terminal.ended()).status, 0);
    assertEquals(project.read("a.txt"), mine.replace("line 2\n", "line two\n"));
    assertEquals((await pending(project)).length, 2);
  },
);

tmuxTest("commits land as commits, and what they held only half of is shown again", async () => {
  await using project = cliProject({ "a.txt": THIRTY });
  commitAll(project.workspace);
  await project.weir([
    "run",
    "echo one > b; git add b; git commit -qm 'Add b'; echo two >> b; echo c > c",
  ]);
  await using terminal = await review(project);
  await terminal.shows(/1 commit[^]*Add b/);
  await terminal.type("Aq");
  await terminal.shows("Land 1 commit on your branch");
  await terminal.type("y");
  await terminal.shows(/1 of 2 changes left[^]*\+ two/);
  assertEquals([git(project.workspace, "log", "-1", "--format=%s"), project.read("b")], [
    "Add b\n",
    "one\n",
  ]);
  await terminal.type("yq");
  assertEquals([(await terminal.ended()).status, project.read("b"), project.read("c")], [
    0,
    "one\ntwo\n",
    "c\n",
  ]);
});

tmuxTest("a review of one path lands only that, and keeps the answers for others", async () => {
  await using project = await edited("; echo b > b");
  for (const [path, last] of [["a.txt", "C-c"], ["b", "q"]]) {
    await using terminal = await review(project, {}, [path]);
    await terminal.type("y");
    await terminal.shows("✓ 1");
    await terminal.press(last);
    await terminal.ended();
  }
  assertEquals([project.read("a.txt"), project.read("b")], [THIRTY, "b\n"]);
  await using terminal = await review(project);
  await terminal.shows("Kept 1 answer");
});

tmuxTest(
  "a step is accepted at once, and a comment reaches the agent with its file and line",
  async () => {
    await using project = await edited();
    await project.weir(["run", "sed -i 's/^line 9$/risky/' a.txt"]);
    await using terminal = await review(project);
    await terminal.type("sg");
    await terminal.shows(/(?=[^]*Step 1: sed -e)[^]*Step 2: sed -i/);
    await terminal.type("Scwhy 漢? \rq");
    assertIncludes((await terminal.ended()).text, "1 comment");
    assertEquals([await pending(project), project.read("a.txt").includes("fifteen")], [
      ["line 9"],
      true,
    ]);
    await using agent = await connect(project);
    assertIncludes((await agent.call("sluice_diff")).text, "a.txt:9: why 漢?");
  },
);
