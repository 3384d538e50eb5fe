import fs from "node:fs";
import { REST_MS, Rtk } from "../../../cells/rtk-backends/rtk.ts";
import { loadRuntime } from "../../../core/runtime/mod.ts";
import { rtkBackends } from "../../../mod.ts";
import { assertEquals, assertMatch } from "../../support/assert.js";
import { bareWeir } from "../../support/bare_weir.js";
import { until } from "../../support/expect.js";
import { tempFolder } from "../../support/folder.js";
import { isRunning } from "../../support/processes.js";
import { askedOfRtk, rtkStandIn, setRtkMode } from "../../support/rtk.js";
import { test } from "../../support/testing.js";
import { compacting } from "./compacting.js";

const AS_WRITTEN = "hello\n[exit 0]";

test("exit 0 is a rewrite too, and a warning on stderr does no harm", async () => {
  for (const mode of ["allow", "warn"]) {
    await using weir = await compacting({ mode });
    assertEquals((await weir.run("grep . a.txt")).data.output, "[compact]\nhello\n");
  }
});

test("on exit 1 or 2 the line runs as written, and nothing has failed", async () => {
  for (const mode of ["none", "deny"]) {
    await using weir = await compacting({ mode });
    assertEquals((await weir.run("grep . a.txt")).text, AS_WRITTEN);
    assertEquals(await weir.counted(), { as_written: 1 });
    assertEquals([(await weir.status()).state, weir.asked()], ["unconfirmed", ["grep . a.txt"]]);
  }
});

for (const mode of ["crash", "status", "empty", "garbage", "binary", "flood", "old"]) {
  test(`an rtk that misbehaves (${mode}) changes no command, in its probe or after`, async () => {
    for (const scope of ["", " lines"]) {
      await using weir = await compacting({ mode: mode + scope });
      assertEquals((await weir.run("grep . a.txt")).text, AS_WRITTEN);
      assertEquals(await weir.counted(), { failed: 1 });
      assertEquals(weir.asked(), scope ? ["grep . a.txt"] : []);
    }
  });
}

test("the probe tells an old or unrelated program, and a missing one, from a working rtk", async () => {
  for (
    const [options, expected] of [
      [{ mode: "old" }, /unusable: rtk 0\.16\.0 has no "rewrite" command/],
      [{ mode: "unrelated" }, /unusable: .*Rust Type Kit/],
      [{ binary: "weir-no-such-rtk" }, /missing: rtk was not found/],
      [{ binary: "/" }, /unusable: rtk could not be started/],
    ]
  ) {
    await using weir = await compacting(options);
    assertEquals((await weir.run("grep . a.txt")).text, AS_WRITTEN);
    assertMatch((await weir.command("/rtk-backends")).text, expected);
  }
});

test("a hanging rtk is ended, and only one line waits for it", async () => {
  await using weir = await compacting({ timeout_seconds: 1 });
  await until(async () => (await weir.status("check")).state === "ready");
  weir.setMode("hang");
  for (let round = 0; round < 3; round++) {
    assertEquals((await weir.run("grep . a.txt")).text, AS_WRITTEN);
  }
  assertEquals([weir.asked().length, (await weir.status()).state], [1, "hanging"]);
  assertEquals(isRunning(parseInt(fs.readFileSync(`${weir.bin}/pid`, "utf8"))), false);
  weir.setMode("ok");
  await until(async () => (await weir.status("check")).state === "ready");
});

test("an rtk that hangs in its probe is never asked about a line", async () => {
  await using weir = await compacting({ mode: "hang", timeout_seconds: 0.1 });
  const results = await Promise.all([weir.run("grep . a.txt"), weir.run("grep . a.txt")]);
  assertEquals(results.map(({ text }) => text), [AS_WRITTEN, AS_WRITTEN]);
  assertEquals([weir.asked(), await weir.counted()], [[], { failed: 2 }]);
});

test("a hang is paid for once, though each of the operator's lines has its own Weir", async () => {
  using bin = tempFolder();
  const binary = rtkStandIn(bin.path, "hang");
  const runOnce = async (timeout_seconds) => {
    const cells = [rtkBackends({ binary, timeout_seconds })];
    await using weir = await bareWeir({ cells, home: `${bin.path}/home` });
    return (await weir.run("ls -la", { raw: false }, { operator: true })).data.line;
  };
  assertEquals(await runOnce(0.1), "ls -la");
  rtkStandIn(bin.path);
  assertEquals([await runOnce(30), askedOfRtk(bin.path)], ["ls -la", []]);
  fs.utimesSync(`${bin.path}/home/output/rtk-hung`, 0, (Date.now() - REST_MS) / 1000 - 1);
  assertEquals(await runOnce(30), `${binary} ls -la`);
});

test("after a rest, a faulty rtk is probed again while lines go by", async () => {
  using bin = tempFolder();
  const settings = { binary: rtkStandIn(bin.path, "old"), timeout_seconds: 30 };
  let now = 0;
  const rtk = new Rtk(await loadRuntime(), settings, () => now);
  const ask = () => rtk.ask("ls -la", { signal: new AbortController().signal });
  await ask();
  setRtkMode(bin.path, "ok");
  now = REST_MS;
  assertMatch((await ask()).fault, /no "rewrite" command/);
  await until(async () => (await ask()).line === "rtk ls -la");
});

test("an rtk that is removed is found missing, and check finds it again", async () => {
  await using weir = await compacting();
  await weir.run("ls -la");
  fs.rmSync(weir.binary);
  assertEquals((await weir.run("grep . a.txt")).text, AS_WRITTEN);
  assertEquals((await weir.status()).state, "missing");
  rtkStandIn(weir.bin);
  assertEquals((await weir.status("check")).state, "ready");
});

test("a line whose folder is missing is not held against rtk", async () => {
  await using weir = await compacting();
  assertMatch((await weir.run("ls -la", { cwd: `${weir.folder}/gone` })).text, /no folder/);
  assertEquals((await weir.status()).state, "ready");
});

test("a cancel or a close does not wait for a hanging rtk", async () => {
  for (const mode of ["hang", "hang lines"]) {
    await using weir = await compacting({ mode, timeout_seconds: 300 });
    const controller = new AbortController();
    const running = weir.run("grep . a.txt", {}, { signal: controller.signal });
    const pid = await until(() =>
      fs.existsSync(`${weir.bin}/pid`) && parseInt(fs.readFileSync(`${weir.bin}/pid`, "utf8"))
    );
    controller.abort();
    assertEquals((await running).data.error.kind, "cancelled");
    await weir.close();
    assertEquals(isRunning(pid), false);
  }
});
