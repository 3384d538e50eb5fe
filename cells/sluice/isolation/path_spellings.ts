/** Finding a folder's path in text, however it is spelled, and writing another path the same way. */
import { fromShellPath } from "../../../core/platform.ts";
import type { Os, Runtime } from "../../../core/runtime/mod.ts";

/** A folder to look for: an absolute path, or a path with slashes below what `variable` stands for. */
export interface Sought {
  path: string;
  variable?: string;
}

/** One place where a text names a folder. */
export interface Spelling {
  text: string;
  at: number;
  /** What it starts with, if that is `~` or a variable. */
  variable?: string;
  /** What stands between its names: a slash, or on Windows some backslashes. */
  separator: string;
  /** Whether its special characters have backslashes, as in `my\ app`. */
  isEscaped: boolean;
}

/** A path starts where no name has just ended, or after a short option, a URL's scheme, or a variable's default. */
const STARTS = String.raw`(?:(?<![\p{L}\p{N}_.~/\\$}*)-])|` +
  String.raw`(?<=(?:^|[\s"'])-[a-zA-Z]|:///?|:-|\\n))`;
/** On Windows it may also follow `\\?\`, and `/c` is no drive in `D:/c`. */
const WINDOWS_STARTS = String.raw`(?:${STARTS}|(?<=[\\/][?.](?:\\{1,4}|/)))(?!(?<=\b[a-z]:)/)`;
/** It ends where its last name cannot go on. A full stop that ends a sentence is no part of a name. */
const ENDS = String.raw`$|[/\s"'\x60:;,|&<>)\]}]|\\["'\\n]|\.(?:$|[\s"'])`;
/** Each level of quoting doubles a backslash. */
const WINDOWS_SEPARATOR = String.raw`(?:/|\\{1,8})`;
/** Where Git's bash, Cygwin and WSL put the drives. */
const DRIVES = "(?:/cygdrive|/mnt)?/";

export const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
export const backslashed = (text: string): string =>
  text.replace(/[^\p{L}\p{N}_./:@%+=,\n-]/gu, "\\$&");

const namesOf = (os: Os, path: string) => path.split(os === "windows" ? /[\\/]/ : "/");
const startsOn = (os: Os) => os === "windows" ? WINDOWS_STARTS : STARTS;

function endsOn(os: Os, kind: "text" | "shell"): string {
  if (kind === "text") return String.raw`(?=${ENDS}|\\)`;
  return os === "windows" ? String.raw`(?=${ENDS}|\\[^ ])` : `(?=${ENDS})`;
}

function patternOf(os: Os, { path, variable }: Sought, isEscaped: boolean): string {
  const names = namesOf(os, path).map((name) => literal(isEscaped ? backslashed(name) : name));
  if (variable) names.unshift(literal(variable));
  else if (os === "windows" && /^[a-z]:/i.test(path)) {
    names[0] = `(?:${path[0]}:|${DRIVES}${path[0]})`;
  }
  return names.join(os === "windows" ? WINDOWS_SEPARATOR : "/");
}

/** Returns each place where `text` names one of the folders as whole components, in order. */
export function findPaths(
  os: Os,
  text: string,
  folders: readonly Sought[],
  kind: "text" | "shell",
): Spelling[] {
  const fold = (name: string) => os === "windows" ? name.toLowerCase() : name;
  const folded = fold(text);
  const forms = folders.toSorted((a, b) => b.path.length - a.path.length)
    .flatMap((folder) =>
      (kind === "shell" ? [false, true] : [false]).map((isEscaped) => ({ ...folder, isEscaped }))
    )
    // Most texts name none of them, and this is quicker than making the pattern.
    .filter(({ path, isEscaped }) => {
      const name = fold(namesOf(os, path).at(-1)!);
      return folded.includes(isEscaped ? backslashed(name) : name);
    });
  if (forms.length === 0) return [];

  const choices = forms.map((form) => `(${patternOf(os, form, form.isEscaped)})`).join("|");
  const pattern = new RegExp(
    `${startsOn(os)}(?:${choices})${endsOn(os, kind)}`,
    os === "windows" ? "giu" : "gu",
  );
  return Array.from(text.matchAll(pattern), (match) => {
    const { variable, isEscaped } = forms[match.indexOf(match[0], 1) - 1];
    // The first separator of `\\server\share` is two in one.
    const separator = os === "windows" ? /[^\\/](\/|\\+)/.exec(match[0])?.[1] ?? "/" : "/";
    return { text: match[0], at: match.index, variable, separator, isEscaped };
  });
}

/** Writes `path` in the style of `like`, so that whatever could read the one can read the other. */
export function respell(
  os: Os,
  path: string,
  like: Spelling,
  escape: (name: string) => string = String,
): string {
  const names = namesOf(os, path).map((name) => escape(name));
  const drives = os === "windows" && new RegExp(`^${DRIVES}(?!/)`, "i").exec(like.text);
  if (drives && /^[a-z]:/i.test(path)) names[0] = drives[0] + path[0].toLowerCase();
  return names.join(like.separator);
}

/**
 * If `path` starts with `folder` in another case, and the disk takes the two for one, returns it with
 * the folder's own case. Linux does not do that itself, though a drive in WSL ignores case.
 */
export function inCaseOf(runtime: Runtime, folder: string, path: string): string {
  const [start, rest] = [path.slice(0, folder.length), path.slice(folder.length)];
  if (start === folder || start.toLowerCase() !== folder.toLowerCase()) return path;
  return runtime.lstat(start)?.ino === runtime.lstat(folder)?.ino ? folder + rest : path;
}

/** The most paths of one line that are looked up on disk. */
const MOST_LOOKUPS = 100;

/**
 * Returns the other paths by which `line` names `folder`: those that pass through a link above it,
 * as /tmp and /var are on macOS, or that differ in case where the disk ignores it. A link to the
 * folder itself does not count, because a command may mean the link.
 */
export function findAliases(runtime: Runtime, line: string, folder: string): string[] {
  const { os } = runtime;
  const name = namesOf(os, folder).at(-1)!;
  if (!line.toLowerCase().includes(name.split(" ")[0].toLowerCase())) return [];
  const lastName = `[\\\\/](?:${literal(name)}|${literal(backslashed(name))})`;
  // A share is never looked up, because that would use the network.
  const root = os === "windows" ? String.raw`[a-z]:[\\/]|/[a-z]/` : "/(?!/)";
  const starts = new RegExp(`${startsOn(os)}(?:${root})`, "giu");

  const candidates = new Set<string>();
  let lookups = 0;
  for (const end of line.matchAll(new RegExp(lastName + endsOn(os, "shell"), "giu"))) {
    const text = line.slice(Math.max(0, end.index - 512), end.index + end[0].length);
    for (const { index } of [...text.matchAll(starts)].slice(-2)) {
      const path = text.slice(index);
      candidates.add(
        os === "windows"
          ? fromShellPath(os, path.replaceAll("\\ ", " ").replace(/\\+/g, "/"))
          : path.replace(/\\(.)/g, "$1"),
      );
    }
    if (++lookups === MOST_LOOKUPS) break;
  }
  candidates.delete(folder);
  return [...candidates].filter((path) => {
    try {
      if (runtime.lstat(path)?.type !== "folder") return false;
      return inCaseOf(runtime, folder, runtime.realPath(path) ?? path) === folder;
    } catch {
      // What cannot be looked up is left as it is, for the gate to judge.
      return false;
    }
  });
}
