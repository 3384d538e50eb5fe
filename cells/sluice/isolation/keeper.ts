/**
 * The keeper is the first process of the namespaces that a stage's commands share: their processes,
 * their loopback and their overlays. All it does is read a named pipe, which every Weir that uses
 * the stage holds open. When the last one closes or dies, the keeper reads the end of the pipe and
 * exits, and Linux kills every process in its namespace.
 */
import { lacksPermission } from "../../../core/errors.ts";
import { makePrivateFolder, readText, removeTree } from "../../../core/files.ts";
import type { ProgramResult } from "../../../core/process/program.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { quote } from "../../../core/shell/quote.ts";
import { join } from "../../../core/std/path.ts";
import { decode } from "../../../core/text.ts";
import { within } from "../../../core/wait.ts";
import type { Machine } from "./machine.ts";
import { complaintOf, runScript } from "./script.ts";

/** A running keeper. */
export interface Keeper {
  /** Its id on this machine. */
  pid: number;
  /** Where its mount namespace has the `/proc` of the stage's processes. */
  proc: string;
  /** A folder for notes about it, such as what has been mounted. A new keeper's is empty. */
  notes: string;
  /** A program and arguments that start another program in its user and mount namespaces. */
  enter: string[];
  /** Lets it end, unless another Weir holds it. */
  release(): void;
}

/** Why there can be no keeper here. */
export class NoKeeper extends Error {}

const START_MS = 30_000;

/**
 * Opening the pipe for writing first means that opening it for reading cannot block. With SIGCHLD
 * ignored, Linux reaps orphans by itself. `cat` prints the id to say that it is ready.
 */
const FIRST_PROCESS = `read -r pid _ </proc/self/stat && echo "$pid" >pid &&
exec 3<>hold <hold 3>&- && exec env -i --ignore-signal=CHLD PATH="$PATH" cat pid -`;

/** Joins the keeper whose files are in `folder`, or starts one. The caller holds a lock on them. */
export async function holdKeeper(
  runtime: Runtime,
  folder: string,
  { uid, programs }: Machine,
): Promise<Keeper> {
  const [bwrap, nsenter] = ["bwrap", "nsenter", "flock", "mount"].map((name) => {
    if (programs[name]) return programs[name];
    throw new NoKeeper(`${name} is not on PATH`);
  });
  if (!runtime.holdPipe) throw new NoKeeper("this runtime cannot open a named pipe");
  const release = runtime.holdPipe(join(folder, "hold")) ??
    await startKeeper(runtime, folder, bwrap, uid);
  const pid = Number(readText(runtime, join(folder, "pid")));
  const user = uid === 0 ? [] : ["--user", "--preserve-credentials"];
  const enter = [nsenter, `--target=${pid}`, "--mount", ...user];
  return { pid, proc: join(folder, "proc"), notes: join(folder, "notes"), enter, release };
}

async function startKeeper(
  runtime: Runtime,
  folder: string,
  bwrap: string,
  uid: number,
): Promise<() => void> {
  const pipe = join(folder, "hold");
  makePrivateFolder(runtime, join(folder, "proc"));
  removeTree(runtime, join(folder, "notes"));
  makePrivateFolder(runtime, join(folder, "notes"));
  if (!runtime.lstat(pipe)) {
    const made = await runScript(runtime, 'exec mkfifo -m 600 "$1"', pipe);
    if (made.code !== 0) throw new NoKeeper(complaintOf(made.stderr));
  }
  const argv = [
    // An earlier keeper has this lock until its overlays are unmounted. They must not be mounted twice.
    ...["flock", "--close", "--timeout=20", "running", bwrap],
    // Root needs no user namespace, and in one it would lose its power over other users' files.
    ...uid === 0 ? [] : ["--unshare-user", "--uid", "0", "--gid", "0", "--cap-add", "ALL"],
    ...["--unshare-pid", "--as-pid-1", "--unshare-ipc", "--unshare-net"],
    ...["--dev-bind", "/", "/", "--proc", join(folder, "proc"), "--chdir", folder],
    ...["--", "sh", "-c", FIRST_PROCESS],
  ];
  // Opened for reading too, so that it can be held before the keeper reads it.
  const early = runtime.open(pipe, "append");
  try {
    // In the background, so that this process need not wait for it.
    const child = await runtime.spawn(["sh", "-c", '"$@" &', "sh", ...argv], { cwd: folder });
    let complaint = "";
    let isReady = false;
    const read = child.read((bytes, stream) => {
      if (stream === "stderr") complaint += decode(bytes);
      else {
        isReady = true;
        child.stopReading();
      }
    });
    await within(read, START_MS);
    child.stopReading();
    await child.exited;
    if (!isReady) throw new NoKeeper(complaintOf(complaint));
    return runtime.holdPipe!(pipe)!;
  } catch (error) {
    if (lacksPermission(error)) throw new NoKeeper("Deno may not run sh");
    throw error;
  } finally {
    early.close();
  }
}

/** Runs a script in the keeper's mount namespace, with the right to mount. */
export function runInKeeper(
  runtime: Runtime,
  keeper: Keeper,
  script: string,
  ...args: string[]
): Promise<ProgramResult> {
  const enter = keeper.enter.map(quote).join(" ");
  return runScript(runtime, `exec ${enter} sh -c "$@"`, script, "sh", ...args);
}
