// Part of `deno task test:install`: Weir under Deno, from a checkout and as JSR would serve it.
import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { join } from "../../core/std/path.ts";
import { copyPackage } from "../../scripts/publish_jsr.ts";
import { assertEquals } from "../support/assert.js";
import { tempFolder } from "../support/folder.js";
import { test } from "../support/testing.js";
import { assertLibraryJob, assertMainJob, assertServes, libraryProgram } from "./consumer.js";
import { freshEnvironment, manifest, ROOT, run } from "./programs.js";
import { startRegistry } from "./registry.js";

const CONFIG = join(ROOT, "deno.json");
const PACKAGE = manifest("deno.json");
const FLAGS = ["--quiet", "-RWE", "--allow-run"];

async function assertInstalls(variables, ...source) {
  using root = tempFolder();
  const install = ["deno", "install", "--global", "--root", root.path, "--name", "weir"];
  await run([...install, ...FLAGS, ...source], {
    cwd: root.path,
    env: freshEnvironment(variables),
  });
  await assertMainJob(variables, [join(root.path, "bin/weir")]);
  await assertServes(variables, [join(root.path, "bin/weir")]);
}

test("deno.json and package.json list the same entry points and dependencies", () => {
  const { exports, dependencies } = manifest("package.json");
  const mapped = (object, change) =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
  assertEquals(exports, mapped(PACKAGE.exports, (file) => `./dist${file.slice(1, -3)}.js`));
  // Deno reads no package.json of a linked checkout, so its own file lists them too.
  assertEquals(PACKAGE.imports, mapped(dependencies, (range, name) => `npm:${name}@${range}`));
});

test("the weir task works on the folder that the user is in", async () => {
  await assertMainJob({}, ["deno", "task", "--config", CONFIG, "weir"]);
});

test("deno install makes a command from a checkout's bundle", async () => {
  await run(["deno", "task", "bundle"], { cwd: ROOT, env: freshEnvironment() });
  await assertInstalls({}, "--unstable-lazy-dynamic-imports", join(ROOT, "bundle/main.js"));
});

test("deno install makes a command from a checkout's source", () =>
  assertInstalls(
    {},
    "--unstable-lazy-dynamic-imports",
    "--config",
    CONFIG,
    join(ROOT, "hosts/cli/main.ts"),
  ));

test("a program outside a checkout uses it as a linked package", async () => {
  using user = tempFolder({
    "deno.json": JSON.stringify({ links: [ROOT] }),
    "program.ts": libraryProgram(`jsr:${PACKAGE.name}`),
  });
  await using registry = await startRegistry(PACKAGE);
  const program = ["deno", "run", "--check", ...FLAGS, join(user.path, "program.ts")];
  await assertLibraryJob({ JSR_URL: registry.url }, program);
});

test("what deno publish uploads works over HTTP, as a library and as a command", async () => {
  await using registry = await startRegistry(PACKAGE);
  const { name, version } = PACKAGE;
  const publish = ["deno", "publish", "--allow-dirty", "--no-provenance", "--token", "stand-in"];
  await run(publish, { cwd: ROOT, env: freshEnvironment({ JSR_URL: registry.url }) });
  assertEquals(registry.files().filter((path) => /^(tests|\.)|assembly/.test(path)), []);

  using user = tempFolder({
    "jsr.ts": libraryProgram(`jsr:${name}@${version}`),
    "http.ts": libraryProgram(`${registry.url}${name}/${version}/mod.ts`),
  });
  const variables = { JSR_URL: registry.url, DENO_DIR: join(user.path, "cache") };
  const deno = ["deno", "run", ...FLAGS, `--allow-import=${new URL(registry.url).host}`];
  await assertLibraryJob(variables, [...deno, "--check", join(user.path, "jsr.ts")]);
  await assertLibraryJob(variables, [...deno, join(user.path, "http.ts")]);
  await assertInstalls(variables, `jsr:${name}@${version}/cli`);
});

test("the import map of test:std puts @std in the place of all four files, and breaks nothing else", async () => {
  // The stand-in has no @std, so those four are all that must fail to load.
  await using registry = await startRegistry(PACKAGE);
  const tests = fs.readdirSync(join(ROOT, "tests"), { recursive: true })
    .filter((path) => path.endsWith("_test.js"))
    .map((path) => `import "${pathToFileURL(join(ROOT, "tests", path))}";\n`);
  using folder = tempFolder({ "all.js": tests.join("") });
  const [, map] = /--import-map (\S+)/.exec(PACKAGE.tasks["test:std"]);
  const info = ["deno", "info", "--json", "--no-lock", "--config", CONFIG, "--import-map", map];
  const { modules } = JSON.parse(
    await run([...info, join(folder.path, "all.js")], {
      cwd: ROOT,
      env: freshEnvironment({ JSR_URL: registry.url }),
    }),
  );
  const names = (list) =>
    list.map(({ specifier }) => specifier.replace(pathToFileURL(ROOT), "")).sort();
  assertEquals(
    names(modules).filter((name) => /^(\w+\/std\/|tests\/support\/(assert|testing)\.)/.test(name)),
    ["assert.js", "jsonc.ts", "path.ts", "testing.js"].map((name) => `tests/std/${name}`),
  );
  assertEquals(
    names(modules.filter(({ error }) => error)),
    ["assert@1", "jsonc@1", "path@1", "testing@1/bdd"].map((name) => `jsr:@std/${name}`),
  );
});

test("the package for JSR takes paths and JSONC from @std", async () => {
  await using registry = await startRegistry(PACKAGE);
  using folder = tempFolder();
  copyPackage(folder.path);
  const env = freshEnvironment({ JSR_URL: registry.url });
  const info = await run(["deno", "info", "--json", "mod.ts"], { cwd: folder.path, env });
  const { modules } = JSON.parse(info);
  // The stand-in has no @std, so those two are all that must fail to load.
  const missing = modules.filter(({ error }) => error).map(({ specifier }) => specifier);
  assertEquals(missing.sort(), ["jsr:@std/jsonc@1", "jsr:@std/path@1"]);
  assertEquals(modules.filter(({ specifier }) => specifier === "node:path"), []);
});
