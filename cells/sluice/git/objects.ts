/** Reads and writes objects in a scratch repository. */
import { WeirError } from "../../../core/errors.ts";
import { formatBytes } from "../../../core/text.ts";
import { itemsOf, tryGit } from "./run.ts";
import type { Scratch } from "./scratch.ts";

/** A path's state in a tree or an index, as git prints it: `100644 ID`. */
export type Entry = string;

/** A path that differs between two trees. */
export interface EntryChange {
  /** From the repository's top. */
  path: string;
  from?: Entry;
  to?: Entry;
}

export const SUBMODULE_MODE = "160000";
const MOST_BYTES = 2 * 1024 ** 3;

export const modeOf = (entry: Entry): string => entry.slice(0, 6);
export const idOf = (entry: Entry): string => entry.slice(7);

/** The contents of an object, read when asked for. */
export interface Contents {
  size: number;
  read(): Uint8Array;
}

/** Returns the contents of these objects by id. They can be read until the repository is removed. */
export async function readObjects(
  scratch: Scratch,
  ids: Iterable<string>,
): Promise<Map<string, Contents>> {
  const objects = new Map<string, Contents>();
  const input = [...new Set(ids), ""].join("\n");
  if (input === "") return objects;
  const headers = itemsOf(await scratch.git(["cat-file", "--batch-check"], { input }));
  const path = scratch.file("");
  const file = scratch.open(path);
  let end = 0;
  for (const header of headers) {
    const [id, type, size] = header.split(" ");
    if (type === "missing") throw new WeirError("failed", `git has no object ${id}.`);
    const offset = end + header.length + 1;
    objects.set(id, { size: Number(size), read: () => file.read(offset, Number(size)) });
    end = offset + Number(size) + 1;
  }
  if (end > MOST_BYTES) {
    const sizes = `${formatBytes(end)}, and the limit is ${formatBytes(MOST_BYTES)}`;
    throw new WeirError("refused", `The files in the stage's commits come to ${sizes}.`);
  }
  await scratch.git(["cat-file", "--batch"], { input, to: path });
  return objects;
}

export async function writeObject(
  scratch: Scratch,
  type: "blob" | "tree" | "commit",
  input: string | Uint8Array,
): Promise<string> {
  return (await scratch.git(["hash-object", "-w", "-t", type, "--stdin"], { input })).trim();
}

/** Returns the files that differ between two commits or trees. Undefined stands for the empty tree. */
export async function diffTrees(
  scratch: Scratch,
  from: string | undefined,
  to: string | undefined,
): Promise<EntryChange[]> {
  if (from === to) return [];
  const empty = from && to ? "" : await writeObject(scratch, "tree", "");
  return parseRaw(await scratch.git([...RAW_DIFF, from ?? empty, to ?? empty]));
}

export const RAW_DIFF = [
  "diff-tree",
  "-r",
  "-z",
  "--raw",
  "--no-renames",
  "--ignore-submodules=none",
];

/** Parses the output of `RAW_DIFF`. */
export function parseRaw(output: string): EntryChange[] {
  const fields = itemsOf(output, "\0");
  const changes = [];
  for (let at = 0; at < fields.length; at += 2) {
    changes.push(parseChange(fields[at], fields[at + 1]));
  }
  return changes;
}

/** Parses `:100644 100755 ID ID M`. */
export function parseChange(line: string, path: string): EntryChange {
  const [oldMode, newMode, oldId, newId] = line.slice(1).split(" ");
  const entry = (mode: string, id: string) => mode === "000000" ? undefined : `${mode} ${id}`;
  return { path, from: entry(oldMode, oldId), to: entry(newMode, newId) };
}

/** The input with which `update-index -z --index-info` makes these changes. Removals come first. */
export function indexInfo(changes: readonly EntryChange[]): string {
  const removals = changes.filter(({ to }) => !to)
    .map(({ path, from }) => `0 ${idOf(from!)}\t${path}\0`);
  return [...removals, ...changes.flatMap(({ path, to }) => to ? `${to}\t${path}\0` : [])].join("");
}

/** Whether `older` is `newer` or in its history. False if either is missing. */
export async function isAncestor(scratch: Scratch, older: string, newer: string): Promise<boolean> {
  const args = ["merge-base", "--is-ancestor", older, newer];
  return older === newer || (await tryGit(scratch.runtime, scratch.place, args)).code === 0;
}
