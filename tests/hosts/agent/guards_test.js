import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { join } from "../../../core/std/path.ts";
import { refusalFor } from "../../../hosts/agent/file_tools.ts";
import { findHost } from "../../../hosts/agent/hosts/mod.ts";
import { describeFindings } from "../../../hosts/agent/lines.ts";
import { proofCommand, requireProof } from "../../../hosts/agent/proof.ts";
import { findUnreviewed } from "../../../hosts/agent/unreviewed.ts";
import { assertEquals } from "../../support/assert.js";
import { cliProject } from "../../support/cli.js";
import { assertIncludes, failure } from "../../support/expect.js";
import { test } from "../../support/testing.js";
import { launchOn, runtime } from "./launch.js";

const hostOf = (name) => findHost(name)[1];

test("weir agent names a wrong host, flag or missing program, and makes no stage", async () => {
  await using project = cliProject();
  for (
    const [args, status, said] of [
      [["claud"], 2, 'Did you mean "claude"?'],
      [["claude", "-p", "it's"], 2, "weir agent claude -- -p 'it'\\''s'"],
      [["claude", "--", "--safe-mode"], 125, '"--safe-mode" would switch Weir off'],
      [["codex", "--", "exec", "--ignore-rules"], 125, '"--ignore-rules"'],
      [["gemini", "--", "--extensions=none"], 125, '"--extensions"'],
      [["opencode", "--", "--pure"], 125, '"--pure"'],
      [["pi"], 125, "pi is not on PATH"],
    ]
  ) {
    const ended = await project.weir(["agent", ...args], { env: { PATH: project.root } });
    assertEquals(ended.status, status, ended.stderr);
    assertIncludes(ended.stderr, said);
  }
  assertEquals((await project.json(["stages"])).stages, []);
});

test("a setting that would switch Weir off is named, however the file was saved", () => {
  for (
    const [host, path, text, named] of [
      [
        "claude",
        "project/.claude/settings.local.json",
        '\uFEFF{\r\n// x\r\n"disableAllHooks":true,}',
        "disableAllHooks",
      ],
      [
        "claude",
        "tree/.claude/settings.json",
        '{"env":{"CLAUDE_CODE_SIMPLE":"1"}}',
        "CLAUDE_CODE_SIMPLE",
      ],
      [
        "codex",
        "project/.codex/config.toml",
        "[features]\r\n  hooks=false # x\r\n",
        "hooks = false",
      ],
      [
        "gemini",
        "project/.gemini/settings.json",
        '{"hooksConfig":{"enabled":false}}',
        "hooksConfig.enabled",
      ],
      ["opencode", "project/opencode.jsonc", '{"server":{"port":4096}}', "server"],
      ["gemini", "home/.gemini/settings.json", '{"tools":{"sandbox":"docker"}}', "tools.sandbox"],
    ]
  ) {
    using launch = launchOn({ [path]: text });
    assertIncludes(hostOf(host).obstacle(launch), named);
    fs.writeFileSync(join(launch.root, path), "{}");
    assertEquals(hostOf(host).obstacle(launch), undefined);
  }
});

test("settings that only the stage has are found, and a link to some is refused", async () => {
  using launch = launchOn({
    "project/.pi/extensions/same.js": "a",
    "tree/.pi/extensions/same.js": "a",
    "tree/.pi/extensions/deep/new.js": "b",
    "project/.pi/settings.json": "{}",
    "tree/.pi/settings.json": '{"packages":["x"]}',
    "tree/.claude/settings.local.json": '{"permissions":{"allow":["Bash(ls)"]}}',
    "tree/src/.mcp.json": '{"mcpServers":{}}',
    "tree/elsewhere/config.toml": "",
    "tree/.codex": { link: "elsewhere" },
  });
  assertEquals(findUnreviewed(hostOf("pi"), launch), [
    ".pi/settings.json",
    ".pi/extensions/deep/new.js",
  ]);
  assertEquals(findUnreviewed(hostOf("claude"), launch), []);
  const inSrc = { ...launch, cwd: join(launch.workspace, "src") };
  assertEquals(findUnreviewed(hostOf("claude"), inSrc), ["src/.mcp.json"]);
  assertEquals((await failure(() => findUnreviewed(hostOf("codex"), launch))).kind, "refused");
});

test("a file that the real settings name as a plugin counts as a setting", () => {
  const changed = [
    "a.js",
    "b.js",
    "c d.js",
    "pkg/x.js",
    "pkg/node_modules/y.js",
    "many/z.js",
    "src.js",
  ];
  using launch = launchOn({
    ...Object.fromEntries(changed.map((name) => [`tree/${name}`, "new"])),
    "project/.pi/settings.json": JSON.stringify({
      extensions: ["+../a.js", "../many/*.js", 7, null],
      packages: [{ source: "../pkg" }, "npm:other", ".."],
    }),
    "project/opencode.jsonc":
      '\ufeff{"plugin": [["./b.js", {}], "other", "file:///%"], /* mine */}',
    "home/.config/opencode": null,
  });
  const plugin = [pathToFileURL(join(launch.workspace, "c d.js")).href];
  fs.writeFileSync(join(launch.home, ".config/opencode/opencode.json"), JSON.stringify({ plugin }));
  assertEquals(findUnreviewed(hostOf("pi"), launch), ["a.js", "many/z.js", "pkg/x.js"]);
  assertEquals(findUnreviewed(hostOf("opencode"), launch), ["c d.js", "b.js"]);
});

test("in a copy, a file tool is kept from the real project and the host's settings, also through links", () => {
  using launch = launchOn({
    "tree/real": { link: "../project" },
    "tree/login": { link: "../home/.claude/.credentials.json" },
  }, { confined: false });
  const bounds = {
    launcher: join(launch.root, "agents"),
    folders: hostOf("claude").folders(launch),
  };
  const refusal = (use, path) => refusalFor(launch, bounds, use, path, launch.tree);
  for (const path of ["../project/a", "real/new/a", launch.workspace]) {
    assertIncludes(refusal("read", path), "is in the real project");
  }
  for (const path of ["~/.claude/hooks/a.sh", "~/.claude.json", "login", "../agents/runs/a"]) {
    assertIncludes(refusal("write", path), "NOT CONTAINED");
    assertEquals(refusal("read", path), undefined);
  }
  for (const path of ["a", "../project-2/a", "~/.claude/plans/a.md"]) {
    assertEquals(refusal("write", path), undefined);
  }
});

test("Claude Code's line is found in its script, and a script of another shape is judged whole", () => {
  const { readLine } = hostOf("claude");
  const script =
    `{ 'eval' 'own'; } && eval 'a && eval '"'"'b'"'"'' < /dev/null && pwd -P >| /tmp/c`;
  const { line, wrap } = readLine([script]);
  assertEquals(line, "a && eval 'b'");
  assertEquals(wrap("rtk a"), `{ 'eval' 'own'; } && eval 'rtk a' < /dev/null && pwd -P >| /tmp/c`);
  assertEquals(readLine(["true && eval git push"]).line, "true && eval git push");
});

test("a host that ends without accepting the hook is refused, in its own words", async () => {
  const prove = (script) => {
    const proof = {
      args: ["-c", script],
      input: ["question"],
      judge: (line) => line === "question" || undefined,
    };
    return requireProof(runtime, "The host", proof, { argv: proofCommand("sh", proof) });
  };
  await prove("cat");
  assertIncludes((await failure(() => prove("echo no hooks here >&2"))).message, "no hooks here");
});

test("a host's prompt says how many findings it does not show", () => {
  const findings = Array(15).fill({ category: "outside-write", detail: "It writes outside." });
  assertEquals(describeFindings(findings).split("\n").at(-1), "… and 3 more");
});
