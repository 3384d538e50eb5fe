// The command on Deno, with no more than the flags that it prints.
import process from "node:process";
import { assertEquals } from "../support/assert.js";
import { cliProject } from "../support/cli.js";
import { testUnless } from "../support/expect.js";
import { onDeno } from "../support/processes.js";
import { test } from "./windows.js";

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
