/** Reads the real folder: what is reviewable, what is too large, and what has drifted from the base. */
import { WeirError } from "../../../core/errors.ts";
import { formatBytes, listFirst, quoted } from "../../../core/text.ts";
import { trackedFiles } from "../git/tracked.ts";
import { maxFileBytes, type Settings } from "../settings.ts";
import type { Capture, CaptureRules } from "./capture.ts";
import type { Listed } from "./file_list.ts";
import { matcherOf } from "./ignore_rules.ts";
import { type Problem, unreadable } from "./problem.ts";
import { compare, type Difference } from "./snapshot.ts";
import type { Stage } from "./stage.ts";
import type { DiskItem } from "./tree.ts";

const MB = 1024 * 1024;

export interface RealCapture {
  capture: Capture;
  rules: CaptureRules;
  /** How many more bytes the stage may hold. */
  room: number;
}

/** Throws if the real folder is gone, or its reviewable files are over the limit. */
export async function captureReal(
  stage: Stage,
  settings: Settings,
  signal?: AbortSignal,
  into?: Listed,
): Promise<RealCapture> {
  const { runtime, real, base, coverage, record } = stage;
  let room = settings.max_workspace_mb * MB;
  for (const { size } of base.values()) room -= size;
  const trackedByOuter = record.outer ? trackedFiles(runtime, real, "") : [];
  const rules: CaptureRules = {
    excludes: matcherOf(settings.exclude),
    ignores: await stage.ignoreRules(real),
    keep: [...coverage.opened.keys(), ...trackedByOuter],
    tracked: (folder) => trackedFiles(runtime, real, folder),
    maxFileBytes: maxFileBytes(settings),
    maxBytes: Math.max(room, 0),
    into,
    signal,
  };
  const capture = await stage.capture(real, base, rules);
  const problem = real.item("")?.type === "folder"
    ? capture.skipped.find(({ path }) => path === "")?.reason
    : "it is gone";
  if (problem) throw new WeirError("refused", `Cannot use ${quoted(real.root)}: ${problem}.`);
  if (!capture.isOverLimit) return { capture, rules, room: room - capture.bytes };

  const cause = `its reviewable files are over the limit of ${settings.max_workspace_mb} MB`;
  const largest = `The largest found: ${largestOf(into?.file ?? capture.items)}`;
  const advice = 'Ignore or exclude what is not source, or raise "max_workspace_mb".';
  throw new WeirError(
    "refused",
    `Cannot stage ${quoted(real.root)}: ${cause}. ${largest}. ${advice}`,
  );
}

/** Names the largest files and folders at the top of the workspace. */
function largestOf(items: Iterable<DiskItem>): string {
  const sizes = new Map<string, number>();
  for (const { path, size } of items) {
    const top = path.replace(/\/[^]*/, "/");
    sizes.set(top, (sizes.get(top) ?? 0) + size);
  }
  const largest = [...sizes].filter(([, size]) => size > 0).sort(([, a], [, b]) => b - a);
  return listFirst(largest.slice(0, 5).map(([path, size]) => `${path} (${formatBytes(size)})`));
}

/** Returns the real folder's differences that a sync can take, and the paths that it cannot. */
export function driftOf(
  { runtime, base, coverage, real }: Stage,
  capture: Capture,
): { drift: Difference[]; skipped: Problem[] } {
  const skipped = [...capture.skipped];
  const drift = compare(base, capture.snapshot).filter(({ path, after }) => {
    const leftOut = after?.type === "link" ? coverage.whyLeftOut(path) : undefined;
    if (leftOut?.code === "needs-privilege") {
      skipped.push(leftOut);
      return false;
    }
    try {
      if (after?.type === "file") runtime.open(real.full(path), "read").close();
      return true;
    } catch (error) {
      skipped.push(unreadable(path, error));
      return false;
    }
  });
  return { drift, skipped };
}
