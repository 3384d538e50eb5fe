/** A link's target is reviewed and applied as the real folder would hold it. In the stage it may be spelled otherwise. */
import { errorCode, lacksPermission } from "../../../core/errors.ts";
import { resolveLinks } from "../../../core/files.ts";
import { below } from "../../../core/platform.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { isAbsolute, join, relative, resolve } from "../../../core/std/path.ts";
import { ancestorsOf, parentOf } from "./paths.ts";

/** The target that leads, from the stage, to the staged twin of what the real link leads to. */
export function stagedTarget(
  runtime: Runtime,
  workspace: string,
  path: string,
  target: string,
): string {
  if (!isAbsolute(target) && !climbsOut(path, target)) return target;
  const folder = join(workspace, parentOf(path));
  const named = resolve(folder, target);
  const inside = below(runtime.os, workspace, named) ??
    below(runtime.os, workspace, endOf(runtime, named));
  if (inside !== undefined) return relative(folder, join(workspace, inside)) || ".";
  // A folder above the workspace has a twin above the stage, through which the way leads back into it.
  return isAbsolute(target) || below(runtime.os, named, workspace) !== undefined ? target : named;
}

/** The target for the real folder, of a link made in the stage. */
export function realTarget(
  runtime: Runtime,
  workspace: string,
  tree: string,
  target: string,
): string {
  return below(runtime.os, tree, target) === undefined
    ? target
    : workspace + target.slice(tree.length);
}

/** A link into a place that cannot be looked at, as /proc under Deno's permissions, is taken at its word. */
function endOf(runtime: Runtime, path: string): string {
  try {
    return resolveLinks(runtime, path);
  } catch (error) {
    if (lacksPermission(error) || errorCode(error) === "EACCES") return path;
    throw error;
  }
}

/** Whether a relative target leaves the workspace on its way. */
export function climbsOut(path: string, target: string): boolean {
  let depth = ancestorsOf(path).length;
  for (const part of target.split(/[\\/]/)) {
    if (part === "..") depth--;
    else if (part !== "." && part !== "") depth++;
    if (depth < 0) return true;
  }
  return false;
}
