// On a real disk that ignores case: a Mac's, or the one that `deno task test:folding` mounts.
import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { assertEquals } from "../../support/assert.js";
import { project } from "../../support/project.js";
import { foldingTest, isSameName } from "../../support/system.js";

/** Not every such disk can change a name's case in one step. */
const recase = (from, to) => `mv ${from} between; mv between ${to}`;

foldingTest("a change of case is a rename that lands and can be undone", async () => {
  await using p = await project({ "readme": "text\n", "src/a": "code\n" });
  const before = p.snapshot();
  await p.sh(`${recase("readme", "README")}; ${recase("src", "Src")}`);
  assertEquals(await p.changes(), ["1 rename README", "2 rename Src/a"]);
  await p.ok("sluice_apply", { selection: "all" });
  assertEquals(Object.keys(p.snapshot()), ["README", "Src", "Src/a"]);
  await p.ok("sluice_undo");
  assertEquals(p.snapshot(), before);
});

foldingTest("the person's change of case reaches the stage by a sync", async () => {
  await using p = await project({ "readme": "text\n", "src/a": "code\n", b: "1\n" });
  await p.sh("echo 2 > b");
  for (const [from, to] of [["readme", "README"], ["src", "Src"]]) {
    fs.renameSync(join(p.workspace, from), join(p.workspace, "between"));
    fs.renameSync(join(p.workspace, "between"), join(p.workspace, to));
  }
  await p.ok("sluice_sync");
  assertEquals(Object.keys(p.snapshot(await p.tree())), ["README", "Src", "Src/a", "b"]);
  assertEquals(await p.changes(), ["1 hunk b"]);
});

foldingTest(
  "a new file does not overwrite the person's, whose name differs in case or accents",
  async () => {
    for (
      const [ours, theirs] of [["NOTES", "notes"], ["caf\u00e9", "cafe\u0301"], ["D/a", "d/a"]]
    ) {
      if (!isSameName(ours, theirs)) continue;
      await using p = await project();
      await p.ok("sluice_write", { path: ours, content: "ours\n" });
      p.write({ [theirs]: "theirs\n" });
      assertEquals((await p.apply("all")).data.applied, [], ours);
      assertEquals(p.read(theirs), "theirs\n");
    }
  },
);

foldingTest("a file tool given another case changes the file, and does not rename it", async () => {
  await using p = await project({ "src/readme": "1\n" });
  await p.ok("sluice_write", { path: "SRC/README", content: "2\n" });
  assertEquals(await p.changes(), ["1 hunk src/readme"]);
});

foldingTest("the project's path in another case never reaches the real folder", async () => {
  await using p = await project({ a: "real\n" });
  await p.sh(`echo staged > ${join(p.root, "APP/a")}`);
  const command = `cd ${p.root} && echo x > APP/a`;
  await p.call("sluice_run", { command, allow: true }, { operator: true });
  assertEquals([p.read("a"), await p.sh("cat a")], ["real\n", "staged\n"]);
});

foldingTest("an ignore rule matches any case, as it does for git there", async () => {
  await using p = await project({ ".gitignore": ".env\n" }, { git: true });
  await p.sh("echo secret > .ENV");
  assertEquals([await p.sh("git status --short"), await p.changes()], ["", []]);
});
