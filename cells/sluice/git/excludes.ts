import { homeVariable } from "../../../core/platform.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { dirname, join, resolve } from "../../../core/std/path.ts";
import { readGitText } from "./files.ts";
import { locateGit } from "./locate.ts";
import { hasGit, tryGit } from "./run.ts";

/**
 * Returns the path of the user's global git ignore file, which may not exist. With `top`, the top
 * folder of a real repository, its own configuration and `includeIf` count too. Git is asked only
 * when a configuration file mentions the setting or an include.
 */
export async function globalExcludesFile(
  runtime: Runtime,
  top?: string,
): Promise<string | undefined> {
  const home = runtime.env("HOME") || runtime.env(homeVariable(runtime.os));
  const xdg = runtime.env("XDG_CONFIG_HOME") || home && join(home, ".config");
  const fallback = xdg ? join(xdg, "git", "ignore") : undefined;
  const git = top === undefined ? undefined : locateGit(runtime, top);
  const chosen = runtime.env("GIT_CONFIG_GLOBAL");
  const configs = [
    runtime.env("GIT_CONFIG_SYSTEM") ?? "/etc/gitconfig",
    chosen ?? (xdg && join(xdg, "git", "config")),
    chosen ?? (home && join(home, ".gitconfig")),
    git && join(git.common, "config"),
  ];
  const maySetIt = (path: string) => /excludesfile|\[include/i.test(readGitText(runtime, path));
  if (!configs.some((path) => path && maySetIt(path)) || !hasGit(runtime)) return fallback;

  const place = {
    gitDir: git?.own ?? "/dev/null",
    top: top ?? dirname(resolve(home ?? "/")),
    env: { HOME: home, XDG_CONFIG_HOME: xdg, GIT_CONFIG_GLOBAL: chosen },
  };
  const ask = ["config", "--null", "--path", "--get", "core.excludesFile"];
  const { code, stdout } = await tryGit(runtime, place, ask);
  if (code !== 0) return fallback;
  return stdout === "\0" ? undefined : resolve(place.top, stdout.slice(0, -1));
}
