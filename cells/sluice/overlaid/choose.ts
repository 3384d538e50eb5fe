/** Decides which ignored folders are overlaid in place of being copied. */
import { errorCode } from "../../../core/errors.ts";
import { removeTree } from "../../../core/files.ts";
import type { SandboxState } from "../isolation/isolation.ts";
import { runInKeeper } from "../isolation/keeper.ts";
import { mountInKeeper } from "../isolation/sandbox.ts";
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

export interface OverlayOptions extends CaptureRules {
  /** Holds the keeper that mounts them. */
  state: SandboxState;
  /** How many bytes may still be copied. */
  room: number;
  hasExcludes: boolean;
}

/** Overlays the large folders among `roots` that the stage lacks. */
export async function overlayLargeFolders(
  stage: Stage,
  roots: readonly DiskItem[],
  options: OverlayOptions,
): Promise<void> {
  const { runtime, tree, overlaid, record } = stage;
  const since = Date.now();
  const large = await findLarge(stage, roots, options);
  if (large.length === 0) return;

  for (const { path, mode } of large) runtime.makeFolder(tree.full(path), { mode: mode | 0o700 });
  const wanted = large.map(({ path }) => overlaid.overlayOf(path));
  const { machine, keeper, tried } = await mountInKeeper(overlaid.ground, options.state, wanted);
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

async function findLarge(
  { tree, real, overlaid }: Stage,
  roots: readonly DiskItem[],
  { room, hasExcludes, excludes, signal }: OverlayOptions,
): Promise<DiskItem[]> {
  const large: DiskItem[] = [];
  let copied = 0;
  for (const root of roots) {
    const isNew = root.type === "folder" && tree.obstacle(root.path) === undefined &&
      !tree.item(root.path) && !overlaid.all.some(({ path }) => isWithin(path, root.path));
    if (!isNew || overlaid.all.length + large.length >= MOST_OVERLAYS) continue;
    const entries = copied > MANY.entries ? MANY.each : LARGE.entries;
    const size = measure(real, root.path, { entries, bytes: Math.min(LARGE.bytes, room) });
    if (size) {
      copied += size.entries;
      room -= size.bytes;
      continue;
    }
    // An overlay would show an excluded file, which a copy leaves out.
    const { skipped = [] } = hasExcludes
      ? await survey(real, [root.path], { excludes, signal })
      : {};
    if (!skipped.some(({ code }) => code === "excluded")) large.push(root);
  }
  return large;
}

type Size = typeof LARGE;

/** Returns a folder's size, or undefined as soon as it is known to be over `limit`. */
function measure(tree: Tree, root: string, limit: Size): Size | undefined {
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
  return { entries: ahead.length, bytes };
}
