/** Which of the stage's commits each reader has been shown, so that a newer one does not land unread. */
import { Buffer } from "node:buffer";
import { createFile, makePrivateFolder, namesIn, readText } from "../../../core/files.ts";
import { dirname, join } from "../../../core/std/path.ts";
import { unlessUnreadable } from "../git/files.ts";
import { stagedHead } from "../git/work.ts";
import { readerName } from "../review/marks.ts";
import type { Stage } from "../stage/stage.ts";

export interface Seen {
  /** These commits, and all before them. */
  tips: string[];
  /** Whether the reader saw the files that the commits left, and not the commits. */
  filesOnly: boolean;
}

const FILES_ONLY = "files";
/** Each agent session is a reader, so old marks must go. */
const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

/** The marks outlive the stage, so that a new stage's commits do not pass for seen. */
function marksFolder({ folder }: Stage): string {
  return join(dirname(folder), "seen-commits");
}

function markOf(stage: Stage, session: string | undefined): string {
  return join(marksFolder(stage), Buffer.from(readerName(session)).toString("hex").slice(-200));
}

function read({ runtime }: Stage, mark: string): Seen | undefined {
  const words = readText(runtime, mark)?.split(" ").filter(Boolean);
  return words && {
    tips: words.filter((word) => word !== FILES_ONLY),
    filesOnly: words.includes(FILES_ONLY),
  };
}

/** A mark that a power cut empties vouches for no commit, so it need not wait for the disk. */
function write({ runtime }: Stage, mark: string, { tips, filesOnly }: Seen): void {
  const text = [...filesOnly ? [FILES_ONLY] : [], ...new Set(tips)].join(" ");
  if (readText(runtime, mark) === text) return;
  makePrivateFolder(runtime, dirname(mark));
  for (const other of namesIn(runtime, dirname(mark)).map((name) => join(dirname(mark), name))) {
    if (runtime.lstat(other)!.mtime < Date.now() - KEPT_MS) runtime.remove(other);
  }
  runtime.remove(`${mark}.new`);
  createFile(runtime, `${mark}.new`, text);
  runtime.rename(`${mark}.new`, mark);
}

/** Undefined for a reader who has looked at nothing, and may land all. */
export function seenBy(stage: Stage, session: string | undefined): Seen | undefined {
  return read(stage, markOf(stage, session));
}

/** Notes that the reader was shown the commits up to `tip`. */
export function markListed(stage: Stage, session: string | undefined, tip?: string): void {
  write(stage, markOf(stage, session), { tips: tip ? [tip] : [], filesOnly: false });
}

/** Notes a review of the files. Only a whole one vouches for the commits. Runs no program. */
export function markReviewed(stage: Stage, session: string | undefined, isWhole: boolean): void {
  const head = stagedHead(stage);
  if (!head) return;
  const seen = seenBy(stage, session);
  if (seen && (!isWhole || seen.tips.includes(head.commit!))) return;
  const tips = isWhole && head.commit ? [head.commit] : [];
  write(stage, markOf(stage, session), { tips, filesOnly: true });
}

/**
 * Clears the mark of a reader who has landed all that they saw. A failure is ignored: at worst the
 * next landing asks for another review.
 */
export function clearMark(stage: Stage, session: string | undefined): void {
  unlessUnreadable(() => stage.runtime.remove(markOf(stage, session)));
}

/** A commit that was seen is still seen once it has been replayed. `ids` maps old ids to new ones. */
export function moveMarks(stage: Stage, ids: ReadonlyMap<string, string>): void {
  const folder = marksFolder(stage);
  for (const mark of namesIn(stage.runtime, folder).map((name) => join(folder, name))) {
    const seen = read(stage, mark)!;
    write(stage, mark, { ...seen, tips: seen.tips.map((id) => ids.get(id) ?? id) });
  }
}
