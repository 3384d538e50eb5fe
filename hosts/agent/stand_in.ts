/**
 * A folder of Weir's that takes the place of a host's own. The host finds its settings there, and can
 * write its history. Whatever else it or the agent leaves there ends with the run, so a planted hook
 * is gone at the next plain start.
 */
import { createFile, makePrivateFolder, namesIn, resolveLinks } from "../../core/files.ts";
import type { Mount } from "../../core/process/exec.ts";
import type { Runtime } from "../../core/runtime/mod.ts";
import { basename, dirname, join } from "../../core/std/path.ts";
import type { HostFolder } from "./agent_host.ts";
import { writeFiles } from "./shims.ts";

/** A real file or folder that the stand-in shows. `name` is its path in the folder. */
interface Entry {
  name: string;
  source: string;
  isFolder: boolean;
  isHistory: boolean;
}

/** Fills `standIn` for a host in Weir's sandbox, and returns the mounts that put it in place. */
export function mountStandIn(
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
export function linkStandIn(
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
  { path, history = [], temporary = [], omit, logins = [] }: HostFolder,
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

  const own = [...temporary, ...logins.map(({ name }) => name), ...Object.keys(added)];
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
