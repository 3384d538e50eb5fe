// Tests that need more of the system than POSIX promises. Each skips, and says what it needs.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { join } from "../../core/std/path.ts";
import { testUnless } from "./expect.js";
import { tempFolder } from "./folder.js";

const isGnu = (program) => /\bGNU\b/.test(spawnSync(program, ["--version"]).stdout ?? "");

/** What the disk that holds the tests' folders does. */
function probeDisk() {
  using folder = tempFolder({ name: "" });
  const path = join(folder.path, "name");
  fs.utimesSync(path, 1.5, 1.5);
  return {
    foldsCase: fs.existsSync(join(folder.path, "NAME")),
    hasFineTimes: fs.statSync(path).mtimeMs === 1500,
  };
}

export const disk = probeDisk();

export const linuxTest = testUnless(process.platform !== "linux" && "needs Linux");
export const gnuTest = testUnless(!isGnu("sed") && "needs GNU sed");
export const fineTimesTest = testUnless(!disk.hasFineTimes && "needs file times in milliseconds");
export const foldingTest = testUnless(!disk.foldsCase && "needs a disk that ignores case");
export const exactNamesTest = testUnless(
  disk.foldsCase && "needs a disk that keeps any name as it is",
);
