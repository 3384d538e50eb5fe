import { parentOf } from "../stage/paths.ts";
import type { Tree } from "../stage/tree.ts";
import type { Planned } from "./journal.ts";

/**
 * Opens read-only folders while steps are taken in them. In the real folder that is done only to
 * those that the steps remove: any other is read-only because the person wants it so.
 */
export async function whileWritable<T>(
  side: Tree,
  steps: readonly Planned[],
  isReal: boolean,
  take: () => Promise<T>,
): Promise<T> {
  const own = new Map(steps.map((step) => [step.path, step]));
  const closed = [...new Set(steps.map(({ path, draft }) => parentOf(draft ?? path)))]
    .filter((folder) => own.has(folder) ? own.get(folder)!.implied : !isReal)
    .flatMap((folder) => side.item(folder) ?? [])
    .filter(({ type, stat }) => type === "folder" && !(stat.mode & 0o200));
  try {
    for (const { path, mode } of closed) side.runtime.chmod(side.full(path), mode | 0o200);
    return await take();
  } finally {
    for (const { path, mode } of closed) {
      if (side.item(path)?.type === "folder") side.runtime.chmod(side.full(path), mode);
    }
  }
}
