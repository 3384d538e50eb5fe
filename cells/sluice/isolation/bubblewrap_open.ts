/** Which real paths the sandbox lets a command write. */
import { namesIn } from "../../../core/files.ts";
import { resolveLinks } from "../../../core/links.ts";
import { basename, dirname, join } from "../../../core/std/path.ts";
import { isBelowDev } from "../allow_paths.ts";
import type { Finding } from "../gate/finding.ts";
import { hasOwnTmp, isInOwnTmp, TMP } from "./bubblewrap_tmp.ts";
import type { Site } from "./isolation.ts";
import { ancestors, guarded, isInAny } from "./layers.ts";

/** Real paths to mount writable, and what in them to keep read-only. */
export interface Opening {
  writable: string[];
  sealed: string[];
}

/** The sandbox has its own of these, and the real ones would show the machine's processes and disks. */
const OWN = ["/dev", "/proc"];
/** Each is a mount, and bubblewrap slows with the square of their number. */
const MOST_SEALED = 200;

/** `allow_paths`. Only what exists can be mounted, so one that is missing, and named like a folder, is made. */
export function allowedPaths(site: Site): string[] {
  const { runtime } = site.context;
  const shut = ["/proc", ...guarded(site)];
  return site.allowPaths.filter((path) => {
    if (isInAny(site, shut, path)) return false;
    // A device that is not plugged in is left out when it is mounted.
    if (isBelowDev(path)) return true;
    try {
      if (!runtime.lstat(path) && !/.\.\w+$/.test(basename(path))) {
        runtime.makeFolder(path, { recursive: true });
      }
      return runtime.lstat(path) !== undefined;
    } catch {
      // The user may not write there, so a command could not either.
      return false;
    }
  });
}

/** Whether one of `allow_paths` is a device, or a folder of devices. */
export function isDevicePath(site: Site, path: string): boolean {
  return isBelowDev(path) || site.context.runtime.lstat(path)?.type === "special";
}

/** The outside paths that these findings are known to write. */
export function writtenPaths(findings: readonly Finding[]): string[] {
  return findings.flatMap(({ writes = [] }) => writes === "anywhere" ? [] : writes);
}

/**
 * Returns what the allowed findings need. Creating, replacing or removing a path needs a writable
 * folder, so that folder is made writable, and its other entries stay read-only.
 */
export function openingFor(site: Site, findings: readonly Finding[]): Opening {
  if (findings.some(({ writes }) => writes === "anywhere")) return { writable: ["/"], sealed: [] };
  const { runtime } = site.context;
  const shut = [...OWN, ...guarded(site)];
  const isReal = (path: string) => !isInOwnTmp(site, path);
  const targets = findings.flatMap(({ writes = [], part }) =>
    [...writes].filter(isReal).flatMap((path) => [
      // Of a link, a command may mean the name or what it leads to.
      { path: join(resolveLinks(runtime, dirname(path)), basename(path)), part },
      { path: resolveLinks(runtime, path), part },
    ])
  ).filter(({ path }) => isReal(path) && !isInAny(site, shut, path));

  const whole: string[] = [];
  const partly: string[] = [];
  for (const { path, part } of targets) {
    const isFolder = runtime.lstat(path)?.type === "folder";
    if (isFolder) whole.push(path);
    if (isFolder && !/\b(rm|rmdir|mv|find|rename)\b/.test(part)) continue;
    const folder = ancestors(path).find((path) => runtime.lstat(path)) ?? "/";
    if (folder === TMP && hasOwnTmp(site)) continue;
    (/[*?[]/.test(path.slice(folder.length)) ? whole : partly).push(folder);
  }
  const holders = targets.flatMap(({ path }) => [path, ...ancestors(path)]);
  const sealed = [...new Set(partly)]
    .map((folder) => namesIn(runtime, folder).map((name) => join(folder, name)))
    .filter((paths) => paths.length <= MOST_SEALED).flat()
    .filter((path) => !holders.includes(path) && !isInAny(site, [...whole, ...shut], path))
    .filter((path) => ["file", "folder"].includes(runtime.lstat(path)?.type ?? ""));
  // A folder that is itself mounted could not be removed.
  const mounted = whole.filter((path) => !partly.includes(dirname(path)));
  return { writable: [...mounted, ...partly], sealed };
}
