/** Lists that stay short, however much a verb did. */
import { WeirError } from "../../core/errors.ts";
import type { Answer } from "../../core/result.ts";
import { listFirst, visible } from "../../core/text.ts";
import type { Conflict } from "./data.ts";

export const LISTED = 40;

/** A line for each of the first few, and how many more there are. */
export function listed<T>(items: readonly T[], line: (item: T) => string, most = LISTED): string[] {
  const more = items.length > most ? [`… and ${items.length - most} more`] : [];
  return [...items.slice(0, most).map(line), ...more];
}

/** A conflict, with what a reader is shown in place of its one-line reason. */
export interface ShownConflict extends Conflict {
  shown?: string;
}

/** How many conflicts are shown at length. */
const AT_LENGTH = 3;

export function conflictLines(conflicts: readonly ShownConflict[]): string[] {
  const long = conflicts.filter(({ shown }) => shown).slice(0, AT_LENGTH);
  const line = (conflict: ShownConflict) => {
    const { path, reason, shown = reason } = conflict;
    return `${visible(path)}: ${long.includes(conflict) ? shown : shown.split("\n")[0]}`;
  };
  return listed(conflicts, line, 15);
}

/** The first few paths on one line, each with its reason. */
export function listReasons(paths: readonly Conflict[], most = 3): string {
  return listed(paths, ({ path, reason }) => `${listFirst([path || "."])} (${reason})`, most).join(
    ", ",
  );
}

/** A verb that met a conflict fails, with all that it did in its text and data. */
export function answerOrRefuse<Data extends object>(
  lines: string[],
  data: Data,
  conflicts: readonly Conflict[],
): Answer<Data> {
  if (conflicts.length > 0) throw new WeirError("refused", lines.join("\n"), { data });
  return { text: lines.join("\n"), data };
}
