// Ten times the size: time and memory must grow no faster than the work. Needs GNU time, and 8 GB of memory.
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { sleep } from "../../core/wait.ts";
import { weirCommand } from "../support/cli.js";
import { numbered, project } from "../support/project.js";
import { largeProject, sh, TEN_EDITS } from "./large_project.js";
import { medians } from "./measure.js";

/** One run is noisy, so ten times the work may take this many times as long. */
const GROWTH = 12.5;

function growthRow(work, large, small) {
  return {
    work,
    weir: `${large.toFixed(0)} ms`,
    peer: `${small.toFixed(0)} ms, a tenth of it`,
    ratio: (large / small).toFixed(1),
    target: `at most ${GROWTH}`,
    met: large <= GROWTH * small,
  };
}

async function stageOf(copies) {
  using project = await largeProject({ into: "vendor", copies, quick: true });
  const report = join(project.root, "memory");
  const megabytes = [];
  function timed(...args) {
    const start = performance.now();
    project.weir(args, ["/usr/bin/time", "-f", "%M", "-o", report, ...weirCommand()]);
    megabytes.push(fs.readFileSync(report, "utf8") / 1024);
    return performance.now() - start;
  }
  const take = timed("run", TEN_EDITS);
  await sleep(1200);
  timed("diff");
  const diff = timed("diff");
  for (const args of [["status"], ["apply", "all"], ["run", "true"]]) timed(...args);
  return { files: project.files, take, diff, megabytes: Math.max(...megabytes) };
}

/** The time to review and then apply what `change` does to the staged tree. */
async function reviewAndApply(files, change) {
  const { both } = await medians({
    both: {
      async prepare() {
        const p = await project(files, { quick: true });
        await p.sh("true");
        change(await p.tree());
        return p;
      },
      async run(p) {
        await p.cell.diff();
        await p.cell.apply("all");
      },
      finish: (p) => p[Symbol.asyncDispose](),
    },
  }, 3);
  return both;
}

const renames = (n) =>
  reviewAndApply(
    Object.fromEntries(
      Array.from(
        { length: n },
        (_, i) => [`old/${i}.txt`, numbered(8).replaceAll("line", `file ${i} line`)],
      ),
    ),
    (tree) => sh(tree, "mv old new; find new -name '*[05].txt' -exec sed -i '$a more' {} +"),
  );
const hunks = (n) =>
  reviewAndApply({ file: numbered(10 * n) }, (tree) => sh(tree, "sed -i '0~10s/$/ edited/' file"));

const folders = (n) =>
  reviewAndApply(
    {},
    (tree) =>
      sh(
        tree,
        `for i in $(seq ${n}); do echo d$i; done | xargs mkdir; for d in d*; do echo $d > $d/f; done`,
      ),
  );

export default async function () {
  const [small, large] = [await stageOf(1), await stageOf(10)];
  return [
    growthRow(`First \`weir run\`, ${large.files} tracked files`, large.take, small.take),
    growthRow("`weir diff` there, after 10 edits", large.diff, small.diff),
    {
      work: "Most memory there, in run, diff, status and apply",
      weir: `${large.megabytes.toFixed(0)} MB`,
      peer: `${small.megabytes.toFixed(0)} MB, a tenth of it`,
      ratio: (large.megabytes / small.megabytes).toFixed(1),
      target: "under 400 MB",
      met: large.megabytes < 400,
    },
    growthRow(
      "Review and apply 10,000 renames, a fifth with edits",
      await renames(10_000),
      await renames(1000),
    ),
    growthRow("Review and apply 10,000 hunks in a file", await hunks(10_000), await hunks(1000)),
    growthRow("Review and apply 10,000 new folders", await folders(10_000), await folders(1000)),
  ];
}
