// What the npm package's bundle saves at each start on Node.
import { execFileSync } from "node:child_process";
import { cliProject } from "../support/cli.js";
import { medians } from "./measure.js";
import { buildForNpm } from "./npm_build.js";

export default async function () {
  const built = buildForNpm();
  await using project = cliProject({ a: "1\n" });
  const options = { cwd: project.workspace, env: project.env, stdio: "ignore" };
  const start = (main, args) => () => execFileSync("node", [main, ...args], options);
  start(built.bundle, ["run", "echo 2 > a"])();

  const rows = [];
  for (const args of [["diff"], ["run", "true"]]) {
    const { bundle, modules } = await medians({
      bundle: start(built.bundle, args),
      modules: start(built.modules, args),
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
