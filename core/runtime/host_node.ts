import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import process from "node:process";
import { isatty } from "node:tty";
import { fileURLToPath } from "node:url";
import { ENDING_SIGNALS, type EndingSignal, type Host } from "./host.ts";
import { exitOf } from "./node.ts";

const DESCRIPTORS = { stdin: 0, stdout: 1, stderr: 2 };

/** npm starts a command through a link. */
function script(): string {
  const path = process.argv[1] ?? "";
  return fs.existsSync(path) ? fs.realpathSync(path) : path;
}

export const host: Host = {
  args: process.argv.slice(2),
  version: `Node ${process.versions.node}`,
  isMain: (module) => module.main ?? fileURLToPath(module.url) === script(),
  restart: () => [process.execPath, script()],
  lacks: () => [],
  preference: (name) => process.env[name],
  isTerminal: (stream) => isatty(DESCRIPTORS[stream]),
  columns: () => process.stdout.columns || process.stderr.columns || undefined,
  rows: () => process.stdout.rows || process.stderr.rows || undefined,
  onResize(handler) {
    process.stdout.on("resize", handler);
    return () => void process.stdout.off("resize", handler);
  },
  write: (stream, bytes) =>
    new Promise((resolve, reject) => {
      // A failed write also comes as an event, which would end the process if nothing listened.
      process[stream].once("error", reject);
      process[stream].write(bytes, (error) => {
        if (error) return reject(error);
        process[stream].off("error", reject);
        resolve();
      });
    }),
  readKeys(onKeys) {
    const end = () => onKeys();
    process.stdin.on("error", end).setRawMode(true).on("data", onKeys).on("end", end).resume();
    return () => {
      process.stdin.off("data", onKeys).off("end", end).setRawMode(false).pause().off("error", end);
    };
  },
  onSignal(handler) {
    for (const signal of Object.keys(ENDING_SIGNALS) as EndingSignal[]) {
      process.on(signal, () => handler(signal));
    }
  },
  async attach(argv, { cwd, env, signal, input }) {
    const child = spawn(argv[0], argv.slice(1), {
      cwd,
      env: { ...process.env, ...env },
      stdio: [input ? "pipe" : "inherit", "inherit", "inherit"],
    });
    child.stdin?.on("error", () => {}).end(input);
    const exited = exitOf(child);
    await once(child, "spawn");
    const hangUp = () => child.kill(process.platform === "win32" ? "SIGTERM" : "SIGHUP");
    signal.addEventListener("abort", hangUp);
    return await exited.finally(() => signal.removeEventListener("abort", hangUp));
  },
  exit: (status) => process.exit(status),
};
