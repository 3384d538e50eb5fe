/** Gemini CLI takes its hooks from an extension, and finds its shell on the PATH. */
import { findShell } from "../../../core/process/program.ts";
import { quote } from "../../../core/shell/quote.ts";
import { dirname, join, resolve } from "../../../core/std/path.ts";
import { quoted } from "../../../core/text.ts";
import type { AgentHost, Launch } from "../agent_host.ts";
import { keepTrust } from "../copied_files.ts";
import { isOn, readSettings } from "../settings_files.ts";
import { spawnApart } from "./spawn_apart.ts";

const EDIT_TOOLS = ["write_file", "replace"];

/** The shell code that Gemini CLI puts around the model's line. */
const WRAPPED = /^(shopt [^\n]*\n\(\n {2}trap [^\n]*\n)([^]*)(\n\)\n__code=\$\?\nexit \$__code)$/;
/** And around a line that the person types with `!`. */
const TYPED = /^(shopt [^\n]*\{\n)([^]*)(\n\}\n__code=\$\?; pwd > [\w/.'-]+; exit \$__code)$/;

const folderOf = ({ runtime, home }: Launch) =>
  join(runtime.env("GEMINI_CLI_HOME") || home, ".gemini");

export const gemini: AgentHost = {
  title: "Gemini CLI",
  projectSettings: [".gemini/settings.json", ".gemini/.env", ".gemini/policies"],
  withinReach: "your editor, or a module that NODE_OPTIONS loads",
  // Its sandbox holds the whole program, which could then not reach the launcher.
  refusedFlags: ["-e", "--extensions", "-w", "--worktree", "-s", "--sandbox"],
  unattendedFlags: ["-p", "--prompt"],
  moveFolder: (path) => ({ GEMINI_CLI_HOME: dirname(path) }),

  folders: (launch) => [{
    path: folderOf(launch),
    history: ["tmp", "history"],
    notes: ["tmp"],
    omit: /^(projects|state)\.json|\.lock$/,
    copied: [
      { name: "oauth_creds.json" },
      { name: "google_accounts.json" },
      // A list and an encrypted text.
      { name: "mcp-oauth-tokens.json", keep: (_, copy) => copy },
      { name: "gemini-credentials.json", keep: (_, copy) => copy },
      { name: "trustedFolders.json", keep: keepTrust(launch) },
    ],
  }],

  obstacle(launch) {
    const { runtime, cwd, workspace, tree } = launch;
    if (isOn(runtime.env("GEMINI_SANDBOX"))) return "the variable GEMINI_SANDBOX";
    for (
      const folder of [
        folderOf(launch),
        ...[cwd, workspace, tree].map((root) => join(root, ".gemini")),
      ]
    ) {
      const path = join(folder, "settings.json");
      const { hooksConfig, tools, security, admin } = readSettings(runtime, path);
      const key = Object.entries({
        "hooksConfig.enabled": hooksConfig?.enabled === false,
        "hooksConfig.disabled": hooksConfig?.disabled?.includes?.("weir"),
        "admin.extensions.enabled": admin?.extensions?.enabled === false,
        "tools.sandbox": tools?.sandbox && tools.sandbox.enabled !== false,
        "security.toolSandboxing": security?.toolSandboxing,
      }).find(([, isSet]) => isSet)?.[0];
      if (key) return `${key} in ${quoted(path)}`;
    }
  },

  setUp(launch, shims) {
    const { runtime, args, path } = launch;
    const { folder, hook, hookCommand, line, apart } = shims;
    const { files, env } = spawnApart(launch, shims);
    const hooks = [{ name: "weir", type: "command", command: hookCommand }];
    const events = { BeforeTool: [{ hooks }], AfterTool: [{ hooks }], AfterAgent: [{ hooks }] };
    const bash = `#!/bin/sh
case $2 in
  ${quote(hookCommand)}) exec ${quote(hook)};;
  'shopt -u '*) exec ${quote(line ?? "")} "$2";;
esac
exec ${quote(apart)} ${quote(findShell(runtime))} "$@"
`;
    return {
      args,
      env: line ? { ...env, PATH: `${join(folder, "path")}:${path}` } : {},
      files: { ...files, "path/bash": bash },
      added: {
        "extensions/weir/gemini-extension.json": JSON.stringify({ name: "weir", version: "1.0.0" }),
        "extensions/weir/hooks/hooks.json": JSON.stringify({ hooks: events }),
      },
    };
  },

  async hook({ hook_event_name: event, tool_name: tool, tool_input: given, cwd }, session) {
    // Between turns no question is open, so a line that still waits for its yes got a no.
    if (event === "AfterAgent") return void session.revoke();
    const isEdit = EDIT_TOOLS.includes(tool);
    if (event === "AfterTool") {
      const additionalContext = await session.afterTool(
        isEdit ? [tool, given.file_path] : undefined,
      );
      return additionalContext ? { hookSpecificOutput: { additionalContext } } : undefined;
    }
    if (tool !== "run_shell_command") {
      const paths = [given.file_path, given.dir_path, given.include].flat();
      const reason = session.checkPaths(isEdit ? "write" : "read", paths, cwd);
      return reason ? { decision: "deny", reason } : undefined;
    }
    const verdict = await session.askOnce(given.command, resolve(cwd, given.dir_path ?? ""));
    if (verdict.action === "run") return undefined;
    const { reason } = verdict;
    return verdict.action === "ask"
      ? { decision: "ask", reason, systemMessage: reason }
      : { decision: "deny", reason };
  },

  readLine([script]) {
    // A script of another shape is judged whole.
    const [, before = "", line = script, after = ""] = WRAPPED.exec(script) ?? TYPED.exec(script) ??
      [];
    return { line, key: line.trim(), wrap: (final) => before + final + after };
  },
};
