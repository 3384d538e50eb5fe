// Machines that cannot give the whole sandbox. A program that fails stands in for the kernel's refusal.
import { assert, assertEquals, assertMatch, assertNotMatch } from "../../../support/assert.js";
import { cliProject } from "../../../support/cli.js";
import { testNeeding } from "../../../support/containers.js";
import { assertIncludes } from "../../../support/expect.js";
import { snapshot, tempFolder } from "../../../support/folder.js";
import { failing, MISSING, withHome } from "./staged.js";

const test = testNeeding(MISSING.bubblewrap);
const AUTO = { sluice: { isolation: "auto" } };
const bubblewrapCheck = ({ checks }) => checks.find(({ name }) => name === "bubblewrap");

for (const [program, said] of [["flock", "no namespace"], ["mount", "unknown filesystem type"]]) {
  test(`when ${program} fails, the home is read-only, caches move, and status says why`, async () => {
    using broken = failing(program, said);
    await using weir = await withHome({ ".cache/old": "" }, { variables: broken.env });
    const before = snapshot(weir.user);
    const { data } = await weir.script('touch "$XDG_CACHE_HOME/a" && echo cached; touch ~/.rc');
    assertMatch(data.output, /^cached\n.*Read-only file system/);
    assertIncludes(data.footer, "allow_paths");
    assertEquals(snapshot(weir.user), before);
    const status = await weir.cell.status();
    assertIncludes(status.data.missing.join(), said);
    assertMatch(status.text, /Missing from the sandbox: a copy-on-write/);
  });
}

test("when auto falls back to a copy, the first run, setup and doctor say so", async () => {
  using broken = failing("bwrap", "bwrap: setting up uid map: Permission denied");
  await using project = cliProject({ a: "" }, AUTO);
  const weir = (...args) => project.weir(args, broken);
  assertIncludes((await weir("setup", "claude")).stdout, "No sandbox");
  assertMatch((await weir("run", "true")).stderr, /No sandbox.*uid map.*weir doctor/s);
  assertEquals((await weir("run", "true")).stderr, "");
  assertIncludes((await weir("status")).stdout, "No sandbox");
  const { stdout, status } = await weir("doctor");
  assertMatch(stdout, /uid map.*AppArmor.*userns.*Weir works here, but with no sandbox/s);
  assertNotMatch(stdout, /confines/);
  assertEquals(status, 0);
});

test("auto does not fall back when something must be hidden", async () => {
  using broken = failing("bwrap", "bwrap: no");
  await using project = cliProject({}, { sluice: { isolation: "auto", hide: ["secrets"] } });
  const { status, stderr } = await project.weir(["run", "echo ran"], broken);
  assert(status > 0);
  assertIncludes(stderr, '"hide" needs');
});

test("doctor says that bubblewrap confines only after an outside write has failed", async () => {
  await using project = cliProject({}, AUTO);
  const working = bubblewrapCheck(await project.json(["doctor"]));
  assertEquals(working.state, "ok", working.detail);
  assertIncludes(working.detail, "confines");

  const content = '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n';
  using hollow = failing("flock", "no keeper");
  using path = tempFolder({ bwrap: { content, mode: 0o755 } });
  const env = { PATH: `${path.path}:${hollow.env.PATH}` };
  const report = await project.json(["doctor"], { env });
  assertEquals([report.ok, bubblewrapCheck(report).state], [false, "fail"], JSON.stringify(report));
});
