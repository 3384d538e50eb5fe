// What must hold under every isolation.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { quote } from "../../../../core/shell/quote.ts";
import { join } from "../../../../core/std/path.ts";
import { assert, assertEquals, assertMatch, assertNotMatch } from "../../../support/assert.js";
import { testNeeding } from "../../../support/containers.js";
import { assertIncludes } from "../../../support/expect.js";
import { snapshot, writeFiles } from "../../../support/folder.js";
import { commitAll, numbered } from "../../../support/project.js";
import { gnuMissing } from "../../../support/system.js";
import { isRunningAnywhere, MISSING, sleeper, staged, SYSTEM } from "./staged.js";

const lines = numbered(40);
const withSystem = { container: { volumes: SYSTEM } };

for (const [isolation, missing] of Object.entries(MISSING)) {
  const test = (name, fn, program) => {
    const absent = program && !fs.existsSync(`/usr/bin/${program}`) &&
      `/usr/bin/${program} is missing`;
    testNeeding(missing || absent || gnuMissing)(`${isolation}: ${name}`, fn);
  };

  test("a command runs in the stage, under the workspace's path, and names its isolation", async () => {
    await using weir = await staged(isolation, { files: { "src/a.txt": "real\n" } });
    const before = snapshot(weir.workspace);
    const file = quote(join(weir.workspace, "src/a.txt"));
    const { data, text } = await weir.run(`echo staged > ${file}; cat a.txt; pwd; cat; exit 3`, {
      cwd: "src",
    });
    assertEquals(data.output, `staged\n${weir.workspace}/src\n`);
    assertEquals([data.exitCode, data.job, data.isolation], [3, undefined, isolation]);
    assertIncludes(text, isolation);
    assertIncludes((await weir.command("/sluice")).text, isolation);
    for (const cwd of ["absent", "..", weir.outside]) {
      assert((await weir.run("pwd", { cwd })).isError);
    }
    assertEquals(snapshot(weir.workspace), before);
  });

  test("a workspace that was named through a link is the stage under that name too", async () => {
    const settings = ({ root, workspace }) => {
      writeFiles(root, { alias: { link: workspace } });
      return { workspace: join(root, "alias") };
    };
    await using weir = await staged(isolation, { settings, files: { "a.txt": "real\n" } });
    const line = `echo staged > ${quote(join(weir.root, "alias/a.txt"))}; cat a.txt`;
    assertEquals([await weir.output(line), weir.real("a.txt")], ["staged\n", "real\n"]);
  });

  test("a wrapper that copies the call does not make the gate forget the stage", async () => {
    await using weir = await staged(isolation, { files: { "a.txt": "real\n" } });
    const copying = (request, next) => next({ ...request, call: { ...request.call } });
    weir.bus.wrap("exec", "observe", copying);
    await weir.output("echo hi > b");
    await weir.call("sluice_write", { path: "target", content: weir.workspace });
    await weir.script('ln -s "$(cat target)" link');
    await weir.run("echo changed > link/a.txt", { allow: true });
    assertEquals(weir.real("a.txt"), "real\n");
  });

  test("check finds what run holds, before the stage is made and after", async () => {
    const files = ({ outside }) => ({ "src/out": { link: outside }, "src/in": { link: ".." } });
    await using weir = await staged(isolation, { files });
    const lines = [
      "echo a > out/kept",
      "echo a > in/a",
      "echo a > later/kept",
      `echo a > ${quote(join(weir.workspace, "a"))}`,
      `cd ${quote(weir.root)}/deep; echo a > */a`,
      `echo a > ${weir.root}-beside`,
      'echo a > "$TMPDIR/a"',
      "kill -0 99999999",
      "false && npm install",
    ];
    const findings = ({ data }) => data.findings?.map(({ category, detail }) => [category, detail]);
    const checked = () =>
      Promise.all(lines.map((line) => weir.cell.check(line, { cwd: "src" }).then(findings)));
    const stop = (request, next) =>
      lines.includes(request.command) ? Promise.reject(new Error("stopped")) : next(request);
    weir.bus.wrap("exec", "rewrite", stop);
    /** What the gate holds of each line. None of them runs. */
    async function held() {
      const results = [];
      for (const line of lines) results.push(findings(await weir.run(line, { cwd: "src" })) ?? []);
      return results;
    }
    const before = await checked();
    assertEquals((await weir.cell.status()).data.tree, undefined);
    assertEquals(before, await held());
    await weir.script(`ln -s ${quote(weir.outside)} src/later`);
    assertEquals(await checked(), await held());
  });

  test("a timeout keeps the output, and ends what ignores TERM", async () => {
    await using weir = await staged(isolation);
    await weir.output("true");
    const sleep = sleeper();
    const { data } = await weir.run(`trap '' TERM; ${sleep} & echo begun; ${sleep}`, {
      timeout: isolation === "wslc" ? 3 : 1,
    });
    assertEquals([data.ended, data.output], ["timeout", "begun\n"]);
    assert(!isRunningAnywhere(sleep));
  });

  test("a background job outlives its call, shares the stage, and ends at close", async () => {
    await using weir = await staged(isolation);
    const sleep = sleeper();
    const waiter = await weir.run(
      "(until [ -e go ]; do sleep 0.05; done; echo saw it) & echo ready",
    );
    assertEquals(waiter.data.output, "ready\n");
    assert((await weir.run(`touch go; ${sleep} >/dev/null 2>&1 &`)).data.job);
    const { data } = await weir.call("job_wait", { id: waiter.data.job });
    assertEquals([data.running, data.output], [false, "saw it\n"]);
    assert(isRunningAnywhere(sleep));
    await weir.close();
    assert(!isRunningAnywhere(sleep));
  });

  test("a long line runs, and a long output can be read from the stage", async () => {
    await using weir = await staged(isolation);
    assertEquals(+await weir.output(`wc -c <<END\n${"x".repeat(200_000)}\nEND`), 200_001);
    const { data } = await weir.run("seq 50000");
    assert(data.omitted > 0);
    assertEquals(await weir.output(`sed -n 25000p ${quote(data.outputFile)}`), "25000\n");
  });

  test("changes are reviewed, and only the chosen ones land", async () => {
    await using weir = await staged(isolation, { files: { "a.txt": lines, "old.txt": "gone\n" } });
    await weir.output("sed -i -e 's/^line 2$/two/' -e 's/^line 39$/last/' a.txt; rm old.txt");
    const { changes } = (await weir.call("sluice_diff")).data;
    assertEquals(changes.map(({ kind }) => kind), ["hunk", "hunk", "delete"]);
    assertEquals((await weir.call("sluice_apply", { selection: "2-3" })).data.applied, [2, 3]);
    assertEquals(weir.real("a.txt"), lines.replace("line 39", "last"));
    assertEquals(fs.readdirSync(weir.workspace), ["a.txt"]);
    assertEquals(await weir.output("grep -c -e two -e last a.txt"), "2\n");

    await weir.call("sluice_discard");
    assertEquals(await weir.output("cat a.txt"), weir.real("a.txt"));
  });

  test("git works in a subfolder of a repository, and the real one does not move", async () => {
    await using weir = await staged(isolation, { ...withSystem, files: { "a.txt": "one\n" } });
    const top = join(weir.root, "deep");
    commitAll(top);
    const before = snapshot(top);
    const log = await weir.output(
      "git status --short . && echo two >> a.txt && git commit -qm second a.txt && git log --format=%s",
    );
    assertEquals(log, "second\nstart\n");
    assertEquals(snapshot(top), before);
  }, "git");

  test("linked packages are the staged ones, and a dependency can be overwritten", async () => {
    const files = ({ workspace }) => ({
      "packages/a/index.js": "module.exports = 'real a';",
      "packages/b/index.js": "module.exports = 'real b';",
      "node_modules/a": { link: "../packages/a" },
      "node_modules/b": { link: join(workspace, "packages/b") },
      "node_modules/c/index.js": "module.exports = 'real c';",
      "main.js": "console.log(['a', 'b', 'c'].map(require).join());",
    });
    await using weir = await staged(isolation, { ...withSystem, files });
    const before = snapshot(weir.workspace);
    const edit =
      "sed -i s/real/staged/ packages/a/index.js node_modules/b/index.js node_modules/c/index.js";
    assertEquals(await weir.output(`${edit} && node main.js`), "staged a,staged b,staged c\n");
    assertEquals(snapshot(weir.workspace), before);
  }, "node");

  test("a venv never passes a test by importing the real source", async () => {
    await using weir = await staged(isolation, {
      ...withSystem,
      files: { "src/app.py": "ok = True\n" },
    });
    const venv = join(weir.workspace, ".venv");
    execFileSync("/usr/bin/python3", ["-m", "venv", "--without-pip", venv]);
    const [python] = fs.readdirSync(join(venv, "lib"));
    writeFiles(venv, {
      [`lib/${python}/site-packages/app.pth`]: `${weir.workspace}/src\n`,
      // What pip writes for a path with a space in it.
      "bin/check": {
        mode: 0o755,
        content:
          `#!/bin/sh\n'''exec' "${venv}/bin/python" "$0" "$@"\n' '''\nimport app\nassert app.ok\nprint("passed")\n`,
      },
    });
    const check = () => weir.run(".venv/bin/check");
    // A copy may leave such a venv out.
    if (isolation !== "copy") assertEquals((await check()).data.output, "passed\n");
    await weir.output("echo 'ok = False # broken' > src/app.py");
    const { text, data } = await check();
    assert(data.exitCode > 0);
    assertNotMatch(text, /passed/);
    if (isolation !== "copy") assertMatch(text, /AssertionError/);
  }, "python3");
}
