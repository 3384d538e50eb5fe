import type { Runtime } from "./runtime.ts";

export type * from "./runtime.ts";

/** The runtime that this program is on. The other side is never loaded. */
export async function loadRuntime(): Promise<Runtime> {
  const side = "Deno" in globalThis ? await import("./deno.ts") : await import("./node.ts");
  if (side.runtime.os !== "windows") return side.runtime;
  return (await import("./windows.ts")).forWindows(side.runtime);
}
