import { findOuter } from "../git/outer.ts";
import type { BaseFile } from "./base_file.ts";
import { FORMAT, readRecord, treeName } from "./record.ts";
import { Stage } from "./stage.ts";
import type { StageStore } from "./store.ts";

interface OpenOptions {
  /** Where the real folder is now. If the stage was made for another path, its record is changed. */
  workspace?: string;
  /** A base that was read earlier, and may still be current. */
  known?: BaseFile;
}

/** Opens a stage under its store's lock. One in an older format is migrated first. */
export async function openStage(
  store: StageStore,
  folder: string,
  { workspace, known }: OpenOptions = {},
): Promise<Stage> {
  const { runtime } = store;
  let record = readRecord(runtime, folder);
  if (record.format < FORMAT) {
    record = await (await import("../migrate.ts")).migrate(store, folder, record);
  }
  if (workspace === undefined || workspace === record.workspace) {
    return Stage.open(runtime, folder, record, known);
  }
  const outer = findOuter(runtime, workspace);
  const moved = { ...record, workspace, outer, name: store.name, copiedAs: treeName(record) };
  const stage = Stage.open(runtime, folder, moved, known);
  await stage.saveRecord();
  return stage;
}
