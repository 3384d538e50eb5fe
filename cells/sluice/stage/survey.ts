/** How the real folder is read: what is reviewable, what is too large, and what is excluded. */
import { WeirError } from "../../../core/errors.ts";
import { formatBytes, listFirst, quoted } from "../../../core/text.ts";
import { trackedFiles } from "../git/tracked.ts";
import type { Settings } from "../settings.ts";
import { matcherOf } from "./ignore_rules.ts";
import { byPath } from "./paths.ts";
import { type Difference, Scan, type ScanRules, unreadable } from "./scan.ts";
import type { Stage } from "./stage.ts";

const MB = 1024 * 1024;

export interface RealScan {
  scan: Scan;
  rules: ScanRules;
  /** How many more bytes the stage may hold. */
  room: number;
}

/** Scans the real folder against the base. Throws when it is gone, or its reviewable files are over the limit. */
export async function scanReal(
  stage: Stage,
  settings: Settings,
  signal?: AbortSignal,
): Promise<RealScan> {
  const { runtime, real, base } = stage;
  let room = settings.max_workspace_mb * MB;
  for (const { size } of base.values()) room -= size;
  const rules: ScanRules = {
    excludes: matcherOf(settings.exclude),
    ignores: stage.ignoreRules(real),
    keep: [
      ...stage.header.included,
      ...stage.record.outer ? await trackedFiles(runtime, real, "") : [],
    ],
    tracked: (folder) => trackedFiles(runtime, real, folder),
    maxFileBytes: settings.max_file_mb * MB,
    maxBytes: Math.max(room, 0),
    signal,
  };
  const scan = await new Scan(real, rules).compare(base, stage.pack, "real");
  const top = real.item("")?.type === "folder"
    ? scan.skipped.find(({ path }) => path === "")?.reason
    : "it is gone";
  if (top) throw new WeirError("refused", `Cannot use ${quoted(real.root)}: ${top}.`);
  stage.changed ||= scan.isWorthSaving;
  if (!scan.isOverLimit) return { scan, rules, room: room - scan.bytes };

  const cause = `its reviewable files are over the limit of ${settings.max_workspace_mb} MB`;
  const advice = 'Ignore or exclude what is not source, or raise "max_workspace_mb".';
  throw new WeirError(
    "refused",
    `Cannot stage ${quoted(real.root)}: ${cause}. The largest found: ${largestIn(scan)}. ${advice}`,
  );
}

/** The files and folders at the top of the workspace that hold the most. */
function largestIn({ differences }: Scan): string {
  const sizes = new Map<string, number>();
  for (const { path, after } of differences) {
    const top = path.replace(/\/[^]*/, "/");
    sizes.set(top, (sizes.get(top) ?? 0) + (after?.size ?? 0));
  }
  const largest = [...sizes].filter(([, size]) => size > 0).sort(([, a], [, b]) => b - a);
  return listFirst(largest.slice(0, 5).map(([path, size]) => `${path} (${formatBytes(size)})`));
}

/** The real folder's differences that a sync can take. What cannot be read joins what the scan skipped. */
export function driftOf(stage: Stage, scan: Scan): Difference[] {
  return scan.differences.filter(({ path, after }) => {
    try {
      if (after?.type === "file") {
        stage.runtime.open(stage.real.full(path), "read").close();
      }
      return true;
    } catch (error) {
      scan.skipped.push({ path, reason: unreadable(error) });
      return false;
    }
  }).sort(byPath);
}
