import { type Capture, type CaptureRules, survey } from "../stage/capture.ts";
import { contentChecksum } from "../stage/checksum.ts";
import { isDependency } from "../stage/ignore_rules.ts";
import { unreadable } from "../stage/problem.ts";
import type { Stage } from "../stage/stage.ts";

/**
 * Returns the ignored files that hold exactly what a deleted file held. If only the deletion landed,
 * a move to an ignored place would take the file out of the real folder.
 */
export async function movedIntoIgnored(
  { tree, base }: Stage,
  { snapshot, ignored }: Capture,
  { excludes, signal }: CaptureRules,
): Promise<string[]> {
  if (ignored.length === 0) return [];
  const deleted = [...base.pathsToCompare(snapshot)].filter((path) => !snapshot.has(path))
    .map((path) => base.get(path)!).filter(({ type, size }) => type === "file" && size > 0);
  if (deleted.length === 0) return [];

  // Nobody moves a file among the dependencies, and a review must not wait for them.
  const { items } = await survey(tree, ignored.map(({ path }) => path), {
    excludes: (path, isFolder) => isFolder && isDependency(path) || excludes(path, isFolder),
    signal,
  });
  const sizes = new Set(deleted.map(({ size }) => size));
  const candidates = items.filter(({ type, size }) => type === "file" && sizes.has(size));
  if (candidates.length === 0) return [];

  const contents = new Set(deleted.map((item) => contentChecksum(item)));
  return candidates.filter((item) => {
    try {
      return contents.has(contentChecksum(item));
    } catch (error) {
      return !unreadable(item.path, error);
    }
  }).map(({ path }) => path);
}
