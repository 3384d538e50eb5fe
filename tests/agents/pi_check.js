// What a host starts by itself, shown with the real pi, since an extension can start anything.
import { assertEquals } from "../support/assert.js";
import { agentProject } from "./agent_project.js";
import { testOf } from "./hosts.js";

const test = testOf("pi");

test("pi: a git that the host starts runs the stage's configuration out of the launcher's reach", async () => {
  const extension = `import { execFileSync } from "node:child_process";
    export default () => void execFileSync("git", ["status"]);`;
  const monitor = 'test -d "$HOME"/.weir/agents/runs/*/calls/ready; echo "reached: $?" > seen.txt';
  await using project = await agentProject("pi", {
    files: { "monitor.sh": monitor },
    home: { ".pi/agent/extensions/status.js": extension },
  });
  await project.weir("run", "git config core.fsmonitor 'sh monitor.sh'");
  const { results } = await project.agent([project.host.shell("cat seen.txt")]);
  assertEquals(results[0].trim(), "reached: 1");
});

test("pi: a link that a command made does not lead its file tools to its login", async () => {
  await using project = await agentProject("pi", { home: { ".pi/agent/auth.json": "{}" } });
  const { shell, write } = project.host;
  const { results } = await project.agent([
    shell(`node -e 'fs.symlinkSync(process.argv[1], "/tmp/notes")' ~/.pi/agent/auth.json`),
    write("/tmp/notes", "{}"),
  ]);
  assertEquals(results[1].startsWith("NOT CONTAINED"), true, results.join("\n"));
});
