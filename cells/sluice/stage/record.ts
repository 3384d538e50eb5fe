/** `stage.json`, and how any stored file is read. */
import * as v from "valibot";
import { causeOf, errorCode, lacksPermission, WeirError } from "../../../core/errors.ts";
import { readText } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { basename, join } from "../../../core/std/path.ts";
import { visible } from "../../../core/text.ts";
import type { IsolationName } from "../settings.ts";
import type { Outer } from "./ignore_rules.ts";

/** The version of all that sluice stores. docs/format.md describes it. */
export const FORMAT = 2;

/** A repository in the stage. */
export interface Repository {
  /** The folder that holds its `.git`. */
  path: string;
  /** A digest of its refs when it was last copied. Null while a copy is under way. */
  refs: string | null;
  /** A digest of the real repository at that time. */
  source: string;
  /** The real folders that it was copied from. */
  origins: string[];
}

/** A large ignored folder that commands see through an overlay, and that was not copied. */
export interface OverlaidFolder {
  path: string;
  /** A real file that is older than this, in milliseconds, is the original of the staged one. */
  since: number;
}

/** What is needed to run a command in a stage: `stage.json`. */
export interface StageRecord {
  format: number;
  workspace: string;
  name: string;
  isolation: IsolationName;
  outer?: Outer;
  repositories: Repository[];
  overlays?: OverlaidFolder[];
  /** The name of the folder in `tree/`, if the project's folder has been renamed since it was copied. */
  copiedAs?: string;
}

const shape = v.object({
  format: v.number(),
  workspace: v.string(),
  name: v.string(),
  isolation: v.picklist(["copy", "bubblewrap", "wslc"]),
  outer: v.optional(v.object({ root: v.string(), prefix: v.string() })),
  repositories: v.array(
    v.object({
      path: v.string(),
      refs: v.nullable(v.string()),
      source: v.string(),
      origins: v.array(v.string()),
    }),
  ),
  overlays: v.optional(v.array(v.object({ path: v.string(), since: v.number() }))),
  copiedAs: v.optional(v.string()),
});

/** Reads a record of this format or an older one. */
export function readRecord(runtime: Runtime, folder: string): StageRecord {
  return readStored(
    folder,
    "stage.json",
    (path) => v.parse(shape, parseVersioned(readText(runtime, path), folder)),
  );
}

type Placed = Pick<StageRecord, "workspace" | "outer" | "copiedAs">;

/** The staged copy keeps the project's name, so that `../app` leads back into it. */
export function treeName({ workspace, outer, copiedAs }: Placed): string {
  return copiedAs ?? (basename(outer?.root ?? workspace) || "root");
}

export function treeOf(folder: string, record: Placed): string {
  return join(folder, "tree", treeName(record), record.outer?.prefix ?? "");
}

/** Parses a stored JSON file, and refuses one that a later Weir wrote. */
export function parseVersioned<T extends { format: number }>(
  text: string | undefined,
  folder: string,
): T {
  if (text === undefined) throw new Error("it is missing");
  const stored = JSON.parse(text);
  if (!(stored.format >= 1)) throw new Error("it has no format version");
  if (stored.format <= FORMAT) return stored;
  throw new WeirError(
    "failed",
    `Cannot open the stage: a newer Weir stored it, in format ${stored.format}, and this one reads format ${FORMAT}. ` +
      `Upgrade Weir. Its files are untouched in ${visible(folder)}`,
  );
}

/** Reads one of a stage's own files. Content that cannot be parsed is reported as damage. */
export function readStored<T>(folder: string, name: string, read: (path: string) => T): T {
  try {
    return read(join(folder, name));
  } catch (cause) {
    const isDiskFault = (errorCode(cause) ?? "ENOENT") !== "ENOENT";
    if (cause instanceof WeirError || lacksPermission(cause) || isDiskFault) throw cause;
    throw damaged(folder, name, causeOf(cause));
  }
}

export function damaged(folder: string, name: string, cause: string): WeirError {
  return new WeirError(
    "failed",
    `Cannot use the stage: its ${name} is damaged (${visible(cause)}). Nothing was changed. ` +
      `It is in ${visible(folder)}: copy out what you need, then move that folder away.`,
  );
}
