/**
 * Which of a stage's processes belong to one command. A daemon leaves its process group, but not
 * its mounts, so each command's sandbox has an empty folder whose name no other has.
 */
import type { ProcessGroup } from "../../../core/process/group.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { quote } from "../../../core/shell/quote.ts";
import { basename, join } from "../../../core/std/path.ts";
import { sleep } from "../../../core/wait.ts";
import type { Keeper } from "./keeper.ts";
import { runScript } from "./script.ts";

/** A script that runs `action` for each of the command's processes, with its folder in `$process`. */
function forEachProcess({ pid, proc }: Keeper, marker: string, action: string): string {
  const processes = `${quote(`/proc/${pid}/root${proc}`)}/[0-9]*`;
  return `for process in ${processes}; do [ -e "$process/root"${
    quote(marker)
  } ] && ${action}; done`;
}

const endedNote = (keeper: Keeper, marker: string) => join(keeper.notes, basename(marker));

/**
 * Extends a script that runs the command, so that it leaves a note if no process is left. That is the usual
 * case, and the note spares starting a shell to look.
 */
export function runAndNoteEnd(keeper: Keeper, marker: string, script: string): string {
  return `${script}; code=$?; ${forEachProcess(keeper, marker, "exit $code")}
true 2>/dev/null >${quote(endedNote(keeper, marker))}; exit $code`;
}

export function markedGroup(
  runtime: Runtime,
  keeper: Keeper,
  marker: string,
  local: ProcessGroup,
): ProcessGroup {
  /** Returns the ids that the stage knows them by. */
  async function list(): Promise<string[]> {
    const note = endedNote(keeper, marker);
    if (runtime.lstat(note)) {
      runtime.remove(note);
      return [];
    }
    const script = forEachProcess(keeper, marker, 'echo "${process##*/}"');
    return (await runScript(runtime, script)).stdout.split("\n").filter(Boolean);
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
