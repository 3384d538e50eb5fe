/** How each agent is told of an MCP server, and how its own tools for the project are turned off. */
import type { Content } from "./merge_settings.ts";

export interface Registration {
  title: string;
  /** By their paths in the project. */
  files: Record<string, Content>;
  /** What only the person can do. */
  notes: string[];
  /** Set where the agent cannot show a request for approval. */
  lacksForms?: true;
}

/** A JSON string or list of strings is TOML too. */
const toml = JSON.stringify;

/** They would change the real folder, or show it without the staged edits. */
const CLAUDE_TOOLS = [
  ...["Bash", "Edit", "Write", "NotebookEdit", "PowerShell", "EnterWorktree"],
  ...["Read", "Grep", "Glob"],
];

export const REGISTRATIONS: Record<string, (command: string, args: string[]) => Registration> = {
  claude: (command, args) => ({
    title: "Claude Code",
    files: {
      ".mcp.json": { mcpServers: { weir: { command, args, alwaysLoad: true } } },
      ".claude/settings.json": {
        // Without these it asks whether to use the server, and then again at every call.
        enabledMcpjsonServers: ["weir"],
        permissions: { allow: ["mcp__weir"], deny: CLAUDE_TOOLS },
      },
    },
    notes: [],
  }),
  codex: (command, args) => ({
    title: "Codex",
    files: {
      ".codex/config.toml": `sandbox_mode = "read-only"

[features]
shell_tool = false

[mcp_servers.weir]
command = ${toml(command)}
args = ${toml(args)}
required = true
default_tools_approval_mode = "approve"
`,
    },
    notes: [
      "Codex reads a project's file only once you have trusted the project.",
      "It keeps apply_patch, which in the read-only sandbox must ask you. Say no.",
    ],
  }),
  cursor: (command, args) => ({
    title: "Cursor",
    files: {
      ".cursor/mcp.json": { mcpServers: { weir: { type: "stdio", command, args } } },
      ".cursor/hooks.json": {
        version: 1,
        hooks: {
          preToolUse: [{
            matcher: "^(Shell|Write|Delete)$",
            command: `echo '{"permission":"deny","agent_message":"Use the sluice tools."}'`,
          }],
        },
      },
    },
    notes: [],
  }),
  gemini: (command, args) => ({
    title: "Gemini CLI",
    lacksForms: true,
    files: { ".gemini/settings.json": { mcpServers: { weir: { command, args } } } },
    notes: [
      `To turn off its own tools, in every project, add ~/.gemini/policies/weir.toml:

[[rule]]
toolName = [
  "run_shell_command", "write_file", "replace",
  "read_file", "read_many_files", "list_directory", "glob", "grep_search",
]
decision = "deny"
priority = 900`,
    ],
  }),
  opencode: (command, args) => ({
    title: "OpenCode",
    files: {
      "opencode.json": {
        mcp: { weir: { type: "local", command: [command, ...args] } },
        permission: { bash: "deny", edit: "deny", read: "deny", grep: "deny", glob: "deny" },
      },
    },
    notes: [],
  }),
  pi: (command, args) => ({
    title: "pi",
    lacksForms: true,
    files: {
      ".pi/mcp.json": { mcpServers: { weir: { command, args, exposure: "direct" } } },
      ".pi/settings.json": {
        defaultTools: ["-bash", "-powershell", "-edit", "-write", "-read", "-grep", "-find", "-ls"],
      },
    },
    notes: ["pi reads a project's files only once you have trusted the project."],
  }),
  vscode: (command, args) => ({
    title: "VS Code",
    files: { ".vscode/mcp.json": { servers: { weir: { type: "stdio", command, args } } } },
    notes: [
      "In the chat's tools picker, untick the built-in terminal, edit, read and search tools.",
    ],
  }),
};
