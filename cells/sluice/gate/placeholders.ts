/**
 * The gate often knows only part of a word, a variable or a command's output. It keeps such a value
 * as a string, with a placeholder for each unknown part. Placeholders are Unicode noncharacters, so
 * they survive joining, splitting and a second parse (`sh -c "rm $x"`).
 */

/** Any text at all. */
export const ANY = "\uFDD0";
/** Any text that was downloaded from another machine. */
export const DOWNLOADED = "\uFDD1";
/** A relative path without `..`, such as a line of `git ls-files`. */
export const SUBPATH = "\uFDD2";
/** Text without a slash: a number, a date, the `*` of a glob. */
export const NAME = "\uFDD3";
/** One character: the `?` or `[ab]` of a glob. */
export const CHARACTER = "\uFDD4";
/** The random part of a name that `mktemp` made. */
export const TEMP = "\uFDD5";
/** The id of the line's own shell, or of a process that it started. */
export const OWN_PID = "\uFDD6";
/** The boundary between two elements of an array. */
export const BOUNDARY = "\uFDD7";

const PLACEHOLDER = /[\uFDD0-\uFDD7]/;
const PLACEHOLDERS = /[\uFDD0-\uFDD7]/g;

/** Whether any of `text` is unknown. */
export const hasPlaceholder = (text: string): boolean => PLACEHOLDER.test(text);

/** Whether the start of `text` is unknown. As a path, it could then be anywhere. */
export const startsUnknown = (text: string): boolean => text[0] === ANY || text[0] === DOWNLOADED;

/** Whether `path` is like `$name/out`, which is `/out` if the variable is not set. */
export const hasUnknownRoot = (path: string): boolean => path.startsWith(`${ANY}/`);

/** Whether an unknown part of `text` may contain slashes. */
export const maySpanFolders = (text: string): boolean => /[\uFDD0-\uFDD2]/.test(text);

/** Whether every word of `text`, taken as a path, stays below the current folder. */
export const staysBelow = (text: string): boolean =>
  !/[\uFDD0\uFDD1]|(?:^|\s)(?:[/~]|\.\.)/.test(text);

/** Returns the part of `text` before its first placeholder. */
export function knownStart(text: string): string {
  const index = text.search(PLACEHOLDER);
  return index < 0 ? text : text.slice(0, index);
}

/** Replaces placeholder characters in a caller's text, so that they have no special meaning. */
export const removePlaceholders = (text: string): string => text.replace(PLACEHOLDERS, "\uFFFD");

/** Replaces the wildcards of a glob with placeholders. */
export function wildcards(text: string): string {
  return text.replace(/\*|\?|\[[^\][\s]{1,64}\]/g, (glob) => glob === "*" ? NAME : CHARACTER);
}

/** Splits `text` at white space. */
export const wordsOf = (text: string): string[] => text.match(/\S+/g) ?? [];

/** Returns the lines of `text` that are not empty. */
export const linesOf = (text: string): string[] => text.match(/[^\n]+/g) ?? [];

/** Returns `text` as one short line without control characters, for a person to read. */
export function forDisplay(text: string, limit = 120): string {
  const line = text.slice(0, limit * 4).replace(/\s+/g, " ").trim()
    .replace(
      PLACEHOLDERS,
      (mark) => mark === CHARACTER ? "?" : mark === NAME || mark === SUBPATH ? "*" : "…",
    )
    .replace(/[\p{Cc}\p{Cf}]/gu, "\uFFFD");
  const characters = [...line];
  const cut = characters.length > limit || text.length > limit * 4;
  return cut ? `${characters.slice(0, limit - 1).join("")}…` : line;
}

/** Whether `pattern` could equal `text`, with placeholders as wildcards. At worst quadratic. */
export function couldMatch(pattern: string, text: string): boolean {
  let p = 0, t = 0, star = -1, resume = 0;
  while (t < text.length) {
    if (p < pattern.length && pattern[p] !== CHARACTER && hasPlaceholder(pattern[p])) {
      star = p++;
      resume = t;
    } else if (pattern[p] === CHARACTER || pattern[p] === text[t]) {
      p++;
      t++;
    } else if (star < 0) return false;
    else {
      p = star + 1;
      t = ++resume;
    }
  }
  while (p < pattern.length && pattern[p] !== CHARACTER && hasPlaceholder(pattern[p])) p++;
  return p === pattern.length;
}
