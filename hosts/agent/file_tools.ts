/** Where a host's own file tools may not go. */
import { resolveLinks } from "../../core/links.ts";
import { below } from "../../core/platform.ts";
import { join, resolve } from "../../core/std/path.ts";
import { quoted } from "../../core/text.ts";
import type { HostFolder, Launch } from "./agent_host.ts";

/** What is out of bounds, besides the real project. */
export interface Bounds {
  /** The launcher's own files. */
  launcher: string;
  folders: readonly HostFolder[];
}

/** Returns why a file tool may not use `given`, or undefined if it may. */
export function refusalFor(
  { runtime, home, workspace, tree, confined, realPath }: Launch,
  bounds: Bounds,
  use: "read" | "write",
  given: string,
  cwd: string,
): string | undefined {
  const spelled = resolve(cwd, given.replace(/^~(?=[\\/]|$)/, () => home));
  const resolved = resolveLinks(runtime, spelled);
  const paths = confined && realPath ? [realPath(spelled), resolved] : [resolved];
  const partIn = (folder: string, path = paths[0]) =>
    below(runtime.os, resolveLinks(runtime, folder), path);

  const inReal = partIn(workspace);
  if (!confined && inReal !== undefined) {
    return `${quoted(given)} is in the real project, which only an apply may change. ` +
      `Use the staged copy: ${join(tree, inReal)}`;
  }
  if (use === "read") return undefined;
  const notes = bounds.folders.flatMap(({ path, notes = [] }) =>
    notes.map((name) => join(path, name))
  );
  const shut = bounds.folders.flatMap(({ path, copied = [] }) => [
    path,
    ...copied.flatMap(({ realPath }) => realPath ?? []),
  ]);
  const isIn = (folders: string[], path: string) =>
    folders.some((folder) => partIn(folder, path) !== undefined);
  if (paths.some((path) => isIn([bounds.launcher, ...shut], path) && !isIn(notes, path))) {
    return `NOT CONTAINED (outside-write): ${quoted(given)} is among the agent's own settings, ` +
      "which cannot be changed under Weir. Nothing was written. Ask the operator to make the change.";
  }
}
