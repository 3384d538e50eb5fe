// What Weir relies on in rtk, asked of the stand-in and of a real rtk when one is on PATH.
import fs from "node:fs";
import { findProgram } from "../../../core/process/program.ts";
import { loadRuntime } from "../../../core/runtime/mod.ts";
import { rtkBackends } from "../../../mod.ts";
import { assertEquals, assertMatch, assertNotMatch } from "../../support/assert.js";
import { bubblewrapMissing, podmanMissing, testNeeding } from "../../support/containers.js";
import { testUnless } from "../../support/expect.js";
import { tempFolder, writeFiles } from "../../support/folder.js";
import { rtkStandIn } from "../../support/rtk.js";
import { staged } from "../sluice/isolation/staged.js";
import { compacting } from "./compacting.js";

const real = findProgram(await loadRuntime(), "rtk");

const PROJECT = {
  "package.json": JSON.stringify({ scripts: { lint: "echo my linter; exit 3" } }),
  ".github/ci.yml": "",
  "x": "a1\n",
  "y": "a2\n",
  "long.txt": Array.from({ length: 3000 }, (_, line) => `needle ${line}\n`).join(""),
  "latin1.txt": new Uint8Array([0x63, 0x61, 0x66, 0xe9, 0x0a]),
};
const COMMITS = "git init -q && git add x y && for n in $(seq 12); do " +
  "git -c user.name=a -c user.email=a@b commit -q --allow-empty -m $n; done";

for (
  const [name, options, skip] of [
    ["stand-in", {}],
    ["stand-in for 0.43", { mode: "0.43" }],
    ["real rtk", { binary: real }, !real && "no rtk is on PATH"],
  ]
) {
  const test = testUnless(skip);
  const start = () => compacting({ ...options, timeout_seconds: 30 });

  test(`${name}: the probe finds it working`, async () => {
    await using weir = await start();
    assertMatch((await weir.command("/rtk-backends")).text, /^State +ready: rtk \d/m);
  });

  test(`${name}: rtk goes in front of the commands that it shortens, and of no other`, async () => {
    await using weir = await start();
    for (
      const [line, expected = line] of [
        ["git -C /r status", "rtk git -C /r status"],
        ["ls -la", "rtk ls -la"],
        ['rg "fn main"', 'rtk rg "fn main"'],
        ["git add . && cargo test 2>&1", "rtk git add . && rtk cargo test 2>&1"],
        ["A=1 git push", "A=1 rtk git push"],
        ["rtk git status; git diff", "rtk git status; rtk git diff"],
        ["rtk git status"],
        ["--help"],
        ["htop"],
        ["npx tsc"],
        ["yadm push origin main"],
        ["cargo test 2>&1 | tail -1"],
        ["git diff > out.txt"],
        ["git diff $(x)"],
        ["sudo git status"],
        ["RTK_DISABLED=1 git status"],
      ]
    ) assertEquals(await weir.route(line), expected);
    assertEquals(await weir.counted(), { rewritten: 6, as_written: 10 });
  });

  test(`${name}: the lines that rtk would get wrong give their own result`, async () => {
    await using weir = await start();
    writeFiles(weir.folder, PROJECT);
    await weir.run(COMMITS, { raw: true });
    for (
      const line of [
        "npm run lint",
        "head long.txt",
        "head -20 long.txt",
        "cat latin1.txt",
        "find . -name '*.yml'",
        "grep -h a x y",
        "git log",
        "git ls-files > files.txt; wc -l files.txt",
        "git status | grep -c txt",
        "git status --short",
        "ls",
      ]
    ) assertEquals((await weir.run(line)).text, (await weir.run(line, { raw: true })).text, line);
  });

  test(`${name}: saving what it cuts leaves a shared temporary folder open to others`, async () => {
    await using weir = await start();
    writeFiles(weir.folder, { "long.txt": PROJECT["long.txt"], tmp: null });
    const env = { HOME: weir.folder, TMPDIR: `${weir.folder}/tmp` };
    fs.chmodSync(env.TMPDIR, 0o777);
    assertMatch((await weir.run("grep -rn needle .", { env })).text, /tmp\/rtk\//);
    assertEquals(fs.statSync(env.TMPDIR).mode & 0o777, 0o777);
  });

  test(`${name}: the rewritten line runs, and the result shows it`, async () => {
    await using weir = await start();
    const { text, data } = await weir.run("grep -n hello a.txt", { env: { HOME: weir.folder } });
    assertEquals(data.line, `${weir.binary} grep -n hello a.txt`);
    assertEquals(text.split("\n").slice(-2), ["[exit 0]", `Rewritten by rtk: ${data.line}`]);
    assertMatch(data.output, /1:hello$/m);
  });
}

for (
  const [name, isolation, missing] of [
    ["stand-in", "copy"],
    ["stand-in", "bubblewrap", bubblewrapMissing()],
    ["stand-in", "wslc", podmanMissing()],
    ["real rtk", "copy"],
    ["real rtk", "bubblewrap", bubblewrapMissing()],
  ]
) {
  const test = name === "real rtk" && !real
    ? testUnless("no rtk is on PATH")
    : testNeeding(missing);

  test(`${name}: what it cuts can be read by the next command, in ${isolation} isolation`, async () => {
    using bin = tempFolder();
    const binary = name === "real rtk" ? real : rtkStandIn(bin.path);
    await using weir = await staged(isolation, {
      files: { "long.txt": PROJECT["long.txt"] },
      container: { volumes: [`${bin.path}:/usr/local/bin:ro`] },
      cells: [rtkBackends({ binary, backends: "all", timeout_seconds: 30 })],
    });
    const cut = await weir.output("grep -rn needle .");
    assertNotMatch(cut, /needle 2999/);
    const [, readRest] = /\[see remaining: (.+)\]/.exec(cut);
    assertMatch(await weir.output(readRest), /needle 2999/);
  });
}
