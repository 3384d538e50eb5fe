/** Paths below the workspace. They have slashes on every system, and "" is the workspace itself. */

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function childOf(folder: string, name: string): string {
  return folder === "" ? name : `${folder}/${name}`;
}

/** The folders above a path, outermost first, without the workspace itself. */
export function ancestorsOf(path: string): string[] {
  const folders = [];
  for (let end = path.indexOf("/"); end > 0; end = path.indexOf("/", end + 1)) {
    folders.push(path.slice(0, end));
  }
  return folders;
}

/** Returns these paths and every folder above them. */
export function withAncestors(paths: Iterable<string>): Set<string> {
  const all = new Set<string>();
  for (const path of paths) addWithAncestors(all, path);
  return all;
}

/** Adds a path, and the folders above it up to the first that the set has. */
export function addWithAncestors(set: Set<string>, path: string): void {
  for (; path !== "" && !set.has(path); path = parentOf(path)) set.add(path);
}

/** Whether `path` is `folder` or lies in it. */
export function isWithin(path: string, folder: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}

/** Whether a path is one of these, or lies in one. */
export function isUnder(roots: { has(path: string): boolean }, path: string): boolean {
  return roots.has(path) || ancestorsOf(path).some((folder) => roots.has(folder));
}

/** Returns the same text for two paths that differ only in case or Unicode form. */
export function fold(path: string): string {
  return path.normalize().toLowerCase();
}

/** An order in which a folder comes before what it holds. */
export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : Number(a.path > b.path);
}
