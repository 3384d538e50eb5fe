/** `diff` and `patch`: show what is pending, and record that the reader has seen it. */
import { WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { count, listFirst, quoted } from "../../../core/text.ts";
import { markReviewed } from "../commits/seen.ts";
import { mapWithPauses } from "../../../core/wait.ts";
import type { Review } from "../data.ts";
import { mayHaveCommits } from "../git/notes.ts";
import { gitWork } from "../git/work.ts";
import { listReasons } from "../listing.ts";
import type { Project } from "../project.ts";
import { type FileChange, numbersOf, pathsOf } from "../review/file_change.ts";
import { ReviewMarks } from "../review/marks.ts";
import { readerName } from "../review/reader_files.ts";
import { captureStage } from "../review/opening.ts";
import { findPending, type Pending, savePending } from "../review/pending.ts";
import { NOTHING_PENDING, reviewText } from "../review/review_text.ts";
import { type Extent, IN_FULL, NO_LINES, showFile } from "../review/show.ts";
import { versionOf } from "../review/version.ts";
import { assess } from "../review/warnings.ts";
import { ancestorsOf, isWithin } from "../stage/paths.ts";
import type { Stage } from "../stage/stage.ts";
import { stampOf } from "../stage/stamp.ts";
import type { DiskItem } from "../stage/tree.ts";
import type { DiffOptions } from "../verbs.ts";
import { load } from "./load.ts";

const FOR_A_PERSON: Extent = { hunkLines: 1000, fileLines: 200, width: 400 };
const FOR_A_MODEL: Extent = { hunkLines: 60, fileLines: 30, width: 240 };

/** What a review is about. */
interface Subject {
  stage: Stage;
  pending: Pending;
  /** The files under `paths` that are pending, or that the step changed. */
  files: FileChange[];
  /** The paths that the reader named. Empty for a review of everything. */
  paths: string[];
}

/** Calls `present`, and marks the numbers that it returns as seen. Returns undefined if there is no stage. */
function review<T extends { numbers: number[] }>(
  project: Project,
  options: DiffOptions,
  present: (subject: Subject) => Promise<T>,
): Promise<T | undefined> {
  const { ignored, session, signal } = options;
  const named = namedPaths(project, options);
  const paths = named.includes("") ? [] : named;
  return project.withStage(options, async (stage) => {
    if (!stage) return undefined;
    const pending = await findPending(stage, project.settings, { named, ignored, signal });
    const recorder = await project.recorder();
    await recorder.attribute(stage, pending.files, { record: !options.peek });
    const { step } = options;
    using history = step === undefined ? undefined : recorder.history(stage);
    const changed = history
      ? await (await load.steps()).reviewOfStep(history, step!, pending.files)
      : pending.files;
    const isUnder = (folder: string, file: FileChange) =>
      pathsOf(file).some((path) => isWithin(path, folder));
    for (const path of paths) {
      if (!changed.some((file) => isUnder(path, file))) requireExisting(stage, path);
    }
    const files = changed.filter((file) =>
      paths.length === 0 || paths.some((path) => isUnder(path, file))
    );
    const shown = await present({ stage, pending, files, paths });
    await savePending(stage, pending);
    if (!options.peek) {
      const isWhole = paths.length === 0 && step === undefined && (options.page ?? 1) === 1;
      await markReviewed(stage, session, isWhole);
      await new ReviewMarks(project.store).add(
        readerName(session),
        pending.numbering,
        shown.numbers.filter(Boolean),
      );
    }
    return shown;
  });
}

function namedPaths(project: Project, { path, paths = [], cwd }: DiffOptions): string[] {
  return [...path ? [path] : [], ...paths].map((given) => project.inside("review", given, cwd));
}

function requireExisting({ base, tree, coverage }: Stage, path: string): void {
  if (base.has(path) || tree.item(path)) return;
  const reason = coverage.whyLeftOut(path)?.reason;
  const why = reason
    ? `it was left out of the stage, because ${reason}`
    : "the stage has no such file or folder";
  throw new WeirError("usage", `Cannot review ${quoted(path)}: ${why}.`);
}

function extentOf({ stat, page, full, context }: DiffOptions, paths: readonly string[]): Extent {
  if (stat) return NO_LINES;
  if (full || paths.length > 0) return { ...IN_FULL, context };
  return { ...page ? FOR_A_MODEL : FOR_A_PERSON, context };
}

export async function diff(project: Project, options: DiffOptions): Promise<Answer<Review>> {
  const { stat, page, since, step } = options;
  if (since && since === await currentVersion(project, options)) {
    return { text: "Nothing has changed.", data: { changes: [], notes: [], version: since } };
  }
  const shown = await review(project, options, async (subject) => {
    const { stage, pending, paths } = subject;
    const version = since === undefined ? undefined : versionOf(project.store, stage, pending);
    const all = numbersOf(subject.files);
    const assessed = assess(stage, pending, new Set(all));
    const files = step === undefined ? assessed.files : subject.files;
    const changes = await mapWithPauses(files, (file) => showFile(file, extentOf(options, paths)));
    const none = step !== undefined
      ? `Step ${step} changed nothing there.`
      : paths.length > 0
      ? `No changes are pending in ${paths.map(quoted).join(", ")}.`
      : NOTHING_PENDING;
    const body = files.length > 0
      ? reviewText(changes, { stat, page })
      : { text: none, numbers: [] };
    const notes = [
      ...project.store.unfinishedNotes(),
      ...assessed.notes,
      ...step === undefined ? notesOn(subject, options) : stepNotes(all),
    ];
    // The first page names what the others hold, so it stands for the whole review.
    const numbers = (page ?? 1) === 1 && paths.length === 0 ? all : body.numbers;
    return {
      text: body.text,
      numbers,
      changes: changes.flat(),
      notes,
      version,
      isEmpty: pending.files.length === 0,
    };
  });
  if (!shown && step !== undefined) {
    throw new WeirError("usage", `Cannot show step ${step}: there is no stage yet.`);
  }
  const noStage = `${NOTHING_PENDING} There is no stage yet.`;
  const { text = noStage, changes = [], notes = [], isEmpty = true } = shown ?? {};
  if (isEmpty && !options.peek) {
    notes.push(...await (await load.otherStages()).workElsewhere(project));
  }
  // A host that draws the review from its data must show the notices too.
  const notices = options.peek ? [] : project.takeNotices();
  return {
    text: [...notices, text, ...notes.length > 0 ? ["", ...notes] : []].join("\n"),
    data: {
      changes,
      notes: [...notices, ...notes],
      ...since !== undefined && { version: shown?.version ?? "" },
    },
  };
}

function stepNotes(numbers: readonly number[]): string[] {
  return numbers.includes(0)
    ? ["A change marked [-] is no longer pending as this step made it, so it cannot be selected."]
    : [];
}

function currentVersion(project: Project, options: DiffOptions): Promise<string | undefined> {
  const { ignored, signal } = options;
  const named = namedPaths(project, options);
  return project.withStage(options, async (stage) => {
    if (!stage) return undefined;
    const captured = await captureStage(stage, project.settings, { named, ignored, signal });
    return versionOf(project.store, stage, captured);
  });
}

export async function patch(project: Project, options: DiffOptions): Promise<Uint8Array> {
  const { patchOf } = await import("../review/patch.ts");
  const shown = await review(project, options, async ({ stage, files }) => {
    const bytes = await patchOf(stage, files);
    return { bytes, numbers: numbersOf(files) };
  });
  return shown?.bytes ?? new Uint8Array();
}

function notesOn(subject: Subject, { ignored, session }: DiffOptions): string[] {
  const { stage, pending, files, paths } = subject;
  const notes = [];
  const elsewhere = numbersOf(pending.files).length - numbersOf(files).length;
  if (elsewhere > 0) notes.push(`Not shown: ${count(elsewhere, "change")} to other paths.`);
  if (!ignored && paths.length === 0) notes.push(...ignoredNotes(pending));
  const opened = files.filter((file) => file.ignored).map(({ path }) => path);
  if (opened.length > 0) {
    notes.push(`No longer left out, so applying "all" lands them too: ${listFirst(opened, 4)}.`);
  }
  if (pending.skipped.length > 0) {
    notes.push(`These cannot be applied: ${listReasons(pending.skipped)}.`);
  }
  const work = gitWork(stage, pending.capture.repositories);
  if (work.length > 0) {
    const where = work.some(Boolean)
      ? ` (in ${listFirst(work.map((folder) => folder || "."), 3)})`
      : "";
    notes.push(
      `Commits were made in the stage, or its branches changed${where}. Git's own files are never applied, ` +
        "and the edits are listed like any others.",
    );
    if (mayHaveCommits(stage)) {
      const [list, land] = session === undefined
        ? ['"weir commits"', '"weir land"']
        : ["sluice_commits", "sluice_land"];
      notes.push(`${list} shows the commits, and ${land} lands them as commits.`);
    }
  }
  return notes;
}

/** Names the ignored paths that the stage has made or changed, and the copied folders that nobody looked into. */
function ignoredNotes({ capture, state: { coverage } }: Pending): string[] {
  // Folders and files near the top come first: they are the builds and the settings.
  const depth = ({ path, type }: DiskItem) => type === "folder" ? 0 : ancestorsOf(path).length;
  const [changed, unknown]: string[][] = [[], []];
  for (const { path, type, stat } of capture.ignored.toSorted((a, b) => depth(a) - depth(b))) {
    const name = type === "folder" ? `${path}/` : path;
    if (!coverage.wasCopiedIgnored(path)) changed.push(name);
    else if (type === "folder" || !coverage.ignoredRoots.has(path)) unknown.push(name);
    else if (coverage.ignoredRoots.get(path) !== stampOf(stat)) changed.push(name);
  }
  const notes = [];
  if (changed.length > 0) {
    notes.push(`Ignored files are left out: ${listFirst(changed, 4)}. Name one to bring it in.`);
  }
  if (unknown.length > 0) {
    notes.push(`Ignored, so any changes show only when you name them: ${listFirst(unknown, 4)}.`);
  }
  return notes;
}
