/** Discards a whole stage. */
import { isDiskFull } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { count, listFirst, visible } from "../../../core/text.ts";
import { Journal } from "../apply/journal.ts";
import type { Discarded } from "../data.ts";
import { gitWork } from "../git/work.ts";
import { listed } from "../listing.ts";
import type { Project } from "../project.ts";
import { numbersOf } from "../review/file_change.ts";
import { ReviewMarks } from "../review/marks.ts";
import { readerName } from "../review/reader_files.ts";
import { captureStage } from "../review/opening.ts";
import { findPending, holdsWork, type Pending } from "../review/pending.ts";
import { statLine } from "../review/review_text.ts";
import { NO_LINES, showFile } from "../review/show.ts";
import type { Stage } from "../stage/stage.ts";
import type { Selection } from "../verbs.ts";
import { discardChanges } from "./apply.ts";
import { aboutChanges, type Asking, decide } from "./decide.ts";

export function discard(
  project: Project,
  selection: Selection | undefined,
  options: Asking,
): Promise<Answer<Discarded>> {
  if (typeof selection === "string" || selection?.length) {
    return discardChanges(project, selection, options);
  }
  return decide<Discarded>(project, { ...options, evenIfFull: true }, async (stage) => {
    const nothing = { discarded: [], paths: [], whole: false, restorable: false };
    if (!stage) return { act: () => ({ text: "There is no stage to discard.", data: nothing }) };
    project.store.refuseIfInUse("discard the stage", options.session);
    const pending = await findPending(stage, project.settings, { signal: options.signal });
    const changes = count(numbersOf(pending.files).length, "change");
    const hasGitWork = gitWork(stage, pending.capture.repositories).length > 0;
    const losses = hasGitWork ? `${changes}, and its own commits, branches or stashes` : changes;
    return {
      question: () => aboutChanges(`Discard the whole stage, with ${losses}?`, pending.files),
      act: () => discardStage(project, stage, pending, losses, options.session),
    };
  });
}

async function discardStage(
  project: Project,
  stage: Stage,
  pending: Pending,
  losses: string,
  session: string | undefined,
): Promise<Answer<Discarded>> {
  const { store } = project;
  const { files } = pending;
  const [discarded, paths] = [numbersOf(files), files.map(({ path }) => path)];
  const lines = [
    `Discarded the stage, with ${losses}.`,
    ...listed(files, (file) => statLine(showFile(file, NO_LINES))),
  ];
  const earlier = store.restorable();
  const contents = await contentsOf(project, stage, pending);
  // Only one discarded stage is kept. A stage whose only work is ignored files or old steps is kept
  // only if there is no earlier one.
  let restorable = contents === "work" || contents !== undefined && !earlier;
  if (contents === "ignored") lines.push("Its changes to ignored files went with it.");
  const tryPutAway = () =>
    putAway(project, stage, restorable).catch((error) => {
      if (!isDiskFull(error) || !store.isOnFullDisk()) throw error;
      return [];
    });
  const leftovers = await tryPutAway();
  new ReviewMarks(store).clear(readerName(session));

  const replacesEarlier = restorable && earlier !== undefined;
  if (replacesEarlier) {
    await store.destroy(earlier);
    // That may have made room on a full disk.
    if (store.current() === stage.folder) await tryPutAway();
  }
  if (restorable && (store.isOnFullDisk() || store.current() === stage.folder)) {
    restorable = false;
    await store.destroy(stage.folder);
    lines.push("The disk was full, so the stage is deleted for good.");
  }
  if (restorable) {
    lines.push(
      '"weir restore" brings it back for a day, or until you discard another stage that holds work.',
    );
  }
  if (replacesEarlier) lines.push("The stage that was discarded before it is now gone for good.");
  const detail = `the whole stage${paths.length > 0 ? `: ${listFirst(paths, 20)}` : ""}`;
  store.log({ event: "discarded", detail });
  project.context.bus.emit("sluice:discarded", { numbers: discarded, paths, whole: true });
  return {
    text: [...lines, ...leftovers].join("\n"),
    data: { discarded, paths, whole: true, restorable },
  };
}

/** Returns the most that would be lost with the stage: `work`, changes to `ignored` files, or only its old `steps`. */
export async function contentsOf(
  project: Project,
  stage: Stage,
  pending: Pending,
): Promise<"work" | "ignored" | "steps" | undefined> {
  const { hasDroppedWork, lastNumber } = (await project.recorder()).history(stage);
  if (hasDroppedWork || holdsWork(stage, pending)) return "work";
  const { opened } = await captureStage(stage, project.settings, { ignored: true });
  if (opened.size > 0) return "ignored";
  if (lastNumber > 0) return "steps";
}

/** Sets a stage aside or removes it. Returns a note if some files could not be removed. */
export async function putAway({ store }: Project, stage: Stage, keep: boolean): Promise<string[]> {
  stage[Symbol.dispose]();
  // Once this stage is brought back, the next restore must return to the other stage, and not bring
  // back this one's discarded changes.
  Journal.erase(store.runtime, stage.droppedFolder);
  if (keep) await store.setAside(stage.folder);
  const remains = keep ? undefined : await store.destroy(stage.folder);
  return remains ? [`Some of its files could not be removed, and are in ${visible(remains)}`] : [];
}
