/** Running a line in Git for Windows' bash, which is MSYS2's. */
import { createFile, readText } from "../files.ts";
import type { Environment, JobObject, Runtime } from "../runtime/mod.ts";
import { quote } from "../shell/quote.ts";
import { endsWithin, type ProcessGroup } from "./group.ts";
import { runProgram, signalTree } from "./program.ts";

/** The arguments and environment that a shell is started with. */
export interface ShellCall {
  args: string[];
  env: Environment;
}

/** The files through which Weir learns the processes of a line. */
export interface Handshake {
  /** bash writes its own id and its Windows id here. */
  idFile: string;
  /** If given, bash starts nothing until this file exists. */
  goFile?: string;
}

/**
 * Returns a call that gives bash exactly `args`. MSYS2 splits a Windows command line by its own rules:
 * it halves `\\`, and expands wildcards. So the arguments travel in a variable, and bash starts itself
 * again with them. It first does its part of the `handshake`, if there is one.
 */
export function gitBashCall(
  args: readonly string[],
  env: Environment,
  handshake?: Handshake,
): ShellCall {
  // The first MSYS2 process to start makes its TMP the /tmp of all others, the user's terminals too.
  const { TMP, TEMP, ...early } = env;
  const late = Object.entries({ TMP, TEMP }).filter(([, value]) => value !== undefined);
  const steps = [
    "unset WEIR_START",
    ...late.map(([name, value]) => `export ${name}=${quote(value!)}`),
    ...handshake ? handshakeSteps(handshake) : [],
    `exec "\${BASH:-$0}" ${args.map(quote).join(" ")}`,
  ];
  return { args: ["-c", 'eval "$WEIR_START"'], env: { ...early, WEIR_START: steps.join("\n") } };
}

/** bash has no builtin that sleeps. The wait is a few milliseconds, and its limit is for a Weir that has died. */
function handshakeSteps({ idFile, goFile }: Handshake): string[] {
  const report = `read weir_id 2> /dev/null < /proc/$$/winpid; echo $$ $weir_id > ${quote(idFile)}`;
  if (goFile === undefined) return [report];
  return [
    `${report} || exit`,
    "weir_limit=$((SECONDS + 60))",
    `until [ -e ${quote(goFile)} ]; do [ $((SECONDS)) -lt $weir_limit ] || exit 125; done`,
  ];
}

/** Returns the ids in `idFile`, once bash has written them. A shell that is not MSYS2's has no `native`. */
function readIds(runtime: Runtime, idFile: string): { own: string; native?: string } | undefined {
  const ids = /^(\d+)(?: (\d+))?\n/.exec(readText(runtime, idFile) ?? "");
  return ids ? { own: ids[1], native: ids[2] } : undefined;
}

/** The time that a line's helpers get to follow it out, such as the host of its console. */
const LINGER_MS = 250;

/**
 * Puts a bash that is waiting for `goFile` in `jobObject`, and lets it go on. Returns the processes
 * of its line. `fallback` stands for them until then, and for good if Windows refuses.
 */
export function jobObjectGroup(
  runtime: Runtime,
  jobObject: JobObject,
  { idFile, goFile }: Required<Handshake>,
  { leader, fallback }: { leader: ProcessGroup; fallback: ProcessGroup },
): ProcessGroup {
  let hasJoined = false;
  let lingering: Promise<boolean> | undefined;
  const hasMembers = () => Promise.resolve(jobObject.count() > 0);

  // The leader may be a launcher, as Git's `bin\bash.exe` is, so bash says which process it is.
  async function join(): Promise<void> {
    await endsWithin(Infinity, async () => await leader.isAlive() && !readIds(runtime, idFile));
    if (!await leader.isAlive()) return;
    const native = readIds(runtime, idFile)?.native;
    hasJoined = native !== undefined && jobObject.add(Number(native));
    createFile(runtime, goFile, "");
  }
  // A bash that cannot be told to go on would only wait.
  join().catch(() => leader.end(0)).catch(() => {});

  return {
    async isAlive() {
      if (!hasJoined) return await fallback.isAlive();
      if (await leader.isAlive()) return true;
      await (lingering ??= endsWithin(LINGER_MS, hasMembers));
      return await hasMembers();
    },
    async end(graceMs) {
      if (!hasJoined) return await fallback.end(graceMs);
      jobObject.terminate();
      await endsWithin(2000, async () => await hasMembers() || await leader.isAlive());
      if (await leader.isAlive()) await leader.end(graceMs);
    },
  };
}

/**
 * Prints each process's id, group and Windows id. It uses only builtins, because a fork is slow, and
 * no quote or backslash, so that it can be an argument.
 */
const LIST_PROCESSES = `cd /proc && for id in [0-9]*; do
  [ $id != $$ ] && read group < $id/pgid && read native < $id/winpid && echo $id $group $native
done`;

/**
 * Returns the processes of a line that was started with `idFile`, where there is no job object. MSYS2
 * keeps groups, so its bash is asked. It does not know what a Windows program has left behind.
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
    groupId ||= readIds(runtime, idFile)?.own;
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
