/**
 * Which of a stage's processes belong to one command. A daemon leaves its process group, but not
 * its mounts, so each command's sandbox has an empty folder whose name no other has.
 */
import type { ProcessGroup } from "../../../core/process/group.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { sleep } from "../../../core/wait.ts";
import { type Keeper, runScript } from "./keeper.ts";

/** Takes the stage's `/proc` and the marker. Prints the ids that the stage knows its processes by. */
const LIST =
  `for process in "$1"/[0-9]*; do [ -e "$process/root$2" ] && echo "\${process##*/}"; done`;

export function markedGroup(
  runtime: Runtime,
  keeper: Keeper,
  marker: string,
  local: ProcessGroup,
): ProcessGroup {
  async function list(): Promise<string[]> {
    const proc = `/proc/${keeper.pid}/root${keeper.proc}`;
    return (await runScript(runtime, LIST, proc, marker)).stdout.split("\n").filter(Boolean);
  }

  async function signal(name: string, ids: string[]): Promise<void> {
    const kill = ["--pid", "sh", "-c", `kill -s ${name} "$@"`, "sh", ...ids];
    await runScript(runtime, 'exec "$@"', ...keeper.enter, ...kill);
  }

  return {
    isAlive: async () => (await list()).length > 0,
    async end(graceMs) {
      await local.end(graceMs);
      const started = performance.now();
      for (let round = 0, ids; (ids = await list()).length > 0; round++) {
        const waited = performance.now() - started;
        if (round === 0) await signal("TERM", ids);
        else if (waited >= graceMs) await signal("KILL", ids);
        if (round > 0 && waited >= graceMs + 2000) return;
        await sleep(10);
      }
    },
  };
}
