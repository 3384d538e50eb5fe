import { assertEquals, assertNotMatch } from "../../support/assert.js";
import { cliProject, plain, terminalTest } from "../../support/cli.js";
import { assertIncludes } from "../../support/expect.js";
import { test } from "../../support/testing.js";

const MARKING = { WEIR_PAGER: undefined, PAGER: "sed 's/^/paged: /'" };

terminalTest("a diff longer than the terminal goes to the person's pager", async () => {
  await using project = cliProject();
  await project.weir(["run", "seq 100 > long; echo one > short"]);
  const shown = async (args, env) =>
    plain((await project.terminal(args, { env: { ...MARKING, ...env } }).ended).stdout);
  const [long, patch, own, ...unpaged] = await Promise.all([
    shown(["diff", "long"]),
    shown(["diff", "--patch"]),
    shown(["diff"], { WEIR_PAGER: "sed 's/^/own: /'" }),
    shown(["diff", "short"]),
    shown(["diff"], { WEIR_PAGER: "" }),
    shown(["diff"], { TERM: "dumb" }),
    project.weir(["diff"], { env: MARKING }).then(({ stdout }) => stdout),
  ]);
  assertIncludes(long, "paged: 100 +100");
  assertIncludes(patch, "paged: +100");
  assertIncludes(own, "own: 100 +100");
  for (const text of unpaged) {
    assertIncludes(text, "+one");
    assertNotMatch(text, /paged/);
  }
});

terminalTest("a pager that is missing, or that stops reading, loses nothing", async () => {
  await using project = cliProject();
  await project.weir([
    "run",
    "seq 1000 | sed 's/$/ is a line that fills the pipe, and then some more/' | tee a b c d e f g h > i",
  ]);
  const [missing, early] = await Promise.all(
    ["no-such-pager", "head -n 1"].map((WEIR_PAGER) =>
      project.terminal(["diff"], { env: { WEIR_PAGER } }).ended
    ),
  );
  assertIncludes(plain(missing.stdout), "Nothing has landed yet");
  assertEquals([missing.status, early.status, plain(early.stdout).split("\n").length], [0, 0, 2]);
});

test("diff takes several paths, and -w leaves out whitespace and says so", async () => {
  await using project = cliProject({ a: "f(x)\n", b: "1\n", c: "1\n" });
  await project.weir(["run", "echo 'f( x )' > a; echo 2 > b; echo 2 > c"]);
  const paths = async (...args) =>
    (await project.json(["diff", ...args])).changes.map(({ path }) => path);
  assertEquals([await paths("a", "c"), await paths("-w"), await paths("-w", "a")], [["a", "c"], [
    "b",
    "c",
  ], []]);
  for (const args of [["-w"], ["-w", "a"]]) {
    assertIncludes((await project.weir(["diff", ...args])).stdout, "1 change of whitespace alone");
  }
  assertEquals((await project.weir(["diff", "-w", "--patch"])).status, 2);
});
