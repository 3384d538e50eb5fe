// The command on Deno, with no more than the flags that it prints.
import process from "node:process";
import { assertEquals } from "../support/assert.js";
import { cliProject } from "../support/cli.js";
import { assertIncludes, testUnless, until } from "../support/expect.js";
import { onDeno } from "../support/processes.js";
import { isRunning, LEAVERS, LEAVES, leftIn, test } from "./windows.js";

const denoTest = onDeno ? test : testUnless("needs Deno");

denoTest(
  "the printed flags are enough for a job, a reserved name, an apply and a discard",
  async () => {
    await using p = cliProject();
    const { flags } = await p.json(["permissions"], { flags: ["-RE"] });
    const line = "echo 1 > a; echo 2 > nul; { while :; do read -t 1 < /dev/ptmx; done; } &";
    for (const args of [["run", line], ["diff"], ["apply", "all"], ["doctor"], ["discard"]]) {
      const { status, stdout, stderr } = await p.weir(args, { flags });
      assertEquals(status, 0, `${args}: ${stdout}${stderr}`);
    }
    assertEquals(p.read("a"), "1\n");
  },
);

denoTest("with those flags, a live process is told from one that has ended", async () => {
  await using p = cliProject({
    "ask.js": `
    const { loadRuntime } = await import(${
      JSON.stringify(import.meta.resolve("../../core/runtime/mod.ts"))
    });
    const runtime = await loadRuntime();
    console.log(Deno.args.map((pid) => runtime.isRunning(+pid, Date.now())).join());`,
  });
  const { flags } = await p.json(["permissions"], { flags: ["-RE"] });
  const ids = [process.pid, 999_996].map(String);
  const { stdout, stderr } = await p.launch([process.execPath, "run", ...flags, "ask.js", ...ids])
    .ended;
  assertEquals(stdout, "true,false\n", stderr);
});

denoTest("with those flags, what a Windows program leaves running ends with Weir", async () => {
  await using p = cliProject(LEAVERS);
  const { flags } = await p.json(["permissions"], { flags: ["-RE"] });
  await p.weir(["run", LEAVES.Node], { flags });
  const id = await leftIn((await p.json(["status"])).tree);
  await until(() => !isRunning(id));
});

denoTest("without --allow-ffi, lines still run, and the doctor says what is lost", async () => {
  await using p = cliProject();
  const { status, stdout } = await p.weir(["doctor"], { flags: ["-RWE", "--allow-run"] });
  assertEquals(status, 0, stdout);
  assertIncludes(stdout, "--allow-ffi=");
});
