/**
 * A host starts programs of its own that obey the stage: git reads the stage's configuration, and a
 * hook or an MCP server may run the project's code. They run in a second sandbox, which hides the launcher.
 */
import { createFile } from "../../core/files.ts";
import { resolveLinks } from "../../core/links.ts";
import type { Mount } from "../../core/process/exec.ts";
import { findProgram } from "../../core/process/program.ts";
import type { Runtime } from "../../core/runtime/mod.ts";
import { quote } from "../../core/shell/quote.ts";
import { join } from "../../core/std/path.ts";
import type { HostFolder } from "./agent_host.ts";

export interface Apart {
  /** The program and arguments that run another in the second sandbox. */
  argv: string[];
  /** What the host's sandbox needs, so that its git starts that way. */
  mounts: Mount[];
  git?: string;
}

/** `calls` is the folder to hide, and `scripts` the one that will hold the shims. */
export function prepareApart(
  runtime: Runtime,
  folders: readonly HostFolder[],
  { calls, scripts }: { calls: string; scripts: string },
): Apart {
  const bind = (flag: string, path: string) => [flag, path, path];
  const within = (pick: (folder: HostFolder) => readonly string[] | undefined) =>
    folders.flatMap((folder) =>
      (pick(folder) ?? []).map((name) => join(resolveLinks(runtime, folder.path), name))
    );
  const found = findProgram(runtime, "git");
  const git = found && runtime.realPath(found);
  const [realGit, gitScript] = [join(scripts, "git"), join(scripts, "git-apart")];
  const argv = [
    ...[findProgram(runtime, "bwrap")!, "--unshare-user", "--cap-drop", "ALL"],
    // With no terminal of its own, it cannot type an answer into the host's prompt.
    ...["--new-session", "--die-with-parent"],
    ...[...bind("--dev-bind", "/"), "--tmpfs", calls],
    ...within(() => [""]).flatMap((path) => bind("--ro-bind", path)),
    ...within(({ temporary }) => temporary).flatMap((path) => bind("--bind", path)),
    ...git ? ["--ro-bind", realGit, git] : [],
    "--",
  ];
  if (!git) return { argv, mounts: [] };

  // A host's own repositories, such as its checkpoints, are in its history and out of the stage's reach.
  const ownRepository = within(({ history }) => history).flatMap((path) =>
    ["", "--git-dir ", "--git-dir="].map((flag) => `*${quote(` ${flag}${path}/`)}*`)
  );
  const direct = `PATH=${quote(runtime.env("PATH") ?? "")} exec ${quote(realGit)} "$@"`;
  const shortcut = ownRepository.length === 0
    ? ""
    : `case " $GIT_DIR $*" in ${ownRepository.join("|")}) ${direct};; esac\n`;
  const script = `#!/bin/sh\n${shortcut}exec ${quote(join(scripts, "apart"))} ${quote(git)} "$@"\n`;
  createFile(runtime, gitScript, script, 0o700);
  createFile(runtime, realGit, "");
  const mounts = [{ source: git, target: realGit }, { source: gitScript, target: git }];
  return { argv, git, mounts: mounts.map((mount) => ({ ...mount, readOnly: true })) };
}
