/** The verbs that only report: `status`, `log` and `stages`. */
import type { CellContext } from "../../../core/cell.ts";
import { messageOf, WeirError } from "../../../core/errors.ts";
import { treeSize } from "../../../core/files.ts";
import type { Answer } from "../../../core/result.ts";
import { basename } from "../../../core/std/path.ts";
import { count, formatBytes, listFirst, shorten, visible } from "../../../core/text.ts";
import type { LogEntry, StageSummary, Status } from "../data.ts";
import { gitWork } from "../git/work.ts";
import { ISOLATIONS } from "../isolation/choose.ts";
import { conflictLines, listReasons } from "../listing.ts";
import type { Project } from "../project.ts";
import { countChanges, findPending } from "../review/pending.ts";
import { holdsWork } from "../review/work.ts";
import type { Settings } from "../settings.ts";
import { readRecord, treeOf } from "../stage/record.ts";
import { StageStore } from "../stage/store.ts";
import type { Stage } from "../stage/stage.ts";
import { driftOf, scanReal } from "../stage/survey.ts";
import type { StatusOptions } from "../verbs.ts";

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
      : { facts: {}, lines: [`Stage: ${name}, not taken yet. The first run takes it.`] };
    if (restorable) lines.push('A discarded stage can be brought back with "weir restore".');
    return {
      text: [`Workspace: ${visible(workspace)}`, ...lines].join("\n"),
      data: { ...empty, ...facts },
    };
  });
  return project.withNotices(answer);
}

async function examine(
  { store, settings }: Project,
  stage: Stage,
  { signal, drift = true }: StatusOptions,
): Promise<{ facts: Partial<Status>; lines: string[] }> {
  const found = await findPending(stage, settings, { signal });
  const { files, scan } = found;
  const { record: { isolation, name }, tree: { root: tree } } = stage;
  const [pending, jobs] = [countChanges(files), store.users()];
  const changes = `${count(pending, "change")} in ${count(files.length, "file")}`;
  const lines = [
    `Stage: ${name}, in ${visible(tree)}`,
    `Isolation: ${isolation} (${ISOLATIONS[isolation].summary})`,
    ...settings.network ? [] : ["Network: cut"],
    `Pending: ${pending === 0 ? "nothing" : changes}`,
  ];
  if (scan.skipped.length > 0) lines.push(`Cannot be applied: ${listReasons(scan.skipped)}`);
  if ((await gitWork(stage, scan.repositories)).length > 0) {
    lines.push("Git: the stage has commits or branch changes of its own");
  }
  for (const { command, job, pid } of jobs) {
    lines.push(`In use by: ${shorten(command, 100)} (${job ? `job ${job}, ` : ""}process ${pid})`);
  }

  const { drifted = [], skipped = [], problem } = drift
    ? await lookAtReal(stage, settings, signal)
    : {};
  const leftOut = [
    ...new Map([...stage.header.leftOut, ...skipped].map((left) => [left.path, left])).values(),
  ];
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
  const clean = jobs.length === 0 && !await holdsWork(stage, found);
  return { facts: { tree, isolation, pending, jobs, clean, drifted, leftOut }, lines };
}

async function lookAtReal(stage: Stage, settings: Settings, signal?: AbortSignal) {
  try {
    const { scan } = await scanReal(stage, settings, signal);
    return { drifted: driftOf(stage, scan).map(({ path }) => path), skipped: scan.skipped };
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

function stageLine(summary: StageSummary, nameWidth: number): string {
  const { name, workspace, bytes, isolation = "discarded", usedAt = "", problem } = summary;
  const facts = [isolation.padEnd(10), usedAt.slice(0, 10).padEnd(10), visible(workspace)];
  const size = formatBytes(bytes).padStart(9);
  return [name.padEnd(nameWidth), size, ...problem ? [problem] : facts].join("  ");
}

export function stages(
  { runtime, home }: Pick<CellContext, "runtime" | "home">,
): Answer<{ stages: StageSummary[] }> {
  const found = StageStore.all(runtime, home).flatMap((store): StageSummary[] => {
    const current = store.current();
    const folder = current ?? store.restorable();
    if (!folder) return [];
    const used = store.usedAt();
    const summary = {
      name: basename(store.folder),
      bytes: treeSize(runtime, store.folder, () => {}),
      usedAt: used ? new Date(used).toISOString() : undefined,
    };
    try {
      const record = readRecord(runtime, folder);
      const { workspace, isolation } = record;
      const problem = runtime.lstat(workspace) ? undefined : visible(
        `${workspace} is gone. Put it back, or take the files from ${treeOf(folder, record)} ` +
          `and remove ${store.folder}`,
      );
      return [{ ...summary, workspace, isolation: current ? isolation : undefined, problem }];
    } catch (error) {
      return [{ ...summary, workspace: "", problem: messageOf(error) }];
    }
  });
  const width = Math.max(0, ...found.map(({ name }) => name.length));
  const lines = found.map((summary) => stageLine(summary, width));
  return { text: lines.join("\n") || "There are no stages.", data: { stages: found } };
}
