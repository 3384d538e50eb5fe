import { absolute } from "../../core/files.ts";
import { resolveLinks } from "../../core/links.ts";
import type { Runtime } from "../../core/runtime/mod.ts";

/** Deno refuses to look below `/dev` unless it has every permission. */
export function isBelowDev(path: string): boolean {
  return /^\/dev(\/|$)/.test(path);
}

/** Returns `allow_paths` as absolute paths. Links are resolved, except below `/dev`. */
export function resolveAllowPaths(runtime: Runtime, paths: readonly string[]): string[] {
  return paths.map((path) => absolute(runtime, path))
    .map((path) => isBelowDev(path) ? path : resolveLinks(runtime, path));
}
