/** Plans the updates of a tree. Nothing here touches a disk. */
import { type FileChange, filesWith, type Part, stateWith } from "../review/file_change.ts";
import type { Pending } from "../review/pending.ts";
import type { Item } from "../stage/item.ts";
import { ancestorsOf } from "../stage/paths.ts";
import type { Stage } from "../stage/stage.ts";
import type { Tree } from "../stage/tree.ts";

export type Verb = "apply" | "land" | "undo" | "sync" | "discard" | "rewind";

/** Changes one path. It is made only if the path is as `from`, and counts as done if it is as `to`. */
export interface Update {
  path: string;
  from?: Item;
  to?: Item;
  /** The updates of one group are made together or not at all. */
  group: string;
  /** A folder that comes or goes only with what it holds. Finding it otherwise is no conflict. */
  implied?: boolean;
  /** For the removal that is half of a rename, the new path. */
  movesTo?: string;
  /** The base's state for this path once the update is done. Without it, the base stays. */
  base?: { item?: Item };
}

/** Returns the tree that a verb writes. */
export function targetOf(stage: Stage, verb: Verb): Tree {
  return ["sync", "discard", "rewind"].includes(verb) ? stage.tree : stage.real;
}

/** Returns the updates that land the chosen changes in the real folder, or drop them from the stage. */
export function updatesFor(
  { files, folders }: Pending,
  chosen: ReadonlySet<number>,
  verb: "apply" | "discard",
): Update[] {
  const isChosen = ({ number }: Part) => chosen.has(number);
  const touched = filesWith(files, chosen);
  const groupOf = groups(touched, chosen);
  const updates = touched.flatMap((file): Update[] => {
    const [from, to] = verb === "apply"
      ? [stateWith(file, () => false), stateWith(file, isChosen)]
      : [stateWith(file, () => true), stateWith(file, (part) => !isChosen(part))];
    const group = groupOf(file);
    if (from.path === to.path) return [{ path: to.path, from: from.item, to: to.item, group }];
    return [{ path: from.path, from: from.item, group, movesTo: to.path }, {
      path: to.path,
      to: to.item,
      group,
    }];
  });

  const implied = new Map<string, Update>();
  for (const update of updates) {
    const above = ancestorsOf(update.path).flatMap((folder) => folders.get(folder) ?? []);
    for (const { path, before, after } of above) {
      const [from, to] = verb === "apply" ? [before, after] : [after, before];
      if (!!to === !!update.to) {
        implied.set(path, { path, from, to, group: `${path}/`, implied: true });
      }
    }
  }
  return [...updates, ...implied.values()].map((update) =>
    verb === "apply" ? { ...update, base: { item: update.to } } : update
  );
}

/** Returns the update that reverses this one. It leaves the base alone. */
export function reversed({ path, from, to, group, implied }: Update): Update {
  return { path, from: to, to: from, group, implied };
}

/** Returns the paths to show a reader, in order. */
export function namedPaths(updates: readonly Update[]): string[] {
  return updates.filter(({ implied }) => !implied).map(({ path }) => path).sort();
}

/** Files whose chosen changes need each other share a group. */
function groups(
  files: readonly FileChange[],
  chosen: ReadonlySet<number>,
): (file: FileChange) => string {
  const owners = new Map(files.map((file) => [file.parts[0].number, file.path]));
  const joined = new Map<string, string>();
  const rootOf = (path: string) => {
    while (joined.has(path)) path = joined.get(path)!;
    return path;
  };
  for (const { path, parts: [{ number, needs = [] }] } of files) {
    for (const needed of chosen.has(number) ? needs.filter((other) => chosen.has(other)) : []) {
      const [mine, theirs] = [rootOf(path), rootOf(owners.get(needed)!)];
      // The shorter path is the folder's, so a thousand files in it all point straight at it.
      if (mine.length < theirs.length) joined.set(theirs, mine);
      else if (mine !== theirs) joined.set(mine, theirs);
    }
  }
  return (file) => rootOf(file.path);
}
