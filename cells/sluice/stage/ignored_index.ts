/** What is known of the ignored files: only the stamps that they had when they were copied. */
import type { Row } from "./index_file.ts";
import type { Item } from "./item.ts";
import { stampOf } from "./stamp.ts";
import type { DiskItem } from "./tree.ts";

export type IgnoredIndex = ReadonlyMap<string, Row>;

export function ignoredRow({ type, mode }: Item, stageStamp: number, realStamp: number): Row {
  return { type, mode, size: 0, offset: 0, checksum: 0, stageStamp, realStamp };
}

/** Whether one side's ignored path is as it was when it was copied. That includes being absent. */
export function isUntouched(
  row: Row | undefined,
  item: DiskItem | undefined,
  side: "stageStamp" | "realStamp" = "stageStamp",
): boolean {
  if (!row || !item) return !row && !item;
  return row.type === "folder" ? item.type === "folder" : row[side] === stampOf(item.stat);
}

/** Pairs each root with the stamp of its staged copy, as `Coverage` keeps them. */
export function stampRoots(roots: Iterable<string>, index: IgnoredIndex): [string, number][] {
  return Array.from(roots, (path) => [path, index.get(path)?.stageStamp ?? 0]);
}
