/** A host's settings can name any file of the project as a plugin, which then runs inside the host. */
import { fileURLToPath } from "node:url";
import { resolveLinks } from "../../core/links.ts";
import { below } from "../../core/platform.ts";
import { basename, dirname, join, resolve } from "../../core/std/path.ts";
import type { AgentHost, Launch } from "./agent_host.ts";
import { readSettings } from "./settings_files.ts";

/**
 * Lists the paths in the project that the real version of these settings files, or the person's own
 * settings, name as plugins. The project itself is left out, since the agent is there to change it.
 */
export function namedPlugins(host: AgentHost, launch: Launch, names: readonly string[]): string[] {
  const { runtime, workspace, home } = launch;
  const { pluginKeys } = host;
  if (!pluginKeys) return [];
  const own = host.folders(launch)[0].path;
  const files = names.flatMap((name) => [join(workspace, name), join(own, basename(name))]);
  return [...new Set(files)].flatMap((file) => {
    const settings = readSettings(runtime, file);
    return pluginKeys.flatMap((key) => settings[key] ?? []).flatMap((entry) => {
      const path = resolve(dirname(file), pathIn(entry, home) ?? "/");
      const placeOf = (path: string) => below(runtime.os, workspace, path);
      return (placeOf(path) ?? placeOf(resolveLinks(runtime, path))) || [];
    });
  });
}

/** An entry is a text, a text with options, or an object with a `source`. A pattern stands for its folder. */
function pathIn(entry: unknown, home: string): string | undefined {
  const text = Array.isArray(entry) ? entry[0] : Object(entry).source ?? entry;
  if (typeof text !== "string" || text.includes("\0")) return undefined;
  if (!text.startsWith("file:")) {
    return text.replace(/^\+/, "").replace(/^~(?=\/)/, () => home).replace(/[^/]*[*?].*/, "");
  }
  try {
    return fileURLToPath(text);
  } catch {
    // The host cannot load it either.
    return undefined;
  }
}
