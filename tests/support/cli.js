// The `weir` command, as a real process on the runtime that runs the test.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { join } from "../../core/std/path.ts";
import { testUnless, until } from "./expect.js";
import { tempFolder, writeFiles } from "./folder.js";
import { onDeno } from "./processes.js";

/** The command's script: its source, unless WEIR_TEST_MAIN names a bundle. */
export const MAIN = process.env.WEIR_TEST_MAIN ?? fileURLToPath(
  new URL(`../../hosts/cli/main.${onDeno ? "ts" : "js"}`, import.meta.url),
);

/** The program and arguments that start it. `flags` are for Deno. */
export function weirCommand(flags = ["-A", "--unstable-lazy-dynamic-imports"]) {
  return [process.execPath, ...onDeno ? ["run", "--quiet", "--no-prompt", ...flags] : [], MAIN];
}

let denoCache;

/** Deno keeps its cache in the home folder, and must not fill one that a test has made. */
function denoVariables() {
  if (!onDeno || process.env.DENO_DIR) return {};
  denoCache ??= JSON.parse(spawnSync(process.execPath, ["info", "--json"]).stdout).denoDir;
  return { DENO_DIR: denoCache };
}

const PSEUDO_TERMINAL = `import os, pty, sys
status = pty.spawn(["sh", "-c", 'stty cols 80 rows 24; exec "$@"', "sh", *sys.argv[1:]])
sys.exit(os.waitstatus_to_exitcode(status))`;

/** `test`, for one that needs a pseudo-terminal. */
export const terminalTest = testUnless(
  spawnSync("python3", ["-c", "import pty"]).status !== 0 && "needs python3 for a pseudo-terminal",
);

/**
 * A project holding `files`, beside a Weir home of its own, for `await using`. `sections` is its
 * settings file, where the isolation is `copy` unless it says otherwise.
 */
export function cliProject(files = {}, sections = {}) {
  const folder = tempFolder({
    project: null,
    "home/config.jsonc": JSON.stringify({
      ...sections,
      sluice: { isolation: "copy", ...sections.sluice },
    }),
  });
  const [workspace, home] = [join(folder.path, "project"), join(folder.path, "home")];
  fs.chmodSync(home, 0o700);
  writeFiles(workspace, files);
  const { NO_COLOR: _no, FORCE_COLOR: _force, ...inherited } = process.env;
  const env = { ...inherited, ...denoVariables(), WEIR_HOME: home, TERM: "xterm-256color" };
  const started = [];

  function launch(argv, options = {}) {
    const child = spawn(argv[0], argv.slice(1), {
      cwd: options.cwd ?? workspace,
      env: { ...env, ...options.env },
    });
    const seen = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"]) {
      child[stream].setEncoding("utf8").on("data", (text) => seen[stream] += text);
    }
    child.stdin.on("error", () => {});
    const ended = once(child, "close").then(([status]) => ({ status, ...seen }));
    started.push({ child, ended });
    const printed = (text) =>
      until(() => plain(seen.stdout).includes(text)).catch(() => {
        throw new Error(`Expected ${JSON.stringify(text)} in:\n${seen.stdout}${seen.stderr}`);
      });
    return { child, ended, printed, type: (keys) => child.stdin.write(keys) };
  }
  const start = (args, options = {}) => launch([...weirCommand(options.flags), ...args], options);

  return {
    root: folder.path,
    workspace,
    home,
    env,
    launch,
    start,
    weir: (args, options) => start(args, options).ended,
    /** The answer of a verb with `--json`. */
    json: async (args, options) =>
      JSON.parse((await start(["--json", ...args], options).ended).stdout),
    /** Runs a shell line in which `weir` is the command. */
    shell: (line, options) =>
      launch([
        "bash",
        "-c",
        `W=("$@"); weir() { "\${W[@]}" "$@"; }; ${line}`,
        "-",
        ...weirCommand(),
      ], options).ended,
    /** Starts it on a terminal of 80 columns. */
    terminal: (args, options) =>
      launch(["python3", "-c", PSEUDO_TERMINAL, ...weirCommand(), ...args], options),
    read: (path) => fs.readFileSync(join(workspace, path), "utf8"),
    has: (path) => fs.existsSync(join(workspace, path)),
    async [Symbol.asyncDispose]() {
      for (const { child } of started) child.kill();
      await Promise.all(started.map(({ ended }) => ended));
      folder[Symbol.dispose]();
    },
  };
}

/** What a terminal shows of this output, without its colours. */
export function plain(output) {
  return stripVTControlCharacters(output).replaceAll("\r\n", "\n");
}

/** A long `sleep` that can be told from every other, in any isolation. */
export function sleeper() {
  const command = `sleep 300.${String(Math.random()).slice(2, 10)}`;
  const isRunning = () =>
    spawnSync("ps", ["-eo", "args="], { encoding: "utf8" }).stdout.split("\n").includes(command);
  return { command, isRunning };
}

/** Thirty numbered lines, and a command that edits three of them, far apart. */
export const THIRTY = Array.from({ length: 30 }, (_, index) => `line ${index + 1}\n`).join("");
export const THREE_EDITS =
  "sed -e 's/^line 2$/line two/; s/^line 15$/line fifteen/; s/^line 28$/line twenty-eight/' a.txt > b; mv b a.txt";
