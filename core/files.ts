/** File work that is the same on both runtimes. */
import { errorCode, lacksPermission, WeirError } from "./errors.ts";
import { homeVariable, renameMayClear } from "./platform.ts";
import { unlessAbsent } from "./runtime/absent.ts";
import type { Runtime } from "./runtime/mod.ts";
import { dirname, isAbsolute, join, resolve } from "./std/path.ts";
import { decode, encode, randomName } from "./text.ts";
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

/** Makes a folder and its parents, for this user alone. */
export function makePrivateFolder(runtime: Runtime, path: string): void {
  runtime.makeFolder(path, { recursive: true, mode: 0o700 });
}

/** The names in a folder, or none when there is no such folder. */
export function namesIn(runtime: Runtime, path: string): string[] {
  return unlessAbsent(() => runtime.list(path)) ?? [];
}

/** Returns a file's text, or undefined if it is missing. It refuses a pipe or a device, so it never blocks. */
export function readText(runtime: Runtime, path: string): string | undefined {
  return unlessAbsent(() => decode(runtime.read(path, { regular: true })));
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

/** Returns the name of a draft: a temporary file that is renamed into place once it is complete. */
export function draftName(id: string = randomName()): string {
  return `.weir-${id}.tmp`;
}

export function isDraftName(name: string): boolean {
  return /^\.weir-[0-9a-f]{8}[\w-]*\.tmp$/.test(name);
}

/** Replaces `path` in one step with whatever `write` makes at the draft's path. A failure leaves no draft. */
export async function replaceWith(
  runtime: Runtime,
  path: string,
  write: (draft: string) => void | Promise<void>,
  draft: string = join(dirname(path), draftName()),
): Promise<void> {
  try {
    await write(draft);
    await renameOver(runtime, draft, path);
  } catch (error) {
    runtime.remove(draft);
    throw error;
  }
}

/** Replaces one of Weir's own files so that it survives a power cut. The caller must hold a lock. */
export async function replaceDurably(
  runtime: Runtime,
  path: string,
  content: string | Uint8Array,
): Promise<void> {
  // With a fixed name, crashes leave at most one draft.
  const draft = `${path}.new`;
  runtime.remove(draft);
  await replaceWith(runtime, path, () => createDurably(runtime, draft, content), draft);
  await runtime.syncFolder(dirname(path));
}

/** Renames. On Windows it tries again while another program has the target open. */
export function renameOver(runtime: Runtime, from: string, to: string): Promise<void> {
  return retryWhileOpen(runtime, () => runtime.replace(from, to));
}

/** Windows refuses to rename or remove what another program has open. This tries for about a second. */
export async function retryWhileOpen(
  runtime: Runtime,
  change: () => void | Promise<void>,
): Promise<void> {
  for (let pause = 10;; pause *= 2) {
    try {
      return await change();
    } catch (error) {
      if (pause > 1000 || !renameMayClear(runtime.os, errorCode(error))) throw error;
      await sleep(pause);
    }
  }
}

/** Removes a tree, including read-only folders such as Go's module cache. Follows no link. */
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

/** Adds up the sizes of the files in a tree. `onError` is told of each path that cannot be read. */
export function treeSize(
  runtime: Runtime,
  path: string,
  onError: (path: string, error: unknown) => void,
): number {
  try {
    const stat = runtime.lstat(path);
    if (stat?.type !== "folder") return stat?.size ?? 0;
    const sizes = namesIn(runtime, path).map((name) =>
      treeSize(runtime, join(path, name), onError)
    );
    return sizes.reduce((sum, size) => sum + size, 0);
  } catch (error) {
    if (lacksPermission(error)) throw error;
    onError(path, error);
    return 0;
  }
}
