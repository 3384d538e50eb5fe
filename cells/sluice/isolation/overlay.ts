/** Mounting copy-on-write layers over real folders, in the keeper's namespace. */
import { errorCode } from "../../../core/errors.ts";
import {
  createFile,
  makePrivateFolder,
  namesIn,
  readText,
  removeTree,
  replaceWith,
} from "../../../core/files.ts";
import { below } from "../../../core/platform.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { quote } from "../../../core/shell/quote.ts";
import { join } from "../../../core/std/path.ts";
import { type Keeper, runInKeeper } from "./keeper.ts";
import { complaintOf } from "./script.ts";

/** The stage that overlays belong to. */
export interface Ground {
  runtime: Runtime;
  /** The stage's folder. */
  folder: string;
  /** Real folders that commands never see, and that need no overlay. */
  covered: readonly string[];
}

/** A real folder that takes writes without changing. */
export interface Overlay {
  /** The real folder, and where commands see it. */
  path: string;
  /** The folder of the stage that holds what was written. */
  upper: string;
}

/** An overlay after an attempt to mount it. */
export interface Mounted extends Overlay {
  /** Where the keeper shows the two together. */
  view: string;
  /** Real paths in it that the view lacks, and that must be shown read-only. */
  gaps: string[];
  /** Why it could not be mounted. */
  problem?: string;
  /** Changes when either folder is replaced, after which it must be mounted again. */
  identity: string;
  /** It was mounted just now, so it needs no refresh. */
  isFresh?: boolean;
}

/** One call of `mount`. */
interface Step extends Overlay {
  lower: string;
  view: string;
}

/** Folders are passed as open files, because a path may hold a comma or a colon. */
const LOWER = "lowerdir=/proc/self/fd/7";
/** Without `volatile`, unmounting would wait for every unwritten file on the disk. */
const OPTIONS =
  `${LOWER},upperdir=/proc/self/fd/8,workdir=/proc/self/fd/9,userxattr,index=off,volatile`;
const MOUNT = "LIBMOUNT_FORCE_MOUNT2=always";

/** Takes four arguments for each step. Prints a line for each: nothing, or why it failed. */
const MOUNT_ALL = `while [ $# -gt 0 ]; do
  said=$({ ${MOUNT} mount -n -i -t overlay -o ${OPTIONS} weir "$4" 7<"$1" 8<"$2" 9<"$3"; } 2>&1) &&
    echo || { printf '!%s' "$said" | tr '\\n' ' '; echo; }
  shift 4
done`;

const RECORD = "mounted.json";
/** The largest file that is copied into a skeleton. */
const SKELETON_FILE_BYTES = 1024 * 1024;

/**
 * A shell command that makes every overlay show the real folder as it is now. Linux caches which
 * names an overlay has, and a remount empties that cache. `mount` is how that program is started.
 */
export function refreshCommand(...mount: string[]): string {
  const argv = [...mount, "-nia", "-t", "overlay", "-O", LOWER, "-o", "remount"];
  return `${MOUNT} ${argv.map(quote).join(" ")} </dev/null >/dev/null 2>&1`;
}

/** The folder for an overlay's own files. Its name is the real path, escaped. */
function overlayFolder(ground: Ground, path: string): string {
  return join(ground.folder, "overlays", path.replace(/[%/]/g, encodeURIComponent));
}

/** An overlay that keeps its writes in its own folder. */
export function overlayAt(ground: Ground, path: string): Overlay {
  return { path, upper: join(overlayFolder(ground, path), "upper") };
}

/** Mounts those of `wanted` that the keeper lacks. */
export async function mountOverlays(
  ground: Ground,
  keeper: Keeper,
  wanted: readonly Overlay[],
  mountPoints: readonly string[],
): Promise<Mounted[]> {
  const { runtime } = ground;
  const known = readRecord(runtime, keeper);
  const result: Mounted[] = [];
  const planned: { mounted: Mounted; steps: Step[] }[] = [];
  for (const overlay of wanted) {
    const { path, upper } = overlay;
    const earlier = known.get(path);
    if (earlier?.identity === identityOf(runtime, overlay)) {
      result.push(earlier);
      continue;
    }
    const view = join(overlayFolder(ground, path), "view");
    if (earlier) await runInKeeper(runtime, keeper, 'exec umount -n -l "$1"', view);
    makePrivateFolder(runtime, view);
    const gaps: string[] = [];
    const steps = plan(ground, overlay, view, mountPoints, gaps);
    const mounted = { path, upper, view, gaps, identity: identityOf(runtime, overlay) };
    planned.push({ mounted, steps });
    result.push(mounted);
    // If this process is killed, the next one must not mount it on top of itself.
    known.set(path, { ...mounted, identity: "" });
  }
  if (planned.length === 0) return result;

  await saveRecord(runtime, keeper, known);
  const problems = await mountAll(ground, keeper, planned.flatMap(({ steps }) => steps));
  for (const { mounted, steps: [top, ...inner] } of planned) {
    mounted.problem = problems.get(top);
    mounted.gaps.push(...inner.filter((step) => problems.has(step)).map(({ path }) => path));
    known.set(mounted.path, mounted);
  }
  await saveRecord(runtime, keeper, known);
  for (const { mounted } of planned) mounted.isFresh = true;
  return result;
}

function readRecord(runtime: Runtime, { notes }: Keeper): Map<string, Mounted> {
  return new Map(JSON.parse(readText(runtime, join(notes, RECORD)) ?? "[]"));
}

function saveRecord(
  runtime: Runtime,
  { notes }: Keeper,
  known: Map<string, Mounted>,
): Promise<void> {
  const text = JSON.stringify([...known]);
  return replaceWith(runtime, join(notes, RECORD), (draft) => createFile(runtime, draft, text));
}

function identityOf(runtime: Runtime, { path, upper }: Overlay): string {
  return [path, upper].map((folder) => runtime.lstat(folder)?.ino).join();
}

/**
 * An overlay cannot cover a folder that has mounts inside it. Such a folder is replaced by a
 * skeleton: a copy of its files, with an empty folder for each subfolder. Each subfolder then gets
 * its own overlay. A real folder that has gone gets an empty skeleton.
 */
function plan(
  ground: Ground,
  overlay: Overlay,
  view: string,
  mountPoints: readonly string[],
  gaps: string[],
): Step[] {
  const { runtime } = ground;
  const { path, upper } = overlay;
  if (!runtime.lstat(upper)) {
    makePrivateFolder(runtime, upper);
    runtime.chmod(upper, runtime.lstat(path)!.mode | 0o700);
  }
  const isWhole = !mountPoints.some((point) => below("linux", path, point));
  if (isWhole && runtime.lstat(path)?.type === "folder") {
    return [{ path, upper, lower: path, view }];
  }

  const lower = join(overlayFolder(ground, path), "skeleton");
  removeTree(runtime, lower);
  makePrivateFolder(runtime, lower);
  const steps = [{ path, upper, lower, view }];
  const links = [];
  for (const name of isWhole ? [] : namesIn(runtime, path)) {
    const [real, bone] = [join(path, name), join(lower, name)];
    const written = runtime.lstat(join(upper, name));
    if (written && written.type !== "folder") continue;
    try {
      const stat = runtime.lstat(real);
      if (stat?.type === "link") links.push({ path: bone, target: runtime.readLink(real) });
      else if (stat?.type === "folder") {
        runtime.makeFolder(bone);
        if (ground.covered.includes(real)) continue;
        steps.push(...plan(ground, overlayAt(ground, real), join(view, name), mountPoints, gaps));
      } else if (stat?.type === "file" && stat.size <= SKELETON_FILE_BYTES) {
        createFile(runtime, bone, runtime.read(real, { regular: true }), stat.mode);
      } else if (stat) {
        createFile(runtime, bone, "");
        gaps.push(real);
      }
    } catch (error) {
      // What this user cannot read, such as a mount whose server has gone, no command could read.
      if (errorCode(error) === undefined) throw error;
    }
  }
  runtime.makeLinks(links);
  return steps;
}

/** Returns why each step that failed did so. */
async function mountAll(ground: Ground, keeper: Keeper, steps: Step[]): Promise<Map<Step, string>> {
  const { runtime } = ground;
  const workOf = ({ path }: Step) => join(overlayFolder(ground, path), "work");
  for (const step of steps) {
    removeTree(runtime, workOf(step));
    makePrivateFolder(runtime, workOf(step));
  }
  const args = steps.flatMap((step) => [step.lower, step.upper, workOf(step), step.view]);
  const { stdout, stderr } = await runInKeeper(runtime, keeper, MOUNT_ALL, ...args);
  const lines = stdout.split("\n").slice(0, -1);
  const problems = new Map<Step, string>();
  for (const [index, step] of steps.entries()) {
    const line = lines[index] ?? `!${stderr}`;
    if (line !== "") problems.set(step, complaintOf(line.slice(1).replace(`${step.view}: `, "")));
    // Linux makes folders here that their owner cannot read, which would stop an `rm -r`.
    const inner = join(workOf(step), "work");
    if (!runtime.lstat(inner)) continue;
    runtime.chmod(inner, 0o700);
    removeTree(runtime, join(inner, "incompat"));
  }
  return problems;
}
