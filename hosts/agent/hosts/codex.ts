/**
 * Codex has no setting for its shell, so the hook rewrites each line. A hook cannot ask either: a held
 * line becomes a call of the script `ask`, for which a rule makes Codex prompt.
 */
import { createHash } from "node:crypto";
import { WeirError } from "../../../core/errors.ts";
import { createFile } from "../../../core/files.ts";
import { quote } from "../../../core/shell/quote.ts";
import { join, resolve } from "../../../core/std/path.ts";
import { quoted, visibleLines } from "../../../core/text.ts";
import type { AgentHost, Json, Keep, Launch, Proof, Session, Setup, Shims } from "../agent_host.ts";
import { findFlag, parseObject, textIn, valuesOf, withoutFlags } from "../settings_files.ts";
import { lineCall, writeFiles } from "../shims.ts";
import { coverPlugins, coverShell, settingsApart, TYPED } from "./codex_apart.ts";

const NO_SANDBOX = "danger-full-access";
const BYPASS = ["--dangerously-bypass-approvals-and-sandbox", "--yolo"];
const CONFIG = ["-c", "--config"];
const EVENTS = { PreToolUse: "pre_tool_use", PostToolUse: "post_tool_use" };

/** A JSON string is a TOML string too. */
const toml = JSON.stringify;

const folderOf = ({ runtime, home }: Launch) => runtime.env("CODEX_HOME") || join(home, ".codex");
const asFlags = (settings: readonly string[]) => settings.flatMap((setting) => ["-c", setting]);
const keyOf = (event: string) => `/<session-flags>/config.toml:${event}:0:0`;
const sandboxFlag = ({ args }: Launch) => valuesOf(args, ["-s", "--sandbox"]).at(-1);

export const codex: AgentHost = {
  title: "Codex",
  projectSettings: [".codex/config.toml", ".codex/hooks.json", ".codex/rules"],
  reloads: [".codex/config.toml"],
  withinReach: "a helper that fetches a key, or an MCP server that you add after the start",
  refusedFlags: ["--ignore-rules", "--approve-for-me", "--worktree", "--remote", "--cloud"],
  unattendedFlags: ["exec", "e", "review", ...BYPASS],
  hasSandbox: (launch) => sandboxFlag(launch) !== NO_SANDBOX && !findFlag(launch.args, BYPASS),
  moveFolder: (path) => ({ CODEX_HOME: path }),

  folders: (launch) => [{
    path: folderOf(launch),
    history: ["sessions", "archived_sessions", "history.jsonl", "session_index.jsonl"],
    // Codex drops a plugin's server if it cannot make that plugin's folder here.
    temporary: launch.confined ? ["plugins/data"] : [],
    omit:
      /^(\.?tmp|log|cache|shell_snapshots|app-server.*|installation_id|models_cache\.json|version\.json)$|\.sqlite|locks?$/,
    copied: [{ name: "auth.json" }, { name: ".credentials.json" }, {
      name: "config.toml",
      keep: keepTrust(launch),
    }],
  }],

  // While Codex cannot parse its own settings, it reads no project's, and the conversation goes on.
  blockReload(launch, onDisk, reason) {
    const { runtime } = launch;
    const path = onDisk(join(folderOf(launch), "config.toml"));
    const text = textIn(runtime, path) ?? "";
    if (text.startsWith(reason)) return;
    runtime.remove(`${path}.new`);
    createFile(runtime, `${path}.new`, `${reason}\n${text}`);
    runtime.rename(`${path}.new`, path);
  },

  obstacle(launch) {
    const { runtime, args, confined, workspace, tree, cwd } = launch;
    const key = valuesOf(args, CONFIG).map((setting) => setting.split("=")[0].trim())
      .find((key) => /^(hooks\b|features(\.(codex_)?hooks)?$|approvals_reviewer$)/.test(key));
    if (key) return `"-c ${key}"`;
    const feature = valuesOf(args, ["--disable"]).find((name) => /^(codex_)?hooks$/.test(name));
    if (feature) return `"--disable ${feature}"`;
    const sandbox = sandboxFlag(launch) ?? NO_SANDBOX;
    if (confined && sandbox !== NO_SANDBOX) return quoted(`--sandbox ${sandbox}`);
    const folderFlag = !confined && findFlag(args, ["-C", "--cd", "--add-dir"]);
    if (folderFlag) return `in a copy, ${quoted(folderFlag)}`;
    const file = [folderOf(launch), ...[cwd, workspace, tree].map((root) => join(root, ".codex"))]
      .map((folder) => join(folder, "config.toml"))
      .find((path) =>
        /^\s*(features\.)?(codex_)?hooks\s*=\s*false/m.test(textIn(runtime, path) ?? "")
      );
    return file && `hooks = false in ${quoted(file)}`;
  },

  async setUp(launch, shims) {
    const { args, confined, path } = launch;
    // Codex prompts only for a line that it can read as plain words.
    if (shims.folder.includes("'")) {
      throw new WeirError(
        "refused",
        "Cannot start Codex: the path of Weir's home has a quote in it.",
      );
    }
    const end = args.includes("--") ? args.indexOf("--") : args.length;
    const settings = [
      ...hookSettings(shims),
      'approvals_reviewer="user"',
      ...confined ? [`sandbox_mode=${toml(NO_SANDBOX)}`, 'approval_policy="on-request"'] : [],
      // With this, a skill in the stage could add an MCP server.
      ...confined ? ["features.skill_mcp_dependency_install=false"] : [],
      ...valuesOf(args.slice(0, end), CONFIG),
    ];
    const argsWith = (more: readonly string[]) => [
      // Its shared server would run commands outside the stage.
      ...findFlag(args, ["--no-daemon"]) ? [] : ["--no-daemon"],
      ...asFlags([...settings, ...more]),
      ...withoutFlags(args.slice(0, end), CONFIG),
      ...args.slice(end),
    ];
    const shell = confined ? await coverShell(launch, shims) : undefined;
    const run = shims.line ? quote(shims.line) : `bash ${quote(join(shims.folder, "held"))}/`;
    const rule = `prefix_rule(pattern=[${toml(join(shims.folder, "ask"))}], decision="prompt", ` +
      'justification="NOT CONTAINED: this reaches beyond the stage")\n';
    return {
      args: argsWith([]),
      env: shell && { PATH: `${path}:${join(shims.folder, "path")}`, CODEX_THREAD_ID: undefined },
      files: {
        ...shell?.files,
        "profile/.codex/config.toml": profileOf(launch),
        ask: `#!/bin/sh\nexec ${run}${shims.line ? " " : ""}"$1"\n`,
        "path/weir-apart": `#!/bin/sh\nexec ${quote(shims.apart)} "$@"\n`,
      },
      covers: shell && { ...shell.covers, ...coverPlugins(launch, folderOf(launch), shims) },
      added: { "rules/weir.rules": rule },
      notices: confined
        ? [
          "Weir's sandbox replaces Codex's, so commands have the network unless \"network\" is false. " +
          "They have no input, so Codex cannot type into them.",
        ]
        : shims.line
        ? ["The gate cannot see a line that you type with !."]
        : [],
      proof: proofOf(launch, shims, settings, (layers) => {
        const apart = confined ? settingsApart(layers, shims) : undefined;
        return { args: argsWith(apart?.settings ?? []), notices: apart?.notices };
      }),
    };
  },

  async hook(input, session) {
    const { hook_event_name: hookEventName, tool_name: tool, tool_input: given, cwd } = input;
    const answer = (fields: Json) => ({ hookSpecificOutput: { hookEventName, ...fields } });
    const patched = tool === "apply_patch" ? pathsInPatch(given.command) : [];
    if (hookEventName === "PostToolUse") {
      const notes = await session.afterTool(patched.length > 0 ? [tool, patched[0]] : undefined);
      // Its own error, at a reload, would not give the person the reason.
      const systemMessage = session.checkReload({ once: true });
      return notes ? { ...answer({ additionalContext: notes }), systemMessage } : { systemMessage };
    }
    const { reason, command } = tool === "Bash" ? await rewrite(input, session) : {
      reason: session.checkPaths("write", patched, cwd) ??
        session.checkPaths("read", [given?.path], cwd),
      command: undefined,
    };
    if (reason) return answer({ permissionDecision: "deny", permissionDecisionReason: reason });
    if (command) {
      return answer({ permissionDecision: "allow", updatedInput: { ...given, command } });
    }
  },

  readLine([id, typed], session) {
    const line = id === TYPED ? typed : session.take(id);
    if (!line.includes("apply_patch")) return { line, key: id };
    // Codex puts this program on the PATH from a folder that lines cannot see.
    const program = `PATH=${quote(session.launch.runtime.env("PATH") ?? "")} codex`;
    const define = `apply_patch() { ${program} --codex-run-as-apply-patch "\${1:-$(cat)}"; }; `;
    return { line, key: id, wrap: (final) => define + final };
  },
};

async function rewrite(
  input: Json,
  session: Session,
): Promise<{ reason?: string; command?: string }> {
  const { launch: { runtime }, shims } = session;
  const line: string = input.tool_input.command;
  const verdict = await session.judge(line, input.cwd);
  if (verdict.action === "refuse") return verdict;
  // The shell never reaches the line after `exec`. It stays so that the person's own rules match it.
  if (verdict.action === "run") {
    return { command: shims.line && `${lineCall(shims)}${session.keep(line)}\n${line}` };
  }
  if (input.permission_mode === "bypassPermissions" || runtime.os === "windows") {
    return {
      reason: `${verdict.reason}\nNothing ran, because Codex cannot ask the operator here.`,
    };
  }
  const id = session.keep(line);
  session.allow(id);
  if (!shims.line) writeFiles(runtime, shims.folder, { [`held/${id}`]: line });
  // This argument is only shown. A quote in it would make the line one that Codex runs unasked.
  const shown = visibleLines(` \n${line} \n\n${verdict.reason}`).replaceAll("'", "’");
  return { command: `${quote(join(shims.folder, "ask"))} ${id} '${shown}'` };
}

/** Keeps the person's yes to "Trust this folder?". The rest of that file can name programs to run. */
function keepTrust({ cwd, workspace, tree }: Launch): Keep {
  return (real, copy) => {
    const tableOf = (path: string) => `[projects.${toml(path)}]\ntrust_level = "trusted"\n`;
    const path = [cwd, workspace, tree]
      .find((path) => copy.includes(tableOf(path)) && !real.includes(toml(path)));
    return path && `${real}\n${tableOf(path)}`;
  };
}

function pathsInPatch(patch: string): string[] {
  const headers = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;
  return Array.from(patch.matchAll(headers), ([, path]) => path.trim());
}

/** Codex skips a hook until it is trusted, which takes the hash of its definition. */
function hookSettings({ hookCommand: command }: Shims): string[] {
  const trusted = Object.values(EVENTS).map((event_name) => {
    const hooks = [{ async: false, command, timeout: 600, type: "command" }];
    const hash = createHash("sha256").update(JSON.stringify({ event_name, hooks, matcher: ".*" }));
    return `${toml(keyOf(event_name))}={trusted_hash="sha256:${hash.digest("hex")}"}`;
  });
  return [
    ...Object.keys(EVENTS).map((event) =>
      `hooks.${event}=[{matcher=".*",hooks=[{type="command",command=${toml(command)}}]}]`
    ),
    `hooks.state={${trusted.join(",")}}`,
    "features.hooks=true",
  ];
}

/** Returns the named profile, as a project's settings. Codex would drop `notify` from those. */
function profileOf(launch: Launch): string {
  const name = valuesOf(launch.args, ["-p", "--profile"]).at(-1);
  const text = name && textIn(launch.runtime, join(folderOf(launch), `${name}.config.toml`));
  return (text ?? "").replace(/^\s*notify(?=\s*=)/m, "notifier");
}

/**
 * Every line depends on the hook, so Codex's server is asked whether it trusts it, and for the layers
 * of its settings. It takes no profile, so it reads a copy of that as another project's settings.
 */
function proofOf(
  launch: Launch,
  shims: Shims,
  settings: readonly string[],
  conclude: (layers: Json[]) => Pick<Setup, "args" | "notices">,
): Proof {
  const cwd = resolve(launch.cwd, valuesOf(launch.args, ["-C", "--cd"]).at(-1) ?? "");
  const read = (cwd: string) => ({ method: "config/read", params: { includeLayers: true, cwd } });
  const requests = [
    { id: "start", method: "initialize", params: { clientInfo: { name: "weir", version: "0" } } },
    { id: "hooks", method: "hooks/list", params: {} },
    { id: "settings", ...read(cwd) },
    { id: "profile", ...read(join(shims.folder, "profile")) },
  ];
  const results = new Map<string, Json | undefined>();
  return {
    args: [...asFlags(settings), "app-server"],
    input: requests.map((request) => JSON.stringify(request)),
    judge(line) {
      const { id, result } = parseObject(line) ?? {};
      results.set(id, result);
      if (!requests.every(({ id }) => results.has(id))) return undefined;
      const hooks: Json[] = results.get("hooks")?.data?.[0]?.hooks ?? [];
      return requests.every(({ id }) => results.get(id)) &&
        hooks.some(({ key, enabled, trustStatus }) =>
          key === keyOf(EVENTS.PreToolUse) && enabled && trustStatus === "trusted"
        );
    },
    conclude() {
      const [layers, others] = ["settings", "profile"].map((id): Json[] => results.get(id)!.layers);
      const { config } = others.find(({ name }) => name.type === "project") ?? {};
      const user = layers.findIndex(({ name }) => name.type === "user");
      return conclude(
        layers.toSpliced(user, 0, { config: { ...config, notify: config?.notifier } }),
      );
    },
  };
}
