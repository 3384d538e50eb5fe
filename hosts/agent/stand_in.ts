/**
 * A folder of Weir's that takes the place of a host's own. The host finds its settings there, and can
 * write its history. Whatever else it or the agent leaves there ends with the run, so a planted hook
 * is gone at the next plain start.
 */
import { createFile, makePrivateFolder, namesIn } from "../../core/files.ts";
import { resolveLinks } from "../../core/links.ts";
import { below } from "../../core/platform.ts";
import type { Mount } from "../../core/process/exec.ts";
import type { Environment, Runtime } from "../../core/runtime/mod.ts";
import { basename, dirname, join } from "../../core/std/path.ts";
import type { AgentHost, HostFolder, Launch } from "./agent_host.ts";
import { copyAndFollow } from "./copied_files.ts";
import { writeFiles } from "./shims.ts";

/** A real file or folder that the stand-in shows. `name` is its path in the folder. */
interface Entry {
  name: string;
  source: string;
  isFolder: boolean;
  isHistory: boolean;
}

/** The stand-ins of one run. */
export interface StandIns {
  /** What puts them in place, in Weir's sandbox. */
  mounts: Mount[];
  /** What points the host at them, in a copy. */
  env: Environment;
  /** Returns the file on disk that the host sees at a path. */
  onDisk(path: string): string;
  /** Saves the last changes to the copied files. Returns warnings. */
  finish(): Promise<string[]>;
}

/** Makes them in `parent`. In a copy the host keeps its real folders, unless it must find `added` files. */
export async function makeStandIns(
  host: AgentHost,
  launch: Launch,
  parent: string,
  added: Record<string, string> | undefined,
): Promise<StandIns> {
  const { runtime, confined } = launch;
  const replaced = host.folders(launch).slice(0, confined ? undefined : added ? 1 : 0)
    .map((folder, index) => ({
      folder,
      standIn: join(parent, String(index), basename(folder.path)),
      files: index === 0 && added || {},
    }));
  const mounts = [];
  for (const { folder, standIn, files } of replaced) {
    if (confined) mounts.push(...mountStandIn(runtime, folder, standIn, files));
    else linkStandIn(runtime, folder, standIn, files);
  }
  const followers = await Promise.all(
    replaced.flatMap(({ folder, standIn }) =>
      (folder.copied ?? []).map(({ name, realPath = join(folder.path, name), keep }) =>
        copyAndFollow(runtime, realPath, join(standIn, name), keep)
      )
    ),
  );
  return {
    mounts,
    env: !confined && added ? host.moveFolder!(replaced[0].standIn) : {},
    onDisk(path) {
      for (const { folder, standIn } of replaced) {
        const rest = below(runtime.os, folder.path, path);
        if (rest !== undefined) return join(standIn, rest);
      }
      return path;
    },
    finish: async () =>
      (await Promise.all(followers.map((finish) => finish()))).flatMap((warning) => warning ?? []),
  };
}

/** Fills `standIn` for a host in Weir's sandbox, and returns the mounts that put it in place. */
function mountStandIn(
  runtime: Runtime,
  folder: HostFolder,
  standIn: string,
  added: Record<string, string>,
): Mount[] {
  const entries = prepare(runtime, folder, standIn, added);
  const path = resolveLinks(runtime, folder.path);
  if (folder.access === "real") return [{ source: path, target: path }];
  if (folder.access === "read-only") {
    // No mount point can be made in a read-only folder.
    for (const { name, isFolder } of entries) {
      if (isFolder) makePrivateFolder(runtime, join(standIn, name));
      else createFile(runtime, join(standIn, name), "");
    }
  }
  return [
    { source: standIn, target: path, readOnly: folder.access === "read-only" },
    ...entries.map(({ name, source, isHistory }) => ({
      source,
      target: join(path, name),
      readOnly: !isHistory,
    })),
    ...Object.keys(added).map((name) => ({
      source: join(standIn, name),
      target: join(path, name),
      readOnly: true,
    })),
  ];
}

/** Fills `standIn` with links, for a host that runs in no sandbox and must be pointed at it. */
function linkStandIn(
  runtime: Runtime,
  folder: HostFolder,
  standIn: string,
  added: Record<string, string>,
): void {
  const links = [];
  for (const { name, source, isFolder, isHistory } of prepare(runtime, folder, standIn, added)) {
    const path = join(standIn, name);
    makePrivateFolder(runtime, dirname(path));
    // Windows links a file only with a privilege.
    if (isFolder || isHistory && runtime.os !== "windows") links.push({ path, target: source });
    else createFile(runtime, path, runtime.read(source, { regular: true }));
  }
  runtime.makeLinks(links);
}

/** Makes what must exist on both sides, and lists the real entries to show. */
function prepare(
  runtime: Runtime,
  { path, history = [], temporary = [], omit, copied = [] }: HostFolder,
  standIn: string,
  added: Record<string, string>,
): Entry[] {
  for (const name of ["", ...temporary]) makePrivateFolder(runtime, join(standIn, name));
  writeFiles(runtime, standIn, added);
  makePrivateFolder(runtime, path);
  for (const name of history) {
    const real = join(path, name);
    if (runtime.lstat(real)) continue;
    const isFile = basename(name).includes(".");
    makePrivateFolder(runtime, isFile ? dirname(real) : real);
    if (isFile) createFile(runtime, real, "");
  }

  const own = [...temporary, ...copied.map(({ name }) => name), ...Object.keys(added)];
  const visit = (name: string): Entry[] => {
    if (own.includes(name) || omit?.test(name)) return [];
    // A folder that gains a file is shown entry by entry, since no mount point can be made in a read-only one.
    if (name === "" || own.some((inner) => inner.startsWith(`${name}/`))) {
      const names = namesIn(runtime, join(path, name));
      return names.flatMap((inner) => visit(name ? `${name}/${inner}` : inner));
    }
    const source = runtime.realPath(join(path, name));
    const type = source && runtime.lstat(source)?.type;
    if (type !== "file" && type !== "folder") return [];
    const isHistory = history.includes(name);
    return [{ name, source: source!, isFolder: type === "folder", isHistory }];
  };
  return [...visit(""), ...history.filter((name) => name.includes("/")).flatMap(visit)];
}
