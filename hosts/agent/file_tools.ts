/** Where a host's own file tools may not go. */
import { resolveLinks } from "../../core/files.ts";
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
  { runtime, home, workspace, tree, confined }: Launch,
  bounds: Bounds,
  use: "read" | "write",
  given: string,
  cwd: string,
): string | undefined {
  const spelled = resolve(cwd, given.replace(/^~(?=[\\/]|$)/, () => home));
  const inProject = below(runtime.os, workspace, spelled);
  // In the sandbox, a link in the project is the stage's.
  const onDisk = confined && inProject !== undefined ? join(tree, inProject) : spelled;
  const path = resolveLinks(runtime, onDisk);
  const partIn = (folder: string) => below(runtime.os, resolveLinks(runtime, folder), path);

  const inReal = partIn(workspace);
  if (!confined && inReal !== undefined) {
    return `${quoted(given)} is in the real project, which only an apply may change. ` +
      `Use the staged copy: ${join(tree, inReal)}`;
  }
  if (use === "read" || inReal !== undefined) return undefined;
  const notes = bounds.folders.flatMap(({ path, notes = [] }) =>
    notes.map((name) => join(path, name))
  );
  const shut = bounds.folders.flatMap(({ path, logins = [] }) => [
    path,
    ...logins.flatMap(({ realPath }) => realPath ?? []),
  ]);
  const isIn = (folders: string[]) => folders.some((folder) => partIn(folder) !== undefined);
  if (isIn([bounds.launcher, ...shut]) && !isIn(notes)) {
    return `NOT CONTAINED (outside-write): ${quoted(given)} is among the agent's own settings, ` +
      "which cannot be changed under Weir. Nothing was written. Ask the operator to make the change.";
  }
}
