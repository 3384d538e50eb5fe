/** What a sandbox mounts where, decided once for bubblewrap and for a container. */
import { errorCode, lacksPermission } from "../../../core/errors.ts";
import { createFile, makePrivateFolder, readText } from "../../../core/files.ts";
import { followLinks, linkTarget } from "../../../core/links.ts";
import { below } from "../../../core/platform.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { dirname, join } from "../../../core/std/path.ts";
import { randomName } from "../../../core/text.ts";
import type { Site } from "./isolation.ts";
import type { Ground } from "./overlay.ts";

/** One mount. With no `source` it hides what is at `path`. */
export interface Layer {
  path: string;
  source?: string;
  readOnly?: boolean;
  /** Device files in it can be opened. */
  devices?: boolean;
  /** It is left out if its source has gone by the time it is mounted. */
  mayVanish?: boolean;
}

export const readOnly = (path: string): Layer => ({ path, source: path, readOnly: true });

/** The folder that holds the stage's tree and all its other files. */
export function stageFolder(site: Site): string {
  return site.overlaid.ground.folder;
}

/** Returns the path of a file of the stage that holds `text`, for mounting. Another command may be doing the same. */
export function fileToMount(site: Site, name: string, text: string): string {
  const { runtime } = site.context;
  const path = join(stageFolder(site), "sandbox", name);
  if (readText(runtime, path) === text) return path;
  const draft = `${path}.${randomName()}`;
  makePrivateFolder(runtime, dirname(path));
  createFile(runtime, draft, text);
  runtime.rename(draft, path);
  return path;
}

/**
 * Returns a folder next to the cache, for mounting. If it were inside the cache, a command could
 * replace it with a link, and so choose what is mounted.
 */
export function besideCache(site: Site, name: string): string {
  return `${site.cache}-${name}`;
}

/** The real folders that no command may write, whatever is allowed. */
export function guarded(site: Site): string[] {
  return [site.workspace, ...site.repositories, site.weirHome];
}

export function groundOf(site: Site): Ground {
  return { runtime: site.context.runtime, folder: stageFolder(site), covered: guarded(site) };
}

/** Whether a path is one of `folders`, or lies in one. */
export function isInAny(site: Site, folders: readonly string[], path: string): boolean {
  return folders.some((folder) => below(site.context.runtime.os, folder, path) !== undefined);
}

/**
 * Returns the mounts that put the stage at the workspace's path, make the real paths in `writable`
 * writable, and keep those in `sealed` read-only.
 */
export function stageLayers(
  site: Site,
  writable: readonly string[],
  sealed: readonly string[] = [],
): Layer[] {
  const shut = guarded(site);
  const isMounted = (path: string) => writable.includes(path) || sealed.includes(path);
  // A mount point cannot be renamed, so mounting the folders above a guarded one keeps it in place.
  const pins = shut.flatMap(ancestors).filter((path) => {
    const nearest = [path, ...ancestors(path)].find(isMounted);
    return nearest !== undefined && writable.includes(nearest);
  });
  return [
    ...sealed.map(readOnly),
    ...[...writable, ...pins].filter((path) => !isInAny(site, shut, path))
      .map((path) => ({ path, source: path })),
    ...site.repositories.map(readOnly),
    { path: site.weirHome },
    readOnly(site.scratch),
    { path: site.workspace, source: site.tree },
  ];
}

/** Outermost first, so that no mount uncovers what another hides. Of two at one path, the later counts. */
export function inOrder(layers: readonly Layer[]): Layer[] {
  return [...new Map(layers.map((layer) => [layer.path, layer])).values()]
    .sort((a, b) => a.path.length - b.path.length);
}

export function ancestors(path: string): string[] {
  const folder = dirname(path);
  return folder === path ? [] : [folder, ...ancestors(folder)];
}

/**
 * Resolves the links of a POSIX path as a command in the sandbox would meet them. `locate` gives
 * the file of this machine that a path shows there, if any does.
 */
export function linkResolver(
  runtime: Runtime,
  locate: (path: string) => string | undefined,
): (path: string) => string {
  const targetOf = (path: string) => {
    const file = locate(path);
    try {
      return file === undefined ? undefined : linkTarget(runtime, file);
    } catch {
      // A folder that cannot be searched is judged by its name.
      return undefined;
    }
  };
  return (path) => followLinks("/", path, targetOf, "/") ?? path;
}

/** Returns undefined if the system refuses the read, or Deno does, as it does below `/proc` and `/dev`. */
export function readable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === undefined && !lacksPermission(error)) throw error;
  }
}
