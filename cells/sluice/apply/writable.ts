import { parentOf } from "../stage/paths.ts";
import type { Tree } from "../stage/tree.ts";
import type { Planned } from "./journal.ts";

/**
 * Makes read-only folders writable during `write`. In the real folder, that is only those that the
 * updates remove: any other is read-only because the person wants it so.
 */
export async function whileWritable<T>(
  tree: Tree,
  updates: readonly Planned[],
  write: () => Promise<T>,
): Promise<T> {
  const own = new Map(updates.map((update) => [update.path, update]));
  const readOnly = [...new Set(updates.map(({ path, draft }) => parentOf(draft ?? path)))]
    .filter((folder) => own.has(folder) ? own.get(folder)!.implied : tree.isStaged)
    .flatMap((folder) => tree.item(folder) ?? [])
    .filter(({ type, stat }) => type === "folder" && !(stat.mode & 0o200));
  try {
    for (const { path, mode } of readOnly) tree.runtime.chmod(tree.full(path), mode | 0o200);
    return await write();
  } finally {
    for (const { path, mode } of readOnly) {
      if (tree.item(path)?.type === "folder") tree.runtime.chmod(tree.full(path), mode);
    }
  }
}
