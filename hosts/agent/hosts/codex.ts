/**
 * Codex has no setting for its shell, so the hook rewrites each line. A hook cannot ask either: a held
 * line becomes a call of the script `ask`, for which a rule makes Codex prompt.
 */
import { createHash } from "node:crypto";
import { WeirError } from "../../../core/errors.ts";
import { quote } from "../../../core/shell/quote.ts";
import { join } from "../../../core/std/path.ts";
import { quoted, visibleLines } from "../../../core/text.ts";
import type { AgentHost, Json, Keep, Launch, Proof, Session, Shims } from "../agent_host.ts";
import { findFlag, parseObject, textIn, valuesOf } from "../settings_files.ts";
import { writeFiles } from "../shims.ts";

const NO_SANDBOX = "danger-full-access";
const BYPASS = ["--dangerously-bypass-approvals-and-sandbox", "--yolo"];
const EVENTS = { PreToolUse: "pre_tool_use", PostToolUse: "post_tool_use" };

/** A JSON string is a TOML string too. */
const toml = JSON.stringify;

const folderOf = ({ runtime, home }: Launch) => runtime.env("CODEX_HOME") || join(home, ".codex");
const keyOf = (event: string) => `/<session-flags>/config.toml:${event}:0:0`;
const sandboxFlag = ({ args }: Launch) => valuesOf(args, ["-s", "--sandbox"]).at(-1);

export const codex: AgentHost = {
  title: "Codex",
  projectSettings: [".codex/config.toml", ".codex/hooks.json", ".codex/rules"],
  refusedFlags: ["--ignore-rules", "--approve-for-me", "--worktree", "--remote", "--cloud"],
  unattendedFlags: ["exec", "e", "review", ...BYPASS],
  hasSandbox: (launch) => sandboxFlag(launch) !== NO_SANDBOX && !findFlag(launch.args, BYPASS),
  moveFolder: (path) => ({ CODEX_HOME: path }),

  folders: (launch) => [{
    path: folderOf(launch),
    history: ["sessions", "archived_sessions", "history.jsonl", "session_index.jsonl"],
    omit:
      /^(\.?tmp|log|cache|shell_snapshots|app-server.*|installation_id|models_cache\.json|version\.json)$|\.sqlite|locks?$/,
    copied: [{ name: "auth.json" }, { name: ".credentials.json" }, {
      name: "config.toml",
      keep: keepTrust(launch),
    }],
  }],

  obstacle(launch) {
    const { runtime, args, confined, workspace, tree, cwd } = launch;
    const key = valuesOf(args, ["-c", "--config"]).map((setting) => setting.split("=")[0].trim())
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

  setUp({ args, confined }, shims) {
    // Codex prompts only for a line that it can read as plain words.
    if (shims.folder.includes("'")) {
      throw new WeirError(
        "refused",
        "Cannot start Codex: the path of Weir's home has a quote in it.",
      );
    }
    const settings = [
      ...hookSettings(shims),
      'approvals_reviewer="user"',
      ...confined ? [`sandbox_mode=${toml(NO_SANDBOX)}`, 'approval_policy="on-request"'] : [],
    ].flatMap((setting) => ["-c", setting]);
    const run = shims.line ? quote(shims.line) : `bash ${quote(join(shims.folder, "held"))}/`;
    const rule = `prefix_rule(pattern=[${toml(join(shims.folder, "ask"))}], decision="prompt", ` +
      'justification="NOT CONTAINED: this reaches beyond the stage")\n';
    return {
      // Its shared server would run commands outside the stage.
      args: [...findFlag(args, ["--no-daemon"]) ? [] : ["--no-daemon"], ...settings, ...args],
      files: { ask: `#!/bin/sh\nexec ${run}${shims.line ? " " : ""}"$1"\n` },
      added: { "rules/weir.rules": rule },
      notices: confined
        ? [
          "Weir's sandbox replaces Codex's, so commands have the network unless \"network\" is false. " +
          "They have no input, so Codex cannot type into them.",
        ]
        : [],
      proof: proofOf(settings),
    };
  },

  async hook(input, session) {
    const { hook_event_name: hookEventName, tool_name: tool, tool_input: given, cwd } = input;
    const answer = (fields: Json) => ({ hookSpecificOutput: { hookEventName, ...fields } });
    const patched = tool === "apply_patch" ? pathsInPatch(given.command) : [];
    if (hookEventName === "PostToolUse") {
      const notes = await session.afterTool(patched.length > 0 ? [tool, patched[0]] : undefined);
      return notes ? answer({ additionalContext: notes }) : undefined;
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

  readLine([id], session) {
    const line = session.take(id);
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
    return { command: shims.line && `exec ${quote(shims.line)} ${session.keep(line)}\n${line}` };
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

/** Every line depends on the hook, so Codex's server is asked whether it trusts it. */
function proofOf(settings: readonly string[]): Proof {
  const requests = [
    { id: 1, method: "initialize", params: { clientInfo: { name: "weir", version: "0" } } },
    { id: 2, method: "hooks/list", params: {} },
  ];
  return {
    args: [...settings, "app-server"],
    input: requests.map((request) => JSON.stringify(request)),
    judge(line) {
      const { id, result } = parseObject(line) ?? {};
      if (id !== 2) return undefined;
      const hooks: Json[] = result?.data?.[0]?.hooks ?? [];
      return hooks.some(({ key, enabled, trustStatus }) =>
        key === keyOf(EVENTS.PreToolUse) && enabled && trustStatus === "trusted"
      );
    },
  };
}
