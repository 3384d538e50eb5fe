import type { Stat } from "../../../core/runtime/mod.ts";
import { stampOf } from "../../../core/runtime/stamp.ts";
import type { Entry } from "./index_file.ts";
import type { Found } from "./tree.ts";

export { stampOf };

/** The stamp that matches nothing, so that the content is compared. */
export const UNKNOWN = 0;

/**
 * The stamp to remember for content that was seen at `seenAt`. An edit can keep size and mtime, and
 * ctime counts whole seconds, so a file changed in that same second could change again unseen.
 */
export function settledStamp(stat: Stat, seenAt: number): number {
  const clockLag = 100;
  return (stat.ctime + 1) * 1000 + clockLag <= seenAt ? stampOf(stat) : UNKNOWN;
}

/** Whether the stage has left an ignored path as it was copied, or as absent as it was. */
export function isUntouched(entry: Entry | undefined, staged: Found | undefined): boolean {
  if (!entry || !staged) return !entry && !staged;
  return entry.type === "folder" ? staged.type === "folder" : entry.stage === stampOf(staged.stat);
}
