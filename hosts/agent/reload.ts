/**
 * Some hosts read a project's settings again while they run, and start what those name within the
 * launcher's reach. So once the stage has changed such a file, the host may not reload. In case it
 * did before Weir had looked, no yes from it counts either.
 */
import { stampOf } from "../../core/runtime/stamp.ts";
import { join } from "../../core/std/path.ts";
import { quoted } from "../../core/text.ts";
import type { AgentHost, Launch } from "./agent_host.ts";
import type { StandIns } from "./stand_in.ts";
import { findUnreviewed } from "./unreviewed.ts";

const POLL_MS = 200;

/** What the person is told after `ReloadWatch.change`, in place of a reload. */
export const NO_RELOAD = "So it may not reload. Review the change, and resume.";

export interface ReloadWatch extends Disposable {
  /** Returns a sentence that names a setting that the stage has changed, if it has. That lasts for the run. */
  change(): string | undefined;
}

/** It keeps looking, because a plugin that has been loaded can remove its own file. */
export function watchReloaded(host: AgentHost, launch: Launch, standIns: StandIns): ReloadWatch {
  const { runtime, tree, confined } = launch;
  if (!confined || !host.reloads) return { change: () => undefined, [Symbol.dispose]() {} };
  const reloading = { ...host, projectSettings: host.reloads };
  const stampAt = (name: string) => stampOf(runtime.lstat(join(tree, name))!);
  // The host is shown the real versions of these, for as long as they stay in place.
  const covered = new Map(findUnreviewed(reloading, launch).map((name) => [name, stampAt(name)]));

  let changed: string | undefined;
  function look(): string | undefined {
    try {
      const name = findUnreviewed(reloading, launch).find((name) =>
        covered.get(name) !== stampAt(name)
      );
      changed ??= name && quoted(name);
    } catch {
      changed ??= "the project's settings";
    }
    if (!changed) return undefined;
    const sentence = `The stage has changed ${changed}, which ${host.title} can load at any time.`;
    host.blockReload?.(launch, standIns.onDisk, `${sentence} ${NO_RELOAD}`);
    return sentence;
  }
  const timer = setInterval(look, POLL_MS);
  return { change: look, [Symbol.dispose]: () => clearInterval(timer) };
}
