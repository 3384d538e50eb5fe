/** Reads in a `.git` folder. In the stage, a command may have put anything in place of git's files. */
import { lacksPermission } from "../../../core/errors.ts";
import type { Runtime, Stat } from "../../../core/runtime/mod.ts";
import { decode } from "../../../core/text.ts";

const LARGEST_BYTES = 256 * 1024 * 1024;

/** Returns a regular file's bytes. A pipe, a device, or a file that is huge or unreadable counts as missing. */
export function readGitFile(runtime: Runtime, path: string): Uint8Array | undefined {
  return unlessUnreadable(() => {
    const file = runtime.realPath(path);
    const stat = file === undefined ? undefined : runtime.lstat(file);
    return stat?.type === "file" && stat.size <= LARGEST_BYTES
      ? runtime.read(file!, { regular: true })
      : undefined;
  });
}

/** `readGitFile` as text, which is empty for a missing file. */
export function readGitText(runtime: Runtime, path: string): string {
  return decode(readGitFile(runtime, path) ?? new Uint8Array());
}

export function statGitFile(runtime: Runtime, path: string): Stat | undefined {
  return unlessUnreadable(() => runtime.lstat(path));
}

/** Returns the names in a folder. A link to a folder has none. */
export function listGitFolder(runtime: Runtime, path: string): string[] {
  const isFolder = statGitFile(runtime, path)?.type === "folder";
  return isFolder && unlessUnreadable(() => runtime.list(path)) || [];
}

/** Returns the call's value, or undefined when it fails for any cause but a missing Deno permission. */
export function unlessUnreadable<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    if (lacksPermission(error)) throw error;
  }
}
