/** Where the stage's repository last agreed with the real one: `git.json` in the stage's folder. */
import * as v from "valibot";
import { readText, replaceDurably } from "../../../core/files.ts";
import { dirname, join } from "../../../core/std/path.ts";
import { isWithin } from "../stage/paths.ts";
import { readStored } from "../stage/record.ts";
import type { Stage } from "../stage/stage.ts";
import type { GitFolders } from "./locate.ts";
import { type Head, lastCommit, localRefs, readHead } from "./refs.ts";

/** The real HEAD at that time. What the stage has on top of it are its own commits. */
export interface Origin extends Head {
  /** The stage's refs that are no work of its own, as `name value`. */
  refs: string[];
  /** What `lastCommit` returned. */
  lastCommit?: string;
  /** Written before a landing: once the real HEAD has `as`, the stage's commits up to `tip` have landed. */
  landing?: { tip: string; as: string };
}

const FILE = "git.json";
const id = v.pipe(v.string(), v.hexadecimal());
const shape = v.object({
  ref: v.optional(v.string()),
  commit: v.optional(id),
  refs: v.array(v.string()),
  lastCommit: v.optional(v.string()),
  landing: v.optional(v.object({ tip: id, as: id })),
});

/** Undefined for a stage with no repository at its top, and for one of format 1. */
export function readOrigin({ runtime, folder }: Stage): Origin | undefined {
  return readStored(folder, FILE, (path) => {
    const text = readText(runtime, path);
    return text === undefined ? undefined : v.parse(shape, JSON.parse(text));
  });
}

export function writeOrigin({ runtime, folder }: Stage, origin: Origin): Promise<void> {
  return replaceDurably(runtime, join(folder, FILE), JSON.stringify(origin));
}

/**
 * Records a fresh copy of the real repository. If the stage had been on a branch of its own, whose
 * commits have landed, it stays on that branch.
 */
export async function recordCopy(stage: Stage, git: GitFolders, wasOn?: string): Promise<void> {
  const { runtime } = stage;
  const head = readHead(runtime, git);
  const names = localRefs(runtime, git).map((ref) => ref.split(" ")[0]);
  const isOwn = wasOn && wasOn !== (readOrigin(stage) ?? { ref: wasOn }).ref &&
    wasOn !== head?.ref &&
    !names.some((name) => isWithin(wasOn, name) || isWithin(name, wasOn));
  if (isOwn && head?.commit) {
    runtime.makeFolder(dirname(join(git.own, wasOn)), { recursive: true });
    await replaceDurably(runtime, join(git.own, wasOn), `${head.commit}\n`);
    await replaceDurably(runtime, join(git.own, "HEAD"), `ref: ${wasOn}\n`);
  }
  await writeOrigin(stage, {
    ...head,
    refs: localRefs(runtime, git),
    lastCommit: lastCommit(runtime, git),
  });
}
