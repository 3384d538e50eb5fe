/** Running a line in Git for Windows' bash, which is MSYS2's. */
import { readText } from "../files.ts";
import type { Environment, Runtime } from "../runtime/mod.ts";
import { quote } from "../shell/quote.ts";
import { endsWithin, type ProcessGroup } from "./group.ts";
import { runProgram, signalTree } from "./program.ts";

/** The arguments and environment that a shell is started with. */
export interface ShellCall {
  args: string[];
  env: Environment;
}

/**
 * Returns a call that gives bash exactly `args`. MSYS2 splits a Windows command line by its own rules:
 * it halves `\\`, and expands wildcards. So the arguments travel in a variable, and bash starts itself
 * again with them. It first writes its process id to `idFile`, if there is one.
 */
export function gitBashCall(args: readonly string[], env: Environment, idFile?: string): ShellCall {
  // The first MSYS2 process to start makes its TMP the /tmp of all others, the user's terminals too.
  const { TMP, TEMP, ...early } = env;
  const late = Object.entries({ TMP, TEMP }).filter(([, value]) => value !== undefined);
  const steps = [
    "unset WEIR_START",
    ...late.map(([name, value]) => `export ${name}=${quote(value!)}`),
    ...idFile === undefined ? [] : [`echo $$ > ${quote(idFile)}`],
    `exec "\${BASH:-$0}" ${args.map(quote).join(" ")}`,
  ];
  return { args: ["-c", 'eval "$WEIR_START"'], env: { ...early, WEIR_START: steps.join("\n") } };
}

/**
 * Prints each process's id, group and Windows id. It uses only builtins, because a fork is slow, and
 * no quote or backslash, so that it can be an argument.
 */
const LIST_PROCESSES = `cd /proc && for id in [0-9]*; do
  [ $id != $$ ] && read group < $id/pgid && read native < $id/winpid && echo $id $group $native
done`;

/**
 * Returns the processes of a line that was started with `idFile`. Windows has no process groups, and
 * loses track of a process whose parent has ended. MSYS2 keeps groups, so its bash is asked.
 */
export function gitBashGroup(
  runtime: Runtime,
  shell: string,
  idFile: string,
  leader: ProcessGroup,
): ProcessGroup {
  let groupId: string | undefined;

  /** The Windows ids of the group's members. */
  async function members(): Promise<number[]> {
    groupId ||= readText(runtime, idFile)?.trim();
    if (!groupId) return [];
    const hadLeader = await leader.isAlive();
    const { stdout } = await runProgram(runtime, [shell, "-c", LIST_PROCESSES]);
    const all = stdout.split("\n").map((line) => line.split(" "));
    // Once a group is empty, its id can go to a new process, which is not ours.
    if (!hadLeader && all.some(([id]) => id === groupId)) return [];
    return all.filter(([, group]) => group === groupId).map(([, , native]) => Number(native));
  }

  return {
    isAlive: async () => await leader.isAlive() || (await members()).length > 0,
    async end(graceMs) {
      if (await leader.isAlive()) await leader.end(graceMs);
      // A member may start another while it is being ended, so each round lists them again.
      await endsWithin(2000, async () => {
        const ids = await members();
        await Promise.all(ids.map((id) => signalTree(runtime, id, "SIGKILL")));
        return ids.length > 0;
      });
    },
  };
}
