/**
 * Claude Code starts its plugins' language servers without the prefix, and those load the project's
 * code. It finds them on PATH, so a script of the same name goes before each.
 */
import { quote } from "../../../core/shell/quote.ts";
import { join, resolve } from "../../../core/std/path.ts";
import type { Json, Launch, Shims } from "../agent_host.ts";
import { foldersBelow, readSettings, valuesOf } from "../settings_files.ts";

/** Returns those scripts, by their paths in `Shims.folder`. `home` is Claude Code's folder. */
export function languageServerScripts(
  { runtime, args, cwd }: Launch,
  home: string,
  { apart }: Shims,
): Record<string, string> {
  const markets = join(home, "plugins/marketplaces");
  const roots = [
    ...foldersBelow(runtime, join(home, "plugins/cache"), 3),
    ...foldersBelow(runtime, markets, 1),
    ...valuesOf(args, ["--plugin-dir"]).map((folder) => resolve(cwd, folder)),
  ];
  const names = roots.flatMap((root) => {
    const read = (name: string) => readSettings(runtime, resolve(root, name));
    const plugins = [
      read(".claude-plugin/plugin.json"),
      read(".claude-plugin/marketplace.json").plugins,
    ];
    return [".lsp.json", ...plugins.flat().flatMap((plugin) => plugin?.lspServers ?? [])]
      .flatMap((servers) =>
        Object.values<Json>(typeof servers === "string" ? read(servers) : servers ?? {})
      )
      .map((server) => server?.command);
  });
  const start = `exec ${quote(apart)} /usr/bin/env ${quote(`PATH=${runtime.env("PATH")}`)}`;
  return Object.fromEntries(
    names.filter((name) => typeof name === "string" && /^\w[\w.+-]*$/.test(name))
      .map((name) => [`path/${name}`, `#!/bin/sh\n${start} ${name} "$@"\n`]),
  );
}
