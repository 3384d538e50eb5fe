/** A stamp is a number made from a file's metadata. While it is unchanged, the file need not be read. */
import type { Stat } from "../../../core/runtime/mod.ts";
import { stampOf } from "../../../core/runtime/stamp.ts";

export { stampOf };

/** The stamp that matches no file, so that the content is compared. */
export const UNKNOWN = 0;

/**
 * Returns the stamp to cache for content that was read at `seenAt`. An edit can keep the size and
 * mtime, and ctime counts whole seconds. So a file that changed in that same second gets no trusted stamp.
 */
export function trustedStamp(stat: Stat, seenAt: number): number {
  const clockLag = 100;
  return (stat.ctime + 1) * 1000 + clockLag <= seenAt ? stampOf(stat) : UNKNOWN;
}

/** Whether any ordinary edit after `seenAt` would change a file's mtime. */
export function hasOldMtime({ mtime }: Stat, seenAt: number): boolean {
  const coarsestClock = 2000;
  return mtime + coarsestClock < seenAt;
}

/** Marks the stamp of a copy that is too fresh to trust, but has an old mtime. Only a quick capture accepts it. */
export function weakStamp(stamp: number): number {
  return -stamp;
}
