// What the checks in this folder share. They run on Windows, or under Wine by `deno task test:windows`.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { join } from "../../core/std/path.ts";
import { testUnless, until } from "../support/expect.js";

export const test = testUnless(process.platform !== "win32" && "needs Windows or Wine");

/** `test`, for what Wine cannot do. */
export const testOffWine = (reason) => process.env.WEIR_TEST_WINE ? testUnless(reason) : test;

/** A command's output, without the warning that MSYS2 prints each time it starts under Wine. */
export const clean = (output) => output.replace(/Cygwin WARNING:[^]*?problems\.html\n\n/g, "");

/** Whether Windows has a process with this id. */
export function isRunning(pid) {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}

/** The scripts of `LEAVES`. The program that is left writes its id to the file `id`, and outlasts `until`. */
export const LEAVERS = {
  "last.cjs": `const fs = require("fs");
    fs.writeFileSync("id.new", "" + process.pid);
    fs.renameSync("id.new", "id");
    setTimeout(() => {}, 90_000);`,
  "wait.cjs": `const timer = setInterval(() => {
    if (require("fs").existsSync("id")) clearInterval(timer);
  }, 20);`,
  "leave.cjs": `const options = { detached: true, stdio: "ignore" };
    const child = require("child_process").spawn("node", ["last.cjs"], options);
    if (process.argv[2] !== "stay") child.unref();
    require("./wait.cjs");`,
};

/** Lines in which a Windows program starts another, and ends once that is running. */
export const LEAVES = {
  Node: "node leave.cjs",
  "start /b": "cmd.exe //c 'start /b node last.cjs & node wait.cjs'",
};

/** Returns the id of the program that one of `LEAVES` starts in `folder`. */
export function leftIn(folder) {
  const file = join(folder, "id");
  return until(() => fs.existsSync(file) && fs.readFileSync(file, "utf8"));
}

/**
 * Makes `NAME.exe` in `folder`: Node under another name, which `stand_ins.cjs` takes over as it
 * starts. Returns its path, and the variables that it needs.
 */
export function standIn(folder, name) {
  const binary = join(folder, `${name}.exe`);
  const node = execFileSync("node", ["-p", "process.execPath"], { encoding: "utf8" }).trim();
  fs.copyFileSync(node, binary);
  const script = fileURLToPath(new URL("./stand_ins.cjs", import.meta.url));
  return { binary, env: { NODE_OPTIONS: `--require ${JSON.stringify(script)}` } };
}
