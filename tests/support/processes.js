import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { until } from "./expect.js";

export const onDeno = "Deno" in globalThis;

/** Whether a process runs. One that is dead but not yet reaped does not. */
export function isRunning(pid) {
  const { stdout } = spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" });
  return /^\s*[^\sZ]/.test(stdout);
}

/** Starts a module on this runtime, for `await using`. `flags` are its Deno permissions, and `launcher` is a command that starts it. */
export function startModule(url, args = [], { flags = ["-A"], env, launcher = [] } = {}) {
  const before = onDeno ? ["run", "--quiet", "--no-prompt", ...flags] : [];
  const argv = [...launcher, process.execPath, ...before, fileURLToPath(url), ...args];
  const child = spawn(argv[0], argv.slice(1), {
    stdio: ["ignore", "pipe", "inherit"],
    env: { ...process.env, ...env },
  });
  let output = "";
  child.stdout.on("data", (bytes) => output += bytes);
  const ended = once(child, "close").then(([code]) => ({ code, output }));
  const kill = async () => {
    child.kill("SIGKILL");
    await ended;
  };
  return {
    pid: child.pid,
    ended,
    kill,
    printed: (text) => until(() => output.includes(text), `the output ${text}`),
    [Symbol.asyncDispose]: kill,
  };
}
