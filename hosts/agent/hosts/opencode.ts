/**
 * OpenCode has a setting for its shell, and takes a plugin. A plugin cannot ask: it puts a marker
 * before a held line, a permission rule prompts for the marker, and the plugin reports the answer.
 */
import { pathToFileURL } from "node:url";
import { WeirError } from "../../../core/errors.ts";
import { join, resolve } from "../../../core/std/path.ts";
import type { AgentHost, Launch } from "../agent_host.ts";
import { isOn, parseObject, readSettings, textIn } from "../settings_files.ts";
import { quoted, randomName } from "../../../core/text.ts";
import { pluginPrelude } from "./plugin.ts";
import { SPAWN_APART, spawnApart } from "./spawn_apart.ts";

const CONFIG_FILES = ["opencode.json", "opencode.jsonc"].flatMap((
  name,
) => [name, `.opencode/${name}`]);
/** These can name plugins too. */
const TUI_FILES = CONFIG_FILES.map((path) => path.replace("opencode.json", "tui.json"));
const CODE_FOLDERS = ["plugin", "plugins", "tool", "tools"].map((name) => `.opencode/${name}`);
const EDIT_TOOLS = ["write", "edit", "multiedit", "apply_patch", "patch"];

/** Each marker is a program of its own, so that "always" covers no later call. */
const MARKER = /^weir-held-(\w+)\n/;

/** The shell code that OpenCode puts around a line that the person types with `!`. */
const TYPED = /^\s+shopt -s expand_aliases\n.*\n\s+cd -- "\$1"\n\s+eval ("(?:[^"\\]|\\.)*")\s+$/;

/** With these it would serve its prompts on a port, where a command could answer them. */
const SERVERS = ["serve", "web", "attach"];

const PLUGIN = `
export const Weir = async ({ directory: cwd, client }) => {
  const held = new Map();
  const asked = new Map();
  const pathsOf = ({ filePath, path, patchText = "" }) =>
    [filePath, path, ...Array.from(patchText.matchAll(/^\\s*\\*\\*\\* [\\w ]+:(.+)$/gm), (found) => found[1].trim())]
      .filter((path) => typeof path === "string");
  return {
    config(config) {
      const rules = config.permission ??= {};
      if (typeof rules !== "object" || rules.bash === "deny") return;
      rules.bash = { ...typeof rules.bash === "string" ? { "*": rules.bash } : rules.bash, "weir-held-*": "ask" };
    },
    async "tool.execute.before"({ tool, callID }, { args }) {
      const paths = pathsOf(args).flatMap((path) => [path, followed(cwd, path)]);
      const { refusal, id, reason, command } = await weir({ event: "before", tool, args, paths, cwd });
      if (refusal) throw new Error(refusal);
      if (!id) return;
      const call = { id };
      call.answer = new Promise((settle) => call.settle = settle);
      held.set(callID, call);
      args.command = command;
      client.tui.showToast({ body: { message: reason, variant: "warning", duration: 60000 } }).catch(() => {});
    },
    event({ event: { type, properties } }) {
      if (type === "permission.asked" && properties.permission === "bash") {
        asked.set(properties.id, held.get(properties.tool?.callID));
      }
      if (type === "permission.replied") asked.get(properties.requestID)?.settle(properties.reply !== "reject");
    },
    async "shell.env"({ callID }) {
      const call = held.get(callID);
      if (!held.delete(callID)) return;
      const late = new Promise((settle) => setTimeout(settle, 2000));
      if (await Promise.race([call.answer, late])) await weir({ event: "yes", id: call.id });
    },
    // A reload begins with this. OpenCode then quits, and prints the settings that it cannot parse.
    async dispose() {
      const { refusal } = await weir({ event: "reload" });
      if (refusal) process.env.OPENCODE_CONFIG_CONTENT = '"' + refusal.replaceAll('"', "'");
    },
    async "tool.execute.after"({ tool, args }, result) {
      const { notes } = await weir({ event: "after", tool, paths: pathsOf(args ?? {}) });
      if (notes) result.output += "\\n\\n" + notes;
    },
  };
};
`;

/** OpenCode hands every plugin the same object, with Bun's shell as it was before any of them loaded. */
const FIRST_PLUGIN = `import "./${SPAWN_APART}";
export const WeirFirst = async (input) => (input.$ = Bun.$, {});
`;

/** Returns the person's global settings with `plugin` at the head of their list, which is loaded first. */
function withFirstPlugin(launch: Launch, plugin: string): Record<string, string> {
  const pathOf = (name: string) => join(folderOf(launch, "CONFIG", ".config"), name);
  const text = textIn(launch.runtime, pathOf("opencode.jsonc"))?.trim();
  const last = parseObject(text || "{}");
  if (!last) {
    throw new WeirError(
      "refused",
      `Cannot start OpenCode: ${
        quoted(pathOf("opencode.jsonc"))
      } is not JSON. Correct it, and put any {env:…} in quotes.`,
    );
  }
  // Of the three files, the last that has a list decides it.
  const others = ["opencode.json", "config.json"].map((name) =>
    readSettings(launch.runtime, pathOf(name))
  );
  const plugins = [last, ...others].find((settings) => settings.plugin)?.plugin ?? [];
  const settings = {
    $schema: "https://opencode.ai/config.json",
    ...last,
    plugin: [plugin, ...plugins],
  };
  return { "opencode.jsonc": JSON.stringify(settings) };
}

function folderOf({ runtime, home }: Launch, kind: string, usual: string): string {
  return join(runtime.env(`XDG_${kind}_HOME`) || join(home, usual), "opencode");
}

export const opencode: AgentHost = {
  title: "OpenCode",
  projectSettings: [...CONFIG_FILES, ...TUI_FILES, ...CODE_FOLDERS, ".opencode/package.json"],
  pluginKeys: ["plugin"],
  reloads: [...CONFIG_FILES, ...CODE_FOLDERS],
  // OpenCode adds this key to a file that lacks it.
  codeIn: (text) => text.replace(/^\s*\{(\s*"\$schema": "[^"]*",)?/, "{"),
  withinReach: "a plugin that imports it",
  refusedFlags: ["--pure", "--attach", "--port", "--hostname", "--mdns"],
  unattendedFlags: ["run", "--auto"],

  folders: (launch) => [
    // If it could write there, it would install its packages again at every start.
    { path: folderOf(launch, "CONFIG", ".config"), access: "read-only" },
    {
      path: folderOf(launch, "DATA", ".local/share"),
      access: "real",
      history: ["snapshot"],
      notes: ["plans"],
    },
    { path: folderOf(launch, "STATE", ".local/state"), access: "real" },
    { path: folderOf(launch, "CACHE", ".cache"), omit: /^(version|models\.json)$/ },
  ],

  obstacle(launch) {
    const { runtime, args, cwd, workspace } = launch;
    if (SERVERS.includes(args[0])) return `"${args[0]}"`;
    if (isOn(runtime.env("OPENCODE_PURE"))) return "the variable OPENCODE_PURE";
    const file = [folderOf(launch, "CONFIG", ".config"), cwd, workspace]
      .flatMap((folder) => CONFIG_FILES.map((name) => join(folder, name)))
      .find((path) => {
        const { port, hostname, mdns } = Object(readSettings(runtime, path).server);
        return port || hostname || mdns;
      });
    return file && `server in ${quoted(file)}`;
  },

  setUp(launch, shims) {
    const { runtime, args, confined } = launch;
    const given = parseObject(runtime.env("OPENCODE_CONFIG_CONTENT")) ?? {};
    const urlOf = (name: string) => pathToFileURL(join(shims.folder, name)).href;
    const config = {
      ...given,
      plugin: [...given.plugin ?? [], urlOf("plugin.js")],
      // OpenCode tells the model the name of this file.
      shell: shims.line ? join(shims.folder, "bash") : given.shell,
    };
    return {
      args,
      env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(config) },
      files: {
        ...spawnApart(launch, shims).files,
        "first.js": FIRST_PLUGIN,
        "plugin.js": pluginPrelude(launch, shims) + PLUGIN,
        bash: `#!/bin/sh\nexec "\${0%/*}/line" "$@"\n`,
      },
      // It stops if it can neither find nor make .gitignore.
      added: confined
        ? { ".gitignore": "", ...withFirstPlugin(launch, urlOf("first.js")) }
        : undefined,
    };
  },

  async hook({ event, id, tool, args, paths, cwd }, session) {
    const isEdit = EDIT_TOOLS.includes(tool);
    if (event === "yes") return void session.allow(id);
    if (event === "reload") return { refusal: session.checkReload() };
    if (event === "after") {
      return { notes: await session.afterTool(isEdit ? [tool, paths[0]] : undefined) };
    }
    if (tool !== "bash") {
      return { refusal: session.checkPaths(isEdit ? "write" : "read", paths, cwd) };
    }
    const verdict = await session.judge(args.command, resolve(cwd, args.workdir ?? ""));
    if (verdict.action === "run") return undefined;
    const { reason } = verdict;
    if (verdict.action === "refuse") return { refusal: reason };
    // Without the shim, nothing would stop the line if a rule of the person's skipped the prompt.
    if (!session.shims.line) {
      return { refusal: `${reason}\nNothing ran: OpenCode cannot ask here.` };
    }
    const held = randomName();
    return { id: held, reason, command: `weir-held-${held}\n${args.command}` };
  },

  readLine(args) {
    const script = args[args.indexOf("-c") + 1] ?? "";
    const typed = TYPED.exec(script);
    if (typed) return { line: JSON.parse(typed[1]), key: "" };
    return { line: script.replace(MARKER, ""), key: MARKER.exec(script)?.[1] ?? "" };
  },
};
