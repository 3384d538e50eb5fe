/** A copy holds only the workspace. This explains a failure that comes from what lies around it. */
import { homeVariable } from "../../../core/platform.ts";
import type { ExecResult } from "../../../core/process/exec.ts";
import { dirname, join } from "../../../core/std/path.ts";
import { listFirst, quoted } from "../../../core/text.ts";
import type { Site } from "./isolation.ts";

/** What tools look for in the folders above a package, and what they print when it is not there. */
const SOUGHT_ABOVE = [
  {
    names: ["node_modules", ".pnp.cjs"],
    // Error: Cannot find module 'left-pad'
    failure:
      /cannot find (module|package)|(can't|could not|failed to) resolve|: (command )?not found/i,
  },
  {
    names: ["pnpm-workspace.yaml", "package.json"],
    // npm error code EUNSUPPORTEDPROTOCOL
    failure: /EUNSUPPORTEDPROTOCOL|ERR_PNPM_\w*(WORKSPACE|CATALOG)/,
  },
  {
    names: ["tsconfig.json", "tsconfig.base.json"],
    // error TS5083: Cannot read file '/work/tsconfig.base.json'.
    failure: /error TS(5083|6053)/,
  },
  {
    names: ["Cargo.toml"],
    // error: failed to parse manifest: failed to find a workspace root
    failure: /failed to find a workspace root|failed to load manifest for dependency/,
  },
  {
    names: ["go.work", "go.mod"],
    // go: go.mod file not found in current directory or any parent directory
    failure: /go\.mod file not found|no required module provides/,
  },
  {
    names: ["pom.xml"],
    // [FATAL] Non-resolvable parent POM for org.example:app
    failure: /Non-resolvable parent POM/,
  },
  {
    names: [".venv", "pyproject.toml"],
    // ModuleNotFoundError: No module named 'shared'
    failure: /ModuleNotFoundError|is not a workspace member/,
  },
];

/** Names what a failed command may have needed from the folders above the workspace. */
export function missingAround(site: Site, { output }: ExecResult): string[] {
  const names = SOUGHT_ABOVE.filter(({ failure }) => failure.test(output))
    .flatMap(({ names }) => names);
  const found = foldersAbove(site).flatMap((folder) => names.map((name) => join(folder, name)))
    .filter((path) => site.context.runtime.lstat(path));
  if (found.length === 0) return [];
  const top = quoted(dirname(found.at(-1)!));
  return [
    `The copy holds only the workspace, so it lacks what lies above that: ${
      listFirst(found, 3)
    }. ` +
    `If the command needs this, the operator starts Weir with ${top} as the workspace.`,
  ];
}

/** The folders that hold the workspace and could be a workspace themselves, nearest first. */
function foldersAbove({ context: { runtime }, workspace }: Site): string[] {
  const home = runtime.env(homeVariable(runtime.os));
  const folders = [];
  for (let at = dirname(workspace); at !== home && at !== dirname(at); at = dirname(at)) {
    folders.push(at);
  }
  return folders;
}
