import { isBinary } from "../../../core/diff/mod.ts";
import { decode, encode } from "../../../core/text.ts";
import type { Item } from "../stage/item.ts";
import { TEXT_BYTES } from "./file_change.ts";

/** The start of a file decides whether it is text. */
const SAMPLE_BYTES = 8000;

/**
 * Returns the text of a file for a reader, as UTF-8, or undefined if it has none. More files count
 * as text here than in git: a script runs just as well with a NUL in it, or in UTF-16.
 */
export function textOf(
  item: Item | undefined,
): { bytes: Uint8Array; isUtf16: boolean } | undefined {
  if (item?.type !== "file" || item.size > TEXT_BYTES) return undefined;
  const bytes = item.read();
  const encoding = utf16Of(bytes);
  if (encoding) return { bytes: encode(new TextDecoder(encoding).decode(bytes)), isUtf16: true };
  return !isBinary(bytes) || isMostlyText(bytes) ? { bytes, isUtf16: false } : undefined;
}

function utf16Of([first, second]: Uint8Array): string | undefined {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  if (first === 0xfe && second === 0xff) return "utf-16be";
}

function isMostlyText(bytes: Uint8Array): boolean {
  const sample = decode(bytes.subarray(0, SAMPLE_BYTES));
  const unprintable = sample.match(/[^\P{Cc}\s]|\ufffd/gu)?.length ?? 0;
  return sample.startsWith("#!") || unprintable <= sample.length / 4 && sample.length > 4;
}
