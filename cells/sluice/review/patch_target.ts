/** What a patch must know about the repository that `git apply` will run in. */
import { createFile } from "../../../core/files.ts";
import { join } from "../../../core/std/path.ts";
import { locateGit, objectFormat } from "../git/locate.ts";
import { RealRepository, realTop } from "../git/real.ts";
import { hasGit, itemsOf } from "../git/run.ts";
import type { Stage } from "../stage/stage.ts";

/**
 * The attribute by which git converts a file. `git apply` converts the file before it patches it,
 * and converts the result back.
 */
export type Conversion = "filter=lfs" | "ident" | `filter=${string}` | "working-tree-encoding";

export interface PatchTarget {
  /** The hash function that names the repository's objects. */
  hash: "SHA-1" | "SHA-256";
  /** By path from the top of the repository. Line endings need no entry: `git apply` allows for them. */
  conversions: ReadonlyMap<string, Conversion>;
}

/** Asks the real repository about `paths`, which are from its top. The stage must be locked. */
export async function findPatchTarget(
  stage: Stage,
  paths: readonly string[],
): Promise<PatchTarget> {
  const { runtime } = stage;
  const conversions = new Map<string, Conversion>();
  const folders = locateGit(runtime, realTop(stage));
  const hash = folders && objectFormat(runtime, folders) === "sha256" ? "SHA-256" : "SHA-1";
  if (!folders || !hasGit(runtime) || paths.length === 0) return { hash, conversions };

  const real = await RealRepository.open(stage);
  const answers = await checkAttributes(stage, real, paths);
  for (let index = 0; index < answers.length; index += 3) {
    const [path, name, value] = answers.slice(index, index + 3);
    if (value === "unspecified" || value === "unset") continue;
    if (name === "ident") conversions.set(path, name);
    else if (name === "filter") {
      // The attribute does nothing unless the filter is installed.
      const isInstalled = ["clean", "process"].some((key) => real.isOn(`filter.${value}.${key}`));
      if (isInstalled) conversions.set(path, `filter=${value}`);
    } else if (!/^utf-?8$/i.test(value)) conversions.set(path, "working-tree-encoding");
  }
  return { hash, conversions };
}

/** Returns a path, an attribute's name and its value, for each attribute of each path in turn. */
async function checkAttributes(
  { runtime, folder }: Stage,
  real: RealRepository,
  paths: readonly string[],
): Promise<string[]> {
  const from = join(folder, "patch-paths");
  runtime.remove(from);
  try {
    createFile(runtime, from, paths.map((path) => `${path}\0`).join(""));
    const names = ["ident", "filter", "working-tree-encoding"];
    return itemsOf(await real.git(["check-attr", "-z", "--stdin", ...names], { from }), "\0");
  } finally {
    runtime.remove(from);
  }
}
