import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "../../../core/std/path.ts";
import { serveCalls } from "../../../hosts/agent/calls.ts";
import { pollingScript, writeFiles, writeShims } from "../../../hosts/agent/shims.ts";
import { assertEquals } from "../../support/assert.js";
import { assertIncludes, testUnless, until } from "../../support/expect.js";
import { tempFolder } from "../../support/folder.js";
import { runtime } from "./launch.js";

const test = testUnless(runtime.os === "windows" && "Windows has no named pipes for sh");

/** The shims, in a folder with an awkward name, answered by `handle`. */
function served(handle, os = runtime.os) {
  const temp = tempFolder({ "it's $here/calls": null });
  const [folder, calls] = ["bin", "calls"].map((name) => join(temp.path, "it's $here", name));
  const shims = writeShims(runtime, { folder, calls, runsLines: true, confined: false, apart: [] });
  writeFiles(runtime, folder, { polling: pollingScript(calls) });
  const stop = serveCalls({ ...runtime, os }, calls, handle);
  return {
    calls,
    start(name, args = [], input = "") {
      const env = { ...runtime.environment(), COLOUR: "a=b\nc" };
      const child = spawn(join(shims.folder, name), args, { cwd: temp.path, env });
      const chunks = { stdout: [], stderr: [] };
      for (const stream in chunks) child[stream].on("data", (bytes) => chunks[stream].push(bytes));
      child.stdin.on("error", () => {}).end(input);
      const ended = once(child, "close").then(([status]) => ({
        status,
        stdout: Buffer.concat(chunks.stdout).toString("latin1"),
        stderr: Buffer.concat(chunks.stderr).toString(),
      }));
      return { child, ended };
    },
    async [Symbol.asyncDispose]() {
      await stop();
      temp[Symbol.dispose]();
    },
  };
}

test("a shim hands over its arguments and variables, and gets back every byte and the status", async () => {
  const bytes = Uint8Array.from({ length: 1 << 20 }, (_, index) => index % 251);
  await using launcher = served(async ({ args, body, write }) => {
    await write("stdout", bytes);
    await write("stderr", JSON.stringify([args, body.includes("COLOUR=a=b\nc\0")]));
    return Number(args[0]);
  });
  const runs = [0, 7, 130].map(async (status) => {
    const args = [String(status), "", 'it\'s "$(so)"\n%s \\0'];
    const { stdout, ...rest } = await launcher.start("line", args).ended;
    assertEquals(rest, { status, stderr: JSON.stringify([args, true]) });
    assertEquals(stdout === Buffer.from(bytes).toString("latin1"), true);
  });
  await Promise.all(runs);
  assertEquals(runtime.list(launcher.calls), ["ready"]);
});

test("a call is aborted when its shim is killed", async () => {
  let signal;
  await using launcher = served((call) => once(signal = call.signal, "abort"));
  const { child, ended } = launcher.start("line");
  await until(() => signal);
  assertEquals(signal.aborted, false);
  child.kill("SIGKILL");
  await until(() => signal.aborted);
  await ended;
});

for (const [name, os] of [["hook", runtime.os], ["polling", "windows"]]) {
  test(`the ${name} script prints the answer, and blocks the tool when the launcher fails`, async () => {
    await using launcher = served(async ({ body, write }) => {
      await write("stdout", JSON.stringify(JSON.parse(body).tool));
      return 0;
    }, os);
    const answer = await launcher.start(name, [], '{"tool":"Bash"}').ended;
    assertEquals(answer, { status: 0, stdout: '"Bash"', stderr: "" });
    const { status, stderr } = await launcher.start(name, [], "{").ended;
    assertEquals(status, 2);
    assertIncludes(stderr, "JSON");
  });
}

test("a hook blocks the tool when the launcher has gone", async () => {
  await using launcher = served(() => Promise.resolve(0));
  runtime.rename(launcher.calls, `${launcher.calls}-gone`);
  const { status, stderr } = await launcher.start("hook").ended;
  assertEquals(status, 2);
  assertIncludes(stderr, "cannot reach its launcher");
});
