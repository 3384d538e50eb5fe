/** pi takes an extension, which asks the person itself and rewrites each line. */
import { join } from "../../../core/std/path.ts";
import type { AgentHost, Json } from "../agent_host.ts";
import { keepKeys, keepTrust } from "../copied_files.ts";
import { lineCall } from "../shims.ts";
import { pluginPrelude } from "./plugin.ts";
import { spawnApart } from "./spawn_apart.ts";

const EDIT_TOOLS = ["write", "edit"];

const EXTENSION = `
import { createLocalBashOperations } from "@earendil-works/pi-coding-agent";

async function check(tool, line, paths, { cwd, hasUI, ui }) {
  const { refusal, question, id, command } = await weir({ event: "before", tool, line, paths, cwd });
  if (question) {
    const isYes = hasUI && await ui.confirm("Run it once?", line + "\\n\\n" + question);
    if (!isYes) return { refusal: question + "\\nNothing ran. The operator did not allow it." };
    await weir({ event: "yes", id });
  }
  return { refusal, command };
}

export default function (pi) {
  const pathsOf = ({ path }, cwd) => {
    if (typeof path !== "string") return [];
    const plain = path.replace(/^@/, "").replace(/^~(?=\\/)/, () => process.env.HOME);
    return [plain, followed(cwd, plain)];
  };
  pi.on("tool_call", async ({ toolName: tool, input }, context) => {
    const { refusal, command } = await check(tool, input.command, pathsOf(input, context.cwd), context);
    if (refusal) return { block: true, reason: refusal };
    if (command) input.command = command;
  });
  pi.on("user_bash", async ({ command: line }, context) => {
    const { refusal, command } = await check("bash", line, [], context);
    if (refusal) return { result: { output: refusal, exitCode: 126, cancelled: false, truncated: false } };
    if (!command) return;
    // pi puts its shellCommandPrefix before the line.
    const exec = (script, ...rest) =>
      createLocalBashOperations().exec(script.slice(0, script.length - line.length) + command, ...rest);
    return { operations: { exec } };
  });
  pi.on("session_shutdown", async ({ reason }, context) => {
    const { refusal } = reason === "quit" ? {} : await weir({ event: "reload" });
    if (!refusal) return;
    // Nothing can cancel a reload, so pi quits, and the reload never goes on.
    process.once("exit", () => console.error(refusal));
    context.shutdown();
    await new Promise(() => {});
  });
  pi.on("tool_result", async ({ toolName: tool, input, content, structuredContent }, { cwd }) => {
    const { notes } = await weir({ event: "after", tool, paths: pathsOf(input, cwd) });
    if (notes) return { content: [...content, { type: "text", text: notes }], structuredContent };
  });
}
`;

export const pi: AgentHost = {
  title: "pi",
  projectSettings: [".pi/settings.json", ".pi/mcp.json", ".pi/extensions"],
  pluginKeys: ["extensions", "packages"],
  reloads: [".pi/settings.json", ".pi/extensions"],
  withinReach: "an extension that imports it",
  refusedFlags: [],
  unattendedFlags: ["-p", "--print", "--mode"],

  folders: (launch) => [{
    path: launch.runtime.env("PI_CODING_AGENT_DIR") || join(launch.home, ".pi/agent"),
    history: ["sessions"],
    omit: /\.(lock|log)$/,
    copied: [{ name: "auth.json", keep: keepKeys(withoutNewCommands) }, { name: "mcp-auth.json" }, {
      name: "trust.json",
      keep: keepTrust(launch),
    }],
  }],

  setUp(launch, shims) {
    const { files, env } = spawnApart(launch, shims);
    return {
      args: ["-e", join(shims.folder, "extension.js"), ...launch.args],
      env,
      files: { ...files, "extension.js": pluginPrelude(launch, shims) + EXTENSION },
    };
  },

  async hook({ event, id, tool, line, paths, cwd }, session) {
    const isEdit = EDIT_TOOLS.includes(tool);
    if (event === "yes") return void session.allow(id);
    if (event === "reload") return { refusal: session.checkReload() };
    if (event === "after") {
      return { notes: await session.afterTool(isEdit ? [tool, paths[0]] : undefined) };
    }
    if (tool === "powershell") return { refusal: "Weir runs lines in bash. Use that tool." };
    if (tool !== "bash") {
      return { refusal: session.checkPaths(isEdit ? "write" : "read", paths, cwd) };
    }
    const verdict = await session.judge(line, cwd);
    if (verdict.action === "refuse") return { refusal: verdict.reason };
    const kept = session.keep(line);
    const { shims } = session;
    return {
      id: kept,
      question: verdict.action === "ask" ? verdict.reason : undefined,
      // The shell never reaches the line after `exec`. It stays so that other extensions see it.
      command: shims.line && `${lineCall(shims)}${kept}\n${line}`,
    };
  },

  readLine: ([id, prefix = ""], session) => ({
    line: session.take(id),
    key: id,
    wrap: (line) => prefix + line,
  }),
};

/** pi runs a key that starts with "!" as a command. */
function withoutNewCommands(real: Json, copy: Json): Json {
  const isSafe = ([provider, { key }]: [string, Json]) =>
    !String(key).trimStart().startsWith("!") || key === real[provider]?.key;
  return Object.fromEntries(Object.entries(copy).filter(isSafe));
}
