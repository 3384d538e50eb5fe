// What a bundle saves at each start.
import { execFileSync } from "node:child_process";
import { cliProject, weirCommand } from "../support/cli.js";
import { buildForDeno, buildForNpm } from "./builds.js";
import { medians } from "./measure.js";

async function rowsFor(runtime, [program, ...flags], built) {
  await using project = cliProject({ a: "1\n" });
  const options = { cwd: project.workspace, env: project.env, stdio: "ignore" };
  const start = (main, args) => () => execFileSync(program, [...flags, main, ...args], options);
  start(built.bundle, ["run", "echo 2 > a"])();

  const rows = [];
  for (const args of [["diff"], ["run", "true"]]) {
    const { bundle, modules } = await medians({
      bundle: start(built.bundle, args),
      modules: start(built.modules, args),
    }, 15);
    rows.push({
      work: `\`weir ${args.join(" ")}\` on ${runtime}`,
      weir: `${bundle.toFixed(0)} ms`,
      peer: `${modules.toFixed(0)} ms, not bundled`,
      ratio: (bundle / modules).toFixed(2),
      target: "at most 0.75",
      met: bundle <= 0.75 * modules,
    });
  }
  return rows;
}

export default async () => [
  ...await rowsFor("Node", ["node"], buildForNpm()),
  ...await rowsFor("Deno", weirCommand().slice(0, -1), buildForDeno()),
];
