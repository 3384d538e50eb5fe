// Part of `deno task test:install`: the npm package, installed outside the checkout and run by Node.
import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { join } from "../../core/std/path.ts";
import { assert, assertEquals } from "../support/assert.js";
import { weirCommand } from "../support/cli.js";
import { tempFolder, writeFiles } from "../support/folder.js";
import { commitAll, git } from "../support/project.js";
import { test } from "../support/testing.js";
import {
  assertLibraryJob,
  assertMainJob,
  assertServes,
  libraryProgram,
  userProject,
} from "./consumer.js";
import { attempt, freshEnvironment, manifest, ROOT, run } from "./programs.js";

const { name, exports, devDependencies } = manifest("package.json");
const env = freshEnvironment();
const npm = (cwd, ...args) => run(["npm", ...args, "--no-audit", "--no-fund"], { cwd, env });

/** A repository of the work tree as it is now, with nothing installed or built. */
function freshClone() {
  const folder = tempFolder();
  for (const path of git(ROOT, "ls-files", "-zco", "--exclude-standard").split("\0")) {
    if (path && fs.existsSync(join(ROOT, path))) {
      fs.cpSync(join(ROOT, path), join(folder.path, path));
    }
  }
  commitAll(folder.path);
  return folder;
}

const SOURCES = {
  "npm pack's tarball": async (clone) => {
    await npm(clone, "ci", "--ignore-scripts");
    await npm(clone, "pack");
    return join(clone, fs.readdirSync(clone).find((file) => file.endsWith(".tgz")));
  },
  "a git URL": (clone) => `git+${pathToFileURL(clone)}`,
};

const WRONG = `import { createWeir, sluice } from "${name}";
import { diffLines } from "${name}/diff";
const weir = await createWeir({ cells: [sluice({ workspace: "." })] });
await weir.call("sluice_run", { command: 1 });
weir.bus.on("sluice:aplied", () => {});
diffLines("a", "b");
`;

/** A worker's source is made from functions' text, which these flags change. */
async function assertBundles(cwd, program) {
  const esbuild = [join(cwd, "node_modules/.bin/esbuild"), program, "--bundle", "--format=esm"];
  esbuild.push("--platform=node", "--target=node20", "--keep-names", "--minify");
  using alone = tempFolder({ "bundle.mjs": await run(esbuild, { cwd, env }) });
  const bundle = join(alone.path, "bundle.mjs");
  await assertLibraryJob({}, ["node", bundle]);
  await assertLibraryJob({}, ["deno", "run", "--no-config", "-A", bundle]);
}

/** Each example must work when it is pasted into a file of a new project. */
async function assertExamplesRun(cwd) {
  const page = fs.readFileSync(join(ROOT, "docs/embedding.md"), "utf8");
  const examples = Array.from(page.matchAll(/^```js\b.*\n([^]*?)^```/gm), ([, code]) => code);
  assert(examples.length > 0);
  for (const example of examples) {
    writeFiles(cwd, { "example.mjs": example });
    using project = userProject({});
    await run(["node", join(cwd, "example.mjs")], project);
  }
}

for (const [source, specifierOf] of Object.entries(SOURCES)) {
  test(`from ${source}, Node gets the command, the server and the typed library`, async () => {
    using clone = freshClone();
    using user = tempFolder({ "package.json": '{ "type": "module" }' });
    const cwd = user.path;
    const tools = ["typescript", "@types/node", "esbuild", "zod"].map((tool) =>
      `${tool}@${devDependencies[tool]}`
    );
    await npm(cwd, "install", await specifierOf(clone.path), ...tools);

    const weir = [join(cwd, "node_modules/.bin/weir")];
    await assertMainJob({}, weir);
    await assertServes({}, weir);
    // A stage taken under one runtime opens under the other.
    await assertMainJob({}, weir, weirCommand());
    await assertMainJob({}, weirCommand(), weir);

    const imports = Object.keys(exports).map((path) => `import "${name}${path.slice(1)}";\n`);
    const program = libraryProgram(name);
    writeFiles(cwd, {
      "program.ts": program,
      "right.ts": imports.join("") + program,
      "wrong.ts": WRONG,
    });
    const tsc = [join(cwd, "node_modules/.bin/tsc"), "--strict", "--types", "node"];
    tsc.push("--module", "nodenext", "--target", "es2022");
    await run([...tsc, "right.ts"], { cwd, env });
    await assertLibraryJob({}, ["node", join(cwd, "right.js")]);
    await assertBundles(cwd, "program.ts");
    await assertExamplesRun(cwd);
    const { stdout } = await attempt([...tsc, "wrong.ts"], { cwd, env });
    assertEquals(stdout.match(/^\S+\(\d+/gm), ["wrong.ts(4", "wrong.ts(5", "wrong.ts(6"], stdout);
  });
}
