/**
 * SQLite and DuckDB keep recent writes in a log beside the database. The two files only make sense
 * together, so replacing one of them corrupts the data.
 */
import { isBinary } from "../../../core/diff/is_binary.ts";
import { chunksOf } from "./chunks.ts";
import { nameOf } from "./paths.ts";
import type { Tree } from "./tree.ts";

const LOG_ENDINGS = ["-wal", "-journal", ".wal"];
const SIDE_FILE = /(-wal|-journal|-shm|\.wal)$/;

/** If `path` is a database or one of its side files, returns the logs that are not empty in this tree. */
export function activeLogs(tree: Tree, path: string): string[] {
  const database = path.replace(SIDE_FILE, "");
  const [names, name] = [tree.namesBeside(path), nameOf(database)];
  const logs = LOG_ENDINGS.filter((ending) => names.has(name + ending));
  return logs.map((ending) => database + ending).filter((log) => {
    const item = tree.item(log);
    if (item?.type !== "file" || item.size === 0) return false;
    // A text file is no database, even with such a name beside it.
    return !isText(tree, tree.item(database)?.type === "file" ? database : log);
  });
}

function isText(tree: Tree, path: string): boolean {
  const item = tree.item(path);
  if (item?.type !== "file" || item.size === 0) return false;
  const [head] = chunksOf(item);
  return !isBinary(head);
}
