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

export function conflictLines(conflicts: readonly Conflict[]): string[] {
  return listed(conflicts, ({ path, reason }) => `${visible(path)}: ${reason}`, 15);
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
