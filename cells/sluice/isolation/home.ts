/** The copy-on-write home: which real folders it covers, and what commands have written there. */
import { namesIn, removeTree } from "../../../core/files.ts";
import { resolveLinks } from "../../../core/links.ts";
import { below } from "../../../core/platform.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { isAbsolute, join } from "../../../core/std/path.ts";
import type { Site } from "./isolation.ts";
import { groundOf, guarded, isInAny, readable, stageFolder } from "./layers.ts";
import { type Overlay, overlayAt } from "./overlay.ts";

/** Variables that move a tool's files out of the home, such as `CARGO_HOME` and `npm_config_cache`. */
const MOVES_FILES = /(_HOME|CACHE|CACHE_DIR|STORE_DIR)$|^(GOPATH|GNUPGHOME|DENO_DIR)$/i;
/** A folder with more changed entries than this is named in place of them. */
const MOST_NAMED = 3;

/** The user's home without links in its path, if there is one. */
export function userHome({ context: { runtime } }: Site): string | undefined {
  return realFolder(runtime, runtime.env("HOME") ?? "");
}

function realFolder(runtime: Runtime, path: string): string | undefined {
  const real = isAbsolute(path) ? readable(() => runtime.realPath(path)) : undefined;
  if (real === undefined || ["/", "/tmp"].includes(real)) return undefined;
  return runtime.lstat(real)?.type === "folder" ? real : undefined;
}

/** The home, and the parts of it that a variable or a link such as `~/.cache` has moved elsewhere. */
export function homeOverlays(site: Site): Overlay[] {
  const { runtime } = site.context;
  const home = userHome(site);
  const named = Object.entries(runtime.environment())
    .flatMap(([name, value]) => MOVES_FILES.test(name) ? value.split(":") : []);
  const linked = home === undefined ? [] : dotLinks(runtime, home);
  const moved = [...named, ...linked].flatMap((path) => realFolder(runtime, path) ?? []);
  const folders = [...new Set([...home ? [home] : [], ...moved])];
  const leftAlone = [...guarded(site), ...site.allowPaths, "/proc", "/sys"];
  return folders.filter((path) => !isInAny(site, leftAlone, path))
    .filter((path, _, all) => !all.some((other) => below("linux", other, path)))
    .map((path) => overlayAt(groundOf(site), path));
}

function dotLinks(runtime: Runtime, home: string): string[] {
  const names = readable(() => runtime.list(home)) ?? [];
  return names.filter((name) => name.startsWith(".")).map((name) => join(home, name))
    .filter((path) => runtime.lstat(path)?.type === "link");
}

/** Every overlay outside the workspace that the stage has had, innermost first. */
function storedOverlays(site: Site): Overlay[] {
  return namesIn(site.context.runtime, join(stageFolder(site), "overlays"))
    .map((name) => overlayAt(groundOf(site), decodeURIComponent(name)))
    .filter(({ path }) => !isInAny(site, [site.workspace], path))
    .sort((a, b) => b.path.length - a.path.length);
}

/** Returns a function that finds the stage's own version of a real path, if it has one. */
export function writtenFinder(site: Site): (path: string) => string | undefined {
  const { runtime } = site.context;
  const overlays = storedOverlays(site);
  return (path) => {
    const overlay = overlays.find((overlay) => isInAny(site, [overlay.path], path));
    if (!overlay || overlay.path === path) return undefined;
    const written = join(overlay.upper, below("linux", overlay.path, path)!);
    const folder = join(written, "..");
    // A command may have made a link on the way, and it must not be followed out here.
    const isReachable = readable(() => runtime.lstat(written)) &&
      resolveLinks(runtime, folder) === folder;
    return isReachable ? written : undefined;
  };
}

/** Drops the stage's versions of these real files, so that commands see what is written to the real ones. */
export function forgetWritten(site: Site, paths: readonly string[]): void {
  const { runtime } = site.context;
  const find = writtenFinder(site);
  for (const written of paths.flatMap((path) => find(path) ?? [])) {
    if (runtime.lstat(written)?.type !== "folder") removeTree(runtime, written);
  }
}

/**
 * The real paths that commands have written or removed. A folder that has many is listed in place
 * of them.
 */
export function listWritten(site: Site): string[] {
  const { runtime } = site.context;
  function visit({ path, upper }: Overlay): string[] {
    return namesIn(runtime, upper).flatMap((name) => {
      const entry = { path: join(path, name), upper: join(upper, name) };
      const isInBoth = [entry.path, entry.upper].every((at) => isReadableFolder(runtime, at));
      const isSmall = isInBoth && runtime.list(entry.upper).length <= MOST_NAMED;
      const inside = isSmall ? visit(entry) : undefined;
      return inside && inside.length <= MOST_NAMED ? inside : [entry.path];
    });
  }
  return storedOverlays(site).flatMap(visit).sort();
}

function isReadableFolder(runtime: Runtime, path: string): boolean {
  const stat = runtime.lstat(path);
  return stat?.type === "folder" && (stat.mode & 0o500) === 0o500;
}
