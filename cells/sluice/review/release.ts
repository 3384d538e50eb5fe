/** Lets the ignored files and folders that were named be ignored again, once nothing in them is pending. */
import { trackedFiles } from "../git/tracked.ts";
import { type Item, same } from "../stage/item.ts";
import { ancestorsOf, isUnder } from "../stage/paths.ts";
import type { Found } from "../stage/tree.ts";
import type { Stage } from "../stage/stage.ts";
import { stampOf, UNKNOWN } from "../stage/stamp.ts";
import { namedAbove } from "./bring_in.ts";
import { type FileChange, pathsOf } from "./file_change.ts";

type Changed = readonly Pick<FileChange, "path" | "from">[];

/** Takes what was pending before a verb, and what is after it. */
export async function releaseSettled(stage: Stage, before: Changed, after: Changed): Promise<void> {
  const [was, is] = [before, after].map((files) => namedAbove(stage, files.flatMap(pathsOf)));
  const roots = new Set(stage.header.ignoredRoots);
  const ignores = stage.ignoreRules(stage.real);
  // A rule that only the stage has never hides a file that was there.
  const isIgnored = (path: string) =>
    isUnder(roots, path) || ignores(path, stage.base.get(path)?.type === "folder");
  const settled = [...was].filter((path) => !is.has(path) && isIgnored(path));
  // The verb has happened, and what could not be released only stays in the review.
  if (settled.length > 0) await release(stage, new Set(settled)).catch(() => {});
}

/** Moves the untracked files under these paths from the base to the ignored index. */
async function release(stage: Stage, named: ReadonlySet<string>): Promise<void> {
  const { header, base, tree, real } = stage;
  const sides = [tree, real];
  sides.forEach((side) => side.forget());
  const tracked = await trackedOnEitherSide(stage);
  const roots = new Set(header.ignoredRoots);
  const above = new Set([...named].flatMap(ancestorsOf).filter((path) => isUnder(roots, path)));
  const paths = [...base.keys()].filter((path) =>
    above.has(path) || isUnder(named, path) && !tracked.has(path)
  );

  const entries = new Map(
    [...stage.ignored].filter(([path]) => !isUnder(named, path) || tree.item(path)),
  );
  for (const path of paths) {
    const item = stage.baseItem(path)!;
    const [staged, actual] = sides.map((side) => stampWhileSame(item, side.item(path)));
    const { type, mode } = item;
    entries.set(path, { type, mode, size: 0, offset: 0, stage: staged, real: actual });
  }
  // In this order, a crash leaves the files in the review.
  await stage.saveIgnored(entries);
  stage.rebase(paths.map((path) => ({ path })));
  header.included = header.included.filter((path) => !isUnder(named, path) && !above.has(path));
  header.ignoredRoots = [...roots, ...[...named].filter((path) => !isUnder(roots, path))];
  stage.changed = true;
  await stage.save();
}

async function trackedOnEitherSide({ runtime, record, tree, real }: Stage): Promise<Set<string>> {
  const folders = [...new Set(["", ...record.repositories.map(({ path }) => path)])];
  const lists = [tree, real].flatMap((side) =>
    folders.filter((folder) => side.item(folder)?.type === "folder")
      .map((folder) => trackedFiles(runtime, side, folder))
  );
  return new Set((await Promise.all(lists)).flat());
}

function stampWhileSame(item: Item, found: Found | undefined): number {
  return found && same(item, found) ? stampOf(found.stat) : UNKNOWN;
}
