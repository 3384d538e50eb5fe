// The npm package's files, built from this checkout.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));

/** Builds them, and returns the command as users install it, and the same without the bundle. */
export function buildForNpm() {
  const build = fs.existsSync(`${ROOT}node_modules/esbuild`) ? ["run", "prepare"] : ["ci"];
  execFileSync("npm", build, { cwd: ROOT, stdio: "ignore" });
  return { bundle: `${ROOT}dist/bin/weir.js`, modules: `${ROOT}dist/hosts/cli/main.js` };
}
