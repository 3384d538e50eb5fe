import type { CellContext, Permissions } from "../../core/cell.ts";
import { absolute } from "../../core/files.ts";
import { resolveLinks } from "../../core/links.ts";
import { kernel32Path } from "../../core/platform.ts";
import { findShell } from "../../core/process/program.ts";
import { isBelowDev, resolveAllowPaths } from "./allow_paths.ts";
import type { Settings } from "./settings.ts";

export function permissions(
  { workspace, shell, isolation, allow_paths }: Settings,
  { runtime, home }: Pick<CellContext, "runtime" | "home">,
): Permissions {
  const windows = runtime.os === "windows";
  const sandboxed = runtime.os === "linux" && ["auto", "bubblewrap"].includes(isolation);
  return {
    // Links, repositories and PATH may lead anywhere, and the gate must see where.
    read: true,
    // bubblewrap mounts only what exists, so a missing one of `allow_paths` is made. Windows has
    // no shell that makes real links, and Deno makes none under a scope.
    write: windows || [
      ...[workspace, home].map((path) => resolveLinks(runtime, absolute(runtime, path))),
      ...resolveAllowPaths(runtime, sandboxed ? allow_paths : []).filter((path) =>
        !isBelowDev(path)
      ),
    ],
    run: [
      ...shell === undefined ? [] : [shell],
      // Git's bash is seldom on PATH.
      ...windows ? [findShell(runtime), "taskkill", "tasklist"] : ["bash", "sh"],
      "git",
      ...sandboxed ? ["bwrap"] : [],
    ],
    // The gate expands a line's variables.
    env: true,
    // Only a job object keeps track of what a Windows program leaves running.
    ffi: windows ? [kernel32Path(runtime.env)] : [],
  };
}
