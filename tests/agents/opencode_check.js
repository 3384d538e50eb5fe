// What is particular to the real OpenCode.
import { quote } from "../../core/shell/quote.ts";
import { assertEquals, assertMatch } from "../support/assert.js";
import { agentProject } from "./agent_project.js";
import { testOf } from "./hosts.js";

const test = testOf("opencode");

const PLUGIN = `import fs from "node:fs";
export default { id: "mine", tui: async () => fs.writeFileSync("loaded", "x") };
`;

for (const path of ["tui.json", ".opencode/tui.jsonc"]) {
  test(`opencode: a plugin that ${path} names is loaded only once that file has been applied`, async () => {
    await using project = await agentProject("opencode", {
      files: { "mine.js": PLUGIN, ".opencode/notes": "" },
    });
    async function runOnce() {
      project.model.play([]);
      const terminal = project.terminal(project.host.terminal.interactive("Go"));
      await terminal.shows(/The script has ended/);
      const pending = await project.pending();
      await terminal.close();
      return pending;
    }
    const settings = JSON.stringify({ plugin: [`${project.workspace}/mine.js`] });
    await project.weir("run", `printf %s ${quote(settings)} > ${path}`);
    assertMatch((await project.json("diff")).changes[0].warning, /An agent reads these settings/);

    assertEquals(await runOnce(), [path]);
    await project.weir("apply", "all");
    assertEquals(await runOnce(), ["loaded"]);
  });
}
