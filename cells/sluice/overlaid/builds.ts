/** A build made in an overlaid real folder must not be mistaken for a build of the staged code. */
import { createFile, makePrivateFolder, readText } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { dirname, join } from "../../../core/std/path.ts";
import type { Site } from "../isolation/isolation.ts";
import { readable } from "../isolation/layers.ts";
import type { Project } from "../project.ts";
import { findPending } from "../review/pending.ts";
import { touch } from "../stage/builds.ts";
import { isDependency } from "../stage/ignore_rules.ts";
import type { VerbOptions } from "../verbs.ts";

/** How much of a build folder is looked at. A build writes a log or a folder near its top. */
const GLANCE = { depth: 2, entries: 200, folderBytes: 16_384 };

/**
 * A build in the real folder shows through at once, and `make` would take it for a build of the
 * staged code. So the sources that differ between the two are touched.
 */
export async function touchAfterRealBuild(
  project: Project,
  { overlaid, context: { runtime } }: Site,
  { signal }: VerbOptions,
): Promise<void> {
  const rebuilt = overlaid.attached().filter(({ path }) => !isDependency(path)).flatMap(
    (folder) => {
      const note = overlaid.noteOf(folder.path, "built");
      const builtAt = newestNear(runtime, overlaid.overlayOf(folder.path).path);
      const known = Number(readText(runtime, note)) || folder.since;
      return builtAt > known ? [{ note, builtAt }] : [];
    },
  );
  if (rebuilt.length === 0) return;
  await project.withStage({ signal }, async (stage) => {
    if (!stage) return;
    const { base, tree, real } = stage;
    const { files } = await findPending(stage, project.settings, { signal });
    const isNewer = (path: string) =>
      (real.item(path)?.stat.mtime ?? 0) > (tree.item(path)?.stat.mtime ?? Infinity);
    touch(tree, [...files.map(({ path }) => path), ...[...base.keys()].filter(isNewer)]);
    for (const { note, builtAt } of rebuilt) {
      makePrivateFolder(runtime, dirname(note));
      runtime.remove(note);
      createFile(runtime, note, `${builtAt}`);
    }
  });
}

/** The latest modification time near the top of a folder. */
function newestNear(runtime: Runtime, root: string): number {
  const ahead = [{ path: root, depth: 0 }];
  let newest = 0;
  for (const [index, { path, depth }] of ahead.entries()) {
    if (index >= GLANCE.entries) break;
    const stat = readable(() => runtime.lstat(path));
    newest = Math.max(newest, stat?.mtime ?? 0);
    if (stat?.type !== "folder" || depth >= GLANCE.depth || stat.size > GLANCE.folderBytes) {
      continue;
    }
    for (const name of readable(() => runtime.list(path)) ?? []) {
      ahead.push({ path: join(path, name), depth: depth + 1 });
    }
  }
  return newest;
}
