/** The verbs that only report: `status` and `log`. */
import { WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { count, listFirst, shorten, visible } from "../../../core/text.ts";
import type { LogEntry, Status } from "../data.ts";
import { branchNotes } from "../git/notes.ts";
import { gitWork } from "../git/work.ts";
import { expectedIsolation, loadIsolation, noSandboxWarning } from "../isolation/choose.ts";
import { traitsOf } from "../isolation/traits.ts";
import { conflictLines, listReasons } from "../listing.ts";
import type { Project } from "../project.ts";
import { numbersOf } from "../review/file_change.ts";
import { findPending, holdsWork } from "../review/pending.ts";
import type { Settings } from "../settings.ts";
import { asConflicts } from "../stage/problem.ts";
import { captureReal, driftOf } from "../stage/real_folder.ts";
import type { StageStore } from "../stage/store.ts";
import type { Stage } from "../stage/stage.ts";
import type { StatusOptions } from "../verbs.ts";
import { siteOf } from "./site.ts";
import { load } from "./load.ts";

export async function status(project: Project, options: StatusOptions): Promise<Answer<Status>> {
  const { store, settings } = project;
  const answer = await project.withStage(options, async (stage) => {
    const { workspace, stage: name } = settings;
    const restorable = store.restorable() !== undefined;
    const empty = {
      workspace,
      stage: name,
      pending: 0,
      clean: true,
      drifted: [],
      leftOut: [],
      jobs: [],
      restorable,
    };
    const { facts, lines } = stage
      ? await examine(project, stage, options)
      : { facts: {}, lines: [`Stage: ${name}, not created yet. The first run creates it.`] };
    const isConfined = stage && traitsOf(stage.record.isolation).containsWrites;
    const { fallback } = isConfined ? { fallback: undefined } : await expectedIsolation(project);
    const noSandbox = fallback && noSandboxWarning(fallback);
    if (noSandbox) lines.push(noSandbox);
    if (restorable) lines.push('A discarded stage can be brought back with "weir restore".');
    return {
      text: [`Workspace: ${visible(workspace)}`, ...lines].join("\n"),
      data: { ...empty, ...facts, ...noSandbox && { noSandbox } },
    };
  });
  const elsewhere = answer.data.pending > 0
    ? []
    : await (await load.otherStages()).workElsewhere(project);
  return project.withNotices({ ...answer, text: [answer.text, ...elsewhere].join("\n") });
}

async function examine(
  project: Project,
  stage: Stage,
  { signal, drift = true }: StatusOptions,
): Promise<{ facts: Partial<Status>; lines: string[] }> {
  const { store, settings } = project;
  const found = await findPending(stage, settings, { signal });
  const { files, capture } = found;
  const { record: { isolation, name }, tree: { root: tree } } = stage;
  const [pending, jobs] = [numbersOf(files).length, store.users()];
  const changes = `${count(pending, "change")} in ${count(files.length, "file")}`;
  const { summary, describe } = await loadIsolation(isolation);
  const sandbox = describe?.(siteOf(project, stage.folder, stage.record));
  const lines = [
    `Stage: ${name}, in ${visible(tree)}`,
    `Isolation: ${isolation} (${summary})`,
    ...settings.network ? [] : ["Network: cut"],
    ...settings.hide?.length ? [`Hidden from commands: ${listFirst(settings.hide, 8)}`] : [],
    ...sandbox?.lines ?? [],
    `Pending: ${pending === 0 ? "nothing" : changes}`,
  ];
  if (found.skipped.length > 0) lines.push(`Cannot be applied: ${listReasons(found.skipped)}`);
  if (gitWork(stage, capture.repositories).length > 0) {
    lines.push("Git: the stage has commits or branch changes of its own");
  }
  lines.push(...branchNotes(stage));
  for (const { command, job, pid } of jobs) {
    lines.push(`In use by: ${shorten(command, 100)} (${job ? `job ${job}, ` : ""}process ${pid})`);
  }

  const { drifted = [], skipped = [], problem } = drift
    ? await lookAtReal(stage, settings, signal)
    : {};
  const byPath = new Map([...stage.coverage.leftOut, ...skipped].map((left) => [left.path, left]));
  const leftOut = asConflicts([...byPath.values()]);
  if (problem) lines.push(`Drifted: cannot tell. ${problem}`);
  if (drifted.length > 0) {
    lines.push(
      `Drifted: the real folder has changed in ${listFirst(drifted, 10)}. A sync brings that in.`,
    );
  }
  if (leftOut.length > 0) {
    lines.push(
      "Left out of the stage:",
      ...conflictLines(leftOut).map((line) => `  ${line}`),
    );
  }
  const clean = jobs.length === 0 && !holdsWork(stage, found);
  return {
    facts: { tree, isolation, pending, jobs, clean, drifted, leftOut, ...sandbox?.facts },
    lines,
  };
}

async function lookAtReal(stage: Stage, settings: Settings, signal?: AbortSignal) {
  try {
    const { drift, skipped } = driftOf(stage, (await captureReal(stage, settings, signal)).capture);
    return { drifted: drift.map(({ path }) => path), skipped };
  } catch (error) {
    if (error instanceof WeirError && error.kind === "refused") return { problem: error.message };
    throw error;
  }
}

const LOG_LINES = 50;

export function log(store: StageStore): Answer<{ entries: LogEntry[] }> {
  const entries = store.readLog();
  const lines = entries.slice(-LOG_LINES).map(({ at, event, detail, exitCode, categories }) => {
    const more = exitCode === undefined ? categories?.join(", ") : `exit ${exitCode}`;
    const line = `${at.slice(0, 19)}Z  ${event.padEnd(9)}  ${shorten(detail, 120)}`;
    return more ? `${line}  (${more})` : line;
  });
  if (entries.length > LOG_LINES) {
    lines.unshift(
      `${count(entries.length - LOG_LINES, "earlier line")} left out; the JSON has them.`,
    );
  }
  return { text: lines.join("\n") || "Nothing has happened in this stage yet.", data: { entries } };
}
