import process from "node:process";
import { assertEquals, assertMatch } from "../../support/assert.js";
import { testUnless } from "../../support/expect.js";
import { tempFolder } from "../../support/folder.js";
import { onDeno, startModule } from "../../support/processes.js";
import { rtkStandIn } from "../../support/rtk.js";
import { test } from "../../support/testing.js";

const scoped = testUnless(!onDeno && "only Deno has permissions");

/** Runs the program with the stand-in first on PATH. */
async function report(bin, flags, seconds = 30) {
  const url = new URL("./scoped_program.js", import.meta.url);
  const env = { PATH: `${bin.path}:${process.env.PATH}`, LD_LIBRARY_PATH: undefined };
  const { code, output } = await startModule(url, ["rtk", String(seconds)], { flags, env }).ended;
  assertEquals(code, 0);
  return JSON.parse(output);
}

test("an rtk on PATH keeps its bare name, unless the line changes PATH", async () => {
  using bin = tempFolder();
  const binary = rtkStandIn(bin.path);
  assertEquals((await report(bin)).lines, ["rtk ls -la", `PATH=/bin ${binary} ls -la`]);
});

scoped("with no permission tool-break works, and rtk fails open and names the flag", async () => {
  using bin = tempFolder();
  rtkStandIn(bin.path);
  // Given no permission flag at all, `node:child_process` starts Deno with every permission.
  const { broken, lines, state, detail } = await report(bin, ["--deny-net"]);
  assertEquals([broken, lines, state], ["broken", ["ls -la", "PATH=/bin ls -la"], "denied"]);
  assertMatch(detail, /--allow-run/);
});

scoped("leave to run rtk is enough to use it, and to end one that hangs", async () => {
  using bin = tempFolder();
  rtkStandIn(bin.path);
  assertEquals((await report(bin, ["--allow-run=rtk"])).lines, ["rtk ls -la", "PATH=/bin ls -la"]);
  rtkStandIn(bin.path, "hang");
  assertEquals((await report(bin, ["--allow-run=rtk"], 0.2)).state, "hanging");
});
