import { createHash } from "node:crypto";
import type { Stat } from "../../../core/runtime/mod.ts";
import { chunksOf, sameChunks } from "./chunks.ts";

/** A file, folder or link. A link's bytes are its target, and a folder has none. */
export interface Item {
  readonly type: Stat["type"];
  readonly mode: number;
  readonly size: number;
  read(): Uint8Array;
  /** Reads it piece by piece. Use `chunksOf`, which works for every item. */
  chunks?(): Iterable<Uint8Array>;
  /** A cache that stored items have: the stamps of the staged and the real file while they were equal to it. */
  stageStamp?: number;
  realStamp?: number;
}

export const NO_BYTES: Uint8Array = new Uint8Array();

export function itemOf(type: Item["type"], mode: number, bytes: Uint8Array = NO_BYTES): Item {
  return { type, mode, size: bytes.length, read: () => bytes };
}

export function sameContent(a: Item, b: Item): boolean {
  return a === b ||
    a.type === b.type && a.size === b.size &&
      (a.size === 0 || sameChunks(chunksOf(a), chunksOf(b)));
}

export function same(a: Item | undefined, b: Item | undefined): boolean {
  return a && b ? a.mode === b.mode && sameContent(a, b) : a === b;
}

/** Whether a file or link replaces a folder, or the reverse. That takes two system calls. */
export function isSwap(from: Item | undefined, to: Item | undefined): boolean {
  return !!from && !!to && (from.type === "folder") !== (to.type === "folder");
}

/** 128 bits of SHA-256. */
export function digest(content: string | Iterable<Uint8Array>): string {
  const hash = createHash("sha256");
  for (const chunk of typeof content === "string" ? [content] : content) hash.update(chunk);
  return hash.digest().toString("base64", 0, 16);
}
