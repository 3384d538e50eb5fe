// The `weir` command in a real terminal: a tmux server of the test's own.
import { execFile, spawnSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { promisify } from "node:util";
import { join } from "../../core/std/path.ts";
import { weirCommand } from "./cli.js";
import { SLOW, testUnless, until } from "./expect.js";
import { isRunning } from "./processes.js";
import { gnuMissing } from "./system.js";

const isMissing = spawnSync("tmux", ["-V"]).status !== 0 && !process.env.WEIR_TEST_STRICT;

/** `test`, for one that needs tmux. */
export const tmuxTest = testUnless(isMissing && "needs tmux" || gnuMissing || SLOW);

/** Notes the terminal's modes on both sides of the command, and then keeps the pane open. */
const SCRIPT = `trap : INT; out=$1; shift; stty -g > "$out.before"
sh -c 'echo $$ > "$0.pid"; exec "$@"' "$out" "$@"; status=$?
stty -g > "$out.after"; echo "[ended with $status]"; exec sleep 600`;

let started = 0;

/**
 * Starts `weir ARGS` for a `cliProject`, for `await using`. `background` is the colour that the
 * terminal reports, and `command` takes the place of `weir`.
 */
export async function inTmux(project, args, options = {}) {
  const { columns = 80, rows = 24, background, command = weirCommand() } = options;
  const socket = join(project.root, `tmux${started++}`);
  const { TMUX: _tmux, COLORTERM: _colors, VISUAL: _visual, ...inherited } = project.env;
  const env = { ...inherited, SHELL: "/bin/sh", ...options.env };
  const tmux = async (...words) =>
    (await promisify(execFile)("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...words], { env }))
      .stdout;
  await tmux(
    ...["start-server", ";", "set", "-g", "status", "off", ";"],
    ...background ? ["set", "-g", "window-style", `bg=${background}`, ";"] : [],
    ...["new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "-c", project.workspace],
    ...["sh", "-c", SCRIPT, "sh", socket, ...command, ...args],
  );

  const screen = (...flags) => tmux("capture-pane", "-p", ...flags);
  /** Waits until the screen has a text or matches a pattern, and returns the screen. */
  async function shows(wanted, ...flags) {
    let seen = "";
    const has = () => wanted.test?.(seen) ?? seen.includes(wanted);
    return await until(async () => (seen = await screen(...flags), has() && seen)).catch(() => {
      throw new Error(`Expected ${wanted} on the screen:\n${seen}`);
    });
  }
  const note = (name) => fs.readFileSync(`${socket}.${name}`, "utf8");

  return {
    screen,
    shows,
    /** Presses keys by tmux's names, such as `y`, `Enter` or `C-c`. */
    press: (...keys) => tmux("send-keys", ...keys),
    type: (text) => tmux("send-keys", "-l", "--", text),
    paste: (text) => tmux("set-buffer", text, ";", "paste-buffer", "-p"),
    resize: (columns, rows) => tmux("resize-window", "-x", `${columns}`, "-y", `${rows}`),
    signal: (name) => process.kill(Number(note("pid")), name),
    /** Waits for the command to end. `restored` says whether the terminal is as the command found it. */
    async ended() {
      const text = await shows(/\[ended with \d+\]/, "-J", "-S", "-");
      const modes = await tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}");
      const restored = modes.trim() === "0 1 1" && note("before") === note("after");
      return { status: Number(/\[ended with (\d+)\]/.exec(text)[1]), text, restored };
    },
    /** Closes the terminal, and waits for the command to notice. */
    async [Symbol.asyncDispose]() {
      await tmux("kill-server");
      await until(() => !isRunning(Number(note("pid"))), "the command to end with its terminal");
    },
  };
}
