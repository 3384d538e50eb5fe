import type { Runtime } from "./runtime.ts";

export type * from "./runtime.ts";

/** Returns the runtime for Deno or for Node, whichever this program is on. The other is never loaded. */
export async function loadRuntime(): Promise<Runtime> {
  const side = "Deno" in globalThis ? await import("./deno.ts") : await import("./node.ts");
  if (side.runtime.os !== "windows") return side.runtime;
  return (await import("./windows.ts")).forWindows(side.runtime);
}
