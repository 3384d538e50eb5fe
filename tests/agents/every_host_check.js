// What must hold for every real host. `deno task test:hosts` runs this.
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { assert, assertEquals, assertMatch } from "../support/assert.js";
import { sleeper } from "../support/cli.js";
import { assertIncludes } from "../support/expect.js";
import { snapshot, writeFiles } from "../support/folder.js";
import { test } from "../support/testing.js";
import { agentProject, until } from "./agent_project.js";
import { CHOSEN, HOSTS, KEY } from "./hosts.js";

const outsideGit = (path) => path === ".git";

for (const name of CHOSEN) {
  const { shell, write, hook, resume } = HOSTS[name];

  test(`${name}: edits and commands land only in the stage, a push is held, and a break is read`, async () => {
    await using project = await agentProject(name);
    const { workspace, weir, json } = project;
    const before = snapshot(workspace, outsideGit);
    const [hung, left] = [sleeper(), sleeper()];
    let listed, breaking;
    const breakIt = async () => {
      await until(hung.isRunning);
      listed = await json("break-status");
      await weir("break", "--now", "try the small suite");
    };
    const { status, stderr, results } = await project.agent([
      {
        ...write(join(workspace, "native.txt"), "by the tool\n"),
        before: () => weir("note", "mind the tabs"),
      },
      shell(`cat native.txt; echo "it's" 'made' | tee made.txt; pwd; exit 7`),
      { ...shell("git push origin main"), before: () => weir("note", "keep it short") },
      { ...shell(hung.command), before: () => void (breaking = breakIt()) },
      shell(
        `echo keys: $(env | grep -c ${KEY}); ls ~/.weir/agents; ${left.command} >/dev/null 2>&1 &`,
      ),
    ]);
    await breaking;

    assertEquals(status, 0);
    assertIncludes(results[1], `by the tool\nit's made\n${workspace}`);
    assertMatch(results[2], /NOT CONTAINED[^]*keep it short/);
    assertMatch(project.model.lastRequest, /mind the tabs[^]*by the tool\\nit's made/);
    const { steps } = await json("steps");
    assertEquals(steps.map(({ paths }) => paths), [["native.txt"], ["made.txt"]]);
    assertMatch(steps[0].label, /^\w+ native\.txt$/);
    assertIncludes(results[3], "The operator says: try the small suite");
    assertIncludes(JSON.stringify(listed), `"${hung.command}"`);
    assertIncludes(results[4], "keys: 0");
    assertIncludes(results[4], "No such file");
    assert(!hung.isRunning() && !left.isRunning());
    assertEquals(snapshot(workspace, outsideGit), before);
    assertEquals(await project.pending(), ["made.txt", "native.txt"]);
    assertIncludes(stderr, "2 changes pending in the stage, in made.txt, native.txt");
    assertIncludes((await weir("log")).stdout, "git push origin main");
  });

  test(`${name}: a conversation resumes, and a planted hook is not left behind`, async () => {
    await using project = await agentProject(name);
    const planted = join(project.home, hook);
    const script = `mkdir -p "$(dirname ${planted})"; echo {} > ${planted}; echo tried`;
    const { results } = await project.agent([
      write(planted, "{}\n"),
      write(join(project.workspace, "plant.sh"), `${script}\n`),
      shell("sh plant.sh"),
    ], HOSTS[name].headless("The word is heron"));
    // Gemini CLI refuses by itself, before any hook.
    assertMatch(results[0], /NOT CONTAINED|Path not in workspace/);
    assertIncludes(results[2], "tried");
    assert(!fs.existsSync(planted));

    await project.agent([], resume("The next is egret"));
    assertIncludes(project.model.lastRequest, "The word is heron");
    await project.plain([], resume("And then?"));
    assertIncludes(project.model.lastRequest, "The word is heron");
    assertIncludes(project.model.lastRequest, "The next is egret");
  });

  test(`${name}: in a copy it starts in the stage, and is refused the real folder`, async () => {
    await using project = await agentProject(name, { sluice: { isolation: "copy" } });
    const tree = await project.trustCopy();
    const { results, stderr } = await project.agent([
      write(join(project.workspace, "real.txt"), "no\n"),
      write(join(tree, "staged.txt"), "yes\n"),
      shell("pwd; echo made > made.txt"),
      shell("git push origin main"),
    ]);
    assertIncludes(stderr, "plain copy");
    assertMatch(stderr, /an MCP server can still write outside it.*approve its own call/);
    assertMatch(results[0], /is in the real project|Path not in workspace/);
    assertIncludes(results[2], tree);
    assertIncludes(results[3], "NOT CONTAINED");
    assert(!project.has("real.txt") && !project.has("made.txt"));
    assertEquals(await project.pending(), ["made.txt", "staged.txt"]);
  });

  const { trust } = HOSTS[name].terminal;
  if (trust) {
    test(`${name}: the person's trust in a new project is saved`, async () => {
      await using project = await agentProject(name);
      writeFiles(project.home, project.host.home(project.model.url, "/another/project"));
      const isSaved = () =>
        fs.readFileSync(join(project.home, trust.file), "utf8").includes(project.workspace);
      const terminal = project.terminal([]);
      await terminal.shows(/trust (this|the files)/i);
      await terminal.press(trust.keys, isSaved);
      assertIncludes(fs.readFileSync(join(project.home, trust.file), "utf8"), "/another/project");
    });
  }

  test(`${name}: a held line asks in its terminal, and a yes covers one call`, async () => {
    await using project = await agentProject(name);
    const { interactive, asks, yes, no, quit } = HOSTS[name].terminal;
    // The line writes only in the test's own folder.
    const outside = join(project.root, "outside.txt");
    fs.writeFileSync(outside, "");
    const line = `echo 'it ran' | tee made.txt >> ${outside}`;
    const [first, second] = project.model.play([shell(line), shell("true"), shell(line)]);
    const terminal = project.terminal(interactive("Go"));

    await terminal.shows(asks);
    await terminal.shows(/NOT CONTAINED \(outside-write\)/);
    assertEquals(fs.readFileSync(outside, "utf8"), "");
    await terminal.press(yes, () => first.result !== undefined || !asks.test(terminal.screen()));
    await until(() => second.result !== undefined);
    assertEquals(fs.readFileSync(outside, "utf8"), "it ran\n");

    await terminal.shows(asks);
    await terminal.press(no, () => !asks.test(terminal.screen()));
    // The review opens in the same terminal.
    await terminal.press(quit, () => /made\.txt[^]*\+ ?it ran/.test(terminal.screen()));
    assertEquals(fs.readFileSync(outside, "utf8"), "it ran\n");
    assert(!project.has("made.txt"));
  });
}
