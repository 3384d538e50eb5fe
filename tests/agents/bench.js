// What a native shell call costs under `weir agent`. `deno task test:hosts --bench [HOST…]` runs this.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { agentProject, WEIR } from "./agent_project.js";
import { CHOSEN } from "./hosts.js";

const [ROUNDS, CALLS] = [3, 15];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const runtime = WEIR[0].endsWith("deno") ? "Deno" : "Node";

for (const name of CHOSEN) {
  await using project = await agentProject(name);
  const empty = join(project.root, "empty.js");
  fs.writeFileSync(empty, "");
  const times = { plain: [], agent: [], start: [] };
  for (let round = 0; round < ROUNDS; round++) {
    for (const way of ["plain", "agent"]) {
      // A host stops a model that repeats one call.
      const calls = Array.from(
        { length: CALLS },
        (_, index) => project.host.shell(`echo ${index}`),
      );
      times[way].push(...(await project[way](calls)).ms.slice(1));
    }
    for (let count = 0; count < CALLS; count++) {
      const began = performance.now();
      spawnSync(WEIR[0], [...runtime === "Deno" ? ["run"] : [], empty], { env: project.env });
      times.start.push(performance.now() - began);
    }
  }
  const [plain, agent, start] = Object.values(times).map((values) => Math.round(median(values)));
  console.log(
    `${name}, Weir on ${runtime}: a call takes ${agent} ms, and ${plain} ms without Weir. ` +
      `That is ${agent - plain} ms more. The target is ${2 * start + 50} ms: ` +
      `two starts of an empty script, at ${start} ms, and 50 ms.`,
  );
}
