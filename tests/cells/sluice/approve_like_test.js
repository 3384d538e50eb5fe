// Approving a held command and its like. Every push goes to a repository in the test's own folder.
import { join } from "../../../core/std/path.ts";
import { assert, assertEquals } from "../../support/assert.js";
import { cliProject } from "../../support/cli.js";
import { assertIncludes, until } from "../../support/expect.js";
import { connect, PROTOCOLS } from "../../support/mcp.js";
import { commitAll, git, project } from "../../support/project.js";
import { test } from "../../support/testing.js";

function addRemote({ root, workspace }) {
  commitAll(workspace);
  git(root, "init", "-q", "--bare", "remote");
  git(workspace, "remote", "add", "origin", join(root, "remote"));
}

test("a like covers the same program and verb in that session, and never a forced push", async () => {
  await using p = await project({ a: "" }, { approval: "operator", prepare: addRemote });
  /** Returns the `like` of the request, "once" if it has none, or "unasked". */
  async function asked(command, session = "agent", answer = true) {
    let like = "unasked";
    const approve = (request) => (like = request.like ?? "once", answer);
    await p.ok("sluice_run", { command, allow: true }, { session, approve });
    return like;
  }
  const push = ["git push (publish)"];
  assertEquals(await asked("git push origin main"), push);
  assertEquals(await asked("git push origin main", "agent", "like"), push);
  assertEquals(await asked("git push origin main:other"), "unasked");
  assertEquals(await asked("git push origin main", "another agent"), push);
  for (const forced of ["--force origin main", "origin +main", "origin :other"]) {
    assertEquals(await asked(`git push ${forced}`, "agent", "like"), "once");
  }
  assertEquals((await asked(`git push origin main; touch ${p.root}/new`)).length, 2);
  const { data } = await p.call("sluice_run", { command: "git push" }, { session: "agent" });
  assertEquals(data.error.kind, "held");
});

test("/approve --like is refused for a request that always asks, which goes on waiting", async () => {
  await using p = await project({ a: "" }, { approval: "operator", prepare: addRemote });
  const run = (command) => p.call("sluice_run", { command, allow: true });
  const waiting = () => until(async () => (await p.weir.command("/approve")).data.requests[0]?.id);

  const forced = run("git push -f origin main");
  assertIncludes((await p.weir.command(`/approve ${await waiting()} --like`)).text, "always asks");
  await p.weir.command(`/approve ${await waiting()} --deny`);
  assert((await forced).isError);

  const plain = run("git push origin main");
  assertIncludes((await p.weir.command(`/approve ${await waiting()} --like`)).text, "git push");
  assertEquals([(await plain).data.exitCode, (await run("git push origin main")).data.exitCode], [
    0,
    0,
  ]);
});

for (const protocol of Object.keys(PROTOCOLS)) {
  test(`a form grants a like until the connection ends, on protocol ${protocol}`, async () => {
    await using project = cliProject({ a: "" });
    addRemote(project);
    const forms = [];
    const elicit = ({ requestedSchema }) => {
      forms.push(requestedSchema.properties.like.title);
      return { action: "accept", content: { approve: true, like: true } };
    };
    for (const connections of [1, 2]) {
      await using agent = await connect(project, {
        protocol,
        elicit,
        args: ["--approval", "operator"],
      });
      for (const branch of ["one", "two"]) {
        const command = `git push origin main:${branch}`;
        assertIncludes((await agent.call("sluice_run", { command, allow: true })).text, "[exit 0");
      }
      assertEquals(forms.length, connections);
    }
    assertIncludes(forms[0], "git push");
  });
}
