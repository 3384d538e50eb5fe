// What a line leaves running. Under Wine, bash can start a program only as the last command of a line.
import fs from "node:fs";
import { quote } from "../../core/shell/quote.ts";
import { join } from "../../core/std/path.ts";
import { loadRuntime } from "../../mod.ts";
import { assert, assertEquals } from "../support/assert.js";
import { bareWeir } from "../support/bare_weir.js";
import { cliProject } from "../support/cli.js";
import { assertIncludes, until } from "../support/expect.js";
import { isRunning, LEAVERS, LEAVES, leftIn, test, testOffWine } from "./windows.js";

/** Leaves a subshell waiting, and prints its Windows id. */
const BACKGROUND = (redirect) =>
  `{ while :; do read -t 1 < /dev/ptmx; done; } ${redirect} &
  read id < /proc/$!/winpid; echo "id $id"`;

const idIn = (output) => /id (\d+)/.exec(output)[1];

test("a background process is a job that job_stop ends, though it holds no output", async () => {
  await using weir = await bareWeir();
  const { data, text } = await weir.run(BACKGROUND(">/dev/null 2>&1"));
  assert(data.job && isRunning(idIn(data.output)), text);
  assertEquals((await weir.run("true")).data.job, undefined);
  await weir.call("job_stop", { id: data.job });
  await until(() => !isRunning(idIn(data.output)));
});

test("without a job object, bash is asked for a line's background processes", async () => {
  await using weir = await bareWeir({ runtime: { ...await loadRuntime(), jobObject: undefined } });
  const { data, text } = await weir.run(BACKGROUND(">/dev/null 2>&1"));
  assert(data.job && isRunning(idIn(data.output)), text);
  await weir.call("job_stop", { id: data.job });
  await until(() => !isRunning(idIn(data.output)));
});

test("a background process ends with Weir", async () => {
  await using p = cliProject();
  const { stdout, status } = await p.weir(["run", BACKGROUND("")]);
  assertEquals(status, 0);
  await until(() => !isRunning(idIn(stdout)));
});

test("a job is over when its processes are", async () => {
  await using weir = await bareWeir();
  const { data } = await weir.run(
    "{ until [ -e go ]; do read -t 0.1 < /dev/ptmx; done; echo late; } &",
  );
  fs.writeFileSync(join(weir.folder, "go"), "");
  assertIncludes((await weir.call("job_wait", { id: data.job })).text, "late");
  await until(() => weir.jobs.list().length === 0);
});

testOffWine("bash cannot start a program in the background under Wine")(
  "a Windows program in the background is a job, and ends with Weir",
  async () => {
    const weir = await bareWeir();
    const script = `fs.writeFileSync("id", "" + process.pid); setInterval(() => {}, 1000)`;
    const { data } = await weir.run(`node -e ${quote(script)} &`);
    const file = join(weir.folder, "id");
    const id = await until(() => fs.existsSync(file) && fs.readFileSync(file, "utf8"));
    await weir[Symbol.asyncDispose]();
    assert(data.job);
    await until(() => !isRunning(id));
  },
);

for (const [how, line] of Object.entries(LEAVES)) {
  test(`a program left by ${how} is a job that job_stop ends`, async () => {
    await using weir = await bareWeir({ files: LEAVERS });
    const { data, text } = await weir.run(line);
    const id = await leftIn(weir.folder);
    assert(data.job && isRunning(id), text);
    assertEquals(weir.jobs.list().map((job) => job.id), [data.job]);
    await weir.call("job_stop", { id: data.job });
    await until(() => !isRunning(id));
  });

  test(`a program left by ${how} ends with Weir`, async () => {
    await using p = cliProject(LEAVERS);
    const { status, stderr } = await p.weir(["run", line]);
    assertEquals(status, 0, stderr);
    const id = await leftIn((await p.json(["status"])).tree);
    await until(() => !isRunning(id));
  });
}

test("a program that ends all that it started is no job, and stopping one job spares another", async () => {
  await using weir = await bareWeir({ files: LEAVERS });
  const tidy = await weir.run(`node -e "child_process.execFileSync('node', ['-v'])"`);
  assertEquals([tidy.data.exitCode, tidy.data.job], [0, undefined]);
  const start = async () => {
    fs.rmSync(join(weir.folder, "id"), { force: true });
    return { job: (await weir.run(LEAVES.Node)).data.job, id: await leftIn(weir.folder) };
  };
  const [stopped, spared] = [await start(), await start()];
  await weir.call("job_stop", { id: stopped.job });
  await until(() => !isRunning(stopped.id));
  assert(isRunning(spared.id));
});

test("a line's programs end even if Weir is killed", async () => {
  await using p = cliProject(LEAVERS);
  await p.weir(["run", "true"]);
  const { tree } = await p.json(["status"]);
  const running = p.start(["run", `${LEAVES.Node} stay`]);
  const id = await leftIn(tree);
  running.child.kill("SIGKILL");
  await until(() => !isRunning(id));
  await running.ended;
});
