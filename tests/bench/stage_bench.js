// Taking a stage of 30,000 files, reviewing it, running in it and applying from it.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { sleep } from "../../core/wait.ts";
import { createWeir, loadRuntime, sluice } from "../../mod.ts";
import { largeProject, marginRow, ONE_EDIT, ratioRow, sh, TEN_EDITS } from "./large_project.js";
import { medians } from "./measure.js";

/** Each copy goes to a new folder on a disk with nothing left to write. */
async function firstRuns(project, work, target) {
  const { root, home, workspace, weir } = project;
  let round = 0;
  const settle = () => sh(root, "sync");
  const first = (line) => ({
    prepare: () => (fs.existsSync(home) && fs.renameSync(home, `${home}${round++}`), settle()),
    run: () => weir(["run", line]),
  });
  const { edits, reads, cp } = await medians({
    edits: first(ONE_EDIT),
    reads: first("true"),
    cp: {
      prepare: settle,
      run: () => execFileSync("cp", ["-a", workspace, join(root, `copy${round++}`)]),
    },
  }, 5);
  return [
    ratioRow(
      `First \`weir run true\`, ${project.files} files, ${work}`,
      reads,
      cp,
      "`cp -a`",
      target,
    ),
    ratioRow("The same, with a line that edits a file", edits, cp, "`cp -a`", target),
  ];
}

/** Stamps are trusted only once their second is over, and the first review renews them. */
async function editTen({ root, weir }) {
  weir(["run", TEN_EDITS]);
  sh(root, "sync");
  await sleep(1200);
  weir(["diff"]);
}

async function mostlyIgnored() {
  using project = await largeProject();
  using bare = await largeProject({ copies: 0 });
  const first = await firstRuns(project, "most of them ignored", 0.9);
  for (const each of [project, bare]) await editTen(each);
  const { diff, without, version } = await medians({
    diff: () => project.weir(["diff"]),
    without: () => bare.weir(["diff"]),
    version: () => project.weir(["--version"]),
  }, 21);
  return [
    ...first,
    marginRow("`weir diff` there, after 10 edits", diff, version, "`weir --version`", 120),
    ratioRow("The same, against no ignored files", diff, without, "without them", 1.1),
    await warmRun(project),
    ...await apply(bare),
  ];
}

async function allTracked() {
  using project = await largeProject({ into: "vendor" });
  const first = await firstRuns(project, "all tracked", 1.25);
  await editTen(project);
  sh(project.workspace, `${TEN_EDITS}; sleep 1.2; git status`);
  const cell = sluice({ workspace: project.workspace, isolation: "copy" });
  await using _weir = await open(project, cell);
  const { diff, warmDiff, warmStatus, status } = await medians({
    warmDiff: () => cell.diff(),
    warmStatus: () => cell.status(),
    diff: () => project.weir(["diff"]),
    status: () => execFileSync("git", ["status", "--porcelain"], { cwd: project.workspace }),
  }, 15);
  return [
    ...first,
    ratioRow("`weir diff` there, after 10 edits", diff, status, "`git status`", 3),
    ratioRow("The same, warm", warmDiff, status, "`git status`", 2.5),
    ratioRow("A warm `status` there", warmStatus, status, "`git status`", 1),
  ];
}

const open = ({ workspace, home }, cell = sluice({ workspace, isolation: "copy" })) =>
  createWeir({ cells: [cell], home });

async function warmRun(project) {
  await using weir = await open(project);
  const runtime = await loadRuntime();
  const { run, bare } = await medians({
    run: () => weir.call("sluice_run", { command: "true" }),
    async bare() {
      const child = await runtime.spawn(["bash", "-c", "true"]);
      await Promise.all([child.read(() => {}), child.exited]);
    },
  }, 101);
  return marginRow("Warm `sluice_run` of `true`, changes pending", run, bare, "a bare spawn", 10);
}

async function apply(project) {
  const { root, workspace } = project;
  const cell = sluice({ workspace, isolation: "copy" });
  await using weir = await open(project, cell);
  await weir.call("sluice_run", {
    command: "for f in $(find . -name '*.js' | sort | head -1000); do echo '// more' >> $f; done",
  });
  fs.writeFileSync(join(root, "patch"), await cell.patch());
  sh(root, "cp -a app twin");
  async function prepare() {
    await cell.undo().catch(() => {});
    await cell.diff({ stat: true });
    sh(root, "sync");
  }
  const times = await medians({
    warm: { prepare, run: () => cell.apply("all") },
    command: { prepare, run: () => project.weir(["apply", "all"]) },
    git: {
      prepare: () => sh(root, "git -C twin checkout -q .; sync"),
      run: () => execFileSync("git", ["apply", "../patch"], { cwd: join(root, "twin") }),
    },
  }, 7);
  return [
    ratioRow("Durable apply of 1,000 files, warm", times.warm, times.git, "`git apply`", 1.5),
    ratioRow("The same, as `weir apply`", times.command, times.git, "`git apply`", 1.5),
  ];
}

export default async () => [...await mostlyIgnored(), ...await allTracked()];
