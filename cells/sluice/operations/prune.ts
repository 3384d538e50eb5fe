import type { Runtime } from "../../../core/runtime/mod.ts";
import { Journal } from "../apply/journal.ts";
import { findPending } from "../review/pending.ts";
import { holdsWork } from "../review/work.ts";
import { StageStore } from "../stage/store.ts";
import { Stage } from "../stage/stage.ts";

const UNUSED_MS = 14 * 24 * 60 * 60 * 1000;

/** Removes the clean stages that have gone unused, and discarded ones past their day. What cannot be judged stays. */
export async function prune(runtime: Runtime, home: string, spare: StageStore): Promise<void> {
  for (
    const store of StageStore.all(runtime, home).filter(({ folder }) => folder !== spare.folder)
  ) {
    // A store that is locked is in use, and is not waited for.
    await store.locked(() => pruneStore(store), AbortSignal.timeout(20)).catch(() => {});
  }
}

async function mustStay(runtime: Runtime, folder: string): Promise<boolean> {
  using stage = Stage.open(runtime, folder);
  // With the real folder gone, the stage may be the only copy there is.
  if (!runtime.lstat(stage.real.root)) return true;
  return await holdsWork(stage, await findPending(stage, { exclude: [] }));
}

async function pruneStore(store: StageStore): Promise<void> {
  const { runtime } = store;
  store.sweep();
  const unused = Date.now() - (store.usedAt() ?? Infinity) > UNUSED_MS;
  if (!unused || store.users().length > 0 || runtime.lstat(store.journalFolder)) return;
  const folder = store.current();
  if (folder) {
    if (await mustStay(runtime, folder)) return;
    store.destroy(folder);
  }
  Journal.erase(runtime, store.undoFolder);
}
