/**
 * Publishes to JSR, with `@std/path` and `@std/jsonc` in place of the defaults in core/std. Its
 * arguments go to `deno publish`. An import map cannot make this swap, because `deno publish` leaves
 * relative imports as they are.
 *
 * @module
 */
import fs from "node:fs";
import config from "../deno.json" with { type: "json" };

const ROOT = new URL("../", import.meta.url);

/** Copies the package into `folder`, as JSR gets it. */
export function copyPackage(folder: string): void {
  const copy = (from: string, to = from) =>
    fs.cpSync(new URL(from, ROOT), `${folder}/${to}`, { recursive: true });
  for (const path of ["deno.json", ...config.publish.include]) copy(path);
  for (const name of ["path.ts", "jsonc.ts"]) copy(`tests/std/${name}`, `core/std/${name}`);
}

if (import.meta.main) {
  const cwd = Deno.makeTempDirSync();
  try {
    copyPackage(cwd);
    const args = ["publish", ...Deno.args];
    Deno.exitCode = (await new Deno.Command(Deno.execPath(), { args, cwd }).spawn().status).code;
  } finally {
    Deno.removeSync(cwd, { recursive: true });
  }
}
