/** A link's target is reviewed and applied as the real folder would have it. The stage may need another. */
import { errorCode, lacksPermission } from "../../../core/errors.ts";
import { resolveLinks } from "../../../core/links.ts";
import { below } from "../../../core/platform.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { isAbsolute, join, relative, resolve } from "../../../core/std/path.ts";
import { ancestorsOf, parentOf } from "./paths.ts";

/** Returns the target for the staged copy of a link, so that it leads into the stage and not the real folder. */
export function stagedTarget(
  runtime: Runtime,
  workspace: string,
  path: string,
  target: string,
): string {
  if (!isAbsolute(target) && !climbsOut(path, target)) return target;
  const folder = join(workspace, parentOf(path));
  const named = resolve(folder, target);
  const inside = pathInside(runtime, workspace, named);
  if (inside !== undefined) return relative(folder, join(workspace, inside)) || ".";
  // A relative link to a folder above the workspace stays relative, so that it leads above the stage.
  return isAbsolute(target) || below(runtime.os, named, workspace) !== undefined ? target : named;
}

/**
 * On Windows an absolute link stays absolute, because only that can be a junction, and only a junction
 * can be made without privilege. Returns its target in the stage, or undefined for any other link.
 */
export function junctionTarget(
  runtime: Runtime,
  workspace: string,
  tree: string,
  target: string,
): string | undefined {
  if (runtime.os !== "windows" || !isAbsolute(target)) return undefined;
  const inside = pathInside(runtime, workspace, resolve(target));
  return inside === undefined ? target : join(tree, inside);
}

function pathInside(runtime: Runtime, workspace: string, path: string): string | undefined {
  return below(runtime.os, workspace, path) ?? below(runtime.os, workspace, endOf(runtime, path));
}

/** Returns the target that a link made in the stage must have in the real folder. */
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

/** A path that may not be read, such as /proc under Deno's permissions, is returned as it is. */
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
