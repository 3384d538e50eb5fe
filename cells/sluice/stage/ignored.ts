/** Ignored files are copied into a stage so that tests run at once. This chooses them, and refreshes them. */
import { createFile, removeTree, replaceWith } from "../../../core/files.ts";
import { join } from "../../../core/std/path.ts";
import { decode } from "../../../core/text.ts";
import { traitsOf } from "../isolation/traits.ts";
import type { Project } from "../project.ts";
import { tiesBuild, touchSources } from "./builds.ts";
import { type CaptureRules, type Findings, survey } from "./capture.ts";
import { activeLogs } from "./database.ts";
import { DEPENDENCY_FOLDERS, isDependency } from "./ignore_rules.ts";
import { type IgnoredIndex, ignoredRow, isUntouched } from "./ignored_index.ts";
import type { Row } from "./index_file.ts";
import { same } from "./item.ts";
import { isUnder, isWithin, nameOf } from "./paths.ts";
import { type Problem, unreadable } from "./problem.ts";
import { relocated } from "./relocate.ts";
import type { Stage } from "./stage.ts";
import { stampOf } from "./stamp.ts";
import type { DiskItem } from "./tree.ts";

interface IgnoredFiles {
  roots: string[];
  items: DiskItem[];
  repositories: string[];
  leftOut: Problem[];
}

const NO_ROOM = {
  code: "no-room",
  reason: 'it is ignored, and "max_workspace_mb" leaves no room for it',
} as const;
const TIED_BUILD = {
  code: "tied-build",
  reason: "it is set up to build the real folder, so configure it again in the stage",
} as const;

/** Overlays the ignored folders that are large, where the isolation can, and chooses which of the rest to copy. */
export async function chooseIgnored(
  stage: Stage,
  roots: readonly DiskItem[],
  room: number,
  { excludes, signal }: CaptureRules,
  project: Pick<Project, "settings" | "sandbox">,
): Promise<IgnoredFiles> {
  const rules = { excludes, signal };
  const hasFolders = roots.some(({ type }) => type === "folder");
  const overlays = traitsOf(stage.record.isolation).overlays && hasFolders
    ? await import("../overlaid/choose.ts")
    : undefined;
  const isCopied = ({ path }: { path: string }) =>
    !stage.overlaid.all.some((folder) => isWithin(path, folder.path));

  const large = overlays?.findLarge(stage, roots) ?? [];
  await overlays?.overlayFolders(project, stage, large, rules);
  const chosen = await chooseCopies(stage, roots.filter(isCopied), room, rules);
  const noRoom = roots.filter((root) =>
    !large.includes(root) &&
    chosen.leftOut.some(({ path, code }) => path === root.path && code === NO_ROOM.code)
  );
  await overlays?.overlayFolders(project, stage, noRoom, rules);
  chosen.roots.push(...stage.overlaid.all.map(({ path }) => path));
  return { ...chosen, leftOut: chosen.leftOut.filter(isCopied) };
}

/** Takes each ignored path whole or not at all: loose files first, then dependencies, then the rest. */
async function chooseCopies(
  stage: Stage,
  roots: readonly DiskItem[],
  room: number,
  { excludes, signal }: CaptureRules,
): Promise<IgnoredFiles> {
  const chosen: IgnoredFiles = { roots: [], items: [], repositories: [], leftOut: [] };
  const rank = ({ type, path, size }: DiskItem) => {
    if (type !== "folder" && size < 1024 * 1024) return 0;
    return DEPENDENCY_FOLDERS.includes(nameOf(path)) ? 1 : 2;
  };
  for (const { path } of roots.toSorted((a, b) => rank(a) - rank(b))) {
    const found = await survey(stage.real, [path], { excludes, signal, maxBytes: room });
    if (found.isOverLimit || isTiedBuild(stage, path, found)) {
      chosen.leftOut.push({ path, ...found.isOverLimit ? NO_ROOM : TIED_BUILD });
      continue;
    }
    room -= found.bytes;
    chosen.roots.push(path);
    for (const item of found.items) chosen.items.push(item);
    chosen.repositories.push(...found.repositories);
    chosen.leftOut.push(...found.skipped);
  }
  return chosen;
}

/** Presets put a build as deep as `out/build/debug`. A deeper one belongs to some library. */
function isTiedBuild(stage: Stage, folder: string, { items }: Findings): boolean {
  const isNear = (path: string) => path.slice(folder.length).split("/").length <= 4;
  return !isDependency(folder) &&
    items.some((item) => item.path !== folder && tiesBuild(stage, item) && isNear(item.path));
}

interface Refreshed {
  index: IgnoredIndex;
  /** How many paths were written or removed. */
  changed: number;
  failed: Problem[];
}

/** Copies again the ignored files that the real folder has changed and the stage has not. The caller saves the index. */
export async function refreshIgnored(
  stage: Stage,
  wanted: IgnoredFiles,
  pending: readonly string[],
): Promise<Refreshed> {
  const { base, coverage, tree } = stage;
  const index = new Map(stage.ignoredIndex());
  const failed: Problem[] = [];
  // A database goes with its log. If the stage has written the log, the database is touched too.
  const hasOwnLog = (path: string) =>
    activeLogs(tree, path).some((log) => !isUntouched(index.get(log), tree.item(log)));

  async function attempt(path: string, refresh: () => boolean | Promise<boolean>) {
    try {
      return !base.has(path) && !coverage.opened.has(path) && !hasOwnLog(path) && await refresh();
    } catch (error) {
      const problem = unreadable(path, error);
      failed.push({ ...problem, reason: problem.reason.replace("read", "copied") });
      return false;
    }
  }

  const present = new Set(wanted.items.map(({ path }) => path));
  const leftOut = new Set(wanted.leftOut.map(({ path }) => path));
  const gone = [...index.keys()].filter((path) => !present.has(path) && !isUnder(leftOut, path));
  let removed = 0;
  for (const path of gone.sort().reverse()) {
    if (await attempt(path, () => removeCopy(stage, index, path))) removed++;
  }
  tree.forget();
  const copied = [];
  for (const real of wanted.items) {
    if (index.get(real.path)?.realStamp === stampOf(real.stat)) continue;
    if (await attempt(real.path, () => copyAgain(stage, index, real))) copied.push(real);
  }
  touchSources(stage, copied, pending);
  return { index, changed: removed + copied.length, failed };
}

function removeCopy(
  { runtime, tree, real }: Stage,
  index: Map<string, Row>,
  path: string,
): boolean {
  const row = index.get(path)!;
  if (real.item(path) || !isUntouched(row, tree.item(path))) return false;
  if (row.type === "folder" && runtime.list(tree.full(path)).length > 0) return false;
  runtime.remove(tree.full(path));
  return index.delete(path);
}

async function copyAgain(stage: Stage, index: Map<string, Row>, real: DiskItem): Promise<boolean> {
  const { runtime, tree } = stage;
  const { path, type, mode } = real;
  if (tree.obstacle(path) !== undefined) return false;
  const record = () =>
    index.set(path, ignoredRow(real, stampOf(runtime.lstat(tree.full(path))!), stampOf(real.stat)));
  const staged = tree.item(path);
  if (staged?.type === "folder" || !isUntouched(index.get(path), staged)) {
    // Both sides may have made the same edit, or an earlier refresh may have been interrupted.
    if (same(staged, real)) record();
    return false;
  }

  const draft = join(stage.folder, "refreshing");
  removeTree(runtime, draft);
  await replaceWith(runtime, tree.full(path), () => {
    if (type === "link") {
      runtime.makeLinks([{ path: draft, target: tree.links.write(path, decode(real.read())) }]);
    } else if (type === "file") {
      // Not `real.read()`, which would keep every file in memory.
      createFile(
        runtime,
        draft,
        relocated(stage, real) ?? runtime.read(stage.real.full(path)),
        real.stat.mode,
      );
    } else {
      runtime.makeFolder(draft, { mode: mode | 0o700 });
      runtime.remove(tree.full(path));
    }
  }, draft);
  tree.noteCreated(path);
  record();
  return true;
}
