import type { Permissions } from "./cell.ts";
import { lacksPermission } from "./errors.ts";
import type { Runtime } from "./runtime/mod.ts";
import { dirname } from "./std/path.ts";

/** Deno allows access to these paths only with `--allow-all`. */
const SYSTEM = /^\/(dev|proc|sys)(\/(?!null$)|$)/;

/** Returns the Deno flags that grant all of these permissions, in this environment. */
export function permissionFlags(runtime: Runtime, needs: readonly Permissions[]): string[] {
  const scopesOf = (name: keyof Permissions) =>
    needs.flatMap((need): (string | true)[] => [need[name] ?? []].flat());
  const paths = [...scopesOf("read"), ...scopesOf("write")];
  if (paths.some((path) => path !== true && SYSTEM.test(path))) return ["--allow-all"];

  return (["read", "write", "run", "env", "ffi"] as const).flatMap((name) => {
    const scopes = scopesOf(name).map((scope) => withoutComma(name, scope));
    if (scopes.length === 0) return [];
    if (scopes.includes(true) || name === "run" && hasLoaderVariable(runtime)) {
      return `--allow-${name}`;
    }
    return `--allow-${name}=${[...new Set(scopes)].join(",")}`;
  });
}

/** A scope in Deno's flags cannot contain a comma, so this returns the nearest wider scope without one. */
function withoutComma(name: keyof Permissions, scope: string | true): string | true {
  if (scope === true || !scope.includes(",")) return scope;
  return name === "run" || name === "env" || withoutComma(name, dirname(scope));
}

/** If a variable such as LD_LIBRARY_PATH is set, Deno starts no program under a scoped `--allow-run`. */
function hasLoaderVariable(runtime: Runtime): boolean {
  try {
    return Object.entries(runtime.environment())
      .some(([name, value]) => /^(DY)?LD_/.test(name) && value.trim() !== "");
  } catch (error) {
    if (!lacksPermission(error)) throw error;
    return false;
  }
}
