import { findProgram, runProgram } from "../../../core/process/program.ts";
import type { Environment, Runtime } from "../../../core/runtime/mod.ts";
import { childOf } from "../stage/paths.ts";
import type { Tree } from "../stage/tree.ts";

/** Inherited from a hook or a script, these would point git at the real repository from anywhere. */
export const NO_GIT_POINTERS: Environment = {
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_OBJECT_DIRECTORY: undefined,
  GIT_ALTERNATE_OBJECT_DIRECTORIES: undefined,
};

/** For Weir's own use of git. A repository's config may name programs to run, and here it must not. */
export const GIT_OPTIONS = ["core.fsmonitor=false", "core.hooksPath=/dev/null", "safe.directory=*"]
  .flatMap((setting) => ["-c", setting]);

/** The same, without the user's own configuration. */
export const PLAIN_GIT: Environment = {
  ...NO_GIT_POINTERS,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
};

/** The paths that git tracks in a folder. None when there is no git, or no repository that it can read. */
export async function trackedFiles(
  runtime: Runtime,
  side: Tree,
  folder: string,
): Promise<string[]> {
  const git = findProgram(runtime, "git");
  if (!git) return [];
  const cwd = side.full(folder);
  // Naming the repository lifts git's refusal to read one that another user owns.
  const named = runtime.lstat(`${cwd}/.git`) ? ["--git-dir=.git"] : [];
  const { stdout } = await runProgram(runtime, [git, ...GIT_OPTIONS, ...named, "ls-files", "-z"], {
    cwd,
    env: PLAIN_GIT,
  });
  return stdout.split("\0").slice(0, -1).map((path) => childOf(folder, path));
}
