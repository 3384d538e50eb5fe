/**
 * Lists the paths in git's index, as gitformat-index(5) describes it. `git ls-files` would obey the
 * repository's configuration, which can name programs to run.
 */
import { Buffer } from "node:buffer";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { readGitFile, unlessUnreadable } from "./files.ts";
import { type GitFolders, objectFormat } from "./locate.ts";

const STAT_BYTES = 40;
const EXTENDED_FLAG = 0x4000;
const LONGEST_PATH = 4096;

type Filter = (path: string) => boolean;

/** Returns each tracked path that is wanted, once, from the repository's top. A damaged index has none. */
export function indexPaths(
  runtime: Runtime,
  git: GitFolders,
  isWanted: Filter = () => true,
): string[] {
  const idBytes = objectFormat(runtime, git) === "sha256" ? 32 : 20;
  const read = (name: string) => {
    const { buffer, byteOffset, length } = readGitFile(runtime, join(git.own, name)) ?? Buffer.of();
    return parseIndex(Buffer.from(buffer, byteOffset, length), idBytes, isWanted);
  };
  const all = unlessUnreadable(() => {
    const { paths, link } = read("index");
    if (!link?.subarray(0, idBytes).some(Boolean)) return paths;
    // A split index holds only what differs from a shared one.
    const shared = read(`sharedindex.${link.toString("hex", 0, idBytes)}`).paths;
    const deleted = setBits(link.subarray(idBytes), shared.length);
    return [...shared.filter((_, position) => !deleted.has(position)), ...paths].sort();
  }) ?? [];
  // A conflict repeats its path, and a sparse index has entries for whole folders.
  return all.filter((path, at) => path !== "" && path !== all[at - 1] && !path.endsWith("/"));
}

/**
 * Returns the entries' paths, with "" for one that is not wanted, and the `link` extension. Throws
 * when the bytes are not an index.
 */
function parseIndex(
  bytes: Buffer,
  idBytes: number,
  isWanted: Filter,
): { paths: string[]; link?: Buffer } {
  if (bytes.toString("latin1", 0, 4) !== "DIRC") throw new RangeError("Not an index.");
  const isCompressed = bytes.readUInt32BE(4) === 4;
  const paths = [];
  const name = Buffer.alloc(LONGEST_PATH);
  let length = 0;
  let at = 12;
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    const entry = at;
    at += STAT_BYTES + idBytes;
    at += bytes.readUInt16BE(at) & EXTENDED_FLAG ? 4 : 2;
    if (isCompressed) {
      // The path is the one before, less this many bytes, plus what follows.
      let dropped = bytes[at] & 127;
      while (bytes[at++] & 128) dropped = (dropped + 1) * 128 + (bytes[at] & 127);
      length -= dropped;
    }
    const end = bytes.indexOf(0, at);
    if (end < 0) throw new RangeError("The index is cut short.");
    if (isCompressed) length += bytes.copy(name, length, at, end);
    const path = isCompressed ? name.toString("utf8", 0, length) : bytes.toString("utf8", at, end);
    paths.push(isWanted(path) ? path : "");
    at = isCompressed ? end + 1 : entry + ((end - entry + 8) & ~7);
  }
  while (at < bytes.length - idBytes) {
    const end = at + 8 + bytes.readUInt32BE(at + 4);
    if (bytes.toString("latin1", at, at + 4) === "link") {
      return { paths, link: bytes.subarray(at + 8, end) };
    }
    at = end;
  }
  return { paths };
}

/** Returns the positions below `limit` that an EWAH bitmap sets. */
function setBits(bitmap: Buffer, limit: number): Set<number> {
  const positions = new Set<number>();
  const words = bitmap.length === 0 ? 0 : bitmap.readUInt32BE(4);
  let position = 0;
  for (let word = 0; word < words && position < limit;) {
    // A marker gives a run of equal words, and the number of literal words that follow it.
    const marker = bitmap.readBigUInt64BE(8 + 8 * word++);
    const runEnd = Math.min(limit, position + 64 * Number(marker >> 1n & 0xffffffffn));
    for (; position < runEnd; position++) if (marker & 1n) positions.add(position);
    for (let left = Number(marker >> 33n); left > 0 && position < limit; left--) {
      const literal = bitmap.readBigUInt64BE(8 + 8 * word++);
      for (let bit = 0n; bit < 64n; bit++, position++) {
        if (literal >> bit & 1n) positions.add(position);
      }
    }
  }
  return positions;
}
