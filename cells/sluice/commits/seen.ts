/** Which of the stage's commits each reader has been shown, so that a newer one does not land unread. */
import { dirname, join } from "../../../core/std/path.ts";
import { unlessUnreadable } from "../git/files.ts";
import { stagedHead } from "../git/work.ts";
import { ReaderFiles, readerName } from "../review/reader_files.ts";
import type { Stage } from "../stage/stage.ts";

export interface Seen {
  /** These commits, and all before them. */
  tips: string[];
  /** Whether the reader saw the files that the commits left, and not the commits. */
  filesOnly: boolean;
}

const FILES_ONLY = "files";

/** The marks outlive the stage, so that a new stage's commits do not pass for seen. */
function marksOf({ runtime, folder }: Stage): ReaderFiles {
  return new ReaderFiles(runtime, join(dirname(folder), "seen-commits"));
}

/** A mark that a power cut has emptied vouches for no commit. */
function parse(text: string): Seen {
  const words = text.split(" ").filter(Boolean);
  return {
    tips: words.filter((word) => word !== FILES_ONLY),
    filesOnly: words.includes(FILES_ONLY),
  };
}

function format({ tips, filesOnly }: Seen): string {
  return [...filesOnly ? [FILES_ONLY] : [], ...new Set(tips)].join(" ");
}

async function mark(stage: Stage, session: string | undefined, seen: Seen): Promise<void> {
  const marks = marksOf(stage);
  const path = marks.pathOf(readerName(session));
  if (marks.read(path) === format(seen)) return;
  await marks.write(path, format(seen));
  marks.removeOld();
}

/** Undefined for a reader who has looked at nothing, and may land all. */
export function seenBy(stage: Stage, session: string | undefined): Seen | undefined {
  const marks = marksOf(stage);
  const text = marks.read(marks.pathOf(readerName(session)));
  return text === undefined ? undefined : parse(text);
}

/** Notes that the reader was shown the commits up to `tip`. */
export function markListed(stage: Stage, session: string | undefined, tip?: string): Promise<void> {
  return mark(stage, session, { tips: tip ? [tip] : [], filesOnly: false });
}

/** Notes a review of the files. Only a whole one vouches for the commits. Runs no program. */
export async function markReviewed(
  stage: Stage,
  session: string | undefined,
  isWhole: boolean,
): Promise<void> {
  const head = stagedHead(stage);
  if (!head) return;
  const seen = seenBy(stage, session);
  if (seen && (!isWhole || seen.tips.includes(head.commit!))) return;
  const tips = isWhole && head.commit ? [head.commit] : [];
  await mark(stage, session, { tips, filesOnly: true });
}

/**
 * Clears the mark of a reader who has landed all that they saw. A failure is ignored: at worst the
 * next landing asks for another review.
 */
export function clearMark(stage: Stage, session: string | undefined): void {
  unlessUnreadable(() => stage.runtime.remove(marksOf(stage).pathOf(readerName(session))));
}

/** A commit that was seen is still seen once it has been replayed. `ids` maps old ids to new ones. */
export async function moveMarks(stage: Stage, ids: ReadonlyMap<string, string>): Promise<void> {
  const marks = marksOf(stage);
  for (const path of marks.paths()) {
    const { tips, filesOnly } = parse(marks.read(path)!);
    if (!tips.some((id) => ids.has(id))) continue;
    await marks.write(path, format({ tips: tips.map((id) => ids.get(id) ?? id), filesOnly }));
  }
}
