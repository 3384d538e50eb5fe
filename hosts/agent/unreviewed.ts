/** A host runs what a project's settings name. It must not run what only the stage put there. */
import { WeirError } from "../../core/errors.ts";
import { namesIn } from "../../core/files.ts";
import { resolveLinks } from "../../core/links.ts";
import { below } from "../../core/platform.ts";
import { join } from "../../core/std/path.ts";
import { quoted } from "../../core/text.ts";
import type { AgentHost, Launch } from "./agent_host.ts";
import { namedPlugins } from "./named_plugins.ts";
import { textIn } from "./settings_files.ts";

/** Lists the host's settings files and plugins that the stage has added or changed, as paths in the project. */
export function findUnreviewed(host: AgentHost, launch: Launch): string[] {
  const { runtime, workspace, tree, confined, cwd } = launch;
  const codeAt = (path: string) => {
    const text = textIn(runtime, path) ?? "";
    return host.codeIn?.(text) ?? text;
  };
  const placeOf = (root: string, name: string) => {
    const path = resolveLinks(runtime, join(root, name));
    return below(runtime.os, root, path) ?? below(runtime.os, workspace, path) ?? path;
  };
  const seen = new Set<string>();
  const visit = (name: string, skipped: readonly string[] = []): string[] => {
    if (!runtime.lstat(join(tree, name))) return [];
    const place = placeOf(tree, name);
    if (place !== placeOf(workspace, name)) {
      throw new WeirError(
        "refused",
        `Cannot start ${host.title}: in the stage, ${
          quoted(name)
        } leads through a link that you have not applied. Apply or discard it first.`,
      );
    }
    const staged = join(tree, place);
    if (seen.has(place) || !runtime.lstat(staged)) return [];
    seen.add(place);
    if (runtime.lstat(staged)?.type === "folder") {
      return namesIn(runtime, staged).filter((inner) => !skipped.includes(inner)).flatMap((inner) =>
        visit(`${place}/${inner}`, skipped)
      );
    }
    return codeAt(staged) === codeAt(join(workspace, place)) ? [] : [place];
  };
  // A host reads settings from each folder between the project's top and where it starts.
  const names = (below(runtime.os, confined ? workspace : tree, cwd) || ".").split("/");
  const folders = new Set([".", ...names.map((_, index) => names.slice(0, index + 1).join("/"))]);
  const settings = [...folders].flatMap((folder) =>
    host.projectSettings.map((name) => join(folder, name))
  );
  return [
    ...settings.flatMap((name) => visit(name)),
    // A package's dependencies are too many to compare five times a second.
    ...namedPlugins(host, launch, settings).flatMap((name) =>
      visit(name, ["node_modules", ".git"])
    ),
  ];
}

/** Returns the text that the host must see at each file's path: the real version, or an empty one. */
export function coverUnreviewed(
  { runtime, workspace }: Launch,
  names: readonly string[],
): Record<string, string> {
  return Object.fromEntries(names.map((name) => {
    const path = join(workspace, name);
    return [path, textIn(runtime, path) ?? (/\.jsonc?$/.test(name) ? "{}" : "")];
  }));
}
