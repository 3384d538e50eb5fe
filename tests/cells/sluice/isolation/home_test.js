// The copy-on-write home, and the programs that need it.
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import process from "node:process";
import { quote } from "../../../../core/shell/quote.ts";
import { join } from "../../../../core/std/path.ts";
import { assert, assertEquals, assertMatch } from "../../../support/assert.js";
import { cliProject, weirCommand } from "../../../support/cli.js";
import { testNeeding } from "../../../support/containers.js";
import { assertIncludes } from "../../../support/expect.js";
import { snapshot, tempFolder, writeFiles } from "../../../support/folder.js";
import { commitAll } from "../../../support/project.js";
import { MISSING, testWith, withHome } from "./staged.js";

const test = testNeeding(MISSING.bubblewrap);
const read = (...path) => fs.readFileSync(join(...path), "utf8");

test("a script reads and writes the home, and the real one never changes", async () => {
  await using weir = await withHome({ ".tool/installed": "real\n", ".rc": "a\n", "notes": "" });
  const before = snapshot(weir.user);
  const { data } = await weir.script(`set -e; cd; cat .tool/installed
    echo more >> .tool/installed; mkdir -p .new/deep; echo new > .new/deep/file
    sed -i s/a/b/ .rc; rm notes`);
  assertEquals([data.exitCode, data.output], [0, "real\n"]);
  const seen = await weir.output("cd; cat .tool/installed .new/deep/file .rc; ls");
  assertEquals(seen, "real\nmore\nnew\nb\n");
  assertEquals(snapshot(weir.user), before);

  await weir.call("sluice_discard");
  assertEquals(await weir.output("cd; cat .tool/installed .rc; ls"), "real\na\nnotes\n");
});

test("status says what was written in the home, and that it will not land", async () => {
  await using weir = await withHome({ ".cache/old": "", ".many/old": "", ".rc": "", ".same": "" });
  await weir.script(
    "cd; cat .same; mkdir .new; touch .new/a .cache/a .rc .many/1 .many/2 .many/3 .many/4",
  );
  const { text, data } = await weir.cell.status();
  const written = [".cache/a", ".many", ".new", ".rc"].map((path) => join(weir.user, path));
  assertEquals([data.written, data.missing], [written, []]);
  assertMatch(text, /Home: .*\.cache\/a.*will not land/);
});

test("what the person changes in the real home is seen by the next command", async () => {
  await using weir = await withHome({ ".config/a": "one\n" });
  assertEquals(await weir.output("cat ~/.config/a; ! test -e ~/.config/b"), "one\n");
  writeFiles(weir.user, { ".config/saved": "two\n", ".config/b": "new\n" });
  fs.renameSync(join(weir.user, ".config/saved"), join(weir.user, ".config/a"));
  assertEquals(await weir.output("cat ~/.config/a ~/.config/b"), "two\nnew\n");
});

test("a slow refresh is waited for, and a credential that is new stays whole", async () => {
  const mount = execFileSync("sh", ["-c", "command -v mount"], { encoding: "utf8" }).trim();
  const content = `#!/bin/sh\nsleep 0.2; exec ${mount} "$@"\n`;
  using slow = tempFolder({ mount: { content, mode: 0o755 } });
  await using weir = await withHome({}, {
    variables: { PATH: `${slow.path}:${process.env.PATH}` },
    settings: { hide: ["secrets"] },
  });
  await weir.output("! test -e ~/new && ! test -e ~/.npmrc");
  writeFiles(weir.user, { new: "new\n" });
  assertEquals(await weir.output("cat ~/new; ! test -e ~/.npmrc"), "new\n");
  writeFiles(weir.user, { ".npmrc": "token\n" });
  assertEquals(await weir.output("cat ~/.npmrc"), "");
  assertEquals(await weir.output("false && npm -v; cat ~/.npmrc"), "token\n");
});

test("a plain write to the home is held, and allowing it reaches the real file", async () => {
  await using weir = await withHome({ ".rc": "real\n", ".cache/old": "", ".other": "real\n" });
  await weir.script("echo staged | tee ~/.rc ~/.other > ~/.cache/new");
  const line = "echo allowed >> ~/.rc && sh script.sh";
  await weir.call("sluice_write", { path: "script.sh", content: "cd; touch .cache/more .other" });
  assertEquals((await weir.run(line)).data.error.kind, "held");
  await weir.output(line, { allow: true });
  assertEquals([read(weir.user, ".rc"), read(weir.user, ".other")], ["real\nallowed\n", "real\n"]);
  assertEquals(fs.readdirSync(join(weir.user, ".cache")), ["old"]);
  assertEquals(await weir.output("cd; cat .rc; ls .cache"), "real\nallowed\nmore\nnew\nold\n");
});

test("a home that holds the project and Weir's home shows neither as it really is", async () => {
  await using project = cliProject({ a: "real\n", "go.sh": "echo new > ~/b; cd ~; ls -A home" }, {
    sluice: { isolation: "bubblewrap" },
  });
  const env = { HOME: project.root };
  const { stdout } = await project.weir(["run", "echo staged > ~/project/a; sh go.sh"], { env });
  assert(!stdout.includes("config.jsonc"), stdout);
  assertEquals((await project.weir(["run", "cat a ~/b"], { env })).stdout, "staged\nnew\n");
  assertEquals([project.read("a"), project.has("../b")], ["real\n", false]);
});

test("folders that a variable or a link has moved out of the home take writes too", async () => {
  using moved = tempFolder({ "odd, name:é/a": "", "cache/a": "" });
  const [tool, cache] = ["odd, name", "cache"].map((name) => join(moved.path, name));
  fs.renameSync(`${tool}:é`, tool);
  await using weir = await withHome({ ".cache": { link: cache } }, {
    variables: { TOOL_HOME: tool },
  });
  const before = snapshot(moved.path);
  const { data } = await weir.script('touch "$TOOL_HOME/b" ~/.cache/b; ls "$TOOL_HOME" ~/.cache/');
  assertEquals(data.output.match(/^[ab]$/gm), ["a", "b", "a", "b"]);
  assertEquals(snapshot(moved.path), before);
});

test("a home with a mount inside it takes writes, in that mount too", async () => {
  const script = `set -e; cd; cat .rc .cache/volume/a .tool/a; wc -c < large
    for file in .rc .cache/volume/a .cache/new .tool/a .new; do echo staged > $file; done`;
  await using project = cliProject({ "go.sh": script }, { sluice: { isolation: "bubblewrap" } });
  using volume = tempFolder({ a: "volume\n" });
  using home = tempFolder({
    ".rc": "rc\n",
    ".cache/volume": null,
    ".tool/a": "tool\n",
    "large": "x".repeat(2_000_000),
  });
  const before = [snapshot(home.path), snapshot(volume.path)];
  const mount = ["--dev-bind", "/", "/", "--bind", volume.path, join(home.path, ".cache/volume")];
  const run = (line) =>
    project.launch(["bwrap", ...mount, ...weirCommand(), "run", line], { env: { HOME: home.path } })
      .ended;
  assertEquals(await run("sh go.sh"), {
    status: 0,
    stdout: "rc\nvolume\ntool\n2000000\n",
    stderr: "",
  });
  assertEquals((await run("cd; cat .rc .cache/volume/a .new")).stdout, "staged\n".repeat(3));
  assertEquals([snapshot(home.path), snapshot(volume.path)], before);
});

testWith("curl", "a daemon's socket in the home can be reached", async () => {
  await using weir = await withHome({ ".daemon": null });
  const socket = join(weir.user, ".daemon/socket");
  const server = createServer((_, response) => response.setHeader("connection", "close").end("hi"));
  await once(server.listen(socket), "listening");
  try {
    const line = "curl -sS --noproxy '*' --unix-socket ~/.daemon/socket http://localhost/";
    assertEquals(await weir.output(line), "hi");
  } finally {
    await new Promise((resolve) => server.close(resolve));
  }
});

testWith("gpg", "a commit is signed, though no gpg-agent was running", async () => {
  await using weir = await withHome({}, { files: { a: "" } });
  const env = { ...process.env, HOME: weir.user };
  const key = ["--quick-generate-key", "Test <test@example.com>", "ed25519"];
  execFileSync("gpg", ["--batch", "--passphrase", "", ...key], { env, stdio: "ignore" });
  execFileSync("gpgconf", ["--kill", "all"], { env });
  commitAll(weir.workspace);
  const line = "git commit -q -S --allow-empty -m signed && git log -1 --format=%G? 2>/dev/null";
  assertEquals(await weir.output(line), "G\n");
});

testWith("ssh", "ssh accepts a configuration that includes a file of root's", async () => {
  // ssh checks who owns a file before it reads it, so any file of root's with no settings will do.
  const owned = ["/etc/environment", "/etc/fstab", "/etc/motd"].find((path) =>
    spawnSync("ssh", ["-G", "-F", path, "example"]).status === 0
  );
  const config = `Include ${owned}\nHost example\n  Port 2222\n`;
  await using weir = await withHome({ ".ssh/config": { content: config, mode: 0o600 } });
  assertMatch(await weir.output("ssh -G -F ~/.ssh/config example"), /^port 2222$/m);
});

test("a variable whose name is no identifier reaches the command", async () => {
  await using weir = await withHome({}, { variables: { "npm_config_@a:registry": "kept" } });
  assertIncludes(await weir.output(`printenv ${quote("npm_config_@a:registry")}`), "kept");
});
