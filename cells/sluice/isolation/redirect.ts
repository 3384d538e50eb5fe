/** Turns the workspace's path into the stage's on the way in, and back on the way out. */
import { Buffer } from "node:buffer";
import { toShellPath } from "../../../core/platform.ts";
import type { OutputFilter } from "../../../core/process/exec.ts";
import type { Os } from "../../../core/runtime/mod.ts";
import { backslashed, findPaths, literal, respell, type Spelling } from "./path_spellings.ts";

/** Replaces a path wherever it stands as whole components in plain text. */
export function redirectText(os: Os, text: string, from: string, to: string): string {
  const found = findPaths(os, text, [{ path: from }], "text");
  return replaceAll(text, found, (spelling) => respell(os, to, spelling));
}

interface Redirection {
  os: Os;
  /** The workspace's path, and any other that is known to lead there. */
  from: readonly string[];
  to: string;
  /** The workspace's path below the user's home, if it is there. */
  belowHome?: string;
  /** The same, below `USERPROFILE` on Windows. */
  belowProfile?: string;
  /** Tells `"/work/app copy"`, a neighbour, from `"cd /work/app && make"`. */
  exists(path: string): boolean;
}

/** Replaces the workspace's path in a shell line, quoting the new one as its place demands. */
export function redirectLine(
  line: string,
  { os, from, to, belowHome, belowProfile, exists }: Redirection,
): string {
  const under = (path: string | undefined, ...variables: string[]) =>
    path ? variables.map((variable) => ({ variable, path })) : [];
  const found = findPaths(os, line, [
    ...from.map((path) => ({ path })),
    ...under(belowHome, "~", "$HOME", "${HOME}"),
    ...under(belowProfile, "$USERPROFILE", "${USERPROFILE}"),
  ], "shell");
  if (found.length === 0) return line;

  // Only for these is `name:/path` a path on another machine.
  const copies = /\b(scp|sftp|rsync|rclone|(docker|podman|kubectl) cp)\b/.test(line);
  const quoting = quotingOf(line);
  return replaceAll(line, found, (spelling) => {
    const { text, at, variable, separator, isEscaped } = spelling;
    const context = quoting[at];
    const before = line.slice(Math.max(0, at - 256), at);
    const after = line.slice(at + text.length, at + text.length + 201);
    const isRemote = copies && /(^|[\s"'])[\w.@-]+:$/.test(before);
    const expands = variable === "~"
      ? context === BARE && /(^|[\s=:<>(])$/.test(before)
      : context === BARE || context === DOUBLE;
    // Outside quotes, the shell drops a single backslash, and what is left is another path.
    const losesSeparators = context === BARE && separator === "\\";
    if (isRemote || losesSeparators || variable && !expands) return text;
    const rest = context !== BARE && /^ [^/\\"'\n]{1,200}/.exec(after);
    if (rest && exists(text + rest[0])) return text;

    const escape = ESCAPES[isEscaped ? BARE : context];
    // A path that is a whole word gets bash's own spelling. One inside code keeps that of the code.
    const isQuotedWord = quoting[at - 1] === BARE && /(^|\s)["']$/.test(before) &&
      /^["'](\s|$)/.test(after);
    if (isQuotedWord && separator === "/") return escape(toShellPath(os, to));
    // Between double quotes, a lone backslash would join the one that escapes a name's first character.
    const mayJoin = context === DOUBLE && separator === "\\" && /\\[$`]/.test(to);
    return respell(os, to, mayJoin ? { ...spelling, separator: "\\\\" } : spelling, escape);
  });
}

function replaceAll(
  text: string,
  found: readonly Spelling[],
  replacement: (spelling: Spelling) => string,
): string {
  let [result, from] = ["", 0];
  for (const spelling of found) {
    result += text.slice(from, spelling.at) + replacement(spelling);
    from = spelling.at + spelling.text.length;
  }
  return result + text.slice(from);
}

const [BARE, SINGLE, DOUBLE, TEXT] = [0, 1, 2, 3];

/** How to write a name so that the shell reads it back, for each kind of quoting. */
const ESCAPES: Record<number, (name: string) => string> = {
  [BARE]: backslashed,
  [SINGLE]: (name) => name.replaceAll("'", "'\\''"),
  [DOUBLE]: (name) => name.replace(/["$`\\]/g, "\\$&"),
  [TEXT]: (name) => name,
};

/** How each character of a line is quoted. A mistake here is harmless: the gate reads the result properly. */
function quotingOf(line: string): Uint8Array {
  const quoting = new Uint8Array(line.length);
  const open = [BARE];
  const heredocs: string[] = [];
  const tokens = /\\[^]|\$\(|<<<|<<-?[ \t]*\\?["']?([\w.-]+)["']?|(?<=^|\s)#|["'()\n]/g;
  let from = 0;
  const skipTo = (end: number, how: number) => {
    quoting.fill(how, from, end);
    tokens.lastIndex = from = end;
  };
  const find = (text: string) => (line.indexOf(text, from) + 1 || line.length + 1) - 1;

  for (let match; (match = tokens.exec(line));) {
    const [token, delimiter] = match;
    const context = open.at(-1)!;
    skipTo(delimiter && context === DOUBLE ? match.index + 2 : tokens.lastIndex, context);
    if (token === "$(") open.push(BARE);
    else if (context === DOUBLE) token === '"' && open.pop();
    else if (token === '"') open.push(DOUBLE);
    else if (token === "(") open.push(BARE);
    else if (token === ")" && open.length > 1) open.pop();
    else if (token === "'") skipTo(find("'") + 1, SINGLE);
    else if (token === "#") skipTo(find("\n"), TEXT);
    else if (delimiter) heredocs.push(delimiter);
    else if (token === "\n") {
      for (const name of heredocs.splice(0)) {
        const end = new RegExp(`^\\t*${literal(name)}$`, "gm");
        end.lastIndex = from;
        skipTo(end.test(line) ? end.lastIndex : line.length, TEXT);
      }
    }
  }
  return quoting.fill(open.at(-1)!, from);
}

/** Replaces one path by another in a stream, though it be split between chunks. */
export function replacing(from: string, to: string): OutputFilter {
  const [old, replacement] = [Buffer.from(from), Buffer.from(to)];
  let held = Buffer.alloc(0);
  return {
    push(bytes) {
      const chunk = held.length > 0
        ? Buffer.concat([held, bytes])
        : Buffer.from(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length);
      const parts = [];
      let start = 0;
      for (let at; (at = chunk.indexOf(old, start)) >= 0; start = at + old.length) {
        parts.push(chunk.subarray(start, at), replacement);
      }
      const mayBeginAt = (at: number) =>
        chunk[at] === old[0] && chunk.subarray(at).equals(old.subarray(0, chunk.length - at));
      let end = Math.max(start, chunk.length - old.length + 1);
      while (end < chunk.length && !mayBeginAt(end)) end++;
      held = Buffer.from(chunk.subarray(end));
      return parts.length === 0
        ? chunk.subarray(0, end)
        : Buffer.concat([...parts, chunk.subarray(start, end)]);
    },
    flush: () => held,
  };
}
