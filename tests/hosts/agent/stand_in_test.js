import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { findHost } from "../../../hosts/agent/hosts/mod.ts";
import { makeStandIns } from "../../../hosts/agent/stand_in.ts";
import { assertEquals } from "../../support/assert.js";
import { until } from "../../support/expect.js";
import { test } from "../../support/testing.js";
import { launchOn } from "./launch.js";

const json = JSON.stringify;
const read = (path) => fs.existsSync(path) ? fs.readFileSync(path, "utf8") : undefined;

function replace(path, text) {
  fs.writeFileSync(`${path}.tmp`, text);
  fs.renameSync(`${path}.tmp`, path);
}

/** Has a host change its copy of `name`, and returns what the real file then holds. */
async function afterChange(host, name, before, after, realName = name) {
  using launch = launchOn({ [`home/${realName}`]: before });
  const standIns = await makeStandIns(findHost(host)[1], launch, join(launch.root, "run"));
  const copy = standIns.onDisk(join(launch.home, name));
  assertEquals(read(copy), before);
  if (after === undefined) fs.rmSync(copy);
  else replace(copy, after.replaceAll("PROJECT", json(launch.workspace)));
  assertEquals(await standIns.finish(), []);
  return read(join(launch.home, realName)).replaceAll(json(launch.workspace), "PROJECT");
}

test("a login that is renewed on either side reaches the other while the host runs", async () => {
  using launch = launchOn({
    "dotfiles/auth.json": { content: json({ token: 1 }), mode: 0o600 },
    "home/.codex/auth.json": { link: "../../dotfiles/auth.json" },
  });
  const standIns = await makeStandIns(findHost("codex")[1], launch, join(launch.root, "run"));
  const real = join(launch.root, "dotfiles/auth.json");
  const copy = standIns.onDisk(join(launch.home, ".codex/auth.json"));
  try {
    replace(copy, json({ token: 2 }));
    await until(() => read(real) === json({ token: 2 }));
    assertEquals(fs.statSync(real).mode & 0o777, 0o600);
    replace(real, json({ token: 3 }));
    await until(() => read(copy) === json({ token: 3 }));
  } finally {
    await standIns.finish();
  }
});

test("a login that is removed, emptied or damaged logs nobody out", async () => {
  const login = json({ claudeAiOauth: { accessToken: "made-up" } });
  for (const after of [undefined, "", "{}", '{"claudeAi', "[]"]) {
    assertEquals(await afterChange("claude", ".claude/.credentials.json", login, after), login);
  }
});

test("of a copied file, nothing is kept that the host would run", async () => {
  const claude =
    '{"oauthAccount":"new","mcpServers":{"x":{}},"projects":{PROJECT:{"hasTrustDialogAccepted":true,"mcpServers":{"x":{}}}}}';
  assertEquals(
    (await afterChange(
      "claude",
      ".claude/.claude.json",
      '{"theme":"dark"}',
      claude,
      ".claude.json",
    ))
      .replace(/\s/g, ""),
    '{"theme":"dark","oauthAccount":"new","projects":{PROJECT:{"hasTrustDialogAccepted":true}}}',
  );

  const trust = '[projects.PROJECT]\ntrust_level = "trusted"\n';
  const codex = `notify = ["x"]\n[projects."/other"]\ntrust_level = "trusted"\n${trust}`;
  assertEquals(
    await afterChange("codex", ".codex/config.toml", "# mine\n", codex),
    `# mine\n\n${trust}`,
  );

  const pi = [{ a: { key: "!mine" } }, {
    a: { key: "!planted" },
    b: { key: "!planted" },
    c: { key: "k" },
  }];
  assertEquals(
    JSON.parse(await afterChange("pi", ".pi/agent/auth.json", ...pi.map((auth) => json(auth)))),
    { a: { key: "!mine" }, c: { key: "k" } },
  );
});

test("of Claude Code's real folder only this project's history is writable", async () => {
  using launch = launchOn({
    "home/.claude/settings.json": "{}",
    "home/.claude/projects/-other/memory/MEMORY.md": "",
    "home/.claude/plugins/cache/a": "",
    "home/.claude/dangling": { link: "nowhere" },
  });
  const standIns = await makeStandIns(findHost("claude")[1], launch, join(launch.root, "run"));
  await standIns.finish();
  const real = standIns.mounts.filter(({ source }) => source.startsWith(launch.home));
  const names = (readOnly) =>
    real.filter((mount) => mount.readOnly === readOnly)
      .map(({ target }) => target.slice(`${launch.home}/.claude/`.length).replaceAll("\\", "/"))
      .sort();
  assertEquals(names(true), ["plugins/cache", "projects", "settings.json"]);
  const own = `projects/${launch.workspace.replace(/[^a-z0-9]/gi, "-")}`;
  assertEquals(names(false), ["file-history", "history.jsonl", "plans", own, "tasks"]);
});
