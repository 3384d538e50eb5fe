/** Reading a host's arguments and settings. */
import { lacksPermission } from "../../core/errors.ts";
import { namesIn, readText } from "../../core/files.ts";
import type { Runtime } from "../../core/runtime/mod.ts";
import { isObject } from "../../core/schema.ts";
import { parse } from "../../core/std/jsonc.ts";
import { join } from "../../core/std/path.ts";
import type { Json } from "./agent_host.ts";

/** Returns the first of `flags` that is among the arguments, alone or with `=VALUE`. */
export function findFlag(args: readonly string[], flags: readonly string[]): string | undefined {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const names = args.slice(0, end).map((arg) => arg.startsWith("-") ? arg.split("=")[0] : arg);
  return flags.find((flag) => names.includes(flag));
}

/** Returns every value that the arguments give to one of `flags`. */
export function valuesOf(args: readonly string[], flags: readonly string[]): string[] {
  return args.flatMap((arg, index) => {
    if (flags.includes(arg)) return args[index + 1] ?? [];
    const flag = flags.find((flag) => arg.startsWith(flag.length === 2 ? flag : `${flag}=`));
    return flag ? arg.slice(flag.length).replace(/^=/, "") : [];
  });
}

/** Returns the arguments without those that `valuesOf` reads. */
export function withoutFlags(args: readonly string[], flags: readonly string[]): string[] {
  return args.filter((arg, index) =>
    !flags.includes(arg) && !flags.includes(args[index - 1]) && valuesOf([arg], flags).length === 0
  );
}

/** Returns the object in a JSON text, or undefined if it holds none. */
export function parseObject(text: string | undefined): Json | undefined {
  try {
    const value = parse((text ?? "").replace(/^\uFEFF/, ""));
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Returns a file's text, or undefined if it is missing or cannot be read. */
export function textIn(runtime: Runtime, path: string): string | undefined {
  try {
    return readText(runtime, path);
  } catch (error) {
    if (lacksPermission(error)) throw error;
  }
}

/** Returns the settings in a file. A host ignores a file that it cannot read, and so does this. */
export function readSettings(runtime: Runtime, path: string): Json {
  return parseObject(textIn(runtime, path)) ?? {};
}

/** Lists the folders that lie `depth` levels below one. */
export function foldersBelow(runtime: Runtime, folder: string, depth: number): string[] {
  if (runtime.lstat(runtime.realPath(folder) ?? folder)?.type !== "folder") return [];
  if (depth === 0) return [folder];
  return namesIn(runtime, folder).flatMap((name) =>
    foldersBelow(runtime, join(folder, name), depth - 1)
  );
}

/** Whether a variable's value switches something on. */
export function isOn(value: unknown): boolean {
  return !["", "0", "false", "no", "off"].includes(String(value ?? "").toLowerCase());
}
