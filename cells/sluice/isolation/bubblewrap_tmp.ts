/**
 * The sandbox's /tmp is the stage's own. That would hide the projects and programs that are kept
 * in the real one, so there are two exceptions:
 *
 * - An entry that holds the project, a home or one of `allow_paths` stays real, like any folder
 *   outside /tmp.
 * - Any other entry is shown read-only once a command names it. When a line plainly writes to it,
 *   the stage gets a copy in its place.
 */
import { errorCode } from "../../../core/errors.ts";
import { createFile, makePrivateFolder, namesIn } from "../../../core/files.ts";
import { resolveLinks } from "../../../core/links.ts";
import { below } from "../../../core/platform.ts";
import type { ExecRequest } from "../../../core/process/exec.ts";
import type { Runtime, Stat } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { userHome } from "./home.ts";
import type { Site } from "./isolation.ts";
import { guarded, isInAny, type Layer, readable, readOnly } from "./layers.ts";

export const TMP = "/tmp";

/** A mount point has a mode that tells it from what a command made. */
const STUB = { folder: 0o500, file: 0o400 };
/** A larger entry is not copied, and stays read-only. */
const MOST_COPIED = { entries: 2000, bytes: 64 * 1024 * 1024 };

/** False when `allow_paths` gives commands the real /tmp. */
export function hasOwnTmp(site: Site): boolean {
  return !isInAny(site, site.allowPaths, TMP) &&
    site.context.runtime.lstat(TMP)?.type === "folder";
}

/** The entry of /tmp that a path lies in, if it does. */
export function entryOf(path: string): string[] {
  const rest = below("linux", TMP, path);
  return rest ? [rest.split("/")[0]] : [];
}

function realEntries(site: Site): string[] {
  const paths = [...guarded(site), ...site.aliases, ...site.allowPaths, userHome(site) ?? "/"];
  return paths.flatMap(entryOf);
}

/** Whether a path without links lies in the stage's own /tmp, where writing it changes nothing real. */
export function isInOwnTmp(site: Site, path: string): boolean {
  if (!isInAny(site, [TMP], path) || !hasOwnTmp(site)) return false;
  return !realEntries(site).includes(entryOf(path)[0]);
}

/** Each name here is a real entry that the stage has replaced, and that is never shown again. */
const takenFolder = (site: Site) => `${site.tmp}-taken`;

/** The file of this machine that a command finds at a path of the stage's own /tmp. */
export function locateInTmp(site: Site, path: string): string {
  const { runtime } = site.context;
  const [name = ""] = entryOf(path);
  const staged = join(site.tmp, name);
  const isOwn = runtime.lstat(staged) ? !isStub(runtime, staged) : isTaken(site, name);
  return isOwn ? join(site.tmp, below("linux", TMP, path)!) : path;
}

function isTaken(site: Site, name: string): boolean {
  return site.context.runtime.lstat(join(takenFolder(site), name)) !== undefined;
}

/**
 * The mounts for /tmp, given the sandbox's other `layers`. With `anywhere`, the real entries and
 * those that the environment names, such as an install prefix, are writable.
 */
export function tmpLayers(
  site: Site,
  request: ExecRequest,
  layers: readonly Layer[],
  anywhere = false,
): Layer[] {
  const { runtime } = site.context;
  if (!hasOwnTmp(site)) return [];
  const real = realEntries(site);
  const needed = [...real, ...layers.flatMap(({ path }) => entryOf(path))];
  const variables = Object.values({ ...runtime.environment(), ...request.env });
  const configured = namedBy(runtime, [request.shell, ...variables]);
  const stubs = namesIn(runtime, site.tmp).filter((name) => isStub(runtime, join(site.tmp, name)));
  const names = new Set([...needed, ...stubs, ...configured, ...namedBy(runtime, [request.line])]);

  const shown: Layer[] = [{ path: TMP, source: site.tmp }];
  for (const name of names) {
    if (!needed.includes(name) && isTaken(site, name)) continue;
    const [path, staged] = [join(TMP, name), join(site.tmp, name)];
    const type = runtime.lstat(path)?.type;
    if (!type) {
      if (stubs.includes(name)) runtime.remove(staged);
      continue;
    }
    const own = runtime.lstat(staged) !== undefined && !stubs.includes(name);
    if (!runtime.lstat(staged)) makeStub(runtime, path, staged, type);
    if (type === "link") entryOf(resolveLinks(runtime, path)).forEach((name) => names.add(name));
    else if (!own || needed.includes(name)) {
      const isOpen = anywhere && (real.includes(name) || configured.includes(name));
      shown.push(isOpen ? { path, source: path } : { ...readOnly(path), mayVanish: true });
    }
  }
  return shown;
}

/** Gives the stage a copy of each real entry that one of these paths lies in. */
export function copyBeforeWriting(site: Site, paths: readonly string[]): void {
  const { runtime } = site.context;
  for (const name of new Set(paths.filter((path) => isInOwnTmp(site, path)).flatMap(entryOf))) {
    const [real, staged] = [join(TMP, name), join(site.tmp, name)];
    if (!readable(() => runtime.lstat(real)) || locateInTmp(site, real) !== real) continue;
    const entries = listSmallTree(runtime, real);
    if (!entries) continue;
    makePrivateFolder(runtime, join(takenFolder(site), name));
    runtime.remove(staged);
    for (const [from, { type, mode, size, mtime }] of entries) {
      const to = staged + from.slice(real.length);
      if (type === "folder") runtime.makeFolder(to, { mode: mode | 0o700 });
      if (type === "link") runtime.makeLinks([{ path: to, target: runtime.readLink(from) }]);
      if (type === "file") runtime.copyFiles([{ from, to, size, mode, mtime, keep: false }]);
    }
  }
}

/** Every path of a tree, parents first. Undefined if it is too large to copy. */
function listSmallTree(runtime: Runtime, root: string): Map<string, Stat> | undefined {
  const entries = new Map<string, Stat>();
  const ahead = [root];
  let bytes = 0;
  for (const path of ahead) {
    const stat = readable(() => runtime.lstat(path));
    if (!stat) continue;
    entries.set(path, stat);
    const names = stat.type === "folder" ? readable(() => runtime.list(path)) ?? [] : [];
    bytes += stat.size;
    if (ahead.length + names.length > MOST_COPIED.entries || bytes > MOST_COPIED.bytes) return;
    ahead.push(...names.map((name) => join(path, name)));
  }
  return entries;
}

/** The real entries that these texts name. */
function namedBy(runtime: Runtime, texts: readonly (string | undefined)[]): string[] {
  const mayReach = (text = "") => text.includes(TMP) || text.includes("../");
  const text = texts.filter((text) => text !== TMP && mayReach(text)).join(" ");
  if (text === "") return [];
  const words = new Set(text.split(/[^\w.-]+/));
  return runtime.list(TMP).filter((name) =>
    words.has(name) || /[^\w.-]/.test(name) && text.replaceAll("\\", "").includes(name)
  );
}

function isStub(runtime: Runtime, path: string): boolean {
  const stat = runtime.lstat(path);
  if (stat?.type === "file") return stat.mode === STUB.file && stat.size === 0;
  return stat?.type === "folder" && stat.mode === STUB.folder && runtime.list(path).length === 0;
}

function makeStub(runtime: Runtime, real: string, path: string, type: Stat["type"]): void {
  try {
    if (type === "link") runtime.makeLinks([{ path, target: runtime.readLink(real) }]);
    else if (type === "folder") runtime.makeFolder(path, { mode: STUB.folder });
    else createFile(runtime, path, "", STUB.file);
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
}
