import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { assert, assertEquals, assertMatch } from "../support/assert.js";
import { sleeper } from "../support/cli.js";
import { bubblewrapMissing, podman, podmanMissing, testNeeding } from "../support/containers.js";
import { assertIncludes, SLOW, testUnless } from "../support/expect.js";
import { snapshot, tempFolder } from "../support/folder.js";
import { commitAll } from "../support/project.js";
import { rtkStandIn } from "../support/rtk.js";
import { assertEachFlagIsNamed, flagsOf, notOnDeno, resultsOf } from "./scoped.js";

const test = testUnless(notOnDeno || SLOW);
const needing = (missing) => notOnDeno ? test : testNeeding(SLOW || missing());

async function succeed(plan) {
  const results = await resultsOf(plan, await flagsOf(plan));
  assert(!results.at(-1).isError, results.at(-1).text);
  return results;
}

/** Both folders are reached through links, the home does not exist yet, and the names are awkward. */
function sluicePlan(isolation, steps, files = {}) {
  const folder = tempFolder({
    "my code/app, v2/a.txt": "one\n",
    "my code/app, v2/bin/near": { link: "../a.txt" },
    "my code/app, v2/bin/it's -n\\t": { link: "-nowhere" },
    "my code/app, v2/system": { link: "/proc/self/status" },
    "homes": null,
    "app": { link: "my code/app, v2" },
    "user": { link: "homes" },
    ...Object.fromEntries(
      Object.entries(files).map(([path, is]) => [`my code/app, v2/${path}`, is]),
    ),
  });
  const workspace = join(folder.path, "app");
  fs.symlinkSync(join(workspace, "a.txt"), join(workspace, "absolute"));
  commitAll(workspace);
  const home = join(folder.path, "user/state/weir");
  return { ...folder, cell: "sluice", settings: { workspace, isolation }, home, steps };
}

const run = (command, input) => ["sluice_run", { command, ...input }];

for (
  const [isolation, test] of [["copy", needing(() => {})], [
    "bubblewrap",
    needing(bubblewrapMissing),
  ]]
) {
  test(`sluice's flags take a tree with links through its whole work, in ${isolation}`, async () => {
    using plan = sluicePlan(isolation, [
      run(
        "echo two >> absolute; ln -s a.txt new; cat bin/near; git status -s a.txt new 2>/dev/stderr",
      ),
      ["sluice_diff"],
      ["sluice_apply", { selection: "new" }],
    ]);
    const { workspace } = plan.settings;
    const [ran, review] = await succeed(plan);
    assertEquals(ran.data.output, "one\ntwo\n M a.txt\n?? new\n");
    assertEquals(review.data.changes.map(({ path }) => path), ["a.txt", "new"]);
    assertEquals(fs.readlinkSync(join(workspace, "new")), "a.txt");

    fs.symlinkSync("new", join(workspace, "later"));
    plan.steps = [["/sluice sync"], run("readlink later; readlink system"), ["sluice_discard"], [
      "/sluice stages",
    ]];
    const [, seen, discarded] = await succeed(plan);
    assertEquals([seen.data.output, discarded.data.paths], ["new\n/proc/self/status\n", ["a.txt"]]);
    assertEquals(fs.readFileSync(join(workspace, "a.txt"), "utf8"), "one\n");
  });

  test(`a timeout and a job end their processes under a scoped run, in ${isolation}`, async () => {
    const [late, left] = [sleeper(), sleeper()];
    using plan = sluicePlan(isolation, [
      run(`${late.command} | cat`, { timeout: 0.3 }),
      run(`${left.command} &`),
      ["job_stop"],
    ]);
    const [timedOut, , stopped] = await succeed(plan);
    assertEquals([timedOut.data.ended, stopped.data.running], ["timeout", false]);
    assertEquals([late.isRunning(), left.isRunning()], [false, false]);
  });

  test(`each of sluice's flags is needed, and named when missing, in ${isolation}`, () =>
    assertEachFlagIsNamed(() => sluicePlan(isolation, [run("true")])));
}

test("under a scope, more links than one shell takes are all staged as they are", async () => {
  const links = Array.from({ length: 700 }, (_, n) => [`many/${n % 9}/@${n}`, { link: `../${n}` }]);
  using plan = sluicePlan("copy", [run("true"), ["/sluice status"]], Object.fromEntries(links));
  const [, { data: { tree } }] = await succeed(plan);
  for (const folder of ["many", "bin"]) {
    assertEquals(snapshot(join(tree, folder)), snapshot(join(plan.settings.workspace, folder)));
  }
});

test("the shell makes no link where Deno may not write", async () => {
  using plan = sluicePlan("copy", [run("ln -s a.txt new"), ["sluice_apply", { selection: "all" }]]);
  const homeOnly = `--allow-write=${join(plan.path, "homes")}`;
  const flags = (await flagsOf(plan)).map((flag) => /^--allow-write/.test(flag) ? homeOnly : flag);
  const [ran, applied] = await resultsOf(plan, flags);
  assertEquals([ran.isError, applied.isError], [false, true]);
  assertIncludes(applied.text, "--allow-write");
  assert(!fs.existsSync(join(plan.settings.workspace, "new")));
});

test("tool-break asks for nothing, and works with nothing", async () => {
  const plan = { cell: "toolBreak", steps: [["bash", {}, { wait: false }], ["/break --now"]] };
  assertEquals(await flagsOf(plan), []);
  assertEquals((await succeed(plan))[0].data.error.kind, "broken");
});

test("rtk-backends asks only to run rtk, and without that fails open and says so", async () => {
  using bin = tempFolder();
  const binary = rtkStandIn(bin.path);
  const steps = [["bash", { command: "ls -la" }], ["/rtk-backends"]];
  const plan = { cell: "rtkBackends", settings: { binary }, steps };
  assertEquals(await flagsOf(plan), [`--allow-run=${binary}`]);
  assertEquals((await succeed(plan))[0].text.split("\n")[0], `${binary} ls -la`);

  const [ran, status] = await resultsOf(plan, []);
  assertEquals([ran.text, status.data.state], ["ls -la", "denied"]);
  assertMatch(status.text, /--allow-run/);
});

function wslcPlan(steps) {
  const folder = tempFolder({ "shared/note": "seen\n", homes: null, user: { link: "homes" } });
  const volumes = [`${join(folder.path, "shared")}:/shared`];
  const settings = { ...podman().settings, persistent: false, volumes, forward_env: ["LANG"] };
  return { ...folder, cell: "wslc", settings, home: join(folder.path, "user/weir"), steps };
}

needing(podmanMissing)(
  "wslc's flags cover a volume, long output, a timeout and a job",
  async () => {
    using plan = wslcPlan([
      ["wslc_exec", { command: "cat /shared/note" }],
      ["wslc_exec", { command: "seq 100000; sleep 300", timeout: 1 }],
      ["wslc_exec", { command: "sleep 300 &" }],
      ["job_stop"],
    ]);
    const [read, late, , stopped] = await succeed(plan);
    assertEquals([read.data.output, late.data.ended, stopped.data.running], [
      "seen\n",
      "timeout",
      false,
    ]);
    assertEquals(podman().cli("ps", "--all", "--quiet").stdout, "");
  },
);

needing(podmanMissing)(
  "each of wslc's flags is needed, and named when missing",
  () => assertEachFlagIsNamed(() => wslcPlan([["wslc_exec", { command: "true" }]])),
);
