// What steps cost: one edit in a large project, and a long history.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { createWeir, sluice } from "../../mod.ts";
import { weirCommand } from "../support/cli.js";
import { numbered, project } from "../support/project.js";
import { largeProject, ratioRow } from "./large_project.js";
import { medians } from "./measure.js";

/** These times are too short for whole milliseconds. */
function row(work, weir, peer, peerName, target) {
  const times = { weir: `${weir.toFixed(1)} ms`, peer: `${peer.toFixed(1)} ms, ${peerName}` };
  return { ...ratioRow(work, weir, peer, peerName, target), ...times };
}

async function oneEdit() {
  using large = await largeProject({ into: "vendor" });
  const cell = sluice({ workspace: large.workspace, isolation: "copy" });
  await using weir = await createWeir({ cells: [cell], home: large.home });
  await using small = await project({ "add.js": fs.readFileSync(join(large.workspace, "add.js")) });
  let edits = 0;
  const calls = {
    "`sluice_write`": ({ call }) =>
      call("sluice_write", { path: "add.js", content: `${++edits}\n` }),
    "`sluice_run`": ({ call }) => call("sluice_run", { command: "echo more >> add.js" }),
  };
  const rows = [];
  for (const [name, edit] of Object.entries(calls)) {
    const times = await medians({ large: () => edit(weir), small: () => edit(small) }, 201);
    const work = `One-file edit by ${name} and its step, ${large.files} tracked files`;
    rows.push(row(work, times.large, times.small, "in a project of one file", 1.5));
  }
  return rows;
}

/** Both projects end with the same pending work. One gets there in 1,000 steps, and the other in one. */
async function longHistory() {
  const paths = Array.from({ length: 20 }, (_, index) => `src/${index}.txt`);
  const files = Object.fromEntries(paths.map((path) => [path, numbered(5000)]));
  await using long = await project(files);
  await using short = await project(files);
  for (let step = 0; step < 1000; step++) {
    const line = 10 * step % 4990 + 1;
    const edit = { old_string: `\nline ${line + 1}\n`, new_string: `\nstep ${step}\n` };
    await long.ok("sluice_edit", { path: paths[step % paths.length], ...edit });
  }
  await short.sh(`cp -r ${await long.tree()}/src .`);
  const folder = join(await long.tree(), "../../steps");
  const bytes = fs.readdirSync(folder).reduce(
    (sum, name) => sum + fs.statSync(join(folder, name)).size,
    0,
  );
  const megabytes = bytes / 1024 ** 2;
  const warm = await medians({ long: () => long.cell.diff(), short: () => short.cell.diff() }, 51);
  const command = (p) => () =>
    execFileSync(program, [...args, "diff", "--workspace", p.workspace, "--home", p.home]);
  const [program, ...args] = weirCommand();
  const cold = await medians({ long: command(long), short: command(short) }, 21);
  return [
    {
      work: "1,000 steps of small edits, in 20 files of 47 KB",
      weir: `${megabytes.toFixed(1)} MB`,
      peer: "",
      ratio: "",
      target: "under 20 MB",
      met: megabytes < 20,
    },
    row("A review after them, warm", warm.long, warm.short, "after one step", 1.2),
    row("The same, as `weir diff`", cold.long, cold.short, "after one step", 1.2),
  ];
}

export default async () => [...await oneEdit(), ...await longHistory()];
