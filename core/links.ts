/** Following symbolic links. */
import { isAbsoluteOn } from "./platform.ts";
import type { Runtime } from "./runtime/mod.ts";
import { dirname, SEPARATOR } from "./std/path.ts";

/** Linux gives up after this many links in one path. */
const MOST_LINKS = 40;

/** The start of a path that `..` cannot leave: a drive, a share or a slash. */
const WINDOWS_ROOT = /^([a-z]:|[\\/]{2}[^\\/]+[\\/][^\\/]+)?/i;

/**
 * Follows `path` from `folder`, one name at a time, as the system would. `folder` is absolute and
 * has no links in it. `targetOf` returns the target of a link, or undefined for anything else.
 * Returns undefined if the links form a loop.
 */
export function followLinks(
  folder: string,
  path: string,
  targetOf: (path: string) => string | undefined,
  separator: string = SEPARATOR,
): string | undefined {
  const isWindows = separator === "\\";
  const ahead: string[] = [];
  let passed: string[] = [];
  let root = "";
  const here = () => root + separator + passed.join(separator);

  function goTo(text: string): string[] {
    const start = isWindows ? WINDOWS_ROOT.exec(text)![0] : "";
    if (isAbsoluteOn(isWindows ? "windows" : "linux", text)) [root, passed] = [start, []];
    const names = text.slice(start.length).split(isWindows ? /[\\/]/ : "/");
    return names.filter((name) => name !== "" && name !== ".");
  }

  passed = goTo(folder);
  ahead.push(...goTo(path).reverse());
  for (let links = 0, name; (name = ahead.pop()) !== undefined;) {
    if (name === "..") {
      passed.pop();
      continue;
    }
    passed.push(name);
    const target = targetOf(here());
    if (target === undefined) continue;
    if (++links > MOST_LINKS) return undefined;
    passed.pop();
    ahead.push(...goTo(target).reverse());
  }
  return here();
}

/** Returns the target of the link at `path`, or undefined if something else or nothing is there. */
export function linkTarget(runtime: Runtime, path: string): string | undefined {
  return runtime.lstat(path)?.type === "link" ? runtime.readLink(path) : undefined;
}

/** Resolves every link in an absolute path. Its last names need not exist yet. */
export function resolveLinks(runtime: Runtime, path: string): string {
  for (let existing = path;; existing = dirname(existing)) {
    const real = runtime.realPath(existing);
    if (real !== undefined && existing === path) return real;
    if (real !== undefined) {
      const rest = `./${path.slice(existing.length)}`;
      return followLinks(real, rest, (link) => linkTarget(runtime, link)) ?? path;
    }
    if (dirname(existing) === existing) return path;
  }
}
