/** File work that is the same on both runtimes. */
import { errorCode, WeirError } from "./errors.ts";
import { homeVariable, renameMayClear } from "./platform.ts";
import { unlessAbsent } from "./runtime/absent.ts";
import type { Runtime } from "./runtime/mod.ts";
import { basename, dirname, isAbsolute, join, resolve, SEPARATOR } from "./std/path.ts";
import { decode, encode } from "./text.ts";
import { sleep } from "./wait.ts";

function userHome(runtime: Runtime): string {
  const home = runtime.env(homeVariable(runtime.os));
  if (home) return home;
  throw new WeirError("usage", "Cannot find your home folder: set HOME, or WEIR_HOME.");
}

/** Weir's home: the given one, else `WEIR_HOME`, else `~/.weir`. */
export function weirHome(runtime: Runtime, given?: string): string {
  return absolute(runtime, given || runtime.env("WEIR_HOME") || join(userHome(runtime), ".weir"));
}

/** Resolves a path from settings or the command line, where `~` is the user's home. */
export function absolute(runtime: Runtime, path: string): string {
  if (/^~([\\/]|$)/.test(path)) return join(userHome(runtime), path.slice(1));
  return isAbsolute(path) ? resolve(path) : resolve(runtime.cwd(), path);
}

/** Where a path leads through every link, though its end may not exist yet. */
export function resolveLinks(runtime: Runtime, path: string, hops = 40): string {
  const real = runtime.realPath(path);
  if (real !== undefined || dirname(path) === path) return real ?? path;
  const folder = resolveLinks(runtime, dirname(path), hops);
  const end = join(folder, basename(path));
  if (hops === 0 || runtime.lstat(end)?.type !== "link") return end;
  const target = runtime.readLink(end);
  return resolveLinks(runtime, isAbsolute(target) ? target : folder + SEPARATOR + target, hops - 1);
}

/** Makes a folder and its parents, for this user alone. */
export function makePrivateFolder(runtime: Runtime, path: string): void {
  runtime.makeFolder(path, { recursive: true, mode: 0o700 });
}

/** The names in a folder, or none when there is no such folder. */
export function namesIn(runtime: Runtime, path: string): string[] {
  return unlessAbsent(() => runtime.list(path)) ?? [];
}

export function readText(runtime: Runtime, path: string): string | undefined {
  return unlessAbsent(() => decode(runtime.read(path)));
}

/** Writes a file that must not exist yet. */
export function createFile(
  runtime: Runtime,
  path: string,
  content: string | Uint8Array,
  mode?: number,
): void {
  const file = runtime.open(path, "create", mode);
  try {
    file.append(typeof content === "string" ? encode(content) : content);
  } finally {
    file.close();
  }
}

/** Writes a file that must not exist yet, and waits until its bytes would survive a power cut. */
export async function createDurably(
  runtime: Runtime,
  path: string,
  content: string | Uint8Array,
  mode?: number,
): Promise<void> {
  const file = runtime.open(path, "create", mode);
  try {
    file.append(typeof content === "string" ? encode(content) : content);
    await file.sync();
  } finally {
    file.close();
  }
}

/** Replaces one of Weir's own files wholly or not at all. One writer at a time. */
export async function replaceDurably(
  runtime: Runtime,
  path: string,
  content: string | Uint8Array,
): Promise<void> {
  const draft = `${path}.new`;
  runtime.remove(draft);
  await createDurably(runtime, draft, content);
  await renameOver(runtime, draft, path);
  await runtime.syncFolder(dirname(path));
}

/** Renames, waiting out a program that has the target open for a moment. */
export async function renameOver(runtime: Runtime, from: string, to: string): Promise<void> {
  for (let pause = 10;; pause *= 2) {
    try {
      return await runtime.replace(from, to);
    } catch (error) {
      if (pause > 1000 || !renameMayClear(runtime.os, errorCode(error))) throw error;
      await sleep(pause);
    }
  }
}

/** Removes a tree, read-only folders too, as Go's module cache has. Follows no link. */
export function removeTree(runtime: Runtime, path: string): void {
  try {
    runtime.remove(path, { recursive: true });
  } catch (error) {
    if (!["EACCES", "EPERM"].includes(errorCode(error) ?? "")) throw error;
    unlock(runtime, path);
    runtime.remove(path, { recursive: true });
  }
}

function unlock(runtime: Runtime, path: string): void {
  if (runtime.lstat(path)?.type !== "folder") return;
  runtime.chmod(path, 0o700);
  for (const name of runtime.list(path)) unlock(runtime, join(path, name));
}

/** The bytes of the files in a tree. */
export function treeSize(runtime: Runtime, path: string): number {
  const stat = runtime.lstat(path);
  if (stat?.type !== "folder") return stat?.size ?? 0;
  return namesIn(runtime, path).reduce((sum, name) => sum + treeSize(runtime, join(path, name)), 0);
}
