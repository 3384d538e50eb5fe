/** What a reader should know before approving a change. Each warning is one entry of `CHECKS`. */
import { lineStarts } from "../../../core/diff/mod.ts";
import { reservedOnWindows } from "../../../core/platform.ts";
import { listFirst } from "../../../core/text.ts";
import { checkUpdates } from "../apply/check.ts";
import { mergeablePaths, withMerges } from "../apply/merge.ts";
import { updatesFor } from "../apply/updates.ts";
import { branchNotes } from "../git/notes.ts";
import { listReasons } from "../listing.ts";
import { type Problem, unreadable } from "../stage/problem.ts";
import { chunksOf, holdsText } from "../stage/chunks.ts";
import { NO_BYTES } from "../stage/item.ts";
import type { Stage } from "../stage/stage.ts";
import { type FileChange, filesWith, type Part, pathsOf } from "./file_change.ts";
import type { Pending } from "./pending.ts";

interface Check {
  text: string;
  /** Returns the parts of a file that the warning is about. */
  find(file: FileChange, stage: Stage): Part[];
}

export const HOST_SETTINGS =
  /(^|\/)(\.(claude|codex|gemini|opencode|pi|cursor|agents)(\/|$)|(\.mcp\.json|(opencode|tui)\.jsonc?|\.vscode\/mcp\.json)$)/i;

const CHECKS: Check[] = [
  {
    text: "This holds the stage's own path, which will be wrong in the real folder.",
    find: partsWithStagePath,
  },
  {
    text:
      "The real folder has a file here that was left out of the stage. It will not be overwritten.",
    find: ({ path, before, parts }, { coverage }) =>
      !before && coverage.whyLeftOut(path)?.path === path ? [parts[0]] : [],
  },
  {
    text: "The real file has other names (hard links), and they will keep the old content.",
    find({ path, from, digests, after, parts }, { real }) {
      const item = after && digests[0] !== digests[1] ? real.item(from ?? path) : undefined;
      return item?.type === "file" && (item.stat.links ?? 1) > 1 ? [parts[0]] : [];
    },
  },
  {
    text: "An agent reads these settings when it starts. They can run commands outside any stage.",
    find: (file) => pathsOf(file).some((path) => HOST_SETTINGS.test(path)) ? [file.parts[0]] : [],
  },
  {
    text:
      "Windows reserves this name for a device, so most programs there cannot open or delete it. " +
      'To drop output in bash, write "2>/dev/null", not "2>nul".',
    find: (file) => withReservedName(file, "device"),
  },
  {
    text:
      "Windows drops a dot or space at the end of a name, so most programs there cannot open or delete it.",
    find: (file) => withReservedName(file, "ending"),
  },
];

/** Only a new path is warned of, because the project has lived with its old ones. */
function withReservedName({ path, from, before, parts }: FileChange, why: string): Part[] {
  const isNew = !before || from !== undefined;
  return isNew && path.split("/").some((name) => reservedOnWindows(name) === why) ? [parts[0]] : [];
}

export function partsWithStagePath({ after, parts }: FileChange, { folder }: Stage): Part[] {
  if (!after || !holdsText(chunksOf(after), folder)) return [];
  const bytes = parts.some(({ hunk }) => hunk) ? after.read() : NO_BYTES;
  const starts = lineStarts(bytes);
  return parts.filter(({ kind, hunk }) => {
    if (!hunk) return kind !== "rename" && kind !== "mode";
    const lines = bytes.subarray(starts[hunk.newStart], starts[hunk.newStart + hunk.newLines]);
    return holdsText([lines], folder);
  });
}

/** Files with their warnings and conflicts, and notes that sum up the conflicts. */
export interface Assessment {
  files: FileChange[];
  notes: string[];
}

/** Assesses the files that have one of these changes. The conflicts come from a dry run of applying them. */
export function assess(
  stage: Stage,
  pending: Pending,
  numbers: ReadonlySet<number>,
  { merge = false } = {},
): Assessment {
  const planned = updatesFor(pending, numbers, "apply");
  const merged = merge ? withMerges(stage, planned) : undefined;
  const { conflicts } = checkUpdates(stage, "apply", merged?.updates ?? planned);
  const reasons = new Map(conflicts.map(({ path, reason }) => [path, reason]));
  const mergeable = new Set(merge ? [] : mergeablePaths(stage, planned, conflicts));
  const files = filesWith(pending.files, numbers).map((file) => ({
    ...file,
    parts: withWarnings(stage, file),
    conflict: pathsOf(file).map((path) => reasons.get(path)).find(Boolean),
    mergeable: mergeable.has(file.path) || undefined,
  }));

  const notes = branchNotes(stage);
  if (merged?.paths.length) {
    notes.push(`These will be merged with the real folder's edits: ${listFirst(merged.paths)}.`);
  }
  const needSync = conflicts.filter((conflict) => syncWouldHelp(stage, conflict));
  if (needSync.length > 0) {
    const paths = listFirst(needSync.map(({ path }) => path));
    notes.push(
      `The real folder has changed these too, so they will not land before a sync: ${paths}.`,
    );
  }
  if (mergeable.size > 0) {
    notes.push(
      `Or apply with a merge: the two sides edited different lines of ${
        listFirst([...mergeable])
      }.`,
    );
  }
  const others = conflicts.filter((conflict) => !syncWouldHelp(stage, conflict));
  if (others.length > 0) notes.push(`These will not land: ${listReasons(others)}.`);
  return { files, notes };
}

export function syncWouldHelp({ coverage }: Stage, { path, code }: Problem): boolean {
  return code === "changed" && !coverage.whyLeftOut(path);
}

function withWarnings(stage: Stage, file: FileChange): Part[] {
  const warnings = new Map<Part, string>();
  for (const { text, find } of CHECKS) {
    try {
      for (const part of find(file, stage)) {
        warnings.set(part, warnings.has(part) ? `${warnings.get(part)} ${text}` : text);
      }
    } catch (error) {
      // The dry run reports a file that cannot be read.
      unreadable(file.path, error);
    }
  }
  return file.parts.map((part) =>
    warnings.has(part) ? { ...part, warning: warnings.get(part) } : part
  );
}
