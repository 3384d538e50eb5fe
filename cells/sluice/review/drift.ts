import { listFirst } from "../../../core/text.ts";
import { same } from "../stage/item.ts";
import { isUnder } from "../stage/paths.ts";
import { unreadable } from "../stage/scan.ts";
import type { Stage } from "../stage/stage.ts";
import { stampOf } from "../stage/stamp.ts";
import { type FileChange, pathsOf } from "./file_change.ts";

/** A line on the files that an apply would leave alone, if there are any. Without it, half of a change can land by surprise. */
export function driftNotes(stage: Stage, files: readonly FileChange[]): string[] {
  // A sync does not help a file that was left out, and it has a warning of its own.
  const leftOut = new Set(stage.header.leftOut.map(({ path }) => path));
  const paths = files.flatMap(pathsOf)
    .filter((path) => !isUnder(leftOut, path) && hasDrifted(stage, path));
  return paths.length === 0 ? [] : [
    `The real folder has changed these too, so they will not land before a sync: ${
      listFirst(paths)
    }.`,
  ];
}

function hasDrifted(stage: Stage, path: string): boolean {
  try {
    const real = stage.real.item(path);
    if (real?.type === "folder" || real && stampOf(real.stat) === stage.base.get(path)?.real) {
      return false;
    }
    return !same(real, stage.baseItem(path)) && !same(real, stage.tree.item(path));
  } catch (error) {
    // The apply names what cannot be read.
    unreadable(error);
    return false;
  }
}
