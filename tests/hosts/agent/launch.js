// The facts of a launch, on real folders, for the parts of the launcher that need no host.
import { loadRuntime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { tempFolder } from "../../support/folder.js";

export const runtime = await loadRuntime();

/** For `using`. `files` lie below `home`, `project` and `tree`. No variable moves a host's folder. */
export function launchOn(files = {}, more = {}) {
  const folder = tempFolder({ home: null, project: null, tree: null, ...files });
  const [home, workspace, tree] = ["home", "project", "tree"].map((name) =>
    join(folder.path, name)
  );
  return {
    runtime: { ...runtime, env: (name) => name === "PATH" ? runtime.env(name) : undefined },
    args: [],
    home,
    workspace,
    tree,
    cwd: more.confined === false ? tree : workspace,
    confined: true,
    root: folder.path,
    ...more,
    [Symbol.dispose]: folder[Symbol.dispose],
  };
}
