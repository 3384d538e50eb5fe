// The command as users install it, built from this checkout.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));

/** Builds the bundle for Deno, and returns its script and that of the source. */
export function buildForDeno() {
  execFileSync(process.execPath, ["task", "bundle"], { cwd: ROOT, stdio: "ignore" });
  return { bundle: `${ROOT}bundle/main.js`, modules: `${ROOT}hosts/cli/main.ts` };
}

/** Builds the npm package, and returns its command, and the same without the bundle. */
export function buildForNpm() {
  const build = fs.existsSync(`${ROOT}node_modules/esbuild`) ? ["run", "prepare"] : ["ci"];
  execFileSync("npm", build, { cwd: ROOT, stdio: "ignore" });
  return { bundle: `${ROOT}dist/bin/weir.js`, modules: `${ROOT}dist/hosts/cli/main.js` };
}
