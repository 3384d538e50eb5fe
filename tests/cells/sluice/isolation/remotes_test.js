// Pushes to a repository on this machine, under bubblewrap.
import { join } from "../../../../core/std/path.ts";
import { assert, assertEquals } from "../../../support/assert.js";
import { testNeeding } from "../../../support/containers.js";
import { assertIncludes } from "../../../support/expect.js";
import { commitAll, git } from "../../../support/project.js";
import { MISSING, withHome } from "./staged.js";

const test = testNeeding(MISSING.bubblewrap);

/** A project in git, with an empty repository in the home and another outside it. */
async function withRepositories() {
  const weir = await withHome({}, { files: { a: "1\n" } });
  git(weir.workspace, "init", "-q");
  commitAll(weir.workspace);
  const [inHome, outside] = [weir.user, weir.outside].map((folder) => {
    git(folder, "init", "-q", "--bare", "remote.git");
    return join(folder, "remote.git");
  });
  return Object.assign(weir, { inHome, outside });
}

const branches = (repository) => git(repository, "for-each-ref", "--format=%(refname:short)");

test("an allowed push reaches the project's own remote, however its path is spelled", async () => {
  await using weir = await withRepositories();
  git(weir.workspace, "remote", "add", "origin", `file://${weir.inHome}`);
  git(weir.workspace, "remote", "add", "other", "../../outside/remote");
  for (const [remote, path] of [["origin", weir.inHome], ["other", weir.outside]]) {
    assertEquals(await weir.output(`git ls-remote ${remote}`), "");
    const line = `git push ${remote} HEAD:refs/heads/work`;
    assertEquals((await weir.run(line)).data.error.kind, "held");
    const { text, data } = await weir.run(line, { allow: true });
    assertEquals([data.exitCode, branches(path)], [0, "work\n"], text);
    assert(!text.includes("allow_paths"), text);
    assertIncludes(await weir.output(`git ls-remote ${remote}`), "refs/heads/work");
  }
});

test("a remote that only the stage knows is not opened, and the result says so", async () => {
  await using weir = await withRepositories();
  const said = [[weir.inHome, "does not reach the real repository"], [weir.outside, "read-only"]];
  for (const [path, words] of said) {
    await weir.output(`git config remote.own.url ${path}`);
    const { text } = await weir.run("git push own HEAD:refs/heads/work", { allow: true });
    assertIncludes(text, words);
    assertEquals(branches(path), "");
  }
});

test("a push that a script makes says that it stayed in the stage", async () => {
  await using weir = await withRepositories();
  git(weir.workspace, "remote", "add", "origin", weir.inHome);
  const { text } = await weir.script("git push origin HEAD:refs/heads/work");
  assertIncludes(text, "does not reach the real repository");
  assertEquals(branches(weir.inHome), "");
});
