/** Claude Code takes its hooks from `--settings`, and starts every shell through a prefix program. */
import { forEachChild, parseLine, quote, type Syntax } from "../../../core/shell/mod.ts";
import { join } from "../../../core/std/path.ts";
import { quoted } from "../../../core/text.ts";
import type { AgentHost, Json, Launch, Session } from "../agent_host.ts";
import { keepKeys } from "../copied_files.ts";
import { isOn, parseObject, readSettings, textIn } from "../settings_files.ts";
import { languageServerScripts } from "./claude_apart.ts";

const PROJECT_FILES = [".claude/settings.json", ".claude/settings.local.json"];
const SHELL_TOOLS = ["Bash", "Monitor"];
const EDIT_TOOLS = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
const PREFIX = "CLAUDE_CODE_SHELL_PREFIX";
const OFF_SWITCHES = [PREFIX, "CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE"];
const MANAGED = {
  linux: "/etc/claude-code",
  darwin: "/Library/Application Support/ClaudeCode",
  windows: "C:\\Program Files\\ClaudeCode",
};

/** What `.claude.json` knows of the account. The rest of that file can name programs to run. */
const ACCOUNT = [
  "oauthAccount",
  "primaryApiKey",
  "customApiKeyResponses",
  "hasCompletedOnboarding",
];

const folderOf = ({ runtime, home }: Launch) =>
  runtime.env("CLAUDE_CONFIG_DIR") || join(home, ".claude");

/** Every settings file, the one that counts most first. */
function settingsOf(launch: Launch): { path: string; settings: Json }[] {
  const { runtime, workspace, tree, cwd } = launch;
  return [
    join(MANAGED[runtime.os], "managed-settings.json"),
    ...[cwd, workspace, tree].flatMap((root) =>
      PROJECT_FILES.toReversed().map((name) => join(root, name))
    ),
    join(folderOf(launch), "settings.json"),
  ].map((path) => ({ path, settings: readSettings(runtime, path) }));
}

const hasSandbox = (launch: Launch) =>
  settingsOf(launch).some(({ settings }) => settings.sandbox?.enabled === true);

export const claude: AgentHost = {
  title: "Claude Code",
  projectSettings: [...PROJECT_FILES, ".mcp.json"],
  withinReach:
    "your shell's start-up files, a helper such as apiKeyHelper, or a language server named by its path",
  // Claude Code saves "don't ask again" there, and no such rule outranks the gate.
  codeIn: (text) => JSON.stringify({ ...parseObject(text), permissions: undefined }),
  refusedFlags: [
    ...["--settings", "--safe-mode", "--bare", "--bg", "--background", "--worktree", "-w"],
    ...["--cloud", "--desktop", "--environment"],
  ],
  unattendedFlags: ["-p", "--print"],
  // With these a command could send the host a message.
  privateVariables: ["CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN"],
  hasSandbox,

  folders(launch) {
    const { runtime, home, cwd, workspace } = launch;
    const [conversations, top] = [cwd, workspace].map(projectFolder);
    return [{
      path: folderOf(launch),
      history: [
        ...new Set([conversations, top]),
        "history.jsonl",
        "file-history",
        "plans",
        "tasks",
      ],
      notes: [`${conversations}/memory`, `${top}/memory`, "plans"],
      temporary: ["shell-snapshots", "session-env", "sessions", "plugins/store"],
      omit: /^(backups|cache|debug|paste-cache|rm-guard|statsig|telemetry)$|\.lock$/,
      copied: [{ name: ".credentials.json" }, {
        name: ".claude.json",
        realPath: join(runtime.env("CLAUDE_CONFIG_DIR") || home, ".claude.json"),
        keep: keepKeys((real, copy) => ({ ...pick(copy, ACCOUNT), ...trust(real, copy, launch) })),
      }],
    }];
  },

  obstacle(launch) {
    const variable = OFF_SWITCHES.find((name) => isOn(launch.runtime.env(name)));
    if (variable) return `the variable ${variable}`;
    for (const { path, settings } of settingsOf(launch)) {
      const key = ["disableAllHooks", "allowManagedHooksOnly"].find((key) => settings[key]) ??
        OFF_SWITCHES.find((name) =>
          name === PREFIX ? name in Object(settings.env) : isOn(settings.env?.[name])
        );
      if (key) return `${key} in ${quoted(path)}`;
    }
  },

  setUp(launch, shims) {
    const { folder, hookCommand, hook, line, apart } = shims;
    const hooks = [{ type: "command", command: hookCommand }];
    const env = line ? { [PREFIX]: join(folder, "prefix") } : {};
    const settings = {
      // Said here, these outrank a change that the agent makes to the project's settings.
      disableAllHooks: false,
      env,
      ...launch.confined && { sandbox: { enabled: false } },
      permissions: { deny: ["EnterWorktree", "PowerShell"] },
      hooks: {
        PreToolUse: [{ hooks }],
        PostToolUse: [{ matcher: line ? "^(?!Bash$)" : "", hooks }],
        UserPromptSubmit: [{ hooks }],
        Stop: [{ hooks }],
        ConfigChange: [{ matcher: "user_settings|project_settings|local_settings", hooks }],
      },
    };
    // Hooks and MCP servers start through the prefix too.
    const prefix = `#!/bin/sh
case $1 in
  ${quote(hookCommand)}) exec ${quote(hook)};;
  *'&& eval '* | *'pwd -P >|'*) exec ${quote(line ?? "")} "$1";;
esac
exec ${quote(apart)} /bin/sh -c "$1"
`;
    const servers = launch.confined ? languageServerScripts(launch, folderOf(launch), shims) : {};
    const path = Object.keys(servers).length > 0 &&
      { PATH: `${join(folder, "path")}:${launch.path}` };
    const replacesSandbox = launch.confined && hasSandbox(launch);
    return {
      args: ["--settings", JSON.stringify(settings), ...launch.args],
      // That variable moves .claude.json from the read-only home into the folder.
      env: { ...env, ...path, ...launch.confined && { CLAUDE_CONFIG_DIR: folderOf(launch) } },
      files: { ...servers, prefix },
      notices: replacesSandbox
        ? ["Weir's sandbox replaces Claude Code's, whose network and file rules do not apply."]
        : [],
    };
  },

  async hook(input, session) {
    const { hook_event_name: hookEventName, tool_name: tool, tool_input: given = {} } = input;
    if (hookEventName === "ConfigChange") {
      return {
        decision: "block",
        reason:
          "Under Weir, changed settings take effect at the next start, once they are applied.",
      };
    }
    if (hookEventName === "PreToolUse") {
      const [permissionDecision, permissionDecisionReason] = await decide(input, session) ?? [];
      return permissionDecision &&
        { hookSpecificOutput: { hookEventName, permissionDecision, permissionDecisionReason } };
    }
    // Between turns no question is open, so a line that still waits for its yes got a no.
    if (hookEventName !== "PostToolUse") return void session.revoke();
    const path = given.file_path ?? given.notebook_path;
    const notes = await session.afterTool(EDIT_TOOLS.includes(tool) ? [tool, path] : undefined);
    return notes ? { hookSpecificOutput: { hookEventName, additionalContext: notes } } : undefined;
  },

  readLine([script]) {
    const word = evalArgument(script);
    // A script of another shape is judged whole.
    if (!word) return { line: script, key: script };
    const [before, after] = [script.slice(0, word.pos), script.slice(word.end)];
    const [, snapshot, shell] = /^source '?(.*?\/snapshot-(bash|zsh)-[\w-]+\.sh)/.exec(before) ??
      [];
    return {
      line: word.value,
      key: word.value.trim(),
      shell: shell === "zsh" ? shell : undefined,
      wrap(line, share) {
        const source = () => `source ${quote(share(snapshot))}`;
        return (snapshot ? before.replace(/^source .*?\.sh'?(?= 2>)/, source) : before) +
          quote(line) + after;
      },
    };
  },
};

async function decide(
  input: Json,
  session: Session,
): Promise<["ask" | "deny", string] | undefined> {
  const { tool_name: tool, tool_input: given, cwd } = input;
  if (SHELL_TOOLS.includes(tool) && typeof given.command === "string") {
    // No hook reports a no, but the call then has its result in the transcript.
    const wasDeclined = () =>
      (textIn(session.launch.runtime, input.transcript_path) ?? "").split("\n").some((entry) =>
        entry.includes(`"tool_use_id":"${input.tool_use_id}"`) &&
        entry.includes('"type":"tool_result"')
      );
    const verdict = await session.askOnce(given.command, cwd, wasDeclined);
    if (verdict.action === "run") return undefined;
    return [verdict.action === "ask" ? "ask" : "deny", verdict.reason];
  }
  if (given.isolation === "worktree") {
    return ["deny", "Work in a git worktree cannot be reviewed. Leave out isolation."];
  }
  const paths = [
    given.file_path,
    given.notebook_path,
    given.path,
    tool === "Glob" && given.pattern,
  ];
  const reason = session.checkPaths(EDIT_TOOLS.includes(tool) ? "write" : "read", paths, cwd);
  return reason ? ["deny", reason] : undefined;
}

/** Finds the model's line in Claude Code's script: the argument of its last `eval`. */
function evalArgument(script: string): Syntax.Word | undefined {
  let found: Syntax.Word | undefined;
  const visit = (node: Syntax.SyntaxNode): void => {
    if (node.type !== "Command") return forEachChild(node, visit);
    if (node.name?.text !== "eval") return;
    const [word, ...others] = node.args;
    found = word?.type === "Word" && others.length === 0 ? word : undefined;
  };
  visit(parseLine(script, 0));
  return found;
}

/** Where Claude Code keeps the conversations that were started in a folder. */
function projectFolder(path: string): string {
  const name = path.replace(/[^a-z0-9]/gi, "-");
  // It shortens a longer name in a way of its own, so then the folders of all projects are used.
  return name.length > 200 ? "projects" : `projects/${name}`;
}

function pick(object: Json, keys: readonly string[]): Json {
  return Object.fromEntries(Object.entries(object).filter(([key]) => keys.includes(key)));
}

/** Keeps the person's yes to "Do you trust this folder?", or it would be asked at every start. */
function trust(real: Json, copy: Json, { cwd, workspace }: Launch): Json {
  const path = [cwd, workspace].find((path) => copy.projects?.[path]?.hasTrustDialogAccepted);
  if (!path) return {};
  const project = { ...real.projects?.[path], hasTrustDialogAccepted: true };
  return { projects: { ...real.projects, [path]: project } };
}
