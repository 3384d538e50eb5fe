import { WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { count, listFirst, quoted } from "../../../core/text.ts";
import type { Review } from "../data.ts";
import { gitWork } from "../git/work.ts";
import { listReasons } from "../listing.ts";
import type { Project } from "../project.ts";
import { driftNotes } from "../review/drift.ts";
import { type FileChange, pathsOf } from "../review/file_change.ts";
import { countChanges, findPending, type Pending } from "../review/pending.ts";
import { NOTHING_PENDING, reviewText } from "../review/review_text.ts";
import { type Extent, IN_FULL, NO_LINES, showFile } from "../review/show.ts";
import { ancestorsOf, isWithin } from "../stage/paths.ts";
import type { Found } from "../stage/tree.ts";
import type { Stage } from "../stage/stage.ts";
import type { DiffOptions } from "../verbs.ts";

const FOR_A_PERSON: Extent = { hunkLines: 1000, fileLines: 200, width: 400 };
const FOR_A_MODEL: Extent = { hunkLines: 60, fileLines: 30, width: 240 };

/** What a review is about. */
interface Subject {
  stage: Stage;
  pending: Pending;
  files: FileChange[];
  path?: string;
}

/** Lets `present` show the changes, and notes that the reader has seen them. Undefined when there is no stage. */
function reviewing<T extends { numbers?: number[] }>(
  project: Project,
  options: DiffOptions,
  present: (subject: Subject) => Promise<T>,
): Promise<T | undefined> {
  const { ignored, session, signal, page = 1 } = options;
  const path = options.path && project.inside("review", options.path, options.cwd);
  return project.withStage(options, async (stage) => {
    if (!stage) return undefined;
    const pending = await findPending(stage, project.settings, {
      named: path ? [path] : [],
      ignored,
      signal,
    });
    const files = pending.files.filter((file) =>
      pathsOf(file).some((changed) => isWithin(path ?? "", changed))
    );
    if (path && files.length === 0 && !stage.base.has(path) && !stage.tree.item(path)) {
      const reason = stage.header.leftOut.find((left) => isWithin(left.path, path))?.reason;
      const why = reason
        ? `it was left out of the stage, because ${reason}`
        : "the stage has no such file or folder";
      throw new WeirError("usage", `Cannot review ${quoted(path)}: ${why}.`);
    }
    const shown = await present({ stage, pending, files, path });
    const numbers = shown.numbers ??
      files.flatMap((file) => file.parts.map(({ number }) => number));
    pending.ledger.reviewed(session, path || page > 1 ? numbers : undefined);
    await Promise.all([stage.save(), pending.ledger.save()]);
    return shown;
  });
}

function extentOf({ stat, page }: DiffOptions, path: string | undefined): Extent {
  if (stat) return NO_LINES;
  if (path) return IN_FULL;
  return page ? FOR_A_MODEL : FOR_A_PERSON;
}

export async function diff(project: Project, options: DiffOptions): Promise<Answer<Review>> {
  const { stat, page, ignored } = options;
  const review = await reviewing(project, options, async (subject) => {
    const { files, path } = subject;
    const extent = extentOf(options, path);
    const shown = files.map((file) => showFile(file, extent));
    const none = path ? `No changes are pending in ${quoted(path)}.` : NOTHING_PENDING;
    const body = files.length > 0 ? reviewText(shown, { stat, page }) : { text: none, numbers: [] };
    const notes = [...project.store.unfinishedNotes(), ...await notesOn(subject, ignored)];
    return { ...body, changes: shown.flat(), notes };
  });
  const noStage = `${NOTHING_PENDING} There is no stage yet.`;
  const { text = noStage, changes = [], notes = [] } = review ?? {};
  // A host that draws the review from its data must tell the notices too.
  const notices = project.takeNotices();
  return {
    text: [...notices, text, ...notes.length > 0 ? ["", ...notes] : []].join("\n"),
    data: { changes, notes: [...notices, ...notes] },
  };
}

export async function patch(project: Project, options: DiffOptions): Promise<Uint8Array> {
  const { patchOf } = await import("../review/patch.ts");
  const review = await reviewing(project, options, async ({ stage, files }) => {
    const bytes = await patchOf(files, stage.record.outer?.prefix ?? "");
    return { bytes, numbers: undefined };
  });
  return review?.bytes ?? new Uint8Array();
}

async function notesOn(
  { stage, pending, files, path }: Subject,
  ignored?: boolean,
): Promise<string[]> {
  const { scan } = pending;
  const notes = driftNotes(stage, files);
  const elsewhere = countChanges(pending.files) - countChanges(files);
  if (elsewhere > 0) notes.push(`Left out: ${count(elsewhere, "change")} to other paths.`);
  if (scan.ignored.length > 0 && !ignored && !path) {
    // Folders and files near the top come first: they are the builds and the settings.
    const depth = ({ path, type }: Found) => type === "folder" ? 0 : ancestorsOf(path).length;
    const names = scan.ignored.toSorted((a, b) => depth(a) - depth(b))
      .map(({ path, type }) => type === "folder" ? `${path}/` : path);
    notes.push(`Ignored files are left out: ${listFirst(names, 4)}. Name one to bring it in.`);
  }
  const broughtIn = files.filter(({ path }) => pending.broughtIn.has(path)).map(({ path }) => path);
  if (broughtIn.length > 0) {
    notes.push(`No longer left out, so applying "all" lands them too: ${listFirst(broughtIn, 4)}.`);
  }
  if (scan.skipped.length > 0) notes.push(`These cannot be applied: ${listReasons(scan.skipped)}.`);
  const work = await gitWork(stage, scan.repositories);
  if (work.length > 0) {
    const where = work.some(Boolean)
      ? ` (in ${listFirst(work.map((folder) => folder || "."), 3)})`
      : "";
    notes.push(
      `Commits were made in the stage, or its branches changed${where}. Git's own files are never applied, ` +
        "and the edits are listed like any others.",
    );
  }
  return notes;
}
