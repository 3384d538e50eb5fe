// What the checks in this folder share. They run on Windows, or under Wine by `deno task test:windows`.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { join } from "../../core/std/path.ts";
import { testUnless } from "../support/expect.js";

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
