import type { Runtime } from "./runtime/mod.ts";

const WITHOUT_WATCH_MS = 50;

/**
 * Calls `look` when a folder changes, until the returned function is called. With `ms` it also calls
 * that often, since events can be late. Editors and dev servers can use up the system's watches, and
 * then it polls in any case.
 */
export function watchFolder(
  runtime: Runtime,
  folder: string,
  look: () => void,
  ms?: number,
): () => void {
  let stop = () => {};
  try {
    stop = runtime.watch(folder, look);
  } catch {
    ms ??= WITHOUT_WATCH_MS;
  }
  const timer = ms === undefined ? undefined : setInterval(look, ms);
  return () => {
    clearInterval(timer);
    stop();
  };
}
