// What the first command in a project must tell the person.
import { assertIncludes } from "../../support/expect.js";
import { cliProject } from "../../support/cli.js";
import { test } from "../../support/testing.js";

for (const args of [["shell", "true"], ["run", "git push"], ["run", "true"]]) {
  test(`a file over max_file_mb is named when the first verb is "${args.join(" ")}"`, async () => {
    const files = { "large.bin": "x".repeat(5000) };
    await using project = cliProject(files, { sluice: { max_file_mb: 0.001 } });
    assertIncludes((await project.weir(args)).stderr, "large.bin");
  });
}
