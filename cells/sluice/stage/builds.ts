/** A build made in the real folder must not be mistaken for a build of the staged code. */
import { errorCode } from "../../../core/errors.ts";
import { readText } from "../../../core/files.ts";
import { spellings } from "../../../core/platform.ts";
import { traitsOf } from "../isolation/traits.ts";
import { isDependency } from "./ignore_rules.ts";
import { nameOf } from "./paths.ts";
import type { DiskItem, Tree } from "./tree.ts";
import type { Stage } from "./stage.ts";

/** Where CMake, Meson and Autoconf record the source folder that a build belongs to. */
const CONFIGURATIONS = ["CMakeCache.txt", "build.ninja", "config.status"];

/** Whether this file ties a build to the real folder, so that in a plain copy `make` would compile and write there. */
export function tiesBuild({ record, real, runtime }: Stage, { type, path }: DiskItem): boolean {
  if (type !== "file" || !CONFIGURATIONS.includes(nameOf(path))) return false;
  if (!traitsOf(record.isolation).rewritesPaths) return false;
  try {
    const text = readText(runtime, real.full(path)) ?? "";
    return spellings(runtime.os, real.root).some((root) => text.includes(root));
  } catch (error) {
    if (errorCode(error) === "EACCES") return false;
    throw error;
  }
}

/**
 * Touches sources, so that `make` rebuilds the ignored files that a sync has just copied. Those are
 * the `pending` sources, and those that the real folder changed after the oldest copy was built.
 */
export function touchSources(
  { base, tree, real }: Stage,
  copied: readonly DiskItem[],
  pending: readonly string[],
): void {
  const builtAt = copied.filter(({ type, path }) => type === "file" && !isDependency(path))
    .reduce((oldest, { stat }) => Math.min(oldest, stat.mtime), Infinity);
  if (builtAt === Infinity) return;
  const later = [...base.keys()].filter((path) => (real.item(path)?.stat.mtime ?? 0) > builtAt);
  touch(tree, [...pending, ...later]);
}

/** Makes those of the paths that are files newer than all that has been written so far. */
export function touch(tree: Tree, paths: readonly string[]): void {
  // The disk's clock is finer than a millisecond.
  const now = Date.now() + 1;
  for (const path of paths) {
    if (tree.item(path)?.type === "file") tree.runtime.setTime(tree.full(path), now);
  }
}
