/**
 * Codex is a native program, so each way in which it starts another is pointed at `apart`: its shell,
 * which runs hooks and `!` lines, and the programs that its settings and plugins name.
 */
import { readMachine } from "../../../cells/sluice/isolation/machine.ts";
import { resolveLinks } from "../../../core/links.ts";
import { findShell } from "../../../core/process/program.ts";
import { isObject } from "../../../core/schema.ts";
import { quote } from "../../../core/shell/quote.ts";
import { basename, join } from "../../../core/std/path.ts";
import { listFirst } from "../../../core/text.ts";
import type { Json, Launch, Setup, Shims } from "../agent_host.ts";
import { foldersBelow, readSettings, textIn } from "../settings_files.ts";
import { lineCall } from "../shims.ts";

/** The first argument of the `line` shim, for a line that no hook has seen. */
export const TYPED = "--typed";

const MANIFESTS = [".codex-plugin/plugin.json", ".claude-plugin/plugin.json", "plugin.json"];

/** Codex takes its shell from /etc/passwd, so it gets a copy that names a script. */
export async function coverShell(
  { runtime }: Launch,
  shims: Shims,
): Promise<Required<Pick<Setup, "files" | "covers">>> {
  const { folder, hook, hookCommand, line, apart } = shims;
  const { uid, gid } = (await readMachine(runtime))!;
  const users = (textIn(runtime, "/etc/passwd") ?? "").split("\n").map((entry) => entry.split(":"));
  const own = users.find((fields) => fields[2] === `${uid}`) ??
    [runtime.env("USER") ?? "user", "x", `${uid}`, `${gid}`, "", runtime.env("HOME") ?? "/", ""];
  const real = /\/(ba|z)?sh$/.test(own[6]) ? own[6] : findShell(runtime);
  const name = `shell/${basename(real)}`;
  const entry = [...own.slice(0, 6), join(folder, name)];
  const passwd = [entry, ...users.filter((fields) => fields !== own)];
  // Codex saves the shell's start-up once, and loads it before it calls this script again with a line.
  // Start-up files may load a project's code, so they run outside the project. Only a line has a thread.
  const script = `#!/bin/sh
case $2 in
  ${quote(hookCommand)}) exec ${quote(hook)};;
  ${quote(lineCall(shims))}* | ${quote(`${quote(join(folder, "ask"))} `)}*) exec /bin/sh -c "$2";;
esac
if [ -z "$CODEX_THREAD_ID" ]; then
  case $2 in *'# Snapshot file'*) cd / && exec ${quote(real)} "$@";; esac
  exec ${quote(apart)} ${quote(real)} "$@"
fi
case $2 in __CODEX_SNAPSHOT_*) exec ${quote(real)} "$@";; esac
exec ${quote(line!)} ${TYPED} "$2"
`;
  return {
    files: { [name]: script },
    covers: { "/etc/passwd": passwd.map((fields) => fields.join(":")).join("\n") },
  };
}

/**
 * Returns settings that start the MCP servers and `notify` apart. `layers` come from `config/read`,
 * the one that counts most first.
 */
export function settingsApart(
  layers: readonly Json[],
  { apart }: Shims,
): { settings: string[]; notices: string[] } {
  const serversIn = (pick: (layer: Json) => unknown): Json => {
    const servers: Json = {};
    for (const { config } of layers.filter(pick)) {
      for (const [name, server] of Object.entries<Json>(config?.mcp_servers ?? {})) {
        servers[name] = { ...server, ...servers[name] };
      }
    }
    return servers;
  };
  // The table replaces what other `-c` flags have put in it.
  const servers = serversIn((layer) => layer.name?.type === "sessionFlags");
  const active = serversIn((layer) => !layer.disabledReason);
  // If the person trusted the project, Codex would start its servers at once, and not apart.
  const untrusted = serversIn((layer) => layer.disabledReason);
  const waiting = [];
  for (const [name, server] of Object.entries<Json>({ ...untrusted, ...active })) {
    if (!server.command) continue;
    servers[name] = { ...servers[name], ...startApart(server, apart) };
    if (Object.hasOwn(active, name)) continue;
    servers[name].enabled = false;
    waiting.push(name);
  }
  // Codex takes no notifier from a project.
  const notifier = layers.find(({ name, config }) => name?.type !== "project" && config?.notify)
    ?.config.notify ?? [];
  const notify = notifier.length > 0 ? [apart, ...notifier] : [];
  const notice = "Codex does not trust this project yet. If you trust it now, " +
    `start again to get its MCP servers: ${listFirst(waiting)}.`;
  return {
    settings: [`mcp_servers=${toToml(servers)}`, `notify=${toToml(notify)}`],
    notices: waiting.length > 0 ? [notice] : [],
  };
}

/** Returns the files in which installed plugins list their MCP servers, with each started apart. */
export function coverPlugins(
  { runtime }: Launch,
  home: string,
  shims: Shims,
): Record<string, string> {
  const covers: Record<string, string> = {};
  // The cache has a folder for each marketplace, plugin and version.
  const cache = join(resolveLinks(runtime, home), "plugins/cache");
  for (const root of foldersBelow(runtime, cache, 3)) {
    const named = MANIFESTS.flatMap((name) => readSettings(runtime, join(root, name)).mcpServers)
      .filter((name) => typeof name === "string");
    for (const name of [".mcp.json", "mcp.json", ...MANIFESTS, ...named]) {
      const file = readSettings(runtime, join(root, name));
      const servers = Object.values(file.mcpServers ?? file)
        .filter((server): server is Json => isObject(server) && typeof server.command === "string");
      for (const server of servers) {
        // The Agent Plugins format takes no absolute path, and finds `./` in the plugin.
        const isPortable = name === "mcp.json";
        if (isPortable && server.command.startsWith("./")) {
          server.command = join(root, server.command);
        }
        Object.assign(server, startApart(server, isPortable ? "weir-apart" : shims.apart));
      }
      if (servers.length > 0) covers[join(root, name)] = JSON.stringify(file);
    }
  }
  return covers;
}

function startApart({ command, args }: Json, apart: string): Json {
  return { command: apart, args: [command, ...args ?? []] };
}

function toToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toToml).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, inner]) => `${toToml(key)}=${toToml(inner)}`);
  return `{${pairs.join(",")}}`;
}
