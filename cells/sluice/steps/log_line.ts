/** A line of the steps' log: the checksum of one event's JSON, a space, and that JSON. */
import { decode, encode } from "../../../core/text.ts";
import { checksumOf } from "../stage/checksum.ts";
import { type Contents, Version, type VersionRef } from "./contents.ts";
import type { Event } from "./history.ts";

export const NEWLINE = 10;
const SPACE = 32;

export function lineOf(event: Event): string {
  const entries = event.entries.map((entry) => ({
    ...entry,
    before: entry.before && entry.before === entry.base ? "base" : entry.before,
    after: entry.after && entry.after === entry.before ? "before" : entry.after,
  }));
  const json = JSON.stringify({ ...event, entries });
  return `${checksumOf(encode(json))} ${json}\n`;
}

export function splitLines(bytes: Uint8Array): Uint8Array[] {
  const lines = [];
  for (let start = 0, end; start < bytes.length; start = end + 1) {
    end = bytes.indexOf(NEWLINE, start);
    if (end < 0) end = bytes.length;
    lines.push(bytes.subarray(start, end));
  }
  return lines;
}

/** Returns undefined if the line fails its check. `contentsOf` says where the event's versions are stored. */
export function eventIn(
  line: Uint8Array,
  contentsOf: (event: Event) => Contents,
): Event | undefined {
  const space = line.indexOf(SPACE);
  const json = line.subarray(space + 1);
  if (space < 0 || Number(decode(line.subarray(0, space))) !== checksumOf(json)) return undefined;
  const event: Event = JSON.parse(decode(json));
  const contents = contentsOf(event);
  const load = (ref: unknown) => ref ? new Version(contents, ref as VersionRef) : undefined;
  for (const entry of event.entries) {
    const { base, before, after }: Record<string, unknown> = { ...entry };
    entry.base = load(base);
    entry.before = before === "base" ? entry.base : load(before);
    entry.after = after === "before" ? entry.before : load(after);
  }
  return event;
}
