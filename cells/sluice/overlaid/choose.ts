/** Decides which ignored folders are overlaid in place of being copied. */
import { errorCode } from "../../../core/errors.ts";
import { removeTree } from "../../../core/files.ts";
import { runInKeeper } from "../isolation/keeper.ts";
import { mountInKeeper } from "../isolation/sandbox.ts";
import type { Project } from "../project.ts";
import { type CaptureRules, survey } from "../stage/capture.ts";
import { childOf, isWithin } from "../stage/paths.ts";
import type { Stage } from "../stage/stage.ts";
import type { DiskItem, Tree } from "../stage/tree.ts";

/** A folder with more than this is large. */
const LARGE = { entries: 1000, bytes: 64 * 1024 * 1024 };
/** Once `entries` are to be copied in all, a folder with more than `each` is large too. */
const MANY = { entries: 2000, each: 100 };
/** Every overlay makes each command start a little later. */
const MOST_OVERLAYS = 32;

/** The user cannot write in an overlay to a folder that has another owner or group. */
const IS_OWN = 'for path; do [ -O "$path" ] && [ -G "$path" ] && printf 1 || printf 0; done';

/** The folders among `roots` that are too large to be worth copying. */
export function findLarge(stage: Stage, roots: readonly DiskItem[]): DiskItem[] {
  let copied = 0;
  return roots.filter((root) => isNewFolder(stage, root)).filter(({ path }) => {
    const limit = { ...LARGE, entries: copied > MANY.entries ? MANY.each : LARGE.entries };
    const entries = countWithin(stage.real, path, limit);
    copied += entries ?? 0;
    return entries === undefined;
  });
}

/** A folder that the stage has a copy of stays a copy, since that may hold edits. */
function isNewFolder({ tree, overlaid }: Stage, { type, path }: DiskItem): boolean {
  return type === "folder" && tree.obstacle(path) === undefined && !tree.item(path) &&
    !overlaid.all.some((folder) => isWithin(path, folder.path));
}

/** Overlays those of `folders` that it can, and adds them to the stage's record. */
export async function overlayFolders(
  { settings, sandbox }: Pick<Project, "settings" | "sandbox">,
  stage: Stage,
  folders: readonly DiskItem[],
  rules: CaptureRules,
): Promise<void> {
  const { runtime, tree, real, overlaid, record } = stage;
  const since = Date.now();
  const large: DiskItem[] = [];
  for (const folder of folders.filter((folder) => isNewFolder(stage, folder))) {
    if (overlaid.all.length + large.length >= MOST_OVERLAYS) break;
    // An overlay would show an excluded file, which a copy leaves out.
    const found = settings.exclude.length > 0
      ? await survey(real, [folder.path], rules)
      : undefined;
    if (!found?.skipped.some(({ code }) => code === "excluded")) large.push(folder);
  }
  if (large.length === 0) return;

  for (const { path, mode } of large) runtime.makeFolder(tree.full(path), { mode: mode | 0o700 });
  const wanted = large.map(({ path }) => overlaid.overlayOf(path));
  const { machine, keeper, tried } = await mountInKeeper(overlaid.ground, sandbox, wanted);
  const owned = keeper && machine?.uid !== 0
    ? (await runInKeeper(runtime, keeper, IS_OWN, ...wanted.map(({ path }) => path))).stdout
    : undefined;
  for (const [index, { path }] of large.entries()) {
    const works = keeper && !tried[index].problem && owned?.[index] !== "0";
    if (works) record.overlays = [...overlaid.all, { path, since }];
    else removeTree(runtime, tree.full(path));
  }
  tree.forget();
  await stage.saveRecord();
}

/** Counts a folder's entries. Returns undefined as soon as it is known to be over `limit`. */
function countWithin(tree: Tree, root: string, limit: typeof LARGE): number | undefined {
  const ahead = [root];
  let bytes = 0;
  for (const path of ahead) {
    try {
      const stat = tree.runtime.lstat(tree.full(path));
      const names = stat?.type === "folder" ? tree.runtime.list(tree.full(path)) : [];
      if (stat?.type === "file") bytes += stat.size;
      if (ahead.length + names.length > limit.entries || bytes > limit.bytes) return undefined;
      ahead.push(...names.map((name) => childOf(path, name)));
    } catch (error) {
      // The copy will name what it cannot read.
      if (errorCode(error) === undefined) throw error;
    }
  }
  return ahead.length;
}
