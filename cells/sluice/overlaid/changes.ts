/** What the stage has changed in its overlaid folders, in the terms of the ignored index. */
import { namesIn } from "../../../core/files.ts";
import { type CaptureRules, survey } from "../stage/capture.ts";
import { ignoredRow, isUntouched } from "../stage/ignored_index.ts";
import type { Row } from "../stage/index_file.ts";
import { same } from "../stage/item.ts";
import { childOf, parentOf } from "../stage/paths.ts";
import type { OverlaidFolder } from "../stage/record.ts";
import type { Stage } from "../stage/stage.ts";
import { stampOf, UNKNOWN } from "../stage/stamp.ts";
import { type DiskItem, isWhiteout } from "../stage/tree.ts";
import { View } from "./view.ts";

/**
 * Returns the ignored index with a row for each real path that the stage has replaced or removed in
 * these folders, as if it had been copied and then changed.
 */
export async function withOverlaidRows(
  stage: Stage,
  folders: readonly OverlaidFolder[],
  rules: CaptureRules,
): Promise<Map<string, Row>> {
  const index = new Map(stage.ignoredIndex());
  for (const folder of folders) {
    await addRows(stage, folder, await View.of(stage.overlaid, folder.path), index, rules);
  }
  return index;
}

async function addRows(
  { runtime, tree, real }: Stage,
  { path: root, since }: OverlaidFolder,
  view: View,
  index: Map<string, Row>,
  rules: CaptureRules,
): Promise<void> {
  function add(item: DiskItem): void {
    // A newer real file may not be the one that the stage started from.
    const isOriginal = item.stat.mtime <= since && item.stat.ctime <= since / 1000;
    const row = ignoredRow(item, UNKNOWN, isOriginal ? stampOf(item.stat) : UNKNOWN);
    if (!index.has(item.path)) index.set(item.path, row);
  }

  const gone: string[] = [];
  const ahead = [root];
  for (const path of ahead) {
    const item = real.item(path);
    if (!item) continue;
    if (item.type !== "folder" || tree.item(path)?.type !== "folder") {
      gone.push(path);
      continue;
    }
    add(item);
    const names = namesIn(runtime, (view.showsReal(path) ? tree : real).full(path));
    for (const name of names) ahead.push(childOf(path, name));
  }
  (await survey(real, gone, rules)).items.forEach(add);
}

/**
 * For a sync: drops each staged version that hides the real file and holds no work, so that the
 * real one shows again. The real files of this moment become the originals.
 */
export async function refreshOverlaid(stage: Stage, rules: CaptureRules): Promise<void> {
  const since = Date.now();
  const { runtime, base, coverage, tree, real, overlaid, record } = stage;
  const index = new Map(stage.ignoredIndex());
  for (const folder of overlaid.all) {
    const view = await View.of(overlaid, folder.path);
    await addRows(stage, folder, view, index, rules);
    const ahead = tree.item(folder.path)?.type === "folder" ? [folder.path] : [];
    for (const path of ahead) {
      const [staged, item] = [tree.item(path), real.item(path)];
      if (staged?.type === "folder") {
        for (const name of namesIn(runtime, tree.full(path))) ahead.push(childOf(path, name));
        continue;
      }
      if (base.has(path) || coverage.opened.has(path) || !view.showsReal(parentOf(path))) continue;
      const isIdle = isWhiteout(runtime.lstat(tree.full(path)))
        ? !item || !index.has(path)
        : index.has(path) && isUntouched(index.get(path), staged) || same(staged, item);
      if (!isIdle) continue;
      runtime.remove(tree.full(path));
      index.delete(path);
    }
  }
  tree.forget();
  // Drop the rows of paths that neither tree has. If the real folder got such a path again, the
  // stage would seem to have deleted it.
  for (const path of index.keys()) {
    const isOverlaid = overlaid.all.some((folder) => path.startsWith(`${folder.path}/`));
    if (isOverlaid && !tree.item(path) && !real.item(path)) index.delete(path);
  }
  await stage.save({ ignored: index });
  const isOver = ({ path }: OverlaidFolder) =>
    !tree.item(path) && !(overlaid.isDetached(path) && real.item(path));
  const over = overlaid.all.filter(isOver);
  record.overlays = overlaid.all.filter((folder) => !over.includes(folder)).map(({ path }) => ({
    path,
    since,
  }));
  await stage.saveRecord();
  for (const { path } of over) runtime.remove(overlaid.noteOf(path, "detached"));
}
