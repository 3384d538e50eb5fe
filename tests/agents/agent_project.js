// A project, a home and a scripted model for one real agent host.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { networkInterfaces } from "node:os";
import process from "node:process";
import { join } from "../../core/std/path.ts";
import { weirCommand } from "../support/cli.js";
import { until as untilSoon } from "../support/expect.js";
import { tempFolder, writeFiles } from "../support/folder.js";
import { isRunning } from "../support/processes.js";
import { HOSTS } from "./hosts.js";
import { startModel } from "./model.js";

if (Object.keys(networkInterfaces()).some((name) => name !== "lo") || process.getuid() === 0) {
  throw new Error("A real host runs only as an ordinary user, with only loopback: use test:hosts.");
}

/** The command under test. On Deno it has the permissions that the README installs it with. */
export const WEIR = JSON.parse(process.env.WEIR_TEST_COMMAND ?? "null") ??
  weirCommand(["-RWE", "--allow-run"]);

/** `until`, with four times its patience: on a busy machine a host can take half a minute to start. */
export const until = (probe, rounds = 4) =>
  untilSoon(probe).catch((error) => rounds > 1 ? until(probe, rounds - 1) : Promise.reject(error));

/** For `await using`. `files` go in the project, `home` in the home, and `sluice` in the settings. */
export async function agentProject(name, { files = {}, home: homeFiles = {}, sluice = {} } = {}) {
  const host = HOSTS[name];
  const model = await startModel();
  const folder = tempFolder({ "project/a.txt": "one\n", home: null }, process.env.HOME);
  const [workspace, home] = [join(folder.path, "project"), join(folder.path, "home")];
  writeFiles(workspace, files);
  writeFiles(home, {
    ...host.home(model.url, workspace),
    ".weir/config.jsonc": JSON.stringify({ sluice: { isolation: "bubblewrap", ...sluice } }),
    ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n",
    ...homeFiles,
  });
  fs.chmodSync(join(home, ".weir"), 0o700);
  const { PATH, DENO_DIR } = process.env;
  const env = { PATH, DENO_DIR, HOME: home, SHELL: "/bin/bash", LANG: "C.UTF-8" };
  Object.assign(env, host.env(model.url));
  const options = { cwd: workspace, env, encoding: "utf8" };
  spawnSync("sh", ["-c", "git init -qb main && git add -A && git commit -qm start"], options);

  const started = [];
  function start([program, ...args]) {
    const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
    const seen = { stdout: "", stderr: "" };
    for (const stream in seen) child[stream].on("data", (bytes) => seen[stream] += bytes);
    // The limit only ends a hang.
    const timer = setTimeout(() => child.kill(), 240_000);
    const ended = once(child, "close").then(([status]) => ({ status, ...seen }))
      .finally(() => clearTimeout(timer));
    started.push({ child, ended });
    return ended;
  }
  const weir = (...args) => start([...WEIR, ...args]);
  const json = async (...args) => JSON.parse((await weir("--json", ...args)).stdout);

  /** Has the model make `calls`. Resolves to how the program ended, and to what the model read. */
  async function play(argv, calls) {
    const played = model.play(calls);
    const ended = await start(argv);
    const results = played.map(({ result }) => result);
    if (results.includes(undefined)) {
      throw new Error(
        `The script was cut short: ${JSON.stringify({ ...ended, results }, null, 2)}`,
      );
    }
    return { ...ended, results, ms: played.map(({ ms }) => ms) };
  }

  const socket = join(folder.path, "tmux");
  const tmux = (...args) => spawnSync("tmux", ["-S", socket, ...args], options).stdout;
  const screen = () => tmux("capture-pane", "-pJ");
  async function closeTerminal() {
    const pane = tmux("list-panes", "-aF", "#{pane_pid}").trim();
    const pids = pane ? spawnSync("pgrep", ["-P", pane], options).stdout.match(/\d+/g) ?? [] : [];
    tmux("kill-server");
    // Weir was hung up, and is putting its files away.
    await until(() => pids.every((pid) => !isRunning(pid)));
  }

  return {
    host,
    model,
    root: folder.path,
    workspace,
    home,
    env,
    weir,
    json,
    /** Runs a shell line in which `"$@"` is the command. */
    inShell: (line) => start(["sh", "-c", line, "sh", ...WEIR]),
    /** Makes the stage, and has the host trust its folder. Returns that folder. */
    async trustCopy() {
      await weir("run", "true");
      const { tree } = await json("status");
      writeFiles(home, host.home(model.url, tree));
      return tree;
    },
    /** Runs the host under Weir. */
    agent: (calls, args = host.headless("Go")) =>
      play([...WEIR, "agent", name, "--", ...args], calls),
    /** Runs the host by itself. */
    plain: (calls, args = host.headless("Go")) => play([name, ...args], calls),
    /** The paths that have pending changes. */
    pending: async () => [...new Set((await json("diff")).changes.map(({ path }) => path))].sort(),
    has: (path) => fs.existsSync(join(workspace, path)),
    /** Starts the host under Weir in a terminal. The last line of the screen then gives Weir's status. */
    terminal(args) {
      const stay = ["sh", "-c", '"$@"; echo "status $?"; exec cat', "sh"];
      const argv = [...stay, ...WEIR, "agent", name, "--", ...args];
      tmux("new-session", "-d", "-x", "160", "-y", "50", ...argv);
      const waitFor = (probe) =>
        until(probe).catch((error) => {
          throw new Error(`${error.message}, on:\n${screen()}`);
        });
      return {
        screen,
        close: closeTerminal,
        shows: (pattern) => waitFor(() => pattern.test(screen())),
        send: (...keys) => void tmux("send-keys", ...keys),
        /** Presses keys until they have had their effect. A host drops those that come too soon. */
        press(keys, isDone) {
          let pressed = 0;
          return waitFor(() => {
            if (isDone()) return true;
            if (Date.now() - pressed < 5000) return false;
            tmux("send-keys", ...keys);
            pressed = Date.now();
          });
        },
      };
    },
    async [Symbol.asyncDispose]() {
      for (const { child } of started) child.kill();
      await Promise.all([closeTerminal(), ...started.map(({ ended }) => ended)]);
      await model[Symbol.asyncDispose]();
      // An overlay's work folder has no permissions.
      spawnSync("chmod", ["-R", "u+rwX", folder.path]);
      fs.rmSync(folder.path, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
