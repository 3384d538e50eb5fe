import fs from "node:fs";
import { rtkBackends, toolBreak, wslc } from "../../../mod.ts";
import { assert, assertEquals, assertMatch, assertNotMatch } from "../../support/assert.js";
import { bareWeir } from "../../support/bare_weir.js";
import { bubblewrapMissing, podman, podmanMissing, testNeeding } from "../../support/containers.js";
import { assertIncludes } from "../../support/expect.js";
import { tempFolder } from "../../support/folder.js";
import { project } from "../../support/project.js";
import { askedOfRtk, rtkStandIn } from "../../support/rtk.js";
import { test } from "../../support/testing.js";
import { mirror } from "./compacting.js";

const FILES = { "a.txt": "hello\n" };

test("a rewrite grants nothing: a held command is held, with or without rtk in it", async () => {
  using bin = tempFolder();
  const binary = rtkStandIn(bin.path);
  await using app = await project(FILES, { cells: [rtkBackends({ binary })] });
  for (const command of ["git push", "rtk git push", `${binary} git push`, "rtk proxy git push"]) {
    const { text, data } = await app.call("sluice_run", { command });
    assertEquals(data.error.kind, "held", command);
    assertIncludes(text, "NOT CONTAINED");
  }
  assertEquals(askedOfRtk(bin.path), []);
});

test("a shell tool that hands its line to sluice is held, whatever rtk is called", async () => {
  using bin = tempFolder();
  const binary = `${bin.path}/compactor`;
  fs.renameSync(rtkStandIn(bin.path), binary);
  const bash = { ...mirror("bash"), run: (input) => app.call("sluice_run", input) };
  await using app = await project(FILES, {
    cells: [rtkBackends({ binary })],
    weir: { tools: [bash] },
  });
  const { text } = await app.call("bash", { command: "git push" });
  assertIncludes(text, "NOT CONTAINED");
  assertNotMatch(text, /Rewritten/);
});

for (const [isolation, missing] of [["copy"], ["bubblewrap", bubblewrapMissing()]]) {
  testNeeding(missing)(`in ${isolation} isolation a rewrite runs on the stage`, async () => {
    using bin = tempFolder();
    const binary = rtkStandIn(bin.path);
    await using app = await project(FILES, { cells: [rtkBackends({ binary })], isolation });
    await app.sh("echo staged > a.txt");
    const command = `grep . ${app.workspace}/a.txt`;
    const { text, data } = await app.ok("sluice_run", { command });
    const line = `${binary} grep . ${app.workspace}/a.txt`;
    assertEquals([data.output, data.line], ["[compact]\nstaged\n", line]);
    assertIncludes(text, `Rewritten by rtk: ${line}`);
    assertEquals(await app.sh(command, { raw: true }), "staged\n");
  });
}

testNeeding(bubblewrapMissing())("an rtk that the sandbox hides breaks no command", async () => {
  using home = tempFolder();
  await using app = await project(FILES, {
    cells: [rtkBackends({ binary: rtkStandIn(`${home.path}/bin`) })],
    isolation: "bubblewrap",
    weir: { home: home.path },
  });
  assertEquals(await app.sh("grep . a.txt"), "hello\n");
});

test("/again and /break-status see the line as written", async () => {
  using bin = tempFolder();
  const cells = [rtkBackends({ binary: rtkStandIn(bin.path) }), toolBreak()];
  await using app = await project(FILES, { cells, weir: { tools: [mirror("bash")] } });
  for (const name of ["sluice_run", "bash"]) {
    let status;
    const leave = app.weir.bus.on("rtk:rewritten", () => {
      status = app.weir.command("/break-status");
      app.weir.command("/again");
    });
    const { text } = await app.call(name, { command: "grep . a.txt" });
    leave();
    assertEquals((await status).data.tools[0].label, "grep . a.txt");
    assertIncludes(text, `once more: ${name} {"command":"grep . a.txt"}\n`);
    assertMatch(text, /Rewritten by rtk: .* grep \. a\.txt$/);
  }
});

testNeeding(podmanMissing())("a container is given rewrites only while it has rtk", async () => {
  using bin = tempFolder();
  const rtk = rtkBackends({ binary: rtkStandIn(bin.path), backends: "all", timeout_seconds: 30 });
  const box = wslc({ ...podman().settings, persistent: false, volumes: [`${bin.path}:/host:ro`] });
  await using weir = await bareWeir({ cells: [rtk, box] });
  const exec = async (command) => (await weir.call("wslc_exec", { command })).text;

  const without = await exec("grep . /etc/passwd");
  assert(without.startsWith("root:"), without);
  assertNotMatch(without, /rtk/);
  await exec("cp /host/rtk /host/mode /bin");
  assertIncludes((await weir.command("/rtk-backends check")).text, "inside the wslc backend");
  assertMatch(
    await exec("grep . /etc/passwd"),
    /^\[compact\]\nroot:[^]*: rtk grep \. \/etc\/passwd$/,
  );
  await exec("rm /bin/rtk");
  assertMatch(await exec("grep . /etc/passwd"), /^root:/);
});
