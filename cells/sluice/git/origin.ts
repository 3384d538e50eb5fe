/** Where the stage's repository last agreed with the real one: `git.json` in the stage's folder. */
import * as v from "valibot";
import { readText, replaceDurably } from "../../../core/files.ts";
import { join } from "../../../core/std/path.ts";
import { readStored } from "../stage/record.ts";
import type { Stage } from "../stage/stage.ts";
import type { Head } from "./refs.ts";

/** The real HEAD at that time. What the stage has on top of it are its own commits. */
export interface Origin extends Head {
  /** The stage's refs that are no work of its own, as `name value`. */
  refs: string[];
}

const FILE = "git.json";
const shape = v.object({
  ref: v.optional(v.string()),
  commit: v.optional(v.pipe(v.string(), v.hexadecimal())),
  refs: v.array(v.string()),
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
