/**
 * SQLite and DuckDB keep recent writes in a log beside the database. The two files only make sense
 * together, so replacing one of them corrupts the data.
 */
import { isBinary } from "../../../core/diff/is_binary.ts";
import { chunksOf } from "./chunks.ts";
import type { Tree } from "./tree.ts";

const LOG_ENDINGS = ["-wal", "-journal", ".wal"];
const SIDE_FILE = /(-wal|-journal|-shm|\.wal)$/;

/** If `path` is a database or one of its side files, returns the logs that are not empty in this tree. */
export function activeLogs(tree: Tree, path: string): string[] {
  const database = path.replace(SIDE_FILE, "");
  const isText = (file: string) => {
    const item = tree.item(file);
    if (item?.type !== "file" || item.size === 0) return false;
    const [head] = chunksOf(item);
    return !isBinary(head);
  };
  return LOG_ENDINGS.map((ending) => database + ending).filter((log) => {
    const item = tree.lists(log) ? tree.item(log) : undefined;
    if (item?.type !== "file" || item.size === 0) return false;
    // A text file is no database, even with such a name beside it.
    return !isText(tree.item(database)?.type === "file" ? database : log);
  });
}
