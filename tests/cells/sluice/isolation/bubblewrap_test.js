import { exec, execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { promisify } from "node:util";
import { quote } from "../../../../core/shell/quote.ts";
import { join } from "../../../../core/std/path.ts";
import { loadRuntime, rtkBackends } from "../../../../mod.ts";
import { assert, assertEquals, assertMatch, assertNotMatch } from "../../../support/assert.js";
import { testNeeding } from "../../../support/containers.js";
import { assertIncludes } from "../../../support/expect.js";
import { snapshot, tempFolder, writeFiles } from "../../../support/folder.js";
import { rtkStandIn } from "../../../support/rtk.js";
import { failing, MISSING, runtimeWith, serve, staged, testWith } from "./staged.js";

const test = testNeeding(MISSING.bubblewrap);
const runtime = await loadRuntime();
const read = (...path) => fs.readFileSync(join(...path), "utf8");

function fetchAsUser(command, cwd, variables) {
  return promisify(exec)(command, { cwd, env: { ...runtime.environment(), ...variables } });
}

test("auto is bubblewrap where it works, and a named one that does not is an error", async () => {
  await using working = await staged("auto");
  assertEquals((await working.run("true")).data.isolation, "bubblewrap");

  const content = "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n";
  using broken = tempFolder({ bwrap: { content, mode: 0o755 } });
  const runtime = runtimeWith({ PATH: `${broken.path}:/usr/bin:/bin` });
  await using fallen = await staged("auto", { runtime });
  assertEquals((await fallen.run("true")).data.isolation, "copy");
  await using named = await staged("bubblewrap", { runtime });
  const { isError, text } = await named.run("true");
  assert(isError);
  assertIncludes(text, "No permissions to create new namespace");
});

test("a command that has ended is never taken for a job", async () => {
  await using weir = await staged("bubblewrap");
  for (let round = 0; round < 30; round++) {
    assertEquals((await weir.run("true")).data.job, undefined);
  }
});

test("a command cannot undo a read-only mount, even as root", async () => {
  await using weir = await staged("bubblewrap");
  const mountPoint = `"$(findmnt -no TARGET -T ${quote(weir.outside)})"`;
  const { data } = await weir.script(`mount -o remount,bind,rw ${mountPoint}
    echo changed > ${quote(join(weir.outside, "kept"))}`);
  assertIncludes(data.output, "Read-only file system");
  assertEquals(read(weir.outside, "kept"), "real\n");
});

test("a refused write says why, and how to allow it", async () => {
  await using weir = await staged("bubblewrap");
  const { data } = await weir.script(`echo changed > ${quote(join(weir.outside, "kept"))}`);
  assertMatch(data.footer, /read-only.*outside\/kept.*allow_paths/);
  assertNotMatch((await weir.run("echo Read-only file system")).data.footer, /refused/);
});

test("the real /tmp is shown where a command names it, or a rewrite does", async () => {
  const folder = fs.mkdtempSync("/tmp/weir-test-");
  try {
    writeFiles(folder, { data: "real\n" });
    await using weir = await staged("bubblewrap");
    assertIncludes((await weir.script(`cat ${folder}/data`)).text, "its own /tmp");
    assertEquals(await weir.output(`cat ${folder}/data`), "real\n");
    assertEquals(await weir.output("sh script.sh"), "real\n");

    const cells = [rtkBackends({ binary: rtkStandIn(folder) })];
    await using compact = await staged("bubblewrap", { cells, files: { a: "a\n" } });
    assertEquals(await compact.output("grep . a"), "[compact]\na\n");

    fs.rmSync(folder, { recursive: true });
    assertEquals(await weir.output(`test -e ${folder} || echo gone`), "gone\n");
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
});

test("allow opens the outside paths that were found, for that call alone", async () => {
  await using weir = await staged("bubblewrap");
  writeFiles(weir.outside, { "edit": "a\n", "old/file": "", "into/there": "" });
  await weir.script(`cd ${quote(weir.outside)}; echo changed > kept; touch ../stray`);
  const line = `cd ${quote(weir.outside)} && echo made > new && sed -i s/a/b/ edit && rm -r old &&
    mkdir -p x/y && touch into/more && cd ${quote(weir.workspace)} && ! sh script.sh`;
  assertEquals((await weir.run(line)).data.error.kind, "held");
  await weir.output(line, { allow: true });
  assertEquals(Object.keys(snapshot(weir.outside)), [
    ...["edit", "into", "into/more", "into/there", "kept", "new", "x", "x/y"],
  ]);
  assertEquals([read(weir.outside, "edit"), read(weir.outside, "kept")], ["b\n", "real\n"]);
  assert((await weir.script(`touch ${quote(weir.outside)}/later`)).data.exitCode > 0);
});

test("a new name beside the workspace's parent does not open that parent", async () => {
  await using weir = await staged("bubblewrap");
  await weir.script("touch ../stray");
  await weir.output(`touch ${quote(join(weir.root, "new"))} && ! sh script.sh`, { allow: true });
  assertEquals(fs.readdirSync(join(weir.root, "deep")), ["my app"]);
  assert(fs.existsSync(join(weir.root, "new")));
});

test("a link in the stage is judged by where it leads", async () => {
  await using weir = await staged("bubblewrap");
  await weir.script(`ln -s ${quote(weir.outside)} out; ln -s ${quote(weir.workspace)} self`);
  await weir.output("echo fine > self/a.txt");
  assertEquals((await weir.run("echo changed > out/kept")).data.error.kind, "held");
  await weir.output("echo changed > out/kept", { allow: true });
  assertEquals(read(weir.outside, "kept"), "changed\n");
});

test("even a write to anywhere spares the workspace, its repository and Weir's home", async () => {
  await using weir = await staged("bubblewrap", { files: { "a.txt": "real\n" } });
  const top = join(weir.root, "deep");
  execFileSync("git", ["init", "-q", top]);
  const before = snapshot(top);
  const targets = ["outside/kept", "deep/my app/a.txt", "deep/.git/HEAD", "home/config.jsonc"];
  const content = targets.map((path) => `${join(weir.root, path)}\n`).join("");
  await weir.call("sluice_write", { path: "targets", content });
  await weir.run('while read -r file; do echo changed > "$file"; done < targets', { allow: true });
  assertEquals(read(weir.outside, "kept"), "changed\n");
  assertEquals(snapshot(top), before);
  assert(!fs.existsSync(join(weir.home, "config.jsonc")));
});

test("a missing folder in allow_paths can be written", async () => {
  const settings = ({ outside }) => ({ allow_paths: [join(outside, "new/cache")] });
  await using weir = await staged("bubblewrap", { settings });
  await weir.output(`echo kept > ${quote(join(weir.outside, "new/cache/a"))}`);
  assertEquals(read(weir.outside, "new/cache/a"), "kept\n");
});

testWith(
  "npm",
  "an allowed npm install keeps the sandbox, and a global one may write",
  async () => {
    using prefix = tempFolder();
    const files = ({ outside }) => ({
      "package.json": JSON.stringify({
        scripts: { postinstall: `echo changed > ${outside}/kept; true` },
        dependencies: { tool: "file:tool" },
      }),
      "tool/package.json": '{ "name": "tool", "version": "1.0.0" }',
    });
    const runtime = runtimeWith({ npm_config_prefix: prefix.path, npm_config_offline: "true" });
    await using weir = await staged("bubblewrap", { files, runtime });
    assertIncludes(await weir.output("npm install", { allow: true }), "Read-only file system");
    assertEquals(read(weir.outside, "kept"), "real\n");
    await weir.output("npm pack ./tool && npm install --global tool-1.0.0.tgz", { allow: true });
    assert(fs.existsSync(join(prefix.path, "lib/node_modules/tool/package.json")));
  },
);

for (const hasOverlay of [true, false]) {
  const how = hasOverlay ? "with an overlay" : "with none";

  testWith(
    "cargo",
    `cargo builds offline from the user's registry, and leaves it as it was, ${how}`,
    async () => {
      using user = tempFolder({
        "dep-1.0.0/Cargo.toml": '[package]\nname = "dep"\nversion = "1.0.0"\n',
        "dep-1.0.0/src/lib.rs": "pub const N: u8 = 7;",
      });
      const crate = execFileSync("tar", ["-cz", "dep-1.0.0"], { cwd: user.path });
      const cksum = createHash("sha256").update(crate).digest("hex");
      const entry = JSON.stringify({ name: "dep", vers: "1.0.0", deps: [], features: {}, cksum });
      const variables = { CARGO_HOME: join(user.path, "cargo"), no_proxy: "127.0.0.1" };
      const files = {
        "Cargo.toml":
          '[package]\nname = "app"\nedition = "2021"\n[dependencies]\ndep = { version = "1", registry = "own" }\n',
        "src/main.rs": 'fn main() { println!("{}", dep::N) }',
      };
      using broken = hasOverlay ? undefined : failing("mount", "no overlay");
      const runtime = runtimeWith({ ...variables, ...broken?.env });
      await using weir = await staged("bubblewrap", { files, runtime });
      {
        await using registry = await serve((url) => ({
          "/config.json": JSON.stringify({ dl: `${url}/crates` }),
          "/3/d/dep": entry,
          "/crates/dep/1.0.0/download": crate,
        }));
        const config = `[registries.own]\nindex = "sparse+${registry.url}/"\n`;
        writeFiles(variables.CARGO_HOME, { "config.toml": config });
        await fetchAsUser("cargo fetch", weir.workspace, variables);
      }
      const before = snapshot(user.path);
      assertEquals(await weir.output("cargo run --quiet --offline"), "7\n");
      assertEquals(snapshot(user.path), before);
    },
  );

  testWith(
    "go",
    `go builds offline from the user's modules, and leaves them as they were, ${how}`,
    async () => {
      const module = "example.com/dep@v1.0.0";
      using user = tempFolder({
        [`${module}/go.mod`]: "module example.com/dep\n",
        [`${module}/dep.go`]: "package dep\nconst N = 7\n",
        "proxy/example.com/dep/@v/v1.0.0.mod": "module example.com/dep\n",
        "proxy/example.com/dep/@v/v1.0.0.info": '{"Version":"v1.0.0"}',
      });
      const zip =
        `git init -q && git add . && git archive --prefix=${module}/ -o "$0" $(git write-tree)`;
      execFileSync("sh", ["-c", zip, join(user.path, "proxy/example.com/dep/@v/v1.0.0.zip")], {
        cwd: join(user.path, module),
      });
      const variables = {
        GOPATH: join(user.path, "go"),
        GOPROXY: "off",
        GOSUMDB: "off",
        GOFLAGS: "-modcacherw",
      };
      const files = {
        "go.mod": "module app\ngo 1.18\nrequire example.com/dep v1.0.0\n",
        "main.go": 'package main\nimport "example.com/dep"\nfunc main() { println(dep.N) }\n',
      };
      using broken = hasOverlay ? undefined : failing("mount", "no overlay");
      const runtime = runtimeWith({ ...variables, ...broken?.env });
      await using weir = await staged("bubblewrap", { files, runtime });
      await fetchAsUser("go mod tidy", weir.workspace, {
        ...variables,
        GOPROXY: `file://${user.path}/proxy`,
      });
      const before = snapshot(user.path);
      assertEquals(await weir.output("go run ."), "7\n");
      assertEquals(snapshot(user.path), before);
    },
  );
}
