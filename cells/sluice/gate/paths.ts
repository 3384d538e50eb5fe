/** Functions on POSIX-style paths that may contain placeholders. */
import {
  ANY,
  couldMatch,
  hasPlaceholder,
  knownStart,
  maySpanFolders,
  NAME,
  startsUnknown,
  SUBPATH,
} from "./placeholders.ts";

/** Returns `path` as seen from `cwd`, with `..` kept. `C:\x` becomes `/c/x`, as in Git Bash. */
export function absolute(cwd: string, path: string): string {
  if (path[0] === "/" || startsUnknown(path)) return path;
  if (!/^[A-Za-z]:[\\/]/.test(path)) return `${cwd}/${path}`;
  return `/${path[0].toLowerCase()}${path.slice(2).replaceAll("\\", "/")}`;
}

/**
 * Rewrites a path as Windows reads it, from the folder `cwd`, in POSIX style. A relative path stays
 * relative. Drives are written as in Git Bash, and `\\server\share` becomes `/server/share`.
 */
export function fromWindows(cwd: string, path: string): string {
  if (/^(?:nul|con):?$/i.test(path)) return "/dev/null";
  const drive = /^\/[a-z](?=\/|$)/i.exec(cwd)?.[0].toLowerCase() ?? "";
  const text = (/^\\(?![\\/])/.test(path) ? drive + path : path).replaceAll("\\", "/")
    .replace(/^\/\/[?.]\/UNC\//i, "//")
    .replace(/^\/+(?:[?.]\/)?(?=[a-z]:)/i, "")
    .replace(/^\/\/(?:localhost|127\.0\.0\.1)\/([a-z])\$(?:\/|$)/i, "$1:/")
    // Windows drops the dots and spaces at the end of a name.
    .replace(/(?<=[^./: ])[. ]+(?=\/|$)/g, "");
  // With one slash, resolving the links in a share's path does not connect to its server.
  if (!/^[a-z]:/i.test(text)) return text.replace(/^\/+/, "/");
  const [root, rest] = [`/${text[0].toLowerCase()}`, text.slice(2)];
  if (rest[0] === "/") return root + rest;
  // `D:x` starts at the current folder of drive D, which is only known for the current drive.
  return root === drive ? `./${rest}` : `${root}/${SUBPATH}/${rest}`;
}

/** Rewrites Cygwin's and WSL's names for a drive, such as `/mnt/c`, as `/c`. */
export function withoutMountPrefix(path: string): string {
  return path.replace(/^\/(?:mnt|(?:proc\/)?cygdrive)(?=\/[a-z](?:\/|$))/i, "");
}

/** Removes `.`, `..` and doubled slashes from an absolute path. */
export function normalize(path: string): string {
  if (startsUnknown(path)) return ANY;
  const names: string[] = [];
  for (const name of path.split("/")) {
    if (name === "..") names.pop();
    else if (name && name !== ".") names.push(name);
  }
  return `/${names.join("/")}`;
}

/** Whether `path` is certainly `folder` or below it. */
export function isWithin(path: string, folder: string): boolean {
  return folder === "/" ? path[0] === "/" : path === folder || path.startsWith(`${folder}/`);
}

/** Whether `path` could be in `folder`. With `tree`, also whether it could contain `folder`. */
export function mayOverlap(path: string, folder: string, tree: boolean): boolean {
  const names = path.split("/").filter(Boolean);
  for (const [index, name] of folder.split("/").filter(Boolean).entries()) {
    if (index === names.length) return tree;
    if (maySpanFolders(names[index])) return name.startsWith(knownStart(names[index]));
    if (!couldMatch(names[index], name)) return false;
  }
  return true;
}

/** Returns the longest leading part of `path` that has no placeholder. */
export function knownPrefix(path: string): string {
  if (!hasPlaceholder(path)) return path;
  const start = knownStart(path);
  return start.slice(0, start.lastIndexOf("/")) || "/";
}

function trimSlashes(path: string): string {
  let end = path.length;
  while (end > 1 && path[end - 1] === "/") end--;
  return path.slice(0, end);
}

/** Returns what `basename` prints. */
export function baseName(path: string): string {
  const trimmed = trimSlashes(path);
  const name = trimmed.slice(trimmed.lastIndexOf("/") + 1);
  return maySpanFolders(name) ? NAME : name;
}

/** Returns what `dirname` prints. */
export function parentOf(path: string): string {
  const trimmed = trimSlashes(path);
  const slash = trimmed.lastIndexOf("/");
  const name = trimmed.slice(slash + 1);
  if (slash < 0 && startsUnknown(name)) return ANY;
  if (maySpanFolders(name)) return trimmed.slice(0, slash + 1) + SUBPATH;
  return slash < 0 ? "." : trimmed.slice(0, slash) || "/";
}
