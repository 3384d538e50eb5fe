// What the npm package's bundle saves at each start on Node.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { cliProject } from "../support/cli.js";
import { medians } from "./measure.js";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));

export default async function () {
  const build = fs.existsSync(`${ROOT}node_modules/esbuild`) ? ["run", "prepare"] : ["ci"];
  execFileSync("npm", build, { cwd: ROOT, stdio: "ignore" });
  await using project = cliProject({ a: "1\n" });
  const options = { cwd: project.workspace, env: project.env, stdio: "ignore" };
  const start = (main, args) => () => execFileSync("node", [ROOT + main, ...args], options);
  start("dist/bin/weir.js", ["run", "echo 2 > a"])();

  const rows = [];
  for (const args of [["diff"], ["run", "true"]]) {
    const { bundle, modules } = await medians({
      bundle: start("dist/bin/weir.js", args),
      modules: start("dist/hosts/cli/main.js", args),
    }, 15);
    rows.push({
      work: `\`weir ${args.join(" ")}\` from npm, on Node`,
      weir: `${bundle.toFixed(0)} ms`,
      peer: `${modules.toFixed(0)} ms, not bundled`,
      ratio: (bundle / modules).toFixed(2),
      target: "at most 0.75",
      met: bundle <= 0.75 * modules,
    });
  }
  return rows;
}
