import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { announceWait, claim, liveClaims, withLock } from "../../core/claims.ts";
import { Bus } from "../../core/bus.ts";
import { loadRuntime } from "../../core/runtime/mod.ts";
import { runtime as node } from "../../core/runtime/node.ts";
import { assertEquals, assertMatch } from "../support/assert.js";
import { failure, testUnless, until } from "../support/expect.js";
import { tempFolder } from "../support/folder.js";
import { startModule } from "../support/processes.js";
import { test } from "../support/testing.js";

const runtime = await loadRuntime();
const other = (...args) => startModule(new URL("./other_process.js", import.meta.url), args);

for (const side of new Set([runtime.name, "node"])) {
  test(`a claim made on the ${side} side lasts until its process is killed`, async () => {
    using folder = tempFolder();
    await using holder = other("claim", folder.path, side);
    await holder.printed("ready");
    const claims = liveClaims(runtime, folder.path).map(({ pid, data }) => ({ pid, data }));
    assertEquals(claims, [{ pid: holder.pid, data: { note: "mine" } }]);
    await holder.kill();
    assertEquals(liveClaims(runtime, folder.path), []);
    assertEquals(fs.readdirSync(folder.path), []);
  });

  test(`a lock taken on the ${side} side is freed when its process is killed`, async () => {
    using folder = tempFolder();
    await using holder = other("lock", folder.path, side);
    await holder.printed("ready");
    const take = (signal) => withLock(runtime, folder.path, () => "mine", { signal });
    assertEquals((await failure(() => take(AbortSignal.timeout(50)))).kind, "cancelled");
    const waiting = take();
    await holder.kill();
    assertEquals(await waiting, "mine");
  });
}

test("on the node side, a claim of an earlier process that had this one's id is dead", () => {
  using folder = tempFolder({
    [`${node.pid}-${Math.floor(Date.now() - process.uptime() * 1000) - 5000}-open-abc`]: "null",
  });
  const mine = claim(node, folder.path);
  assertEquals(liveClaims(node, folder.path).map(({ name }) => name), [mine.name]);
});

test("three processes that count under one lock lose no step", async () => {
  using folder = tempFolder({ count: "0" });
  const sides = [runtime.name, "node", runtime.name];
  await Promise.all(sides.map((side) => other("count", folder.path, side).ended));
  assertEquals(fs.readFileSync(`${folder.path}/count`, "utf8"), "45");
});

test("a lock is freed when its work throws, and a claim can be released twice", async () => {
  using folder = tempFolder({ stray: "" });
  await failure(() => withLock(runtime, folder.path, () => Promise.reject(new Error("no"))));
  const mine = claim(runtime, folder.path);
  assertEquals(liveClaims(runtime, folder.path).map(({ name }) => name), [mine.name]);
  mine.release();
  mine.release();
  assertEquals(fs.readdirSync(folder.path), ["stray"]);
});

const SIDES = new Map([["node", node], [runtime.name, runtime]]);
const linuxTest = testUnless(process.platform !== "linux" && "needs /proc");

/** A process that has nothing to do with Weir. */
function bystander() {
  const child = spawn("sleep", ["300"], { stdio: "ignore" });
  const ended = new Promise((resolve) => child.once("close", resolve));
  return { pid: child.pid, [Symbol.asyncDispose]: () => (child.kill("SIGKILL"), ended) };
}

for (const maker of SIDES.keys()) {
  for (const [name, reader] of SIDES) {
    linuxTest(
      `a dead ${maker} process's lock is void on ${name} when its id is in use again`,
      async () => {
        using folder = tempFolder();
        await using heir = bystander();
        await using holder = other("lock", folder.path, maker);
        await holder.printed("ready");
        await holder.kill();
        const [file] = fs.readdirSync(folder.path);
        fs.renameSync(`${folder.path}/${file}`, `${folder.path}/${file.replace(/^\d+/, heir.pid)}`);
        const onWait = ({ pid }) => assertEquals(pid, undefined);
        assertEquals(await withLock(reader, folder.path, () => "mine", { onWait }), "mine");
      },
    );

    linuxTest(
      `a live ${maker} process's claim holds on ${name}, whatever time it gives`,
      async () => {
        using folder = tempFolder();
        await using holder = other("claim", folder.path, maker);
        await holder.printed("ready");
        const [file] = fs.readdirSync(folder.path);
        fs.renameSync(`${folder.path}/${file}`, `${folder.path}/${file.replace(/-\d+-/, "-1-")}`);
        assertEquals(liveClaims(reader, folder.path).map(({ pid }) => pid), [holder.pid]);
      },
    );
  }

  linuxTest(
    `on ${maker}, a claim of release 0.1.0 counts unless its process started later`,
    async () => {
      await using holder = bystander();
      const live = `${holder.pid}-${Date.now()}-open-abc`;
      const stale = `${holder.pid}-${Date.now() - 30_000}-open-abc`;
      using folder = tempFolder({ [live]: "null", [stale]: "null" });
      assertEquals(liveClaims(SIDES.get(maker), folder.path).map(({ name }) => name), [live]);
    },
  );

  test(`on ${maker}, twenty calls take turns after the clock has gone back`, async () => {
    using folder = tempFolder({ count: "0" });
    await other("count after the clock went back", folder.path, maker).ended;
    assertEquals(fs.readFileSync(`${folder.path}/count`, "utf8"), "20");
  });
}

test("a wait of over a second says for whom, once, and a short wait says nothing", async () => {
  using folder = tempFolder();
  const bus = new Bus();
  const events = [];
  bus.on("lock:waiting", (event) => events.push(event));
  const onWait = announceWait({ bus, runtime }, "the stage");
  await withLock(runtime, folder.path, () => {}, { onWait });
  await using holder = other("lock", folder.path);
  await holder.printed("ready");
  const waiting = withLock(runtime, folder.path, () => {}, { onWait });
  await until(() => events.length > 0);
  await holder.kill();
  await waiting;
  const message = `Waiting for process ${holder.pid} (apply), which is using the stage.`;
  assertEquals(events, [{ pid: holder.pid, purpose: "apply", message }]);
});

const mountTest = testUnless(
  spawnSync("unshare", ["-Urm", "true"]).status !== 0 && "needs unshare",
);

mountTest("a lock can be taken on a full disk, and keeps others out", async () => {
  using folder = tempFolder();
  const fill = `mount -t tmpfs -o size=16k full "$0" && ! cat /dev/zero 2>&- >"$0/filler"`;
  const launcher = ["unshare", "-Urm", "sh", "-c", `${fill} && exec "$@"`, folder.path];
  const { output } = await startModule(
    new URL("./other_process.js", import.meta.url),
    ["overlap", folder.path],
    { launcher },
  ).ended;
  assertEquals(output, "at most 1 at once, and 0 files left\n");
});

test("a disk with no room even for an empty file is named", async () => {
  using folder = tempFolder();
  const open = () => {
    throw Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
  };
  const { message } = await failure(() => withLock({ ...runtime, open }, folder.path, () => {}));
  assertMatch(message, /^Cannot take the lock in ".+": the disk is full/);
});
