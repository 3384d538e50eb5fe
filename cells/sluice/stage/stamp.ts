/** A stamp is a number made from a file's metadata. While it is unchanged, the file need not be read. */
import type { Stat } from "../../../core/runtime/mod.ts";
import { stampOf } from "../../../core/runtime/stamp.ts";

export { stampOf };

/** The stamp that matches no file, so that the content is compared. */
export const UNKNOWN = 0;

/**
 * Returns the stamp to cache for content that was read at `seenAt`. An edit can keep the size and
 * mtime, and ctime counts whole seconds. So a file that changed in that same second gets `UNKNOWN`.
 */
export function trustedStamp(stat: Stat, seenAt: number): number {
  const clockLag = 100;
  return (stat.ctime + 1) * 1000 + clockLag <= seenAt ? stampOf(stat) : UNKNOWN;
}
