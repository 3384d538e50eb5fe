import { assertEquals, assertMatch } from "../../../support/assert.js";
import { cliProject, THIRTY, THREE_EDITS } from "../../../support/cli.js";
import { assertIncludes } from "../../../support/expect.js";
import { connect } from "../../../support/mcp.js";
import { inTmux, tmuxTest } from "../../../support/tmux.js";

tmuxTest(
  "approve opens a request to apply on the screen, where none, a part or all can be taken",
  async () => {
    await using project = cliProject({ "a.txt": THIRTY });
    await using agent = await connect(project, { args: ["--approval", "operator"] });
    await agent.call("sluice_run", { command: THREE_EDITS });
    await using terminal = await inTmux(project, ["approve", "--watch"]);
    async function answer(changes, keys) {
      await agent.call("sluice_diff");
      const applying = agent.call("sluice_apply", { selection: "all" });
      await terminal.shows(new RegExp(`weir approve.* ${changes} of ${changes} changes left`));
      await terminal.type(keys);
      const result = await applying;
      await terminal.shows("Waiting for requests");
      return result;
    }

    assertMatch((await answer(3, "dq")).text, /The operator said no/);
    assertEquals(project.read("a.txt"), THIRTY);
    const { text } = await answer(3, "cnot this\rnyxq");
    assertIncludes(text, "approved only 1 of the 3 changes");
    assertIncludes(text, "a.txt:2: not this");
    assertEquals(project.read("a.txt"), THIRTY.replace("line 15", "line fifteen"));
    assertIncludes((await answer(2, "Aq")).text, "Applied 2 changes");
    await terminal.press("C-c");
    assertEquals((await terminal.ended()).restored, true);
  },
);

tmuxTest("the screen closes when its request is answered elsewhere", async () => {
  await using project = cliProject({ "a.txt": THIRTY });
  await using agent = await connect(project, { args: ["--approval", "operator"] });
  await agent.call("sluice_run", { command: THREE_EDITS });
  const applying = agent.call("sluice_apply", { selection: "all" });
  await using terminal = await inTmux(project, ["approve", "--watch"]);
  await terminal.shows("weir approve  a.txt");
  const [{ id }] = (await project.json(["approve"])).requests;
  await project.weir(["approve", id, "--deny"]);
  await terminal.shows("The request is no longer waiting");
  assertEquals([(await applying).isError, project.read("a.txt")], [true, THIRTY]);
});
