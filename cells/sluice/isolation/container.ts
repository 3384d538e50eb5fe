import { makePrivateFolder } from "../../../core/files.ts";
import { below, toShellPath } from "../../../core/platform.ts";
import type { Mount } from "../../../core/process/exec.ts";
import { dirname, join } from "../../../core/std/path.ts";
import type { Isolation, Site } from "./isolation.ts";
import { besideCache, inOrder, isInAny, linkResolver, stageLayers } from "./layers.ts";

const TMP = "/weir/tmp";
const CACHE = "/weir/cache";

const ENV = {
  TMPDIR: TMP,
  XDG_CACHE_HOME: CACHE,
  npm_config_cache: `${CACHE}/npm`,
  // The container's user is rarely the owner of the mounted files, and git refuses another's repository.
  GIT_CONFIG_COUNT: "1",
  GIT_CONFIG_KEY_0: "safe.directory",
  GIT_CONFIG_VALUE_0: "*",
};

function inside(site: Site, path: string): string {
  return toShellPath(site.context.runtime.os, path);
}

function mountsOf(site: Site): Mount[] {
  const { runtime } = site.context;
  const shared = site.allowPaths.filter((path) => dirname(path) !== path && runtime.lstat(path));
  const needed = [site.workspace, site.scratch];
  const cover = besideCache(site, "cover");
  const mounts = inOrder(stageLayers(site, shared))
    // A container sees only its mounts, so only what lies in `allow_paths` needs to be hidden.
    .filter(({ path }) => needed.includes(path) || isInAny(site, shared, path))
    .map(({ path, source = cover, readOnly }) => ({
      source,
      target: inside(site, path),
      readOnly,
    }));
  if (mounts.some(({ source }) => source === cover)) makePrivateFolder(runtime, cover);
  // The links through which the workspace was named are not in the container, unless a shared folder has them.
  const aliases = site.aliases.filter((path) => !isInAny(site, [site.workspace, ...shared], path))
    .map((path) => ({ source: site.tree, target: inside(site, path) }));
  const own = [{ source: site.tmp, target: TMP }, { source: site.cache, target: CACHE }];
  return [...mounts, ...aliases, ...own];
}

/** The stage is mounted at the workspace's path in a container of the wslc cell's image. */
export const container: Isolation = {
  summary:
    "commands run in a container that sees only the stage, at the workspace's path, and allow_paths",

  problem: ({ bus }) =>
    Promise.resolve(
      bus.serves("wslc")
        ? undefined
        : 'it needs the wslc cell. Add a "wslc" section with an "image" to the settings, or wslc({ image }) to the cells',
    ),

  place: (site, command, cwd) => ({
    line: command,
    backend: "wslc",
    cwd: inside(site, join(site.workspace, cwd)),
    env: ENV,
    mounts: mountsOf(site),
    network: site.settings.network,
  }),

  where(site, cwd) {
    const workspace = inside(site, site.workspace);
    return {
      workspace,
      cwd: inside(site, join(site.workspace, cwd)),
      home: "/root",
      env: ENV,
      container: true,
      realPath: linkResolver(site.context.runtime, (path) => {
        const rest = below("linux", workspace, path);
        return rest ? join(site.tree, rest) : undefined;
      }),
    };
  },

  explain(site, { exitCode, outputFile }) {
    const notes = [];
    if (exitCode === 127) {
      notes.push(
        "The stage runs in a container, which has its image's programs and none of this machine's.",
      );
    }
    if (outputFile && inside(site, outputFile) !== outputFile) {
      notes.push(`In the container, the output is at ${inside(site, outputFile)}.`);
    }
    return notes;
  },
};
