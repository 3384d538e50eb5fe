/** Keeps the history within its bounds, by dropping the oldest events. */
import type { Contents, Version } from "./contents.ts";
import { type Entry, type Event, type History, isPending } from "./history.ts";

export const STEP_BOUNDS = { bytes: 256 * 1024 * 1024, events: 10_000 };

/** Once the history is past a bound, keeps the newest events that fit in half of it, and always the last. */
export async function trimIfLarge(history: History): Promise<void> {
  const last = history.last!;
  const isWithinBounds = (bytes: number) =>
    bytes <= STEP_BOUNDS.bytes && history.lineCount <= STEP_BOUNDS.events;
  // This much is known without parsing the whole log.
  if (isWithinBounds(last.packSize + history.logBytes)) return;
  const { events } = history;
  const entryCounts = events.map(({ entries }) => entries.length);
  const bytesPerEntry = history.logBytes / entryCounts.reduce((sum, count) => sum + count, 1);
  // The first event is what was pending at the last trim. It cannot be dropped, so it does not count.
  const logBytes = history.logBytes - entryCounts[0] * bytesPerEntry;
  if (events.length <= 2 || isWithinBounds(last.packSize - events[0].packSize + logBytes)) return;

  let first = events.length - 1;
  for (let kept = entryCounts[first]; first > 2; first--) {
    kept += entryCounts[first - 1];
    const size = last.packSize - events[first - 2].packSize + kept * bytesPerEntry;
    if (size > STEP_BOUNDS.bytes / 2 || events.length - first >= STEP_BOUNDS.events / 2) break;
  }
  const pending = new Map<string, Entry>();
  for (const { entries } of events.slice(0, first)) {
    for (const entry of entries) pending.set(entry.path, entry);
  }
  const entries = [...pending.values()].filter(isPending)
    .map(({ path, base, after }) => ({ path, base, before: base, after }));
  const { index, number, at } = events[first - 1];
  const start: Event = { index, kind: "start", number, at, packSize: 0, entries };
  await history.replace((contents) => copied([start, ...events.slice(first)], contents));
}

function copied(events: readonly Event[], contents: Contents): Event[] {
  const copies = new Map<string, Version>();
  const latest = new Map<string, Version>();
  const copy = (path: string, version: Version | undefined) => {
    if (!version) return undefined;
    const key = version.ref.join();
    if (!copies.has(key)) copies.set(key, contents.add(version, latest.get(path)));
    latest.set(path, copies.get(key)!);
    return copies.get(key);
  };
  return events.map((event) => {
    const entries = event.entries.map(({ path, base, before, after, ...rest }) => (
      {
        path,
        ...rest,
        base: copy(path, base),
        before: copy(path, before),
        after: copy(path, after),
      }
    ));
    return { ...event, entries, packSize: contents.pack.size };
  });
}
