// Tests that need more of the system than POSIX promises. Each skips, and says what it needs.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { join } from "../../core/std/path.ts";
import { SLOW, testUnless } from "./expect.js";
import { tempFolder } from "./folder.js";

const isGnu = (program) => /\bGNU\b/.test(spawnSync(program, ["--version"]).stdout ?? "");

/** Whether the disk that holds the tests' folders takes these two for one name. */
export function isSameName(one, other) {
  using folder = tempFolder({ [one]: "" });
  return fs.existsSync(join(folder.path, other));
}

export const linuxTest = testUnless(process.platform !== "linux" && "needs Linux");
/** Why tests that use `sed -i` and its like cannot run here, if they cannot. */
export const gnuMissing = !["sed", "wc", "find"].every(isGnu) &&
  "needs GNU sed, find and coreutils";

export const gnuTest = testUnless(gnuMissing);
export const slowGnuTest = testUnless(gnuMissing || SLOW);
export const foldingTest = testUnless(!isSameName("a", "A") && "needs a disk that ignores case");
