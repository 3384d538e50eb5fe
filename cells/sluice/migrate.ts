/**
 * Migrates a stage from format 1, in place. Each file is replaced in one step, and `stage.json` goes
 * last. So after a crash the migration runs again, and skips the files that it has done.
 */
import { readText, replaceDurably } from "../../core/files.ts";
import type { Runtime } from "../../core/runtime/mod.ts";
import { join } from "../../core/std/path.ts";
import { decode } from "../../core/text.ts";
import { Journal } from "./apply/journal.ts";
import type { Conflict } from "./data.ts";
import { type Numbered, numbersOf, pathsOf } from "./review/file_change.ts";
import { ReviewMarks } from "./review/marks.ts";
import { NUMBERING_FILE, type StoredNumbering } from "./review/numbering.ts";
import { type BaseHeader, packIn } from "./stage/base_file.ts";
import type { Opening } from "./stage/coverage.ts";
import { type IgnoredIndex, stampRoots } from "./stage/ignored_index.ts";
import {
  decodeIndex,
  encodeIndex,
  hasIndexMagic,
  type Row,
  TYPES,
  viewOf,
} from "./stage/index_file.ts";
import { isUnder, withAncestors } from "./stage/paths.ts";
import type { Problem } from "./stage/problem.ts";
import { FORMAT, readStored, type StageRecord } from "./stage/record.ts";
import { JOURNAL_FILE, type StageStore } from "./stage/store.ts";

interface OldHeader {
  pack: number;
  packSize: number;
  ignoredRoots: string[];
  included: string[];
  named?: string[];
  leftOut: Conflict[];
}

interface OldNumbering {
  next: number;
  files: Numbered[];
  readers: { name: string; upTo: number; also: number[] }[];
  settled: number[];
}

const SERIES = "format 1";

export async function migrate(
  store: StageStore,
  folder: string,
  record: StageRecord,
): Promise<StageRecord> {
  const { runtime } = store;
  const numbered = await migrateNumbering(store, folder);
  const ignored = await migrateIgnored(runtime, folder);
  await migrateBase(store, folder, ignored, numbered.flatMap(pathsOf));
  const migrated = { ...record, format: FORMAT };
  await replaceDurably(runtime, join(folder, "stage.json"), JSON.stringify(migrated, null, 2));
  return migrated;
}

/** Format 1 kept the readers in the same file as the numbers. Returns the numbered files. */
async function migrateNumbering(store: StageStore, folder: string): Promise<Numbered[]> {
  const { runtime } = store;
  const old = readStored(folder, NUMBERING_FILE, (path) => {
    const parsed: OldNumbering | StoredNumbering = JSON.parse(
      readText(runtime, path) ?? '{"files":[]}',
    );
    return { ...parsed, files: [...parsed.files] };
  });
  if (!("readers" in old)) return old.files;

  const { next, files, readers, settled } = old;
  // The series is the stage's own, because a discarded stage has numbers too.
  const series = `${SERIES} ${folder.slice(-6)}`;
  const marks = new ReviewMarks(store);
  for (const { name, upTo, also } of store.current() === folder ? readers : []) {
    const seen = [...numbersOf(files).filter((number) => number <= upTo), ...also];
    await marks.set(name, { series, seen }, marks.get(name)?.at);
  }
  // Format 1 did not say whether a number was applied or discarded. Counting all as discarded keeps
  // every reader's mark in force.
  const numbering: StoredNumbering = { series, next, files, applied: [], discarded: settled };
  await replaceDurably(runtime, join(folder, NUMBERING_FILE), JSON.stringify(numbering));
  return files;
}

async function migrateIgnored(runtime: Runtime, folder: string): Promise<IgnoredIndex> {
  const bytes = readStored(folder, "ignored.index", (path) => runtime.read(path));
  const { rows } = readStored(
    folder,
    "ignored.index",
    () =>
      hasIndexMagic(bytes)
        ? { rows: decodeIndex(bytes).rows((row) => row) }
        : decodeOldIndex(bytes),
  );
  await replaceDurably(runtime, join(folder, "ignored.index"), encodeIndex({}, rows));
  return rows;
}

async function migrateBase(
  store: StageStore,
  folder: string,
  ignored: IgnoredIndex,
  pending: readonly string[],
): Promise<void> {
  const { runtime } = store;
  const bytes = readStored(folder, "base.index", (path) => runtime.read(path));
  if (hasIndexMagic(bytes)) return;
  const { header: old, rows } = readStored(folder, "base.index", () => decodeOldIndex(bytes));
  using pack = packIn(runtime, folder, old.pack);
  for (const row of rows.values()) row.checksum = pack.checksumAt(row);

  const named = new Set(old.named);
  const inNamed = (paths: readonly string[]) => paths.filter((path) => isUnder(named, path));
  // Format 1 did not read the user's global ignore file, which must not hide what is pending.
  const opened = new Map<string, Opening>([
    ...[...old.included, ...pending].map((path) => [path, "kept"] as const),
    ...openingsFor(named, inNamed([...rows.keys(), ...old.included])),
  ]);
  for (const journalFolder of [store.journalFolder, store.undoFolder, join(folder, "dropped")]) {
    await migrateJournal(runtime, journalFolder, (paths) => openingsFor(named, inNamed(paths)));
  }

  const header: BaseHeader = {
    pack: old.pack,
    packSize: old.packSize,
    coverage: {
      ignoredRoots: stampRoots(old.ignoredRoots, ignored),
      opened: [...opened],
      leftOut: old.leftOut.map((left): Problem => ({ ...left, code: "unknown" })),
      gitIndexes: [],
    },
  };
  await replaceDurably(runtime, join(folder, "base.index"), encodeIndex(header, rows));
}

function openingsFor(named: ReadonlySet<string>, paths: readonly string[]): [string, Opening][] {
  return [...withAncestors(paths)].filter((path) => isUnder(named, path))
    .map((path) => [path, named.has(path) ? "named" : "related"]);
}

/** Gives a journal its checksums, and the ignored paths to open again when it is taken back. */
async function migrateJournal(
  runtime: Runtime,
  folder: string,
  openings: (paths: string[]) => [string, Opening][],
): Promise<void> {
  if (!readText(runtime, join(folder, JOURNAL_FILE))?.startsWith('{"format":1,')) return;
  using journal = Journal.read(runtime, folder)!;
  const opened = openings(journal.updates.map(({ path }) => path));
  await journal.rewrite({ notes: { ...journal.notes, opened } });
}

/** Format 1 had no magic number and no checksums: 12 bytes of lengths, then 36 bytes a row. */
function decodeOldIndex(bytes: Uint8Array): { header: OldHeader; rows: Map<string, Row> } {
  const view = viewOf(bytes);
  const [rowCount, jsonLength, pathsLength] = [0, 4, 8].map((at) => view.getUint32(at, true));
  const jsonAt = 12 + rowCount * 36;
  if (jsonAt + jsonLength + pathsLength !== bytes.length) throw new Error("its length is wrong");
  const paths = decode(bytes.subarray(jsonAt + jsonLength)).split("\0");
  const rows = new Map<string, Row>();
  for (let index = 0, at = 12; index < rowCount; index++, at += 36) {
    const type = TYPES[view.getUint16(at, true)];
    if (!type || paths[index] === undefined) throw new Error(`its row ${index} is wrong`);
    const [size, offset, stageStamp, realStamp] = [4, 12, 20, 28]
      .map((field) => view.getFloat64(at + field, true));
    const mode = view.getUint16(at + 2, true);
    rows.set(paths[index], { type, mode, size, offset, checksum: 0, stageStamp, realStamp });
  }
  return { header: JSON.parse(decode(bytes.subarray(jsonAt, jsonAt + jsonLength))), rows };
}
