/**
 * Some hosts read a project's settings again while they run, and load what those name into their
 * own process. Code from the stage could then say yes to its own call.
 */
import { stampOf } from "../../core/runtime/stamp.ts";
import { join } from "../../core/std/path.ts";
import { quoted } from "../../core/text.ts";
import type { AgentHost, Launch } from "./agent_host.ts";
import { findUnreviewed } from "./unreviewed.ts";

const POLL_MS = 200;

export interface ReloadWatch extends Disposable {
  /** Returns why a yes from the host can no longer be believed, if it cannot. That lasts for the run. */
  doubt(): string | undefined;
}

/** It keeps looking, because a plugin that has been loaded can remove its own file. */
export function watchReloaded(host: AgentHost, launch: Launch): ReloadWatch {
  const { runtime, tree, confined } = launch;
  if (!confined || !host.reloads) return { doubt: () => undefined, [Symbol.dispose]() {} };
  const reloading = { ...host, projectSettings: host.reloads };
  const stampAt = (name: string) => stampOf(runtime.lstat(join(tree, name))!);
  // The host is shown the real versions of these, for as long as they stay in place.
  const covered = new Map(findUnreviewed(reloading, launch).map((name) => [name, stampAt(name)]));

  let changed: string | undefined;
  function look(): void {
    try {
      const name = findUnreviewed(reloading, launch).find((name) =>
        covered.get(name) !== stampAt(name)
      );
      changed ??= name && quoted(name);
    } catch {
      changed ??= "the project's settings";
    }
  }
  const timer = setInterval(look, POLL_MS);
  return {
    doubt() {
      look();
      return changed &&
        `The stage has changed ${changed}, which ${host.title} can load at any time, ` +
          "so its prompt cannot allow this. The operator can quit and resume, " +
          'or use "weir run --allow".';
    },
    [Symbol.dispose]: () => clearInterval(timer),
  };
}
