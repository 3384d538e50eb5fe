/**
 * An editor can save a file between the last check and the rename that replaces it. So the old file
 * first gets a second name. If it turns out to have changed, it is put back.
 */
import { errorCode } from "../../../core/errors.ts";
import { retryWhileOpen } from "../../../core/files.ts";
import { same } from "../stage/item.ts";
import type { Tree } from "../stage/tree.ts";
import type { Planned } from "./journal.ts";

/** What a disk without hard links answers, or one that does not allow this link. */
const CANNOT_LINK = [
  "EPERM",
  "EACCES",
  "ENOTSUP",
  "EOPNOTSUPP",
  "ENOSYS",
  "EINVAL",
  "EISDIR",
  "EMLINK",
  "EXDEV",
];

/** Gives a file a second name, which must be free. Returns false where the disk cannot. */
export function tryLink(tree: Tree, path: string, name: string): boolean {
  const { hardLink } = tree.runtime;
  try {
    hardLink?.(tree.full(path), tree.full(name));
    return hardLink !== undefined;
  } catch (error) {
    if (CANNOT_LINK.includes(errorCode(error) ?? "")) return false;
    throw error;
  }
}

/**
 * On Windows a backup could not be removed while a program has the file open. This waits until it
 * is closed, or throws. Renaming the file to its own name tests that, and changes nothing.
 */
export function waitUntilClosed(tree: Tree, path: string): Promise<void> {
  const { runtime } = tree;
  return retryWhileOpen(runtime, () => runtime.rename(tree.full(path), tree.full(path)));
}

/**
 * Removes an update's backup. If someone saved the file after the last check, the backup has their
 * edit, so it is put back. Returns whether that save happened.
 */
export async function resolveBackup(
  tree: Tree,
  { path, from, to, backup }: Planned,
): Promise<boolean> {
  const { runtime } = tree;
  const itemAt = (name: string) => {
    const stat = runtime.lstat(tree.full(name));
    return stat && tree.at(name, stat);
  };
  const old = itemAt(backup!);
  if (!old) return false;
  const wasSaved = !same(old, from);
  // If the path has changed yet again, that is a later save.
  if (wasSaved && same(itemAt(path), to)) runtime.rename(tree.full(backup!), tree.full(path));
  // This is the old file's last name, and freeing a file can wait for the disk.
  await (runtime.unlink ?? runtime.remove)(tree.full(backup!));
  return wasSaved;
}
