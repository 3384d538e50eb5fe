/** Ignored files come into a stage so that tests run at once. They are not reviewed, and only their stamps are kept. */
import { Buffer } from "node:buffer";
import { createFile, removeTree } from "../../../core/files.ts";
import { join } from "../../../core/std/path.ts";
import { decode, encode } from "../../../core/text.ts";
import type { Conflict } from "../data.ts";
import { redirectText } from "../isolation/redirect.ts";
import { outdateProducts, tiesBuild } from "./builds.ts";
import { DEPENDENCY_FOLDERS, isDependency } from "./ignore_rules.ts";
import type { Entries, Entry } from "./index_file.ts";
import { same } from "./item.ts";
import { isUnder, nameOf } from "./paths.ts";
import { Scan, type ScanRules, unreadable } from "./scan.ts";
import type { Found } from "./tree.ts";
import type { Stage } from "./stage.ts";
import { isUntouched, stampOf } from "./stamp.ts";

interface IgnoredFiles {
  roots: string[];
  items: Found[];
  repositories: string[];
  leftOut: Conflict[];
}

const NO_ROOM = 'it is ignored, and "max_workspace_mb" leaves no room for it';
const TIED = "it is set up to build the real folder, so configure it again in the stage";

/** Takes each ignored path whole or not at all: loose files first, then dependencies, then the rest. */
export async function chooseIgnored(
  stage: Stage,
  roots: readonly Found[],
  room: number,
  { excludes, signal }: ScanRules,
): Promise<IgnoredFiles> {
  const chosen: IgnoredFiles = { roots: [], items: [], repositories: [], leftOut: [] };
  const rank = ({ type, path, size }: Found) => {
    if (type !== "folder" && size < 1024 * 1024) return 0;
    return DEPENDENCY_FOLDERS.includes(nameOf(path)) ? 1 : 2;
  };
  for (const { path } of roots.toSorted((a, b) => rank(a) - rank(b))) {
    const scan = await new Scan(stage.real, { excludes, signal, maxBytes: room }).survey([path]);
    if (scan.isOverLimit || isTiedBuild(stage, path, scan)) {
      chosen.leftOut.push({ path, reason: scan.isOverLimit ? NO_ROOM : TIED });
      continue;
    }
    room -= scan.bytes;
    chosen.roots.push(path);
    for (const { after } of scan.differences) chosen.items.push(after!);
    chosen.repositories.push(...scan.repositories);
    chosen.leftOut.push(...scan.skipped);
  }
  return chosen;
}

/** Presets put a build as deep as `out/build/debug`. One below that belongs to some library. */
function isTiedBuild(stage: Stage, folder: string, { differences }: Scan): boolean {
  const isNear = (path: string) => path.slice(folder.length).split("/").length <= 4;
  return !isDependency(folder) &&
    differences.some(({ path, after }) =>
      path !== folder && tiesBuild(stage, after!) && isNear(path)
    );
}

/** The record of an ignored file that has just been copied. */
export function ignoredEntry(real: Found, stage: number): Entry {
  return { type: real.type, mode: real.mode, size: 0, offset: 0, stage, real: stampOf(real.stat) };
}

/** Where Python and Node installers write absolute paths: scripts, shims, and records of editable installs. */
const HOLDS_PATHS =
  /\/(\.?bin|Scripts)\/[^/]+$|\.(pth|egg-link)$|\/(__editable__[^/]*\.py|pyvenv\.cfg)$/;

/**
 * The bytes of an ignored file with the workspace's path turned into the stage's, if it needs that.
 * Otherwise a venv in a plain copy would run the real folder's code.
 */
export function relocated(stage: Stage, file: Found): Uint8Array | undefined {
  if (stage.record.isolation !== "copy" || file.type !== "file" || file.size > 1024 * 1024) {
    return undefined;
  }
  if (!HOLDS_PATHS.test(file.path)) return undefined;
  const bytes = Buffer.from(file.read());
  if (bytes.includes(0)) return undefined;
  const text = decode(bytes);
  const moved = redirectText(stage.runtime.os, text, stage.real.root, stage.tree.root);
  return moved === text ? undefined : encode(moved);
}

/** Brings up to date the ignored files that the stage has not touched. Gives how many it wrote or removed. */
export async function refreshIgnored(
  stage: Stage,
  wanted: IgnoredFiles,
  pending: readonly string[],
): Promise<{ refreshed: number; failed: Conflict[] }> {
  const entries = new Map(stage.ignored);
  const present = new Set(wanted.items.map(({ path }) => path));
  const leftOut = new Set(wanted.leftOut.map(({ path }) => path));
  const included = new Set(stage.header.included);
  const failed: Conflict[] = [];
  function attempt(path: string, refresh: () => boolean): boolean {
    try {
      return !stage.base.has(path) && !included.has(path) && refresh();
    } catch (error) {
      failed.push({ path, reason: unreadable(error).replace("read", "copied") });
      return false;
    }
  }

  const gone = [...entries.keys()].filter((path) => !present.has(path) && !isUnder(leftOut, path));
  const dropped = gone.sort().reverse()
    .filter((path) => attempt(path, () => drop(stage, entries, path)));
  stage.tree.forget();
  const copied = wanted.items.filter((real) =>
    attempt(real.path, () => renew(stage, entries, real))
  );
  outdateProducts(stage, copied, pending);
  await stage.saveIgnored(entries);
  return { refreshed: dropped.length + copied.length, failed };
}

function drop({ runtime, tree, real }: Stage, entries: Entries, path: string): boolean {
  const entry = entries.get(path)!;
  if (real.item(path) || !isUntouched(entry, tree.item(path))) return false;
  if (entry.type === "folder" && runtime.list(tree.full(path)).length > 0) return false;
  runtime.remove(tree.full(path));
  return entries.delete(path);
}

function renew(stage: Stage, entries: Entries, real: Found): boolean {
  const { runtime, tree } = stage;
  const { path, type, mode } = real;
  const entry = entries.get(path);
  if (entry?.real === stampOf(real.stat) || tree.obstacle(path) !== undefined) return false;
  const staged = tree.item(path);
  if (staged?.type === "folder" || !isUntouched(entry, staged)) {
    // Both sides may have come to the same state, or a refresh may have been cut short.
    if (same(staged, real)) entries.set(path, ignoredEntry(real, stampOf(staged!.stat)));
    return false;
  }

  const draft = join(stage.folder, "refreshing");
  removeTree(runtime, draft);
  if (type === "link") {
    runtime.makeLinks([{ path: draft, target: tree.links.write(path, decode(real.read())) }]);
  } else if (type === "file") {
    // Not `real.read()`, which would keep every file in memory.
    createFile(runtime, draft, relocated(stage, real) ?? runtime.read(stage.real.full(path)), mode);
  } else {
    runtime.makeFolder(draft, { mode: mode | 0o700 });
    runtime.remove(tree.full(path));
  }
  runtime.rename(draft, tree.full(path));
  entries.set(path, ignoredEntry(real, stampOf(runtime.lstat(tree.full(path))!)));
  return true;
}
