// What sluice offers a host that shows a review and keeps it open.
import { differsInWhitespace } from "../../../cells/sluice/review/whitespace.ts";
import { encode } from "../../../core/text.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { assertIncludes, failure, until } from "../../support/expect.js";
import { writeFiles } from "../../support/folder.js";
import { numbered, project } from "../../support/project.js";
import { gnuTest as test } from "../../support/system.js";

test("whitespace alone is indentation, spacing and line breaks, and never a joined word", () => {
  const cases = [
    ["a+b\n", "\ta + b  \r\n", true],
    ["f(a, b)\n", "f(\n  a,\n  b\n)\n", true],
    ["", "\n\n", true],
    ["x\n", "x", true],
    ["not able\n", "notable\n", false],
    ["é é\n", "éé\n", false],
    ["a b\n", "a\u00a0b\n", false],
    ["a\n", "a;\n", false],
    ["", "\0", false],
  ];
  for (const [a, b, expected] of cases) {
    const both = [[a, b], [b, a]].map((texts) => differsInWhitespace(...texts.map(encode)));
    assertEquals([a, b, ...both], [a, b, expected, expected]);
  }
});

test("a review since a version is empty until the stage or a changed file's original changes", async () => {
  await using p = await project({ a: "1\n", b: "1\n" });
  await p.sh("echo 2 > a");
  const tree = await p.tree();
  let version = "";
  const look = async () => {
    const { data } = await p.cell.diff({ since: version, peek: true });
    const isNew = data.version !== version;
    version = data.version;
    return isNew && data.changes.map(({ path, conflict }) => path + (conflict ? "!" : "")).join();
  };
  assertEquals([await look(), await look()], ["a", false]);
  writeFiles(tree, { a: "33\n" });
  assertEquals([await look(), await look()], ["a", false]);
  writeFiles(tree, { c: "new\n" });
  assertEquals(await look(), "a,c");
  writeFiles(p.workspace, { a: "mine\n" });
  assertEquals(await look(), "a!,c");
  await p.cell.apply("c");
  assertEquals([await look(), await look()], ["a!", false]);
});

test("revise keeps a file's mode, and refuses a link that leads out", async () => {
  await using p = await project({ a: "1\n" });
  writeFiles(p.root, { outside: "private\n" });
  await p.sh("chmod +x a; ln -s " + p.root + "/outside link", { allow: true });
  await p.cell.revise("a", () => Promise.resolve(encode("2\n")));
  assertEquals(await p.sh("test -x a && cat a"), "2\n");
  const error = await failure(() => p.cell.revise("link", () => assert(false)));
  assertIncludes(error.message, "leads out of the workspace");
});

test("a part that changed while the person was asked does not land", async () => {
  await using p = await project({ a: numbered(20) }, { approval: "operator" });
  await p.sh("sed -i 's/^line 1$/one/; s/^line 20$/twenty/' a");
  const applying = p.apply("all");
  const { id, parts } = await until(() => p.weir.approvals.list()[0]);
  await p.sh("sed -i s/one/other/ a");
  await p.weir.command(`/approve ${id} --only ${parts[0].id}`);
  assertEquals([(await applying).isError, p.read("a")], [true, numbered(20)]);
});
