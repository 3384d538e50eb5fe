/** What is pending: the numbered changes between the base and the staged tree. */
import { mapWithPauses } from "../../../core/wait.ts";
import { gitWork } from "../git/work.ts";
import type { Settings } from "../settings.ts";
import type { Capture } from "../stage/capture.ts";
import { FileChangedError, type Problem, unreadable } from "../stage/problem.ts";
import { compare, type Difference } from "../stage/snapshot.ts";
import type { Stage, StageState } from "../stage/stage.ts";
import { fileChangeOf, impliedFolders, linkNeeds, splitIntoParts } from "./changes.ts";
import { type FileChange, pathsOf } from "./file_change.ts";
import { Numbering, type Revival } from "./numbering.ts";
import { captureStage, closeUnused, type ReviewRequest } from "./opening.ts";

export interface Pending {
  /** In order of path. */
  files: FileChange[];
  /** New and deleted folders that have no number, because they come and go with what they hold. */
  folders: Map<string, Difference>;
  /** The paths that cannot be reviewed. */
  skipped: Problem[];
  capture: Capture;
  /** The changed ignored paths that this request opened by naming them. */
  opened: Set<string>;
  /** The state and the numbering that these changes assume. `savePending` stores them. */
  state: StageState;
  numbering: Numbering;
}

/** Finds and numbers what is pending. It stores nothing, and marks nothing as seen. */
export async function findPending(
  stage: Stage,
  settings: Pick<Settings, "exclude">,
  request: ReviewRequest & { revival?: Revival } = {},
): Promise<Pending> {
  const { state, capture, opened } = await captureStage(stage, settings, request);
  const differences = compare(state.base, capture.snapshot);
  const folders = impliedFolders(differences, (path) => capture.emptyFolders.has(path));
  const skipped = [...capture.skipped];
  const unpaired: FileChange[] = [];
  await mapWithPauses(differences.filter(({ path }) => !folders.has(path)), (difference) => {
    try {
      unpaired.push(fileChangeOf(difference));
    } catch (error) {
      skipped.push(unreadable(difference.path, error));
    }
  });

  const earlier = Numbering.read(stage).reviving(request.revival);
  const files = await splitSteadyFiles(unpaired, earlier, skipped);
  const numbering = earlier.assign(files);
  linkNeeds(files);
  for (const file of files) {
    if (pathsOf(file).some((path) => state.coverage.isOpenedIgnored(path))) file.ignored = true;
  }
  const paths = [...files.flatMap(pathsOf), ...skipped.map(({ path }) => path)];
  const closed = await closeUnused(stage, state, paths);
  return { files, folders, skipped, capture, opened, state: closed, numbering };
}

/** A large file that is rewritten while it is compared joins `skipped`, and the others go on without it. */
async function splitSteadyFiles(
  files: readonly FileChange[],
  numbering: Numbering,
  skipped: Problem[],
): Promise<FileChange[]> {
  try {
    return await splitIntoParts(files, (path) => numbering.entriesFor(path));
  } catch (error) {
    if (!(error instanceof FileChangedError)) throw error;
    skipped.push(unreadable(error.path, error));
    return splitSteadyFiles(files.filter(({ path }) => path !== error.path), numbering, skipped);
  }
}

/** Stores the numbers, and the ignored paths that were opened or closed. */
export async function savePending(stage: Stage, { state, numbering }: Pending): Promise<void> {
  await Promise.all([stage.save(state), numbering.save(stage)]);
}

/**
 * Stores the numbering as it is now. Call it just before and just after the base moves. A hunk is
 * then matched to its number when either the base or the stage has changed, but never both.
 */
export async function renumber(
  stage: Stage,
  settings: Settings,
  request?: Parameters<typeof findPending>[2],
): Promise<Pending> {
  const pending = await findPending(stage, settings, request);
  await savePending(stage, pending);
  return pending;
}

/** Whether removing the stage would lose anything: a change, git work, or a file that cannot be reviewed. */
export function holdsWork(stage: Stage, { files, skipped, capture }: Pending): boolean {
  return files.length > 0 || skipped.some(({ code }) => code !== "excluded") ||
    gitWork(stage, capture.repositories).length > 0;
}
