/** Moves objects between the stage, a scratch repository and the real one. Nothing else crosses. */
import { createFile, namesIn } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { dirname, join } from "../../../core/std/path.ts";
import { listGitFolder, readGitFile, statGitFile, unlessUnreadable } from "./files.ts";
import type { GitFolders } from "./locate.ts";
import type { RealRepository } from "./real.ts";
import type { Scratch } from "./scratch.ts";

/** Loose objects and packs. Alternates and caches, which could lead git elsewhere or lie, are left. */
const OBJECT_FILE = /^([0-9a-f]{2}\/[0-9a-f]{38,62}|pack\/[\w-]+\.(pack|idx))$/;
const PACK = ["pack-objects", "--quiet", "--revs"];

/**
 * Brings a commit and its history from the stage into the scratch repository. Git computes every id
 * again, and refuses an object that is malformed or leads to a missing one. `known` are commits that
 * the real repository has.
 */
export async function importCommit(
  scratch: Scratch,
  { staged, real }: { staged: GitFolders; real: GitFolders },
  commit: string,
  known: readonly string[],
): Promise<void> {
  const { runtime } = scratch;
  const [objects, unchecked] = [join(staged.common, "objects"), scratch.newPath()];
  runtime.makeFolder(unchecked);
  for (const folder of listGitFolder(runtime, objects)) {
    const shared = new Set(listGitFolder(runtime, join(real.common, "objects", folder)));
    for (const name of listGitFolder(runtime, join(objects, folder))) {
      if (shared.has(name) || !OBJECT_FILE.test(`${folder}/${name}`)) continue;
      takeRegularFile(runtime, join(objects, folder, name), join(unchecked, folder, name));
    }
  }
  const pack = scratch.newPath();
  await scratch.git([...PACK, "--stdout", "--window=0"], {
    input: revisions([commit], known),
    to: pack,
    env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(unchecked) },
  });
  await scratch.git(["index-pack", "--strict", "--stdin"], { from: pack });
}

/** Gives a file a name outside the stage, where nothing can swap it for a pipe or a link. */
function takeRegularFile(runtime: Runtime, from: string, to: string): void {
  if (statGitFile(runtime, from)?.type !== "file") return;
  runtime.makeFolder(dirname(to), { recursive: true });
  // A pack can be huge, but not every disk has hard links.
  unlessUnreadable(() => runtime.hardLink?.(from, to));
  if (runtime.lstat(to)?.type === "file") return;
  runtime.remove(to);
  const bytes = readGitFile(runtime, from);
  if (bytes) createFile(runtime, to, bytes);
}

/** Stores these objects, and all that they lead to, in the real repository. No ref moves. */
export async function exportToReal(
  scratch: Scratch,
  real: RealRepository,
  objects: readonly string[],
): Promise<void> {
  const pack = scratch.newPath();
  const input = revisions(objects, real.head.commit ? [real.head.commit] : []);
  await scratch.git([...PACK, "--stdout", "--local"], { input, to: pack });
  const isEmpty = scratch.open(pack).read(8, 4).every((byte) => byte === 0);
  if (!isEmpty) await real.git(["index-pack", "--strict", "--stdin"], { from: pack });
}

/** Packs what a repository that has `known` lacks of `commits`. Returns the files, with the index last. */
export async function packFor(
  scratch: Scratch,
  commits: readonly string[],
  known: readonly string[],
): Promise<{ folder: string; names: string[] }> {
  const folder = scratch.newPath();
  scratch.runtime.makeFolder(folder);
  await scratch.git([...PACK, "--non-empty", join(folder, "pack")], {
    input: revisions(commits, known),
  });
  const names = namesIn(scratch.runtime, folder);
  return {
    folder,
    names: [".pack", ".idx"].flatMap((end) => names.filter((n) => n.endsWith(end))),
  };
}

function revisions(wanted: readonly string[], known: readonly string[]): string {
  return [...wanted, ...known.map((id) => `^${id}`), ""].join("\n");
}
