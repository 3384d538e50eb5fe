/** Discarding a whole stage, and bringing back what was discarded. */
import { WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { count, listFirst, visible } from "../../../core/text.ts";
import { Journal } from "../apply/journal.ts";
import { namedPaths, reversed } from "../apply/steps.ts";
import { transact } from "../apply/transaction.ts";
import type { Discarded } from "../data.ts";
import { answerOrRefuse, conflictLines, listed } from "../listing.ts";
import type { Project } from "../project.ts";
import { scanStage } from "../review/bring_in.ts";
import { Ledger } from "../review/ledger.ts";
import { countChanges, findPending } from "../review/pending.ts";
import { Showings } from "../review/readers.ts";
import { statLine } from "../review/review_text.ts";
import { NO_LINES, showFile } from "../review/show.ts";
import { holdsWork } from "../review/work.ts";
import { Stage } from "../stage/stage.ts";
import type { Selection, VerbOptions } from "../verbs.ts";
import { aboutChanges, type Asking, decide } from "./decide.ts";
import { discardChanges } from "./apply.ts";

export function discard(
  project: Project,
  selection: Selection | undefined,
  options: Asking,
): Promise<Answer<Discarded>> {
  if (typeof selection === "string" || selection?.length) {
    return discardChanges(project, selection, options);
  }
  const { store, settings } = project;
  return decide<Discarded>(project, options, async (stage) => {
    const nothing = { discarded: [], paths: [], whole: false, restorable: false };
    if (!stage) return { act: () => ({ text: "There is no stage to discard.", data: nothing }) };
    store.refuseIfInUse("discard the stage", options.session);
    const pending = await findPending(stage, settings, { signal: options.signal });
    const { files } = pending;
    const changes = count(countChanges(files), "change");
    const paths = files.map(({ path }) => path);
    const discarded = files.flatMap(({ parts }) => parts.map(({ number }) => number));

    async function act(stage: Stage) {
      const lines = [
        `Discarded the stage, with ${changes}.`,
        ...listed(files, (file) => statLine(showFile(file, NO_LINES))),
      ];
      const earlier = store.restorable();
      // Ignored files may be work or only a build, so they never displace a stage that held changes.
      const hasWork = await holdsWork(stage, pending);
      const onlyIgnored = !hasWork && await hasIgnoredChanges(project, stage);
      const restorable = hasWork || onlyIgnored && !earlier;
      if (onlyIgnored) lines.push("Its changes to ignored files went with it.");
      const remains = await putAway(project, stage, restorable);
      new Showings(store.runtime, store.folder).clear(options.session);
      store.log({
        event: "discarded",
        detail: `the whole stage${paths.length > 0 ? `: ${listFirst(paths, 20)}` : ""}`,
      });
      if (restorable) {
        lines.push(
          'Until another with work in it is discarded, and for a day at most, "weir restore" brings it back.',
        );
      }
      if (restorable && earlier) {
        store.destroy(earlier);
        lines.push("The stage that was discarded before it is now gone for good.");
      }
      return {
        text: [...lines, ...remains].join("\n"),
        data: { discarded, paths, whole: true, restorable },
      };
    }
    return {
      question: () => aboutChanges(`Discard the whole stage, with ${changes}?`, files),
      act: () => act(stage),
    };
  });
}

/** A stage with work in it changes places with the discarded one, so that neither is lost. */
export function restore(project: Project, options: VerbOptions): Promise<Answer<{ tree: string }>> {
  const { store, settings } = project;
  return project.withStage(options, async (stage) => {
    using dropped = stage && Journal.read(store.runtime, stage.droppedFolder);
    if (dropped) return await restoreChanges(project, stage!, dropped);
    const folder = store.restorable();
    if (!folder) {
      throw new WeirError(
        "refused",
        "There is no stage to bring back. A discarded one is kept for a day, if it held work.",
      );
    }
    store.refuseIfInUse("bring back the discarded stage");
    using wanted = Stage.open(store.runtime, folder);
    await new Ledger(wanted).forgetReaders();

    const lines = ["Brought back the discarded stage."];
    if (stage) {
      const pending = await findPending(stage, settings);
      const swapped = await holdsWork(stage, pending) || await hasIgnoredChanges(project, stage);
      lines.push(...await putAway(project, stage, swapped));
      if (swapped) {
        lines.push(
          'The stage that it replaces held work too: for a day, "weir restore" brings that back.',
        );
      }
    }
    await store.bringBack(folder);
    store.log({ event: "restored", detail: "the discarded stage" });
    return { text: lines.join("\n"), data: { tree: wanted.tree.root } };
  });
}

/** Takes the steps of a discarded selection backward. */
async function restoreChanges(
  { store }: Project,
  stage: Stage,
  dropped: Journal,
): Promise<Answer<{ tree: string }>> {
  const takeBack = () => transact(store, stage, "sync", dropped.steps.map(reversed));
  const { done, conflicts } = await Ledger.reviving(stage, stage.droppedFolder, takeBack);
  const paths = namedPaths(done);
  const hasStage = store.restorable() !== undefined;
  // What is in conflict can be tried again, unless that would stand in the way of a whole stage.
  if (conflicts.length === 0 || hasStage) await dropped.end();

  const lines = [];
  if (paths.length > 0) {
    store.log({ event: "restored", detail: listFirst(paths, 20) });
    lines.push(`Brought back the discarded changes to ${listFirst(paths, 10)}.`);
  }
  if (conflicts.length > 0) lines.push("Not brought back:", ...conflictLines(conflicts));
  if (hasStage) {
    lines.push('Another "weir restore" brings back the stage that was discarded before.');
  }
  return answerOrRefuse(lines, { tree: stage.tree.root }, conflicts);
}

async function hasIgnoredChanges({ settings }: Project, stage: Stage): Promise<boolean> {
  return (await scanStage(stage, settings, { ignored: true })).broughtIn.size > 0;
}

/** Gives a line to tell when files had to stay behind. */
async function putAway({ store }: Project, stage: Stage, keep: boolean): Promise<string[]> {
  stage[Symbol.dispose]();
  // A later restore must go back to the other stage, and not further into this one.
  Journal.erase(store.runtime, stage.droppedFolder);
  if (keep) await store.setAside(stage.folder);
  const remains = keep ? undefined : store.destroy(stage.folder);
  return remains ? [`Some of its files could not be removed, and are in ${visible(remains)}`] : [];
}
