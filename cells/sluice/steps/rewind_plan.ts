/** Works out what a rewind must write. Nothing here touches a disk. */
import { reconcile } from "../apply/reconcile.ts";
import type { Update } from "../apply/updates.ts";
import { impliedFolders } from "../review/changes.ts";
import { pairRenames } from "../review/renames.ts";
import { isSwap, type Item, itemOf } from "../stage/item.ts";
import { ancestorsOf, byPath, parentOf, withAncestors } from "../stage/paths.ts";
import { compare, type Snapshot } from "../stage/snapshot.ts";
import { sameVersion } from "./contents.ts";
import { asFileChange } from "./entries.ts";
import { type Event, type History, isPending, type Revision } from "./history.ts";

/** The staged tree that a rewind aims for. */
export interface RewindTarget {
  snapshot: Snapshot;
  /** The paths where some of the old work overlaps what has been applied or synced since, which wins. */
  overlaps: string[];
}

/** A later state of the base. */
interface BaseMove {
  item?: Item;
  isUndo?: boolean;
}

/** Returns the tree as it was after `event`, with everything that has since been applied or synced merged in. */
export function targetAfter(history: History, event: Event, base: Snapshot): RewindTarget {
  const targets = new Map<string, Item | undefined>();
  const overlaps = new Set<string>();
  const starts = new Map(Array.from(history.revisions, ([path, revisions]) => {
    const position = revisions.findLastIndex((revision) => revision.event.index <= event.index);
    // Before its first entry, a path was as the base had it.
    const { base: origin, after } = revisions[position] ??
      { base: revisions[0].before, after: revisions[0].before };
    const moves = [...movesAfter(revisions, position), { item: base.get(path) }];
    return [path, { path, before: origin, after, moves }];
  }));
  const carry = (path: string, from: string) => {
    const { item, hasOverlap } = carried(
      starts.get(from)!.before,
      starts.get(path)!.after,
      starts.get(from)!.moves,
    );
    targets.set(path, item);
    if (hasOverlap) overlaps.add(path);
  };
  for (const path of starts.keys()) carry(path, path);

  // The person's edits follow a file that was renamed, as they do in a sync.
  const changes = [...starts.values()].filter(({ before, after }) => !before !== !after);
  for (
    const { path, from } of pairRenames(changes.sort(byPath).map(asFileChange), () => undefined)
  ) {
    if (
      from === undefined || !overlaps.has(from) || base.has(path) || base.get(from)?.type !== "file"
    ) continue;
    overlaps.delete(from);
    targets.set(from, undefined);
    carry(path, from);
  }

  const present = [...targets].filter(([, item]) => item).map(([path]) => path);
  for (const folder of withAncestors(present.map(parentOf))) {
    const now = targets.has(folder) ? targets.get(folder) : base.get(folder);
    if (!now) targets.set(folder, base.get(folder) ?? itemOf("folder", 0o755));
  }
  const snapshot = base.updated(Array.from(targets, ([path, item]) => ({ path, item })));
  for (const path of present) {
    if (!sameVersion(snapshot.get(path), targets.get(path))) overlaps.add(path);
  }
  return { snapshot, overlaps: [...overlaps].sort() };
}

function movesAfter(revisions: readonly Revision[], position: number): BaseMove[] {
  return revisions.slice(position + 1).flatMap(({ base, before, event }, offset) => {
    const previous = revisions[position + offset];
    // While a path is not pending, its base moves without an entry.
    const unrecorded = previous && isPending(previous) ? [] : [{ item: before }];
    return [...unrecorded, { item: base, isUndo: event.kind === "undo" }];
  });
}

/** Carries pending work across each move of the base in turn. An undo cancels the apply before it. */
function carried(
  origin: Item | undefined,
  work: Item | undefined,
  moves: readonly BaseMove[],
): { item?: Item; hasOverlap: boolean } {
  let state = { origin, item: work, hasOverlap: false };
  const earlier: typeof state[] = [];
  for (const { item: next, isUndo } of moves) {
    if (sameVersion(state.origin, next)) continue;
    if (isUndo) {
      const cancelsLast = earlier.length > 0 && sameVersion(earlier.at(-1)!.origin, next);
      state = cancelsLast ? earlier.pop()! : { ...state, origin: next };
      continue;
    }
    earlier.push(state);
    const versions = { base: state.origin, stage: state.item, real: next };
    const merged = reconcile(versions);
    const { item } = ("reason" in merged ? reconcile(versions, "real") : merged) as { item?: Item };
    state = { origin: next, item, hasOverlap: state.hasOverlap || "reason" in merged };
  }
  return state;
}

/** Returns the updates that turn one staged tree into the other. */
export function updatesBetween(now: Snapshot, target: Snapshot): Update[] {
  const differences = compare(now, target);
  const filled = new Set(
    differences.filter(({ after }) => after).map(({ path }) => parentOf(path)),
  );
  const implied = impliedFolders(differences, (path) => !filled.has(path));
  const swaps = new Set(
    differences.filter(({ before, after }) => isSwap(before, after)).map(({ path }) => path),
  );
  return differences.map(({ path, before, after }) => ({
    path,
    from: before,
    to: after,
    group: ancestorsOf(path).find((folder) => swaps.has(folder)) ?? path,
    implied: implied.has(path),
  }));
}
