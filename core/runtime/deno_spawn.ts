/** Starting a program on Deno. */
import { within } from "../wait.ts";
import { isGranted, kill } from "./deno_shell.ts";
import type { Child, Environment, SpawnOptions, Stream } from "./runtime.ts";

const SETSID = "/usr/bin/setsid";

/** `Deno.Command` can remove a variable only by starting from none, which needs permission to read them all. */
export function environmentWith(given: Environment = {}): Deno.CommandOptions {
  const changes = Object.entries(given);
  const clearEnv = changes.some(([name, value]) => value === undefined && Deno.env.has(name));
  const env = clearEnv ? Deno.env.toObject() : {};
  for (const [name, value] of changes) {
    if (value === undefined) delete env[name];
    else env[name] = value;
  }
  return { env, clearEnv };
}

/**
 * Deno forks to start a new group, which costs more than a short command takes. `setsid` starts one
 * without that. A program that may not start is left to Deno, whose error has the system's code.
 */
function canUseSetsid(program: string): boolean {
  if (Deno.build.os !== "linux" || !isGranted("run") || !program.startsWith("/")) return false;
  try {
    return [SETSID, program].every((path) => {
      const info = isGranted("read", path) && Deno.statSync(path);
      return info && info.isFile && (info.mode! & 0o111) === 0o111;
    });
  } catch {
    return false;
  }
}

/** Resolves once a child has a group that can be signalled, or has ended. */
async function untilGrouped({ pid, status }: Deno.ChildProcess): Promise<void> {
  while (!kill(-pid, 0) && !await within(status, 1));
}

export async function spawn(argv: readonly string[], options: SpawnOptions = {}): Promise<Child> {
  const leadsGroup = Deno.build.os !== "windows" && !options.sharesGroup;
  const bySetsid = leadsGroup && canUseSetsid(argv[0]);
  const [program, ...args] = bySetsid ? [SETSID, ...argv] : argv;
  const child = new Deno.Command(program, {
    args,
    cwd: options.cwd,
    ...environmentWith(options.env),
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
    detached: leadsGroup && !bySetsid,
  }).spawn();
  if (bySetsid) await untilGrouped(child);
  const readers = { stdout: child.stdout.getReader(), stderr: child.stderr.getReader() };
  return {
    pid: child.pid,
    async read(sink) {
      const drain = async (stream: Stream) => {
        for (let next; !(next = await readers[stream].read()).done;) await sink(next.value, stream);
      };
      await Promise.all([drain("stdout"), drain("stderr")]);
    },
    stopReading: () => Object.values(readers).forEach((reader) => reader.cancel().catch(() => {})),
    kill() {
      try {
        child.kill("SIGKILL");
      } catch {
        // It has already ended.
      }
    },
    exited: child.status.then(({ code, signal }) => ({ code, signal: signal ?? undefined })),
  };
}
