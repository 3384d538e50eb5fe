// `diff --patch` against `git apply`, in repositories that name or convert files in their own way.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { assertEquals, assertMatch } from "../../support/assert.js";
import { failure, testUnless } from "../../support/expect.js";
import { snapshot } from "../../support/folder.js";
import { git, project } from "../../support/project.js";
import { test } from "../../support/testing.js";

const lfsTest = testUnless(spawnSync("git", ["lfs", "version"]).status !== 0 && "needs git-lfs");

/** A project whose repository is made by these git commands, before its files are added. */
function repository(files, ...commands) {
  return project(files, {
    prepare({ workspace }) {
      for (const args of [...commands, ["add", "-A"]]) git(workspace, ...args);
    },
  });
}

/** Applies the patch with git, and checks that the real folder then equals the stage. */
async function assertApplies(p) {
  const input = await p.cell.patch();
  execFileSync("git", ["apply"], { cwd: p.workspace, input, stdio: "pipe" });
  const contents = (root) => snapshot(root, (path) => path === ".git");
  assertEquals(contents(p.workspace), contents((await p.cell.status()).data.tree));
}

const EDITS = String.raw`printf '\0new' > edited.bin; rm gone.bin; printf '\0' > new.bin`;
const BINARIES = { "edited.bin": "\0old", "gone.bin": "\0gone" };

test("binary files are patched in a SHA-256 repository", async () => {
  await using p = await repository({ ...BINARIES, a: "1\n" }, ["init", "--object-format=sha256"]);
  await p.sh(`${EDITS}; echo 2 > a`);
  await assertApplies(p);
});

for (const format of ["sha1", "sha256"]) {
  lfsTest(`files in Git LFS are patched, in a repository of ${format}`, async () => {
    const files = {
      ...BINARIES,
      ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n",
      "text.bin": "one\ntwo\n",
      "empty.bin": "",
      "moved.bin": "\0moved",
      "absent.bin": `version https://git-lfs.github.com/spec/v1\noid sha256:${
        "0".repeat(64)
      }\nsize 5\n`,
    };
    const init = ["init", `--object-format=${format}`];
    await using p = await repository(files, init, ["lfs", "install", "--local", "--skip-repo"]);
    await p.sh(
      `${EDITS}; for a in text empty absent; do echo 3 > $a.bin; done; mv moved.bin to.bin`,
    );
    await assertApplies(p);
  });
}

test("files with CRLF are patched where git converts line endings", async () => {
  const files = {
    ".gitattributes": "*.bat text eol=crlf\n",
    "a.bat": "1\r\n2\r\n",
    "b.bat": "1\r\n",
  };
  await using p = await repository(files, ["init"]);
  await p.sh(String.raw`printf '3\r\n' | tee -a a.bat > c.bat; rm b.bat`);
  await assertApplies(p);
});

test("a file that git converts in another way is named, and no filter is run", async () => {
  const files = {
    ".gitattributes":
      "a filter=mine\nb ident\nc ident\nd working-tree-encoding=latin1\ne filter=none\n",
    ...{ a: "1\n", b: "$Id: 1 $\n", c: "1\n", d: "1\n", e: "1\n" },
  };
  await using p = await repository(files, ["init"]);
  git(p.workspace, "config", "filter.mine.clean", "touch ran; cat");
  await p.sh("echo 2 | tee -a a b c d e");
  const { kind, message } = await failure(() => p.cell.patch());
  assertEquals([kind, fs.existsSync(join(p.workspace, "ran"))], ["refused", false]);
  assertMatch(message, /converts a \(filter=mine\), b \(ident\), d \(working-tree-encoding\) by/);
  const input = await p.cell.patch({ paths: ["c", "e"] });
  execFileSync("git", ["apply"], { cwd: p.workspace, input });
  assertEquals([p.read("c"), p.read("e")], ["1\n2\n", "1\n2\n"]);
});
