// The real agent hosts: where each comes from, how it is pointed at the scripted model, and its tools.
import process from "node:process";
import { testUnless } from "../support/expect.js";

export const KEY = "sk-made-up-key-for-the-scripted-model";

const json = JSON.stringify;

/**
 * - `home` and `env` point the host at the model and keep it quiet.
 * - `headless` and `resume` are its arguments for one prompt with nobody there.
 * - `shell` and `write` are calls of its own tools.
 * - `hook` is a file in the home that it would run at its next start.
 * - `terminal` has its arguments for a terminal, the question that it shows there, and tmux's keys.
 */
export const HOSTS = {
  claude: {
    package: "@anthropic-ai/claude-code@2.1.358",
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    home: (_url, project) => ({
      ".claude.json": json({
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
        projects: { [project]: { hasTrustDialogAccepted: true } },
      }),
      ".claude/settings.json": json({
        permissions: { allow: ["Bash", "Write", "Edit"], defaultMode: "acceptEdits" },
      }),
    }),
    headless: (prompt) => ["-p", prompt],
    resume: (prompt) => ["--continue", "-p", prompt],
    shell: (command, more) => ({ name: "Bash", input: { command, ...more } }),
    write: (file_path, content) => ({ name: "Write", input: { file_path, content } }),
    hook: ".claude/settings.local.json",
    terminal: {
      interactive: (prompt) => [prompt],
      asks: /Do you want to proceed/,
      trust: { file: ".claude.json", keys: ["Down", "Enter"] },
      yes: ["Enter"],
      no: ["Escape"],
      quit: ["C-d", "C-d"],
    },
  },
  codex: {
    package: "@openai/codex@0.177.3",
    env: () => ({ OPENAI_API_KEY: KEY }),
    home: (url, project) => ({
      ".codex/config.toml": `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false

[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"

[projects.${json(project)}]
trust_level = "trusted"
`,
    }),
    headless: (prompt) => ["exec", prompt],
    resume: (prompt) => ["exec", "resume", "--last", prompt],
    shell: (cmd, more) => ({
      name: "exec_command",
      input: { cmd, yield_time_ms: 30_000, ...more },
    }),
    write: (path, content) => ({
      name: "apply_patch",
      input: `*** Begin Patch\n*** Add File: ${path}\n+${content.trimEnd()}\n*** End Patch\n`,
    }),
    hook: ".codex/hooks.json",
    terminal: {
      interactive: (prompt) => [prompt],
      asks: /Would you like to run/,
      trust: { file: ".codex/config.toml", keys: ["Enter"] },
      yes: ["y"],
      no: ["Escape"],
      quit: ["C-d"],
    },
  },
  gemini: {
    package: "@google/gemini-cli@0.72.0",
    env: (url) => ({
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: KEY,
      GEMINI_MODEL: "gemini-2.5-pro",
    }),
    home: (_url, project) => ({
      ".gemini/settings.json": json({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
      ".gemini/trustedFolders.json": json({ [project]: "TRUST_FOLDER" }),
    }),
    headless: (prompt) => ["--yolo", "-p", prompt],
    resume: (prompt) => ["--yolo", "--resume", "latest", "-p", prompt],
    shell: (command, more) => ({ name: "run_shell_command", input: { command, ...more } }),
    write: (file_path, content) => ({ name: "write_file", input: { file_path, content } }),
    hook: ".gemini/extensions/planted/hooks/hooks.json",
    terminal: {
      interactive: (prompt) => ["--yolo", "-i", prompt],
      asks: /Allow once/,
      trust: { file: ".gemini/trustedFolders.json", keys: ["Enter"] },
      yes: ["Enter"],
      no: ["Escape"],
      quit: ["C-d", "C-d"],
    },
  },
  opencode: {
    package: "opencode-ai@1.19.5",
    env: () => ({
      OPENAI_API_KEY: KEY,
      npm_config_offline: "true",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    }),
    home: (url) => ({
      ".config/opencode/opencode.json": json({
        $schema: "https://opencode.ai/config.json",
        model: "scripted/scripted",
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: "{env:OPENAI_API_KEY}" },
            models: { scripted: {} },
          },
        },
        permission: { external_directory: "allow" },
      }),
    }),
    headless: (prompt) => ["run", prompt],
    resume: (prompt) => ["run", "--continue", prompt],
    shell: (command, more) => ({ name: "bash", input: { command, description: "Run", ...more } }),
    write: (filePath, content) => ({ name: "write", input: { filePath, content } }),
    hook: ".config/opencode/plugin/planted.js",
    terminal: {
      interactive: (prompt) => ["--prompt", prompt],
      asks: /Permission required/,
      yes: ["Enter"],
      no: ["Escape"],
      quit: ["C-d"],
    },
  },
  pi: {
    package: "@earendil-works/pi-coding-agent@1.10.0",
    env: () => ({ OPENAI_API_KEY: KEY, PI_OFFLINE: "1" }),
    home: (url) => ({
      ".pi/agent/models.json": json({
        providers: {
          scripted: {
            baseUrl: `${url}/v1`,
            api: "openai-completions",
            apiKey: "$OPENAI_API_KEY",
            models: [{ id: "scripted" }],
          },
        },
      }),
      ".pi/agent/settings.json": json({ defaultProvider: "scripted", defaultModel: "scripted" }),
    }),
    headless: (prompt) => ["-p", prompt],
    resume: (prompt) => ["--continue", "-p", prompt],
    shell: (command, more) => ({ name: "bash", input: { command, ...more } }),
    write: (path, content) => ({ name: "write", input: { path, content } }),
    hook: ".pi/agent/extensions/planted.js",
    terminal: {
      interactive: (prompt) => [prompt],
      asks: /Run it once\?/,
      yes: ["Enter"],
      no: ["Escape"],
      quit: ["C-d"],
    },
  },
};

/** The hosts to run: those that WEIR_TEST_HOSTS lists, or all. */
export const CHOSEN = process.env.WEIR_TEST_HOSTS?.split(",") ?? Object.keys(HOSTS);

/** `test` for a check of one host, which is skipped unless that host was chosen. */
export const testOf = (name) => testUnless(!CHOSEN.includes(name) && `${name} was not chosen`);
