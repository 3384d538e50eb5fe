// The `hide` setting.
import { assert, assertEquals, assertNotMatch } from "../../../support/assert.js";
import { testNeeding } from "../../../support/containers.js";
import { assertIncludes, failure } from "../../../support/expect.js";
import { test as anywhere } from "../../../support/testing.js";
import { project } from "../../../support/project.js";
import { MISSING, testWith, withHome } from "./staged.js";

const test = testNeeding(MISSING.bubblewrap);

const HOME = {
  ".ssh/id": "s3cret-ssh\n",
  ".aws/credentials": "s3cret-aws\n",
  ".npmrc": "; s3cret-npm\n",
  "private/diary": "s3cret-diary\n",
  "shortcut": { link: "private" },
  "open": "open\n",
};
const variables = {
  GH_TOKEN: "s3cret-gh",
  OTHER_TOKEN: "s3cret-other",
  MY_ONE: "s3cret-mine",
  PLAIN: "plain",
};
/** Everything that a script can find, without naming a store's client in the line. */
const files = {
  "look.sh": `cd; cat .ssh/id .aws/credentials .npmrc private/diary shortcut/diary open
    env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; true`,
};
const found = (output) => [...new Set(output.match(/(?<=s3cret-)[a-z]+/g))].sort();

test("nothing is hidden by default", async () => {
  await using weir = await withHome(HOME, { variables, files });
  const all = ["aws", "diary", "gh", "mine", "npm", "other", "ssh"];
  assertEquals(found(await weir.output("sh look.sh")), all);
});

test("hidden paths and variables are absent, whatever is allowed", async () => {
  const settings = {
    hide: ["secrets", "~/private", "$MY_*", "~/missing"],
    allow_paths: ["~/.aws"],
  };
  await using weir = await withHome(HOME, { variables, files, settings });
  for (const also of ["", "touch ~/new;", 'touch "$(echo /dev/null)";', "touch ~/private/new;"]) {
    const output = await weir.output(`${also} sh look.sh`, { allow: true });
    assertEquals(found(output), []);
    assertIncludes(output, "open\n");
    assertIncludes(output, "PLAIN=plain");
  }
});

test("a line that names a store's client gets that store, and no other", async () => {
  await using weir = await withHome(HOME, { variables, files, settings: { hide: ["secrets"] } });
  const seen = async (line) => found(await weir.output(`${line} >/dev/null 2>&1; sh look.sh`));
  assertEquals(await seen("echo git"), ["diary", "mine"]);
  assertEquals(await seen("timeout 9 git --version"), ["diary", "gh", "mine", "ssh"]);
  assertEquals(await seen("false && aws --version"), ["aws", "diary", "mine"]);
  assertEquals(await seen("false && npm --version"), ["diary", "mine", "npm"]);
});

test("an entry that the setting names itself is hidden from its client too", async () => {
  const settings = { hide: ["secrets", "~/.ssh", "$GH_TOKEN"] };
  await using weir = await withHome(HOME, { variables, files, settings });
  assertEquals(found(await weir.output("git --version; sh look.sh")), ["diary", "mine"]);
});

test("a hidden file of the project is empty for commands, and is no change", async () => {
  const settings = ({ workspace, root }) => ({ hide: [`${workspace}/key`, root] });
  await using weir = await withHome({}, { files: { key: "s3cret", a: "a" }, settings });
  assertEquals(await weir.output("cat key a"), "a");
  assertNotMatch((await weir.run(`cat ${weir.outside}/kept`)).data.output, /real/);
  assertEquals((await weir.cell.diff()).data.changes, []);
});

test("a hidden JSON file still parses, and holds nothing", async () => {
  const home = { ".docker/config.json": '{"auths": "s3cret"}' };
  await using weir = await withHome(home, { settings: { hide: ["secrets"] } });
  assertEquals(JSON.parse(await weir.output("cat ~/.docker/config.json")), {});
});

testWith("mvn", "a script can run Maven while its settings are hidden", async () => {
  const home = { ".m2/settings.xml": "<settings><!-- s3cret --></settings>" };
  const files = {
    "pom.xml": `<project><modelVersion>4.0.0</modelVersion>
      <groupId>a</groupId><artifactId>b</artifactId><version>1</version></project>`,
    "build.sh": 'cat ~/.m2/settings.xml && MAVEN_OPTS="-Duser.home=$HOME" mvn --offline validate',
  };
  await using weir = await withHome(home, { files, settings: { hide: ["secrets"] } });
  const output = await weir.output("sh build.sh");
  assertIncludes(output, "BUILD SUCCESS");
  assertNotMatch(output, /s3cret/);
});

anywhere("an isolation that cannot hide refuses the setting", async () => {
  for (const isolation of ["copy", "wslc"]) {
    const error = await failure(() => project({}, { isolation, hide: ["secrets"] }));
    assertIncludes(error.message, "cannot hide");
  }
  await using p = await project({});
  await p.sh("true");
  const later = await p.open({ isolation: "auto", hide: ["$TOKEN"] });
  const { isError, text } = await later.call("sluice_run", { command: "true" });
  assert(isError);
  assertIncludes(text, "cannot hide");
});

anywhere("an entry of no known kind is an error that names the kinds", async () => {
  const error = await failure(() => project({}, { isolation: "auto", hide: ["secret"] }));
  assertIncludes(error.message, '$NAME, or the word "secrets"');
});
