/** The launcher's own files for one run, in Weir's home. No command in a sandbox can see them. */
import { claim, liveClaims } from "../../core/claims.ts";
import { makePrivateFolder, namesIn, removeTree } from "../../core/files.ts";
import type { Runtime } from "../../core/runtime/mod.ts";
import { join } from "../../core/std/path.ts";
import { randomName } from "../../core/text.ts";

export interface RunFolder extends Disposable {
  /** The shims, and the host's plugin. */
  scripts: string;
  /** Where the shims leave their calls. */
  calls: string;
  /** For the MCP servers that the host starts through npx or uvx. */
  cache: string;
  /** The stand-ins for the host's folders. */
  homes: string;
  /** What the host sees in place of some files, such as settings that only the stage has. */
  covers: string;
}

/** Makes this run's folder in `parent`, and removes those of launchers that were killed. */
export function makeRunFolder(runtime: Runtime, parent: string): RunFolder {
  const [claims, runs] = [join(parent, "claims"), join(parent, "runs")];
  // Runs are listed first, because a claim comes before its folder.
  const names = namesIn(runtime, runs);
  const alive = liveClaims<string>(runtime, claims).map(({ data }) => data);
  for (const name of names) if (!alive.includes(name)) removeTree(runtime, join(runs, name));

  const id = randomName();
  const presence = claim(runtime, claims, id);
  const make = (name: string) => {
    makePrivateFolder(runtime, join(runs, id, name));
    return join(runs, id, name);
  };
  return {
    scripts: make("bin"),
    calls: make("calls"),
    cache: make("cache"),
    homes: make("homes"),
    covers: make("covers"),
    [Symbol.dispose]() {
      removeTree(runtime, join(runs, id));
      presence.release();
    },
  };
}
