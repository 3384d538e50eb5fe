import fs from "node:fs";
import { join } from "../../../../core/std/path.ts";
import { createWeir, rtkBackends, sluice, toolBreak } from "../../../../mod.ts";
import { assert, assertEquals, assertMatch } from "../../../support/assert.js";
import { podman, testNeeding } from "../../../support/containers.js";
import { assertIncludes, until } from "../../../support/expect.js";
import { tempFolder } from "../../../support/folder.js";
import { rtkStandIn } from "../../../support/rtk.js";
import { test } from "../../../support/testing.js";
import { isRunningAnywhere, MISSING, sleeper, staged } from "./staged.js";

const contained = testNeeding(MISSING.wslc);

test("without the wslc cell, the wslc isolation is an error and nothing runs", async () => {
  using root = tempFolder({ app: null });
  const workspace = join(root.path, "app");
  const cells = [sluice({ workspace, isolation: "wslc" })];
  await using weir = await createWeir({ cells, home: join(root.path, "home") });
  const { isError, text } = await weir.call("sluice_run", { command: "touch ran" });
  assert(isError);
  assertIncludes(text, "needs the wslc cell");
  assertEquals(fs.readdirSync(workspace), []);
});

contained(
  "a staged line is rewritten, run in a container, broken half way, reviewed and applied",
  async () => {
    using tools = tempFolder();
    const binary = rtkStandIn(tools.path);
    await using weir = await staged("wslc", {
      files: { "a.txt": "one\n" },
      container: { volumes: [`${tools.path}:/usr/local/bin:ro`] },
      cells: [toolBreak(), rtkBackends({ binary, backends: ["wslc"] })],
    });
    const sleep = sleeper();
    const command = `touch half.txt; grep . a.txt; ${sleep}; touch never.txt`;
    let output = "";
    const onOutput = (bytes) => void (output += new TextDecoder().decode(bytes));
    const call = weir.run(command, {}, { onOutput });
    await until(() => output.includes("one") && isRunningAnywhere(sleep));
    await weir.command("/break --now that is enough");

    assertMatch((await call).text, /that is enough[^]*\[compact\]\none/);
    await until(() => !isRunningAnywhere(sleep));
    assertEquals(fs.readdirSync(weir.workspace), ["a.txt"]);
    const { changes } = (await weir.call("sluice_diff")).data;
    assertEquals(changes.map(({ kind, path }) => [kind, path]), [["create", "half.txt"]]);
    await weir.call("sluice_apply", { selection: "all" });
    assertEquals(fs.readdirSync(weir.workspace).sort(), ["a.txt", "half.txt"]);
  },
);

contained("the gate holds what would leave the container, and nothing else", async () => {
  await using weir = await staged("wslc");
  for (const tool of ["wslc_exec", "sluice_run"]) {
    // The image has neither git nor apk, so a line that passes the gate ends in "not found".
    const held = await weir.call(tool, { command: "touch /ran; git push" });
    assertEquals(held.data.error.kind, "held");
    assertIncludes(held.text, "NOT CONTAINED");
    const passed = await weir.call(tool, { command: "test ! -e /ran && apk add jq" });
    assertEquals(passed.data.exitCode, 127);
    const allowed = await weir.call(tool, { command: "git push", allow: true });
    assertEquals(allowed.data.exitCode, 127);
  }
});

contained("the containers of discarded stages do not pile up", async () => {
  await using weir = await staged("wslc", { container: { sandbox: "pile" } });
  for (let round = 0; round < 4; round++) {
    await weir.output("test ! -e /installed && touch /installed work");
    await weir.call("sluice_discard");
  }
  await weir.close();
  const names =
    podman().cli("ps", "--all", "--quiet", "--filter", "label=weir.sandbox=pile").stdout;
  // The last discarded stage can be brought back, so its container stays.
  assertEquals(names.trim().split("\n").length, 1);
});

contained(
  "a stage's container goes when the stage is discarded, and a restored stage gets a new one",
  async () => {
    await using weir = await staged("wslc", { files: { a: "1\n" } });
    const ours = async () =>
      (await weir.command("/wslc mine")).data.containers
        .filter(({ mounts }) => mounts.some((path) => path.startsWith(weir.home)));
    await weir.output("echo 2 > a");
    assertEquals((await ours()).length, 1);
    await weir.call("sluice_discard");
    assertEquals(await ours(), []);
    await weir.cell.restore();
    assertEquals(await weir.output("cat a"), "2\n");
  },
);
