/**
 * A large ignored folder is not copied. Commands see the real one through an overlay, and its
 * folder in the staged tree is the upper layer: it holds only what was written there.
 */
import { createFile, makePrivateFolder, namesIn, removeTree } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { dirname, join } from "../../../core/std/path.ts";
import type { Ground, Overlay } from "../isolation/overlay.ts";
import { isWithin } from "../stage/paths.ts";
import { type OverlaidFolder, type StageRecord, treeOf } from "../stage/record.ts";
import { isWhiteout } from "../stage/tree.ts";

/** The overlaid folders of one stage. */
export class Overlaid {
  readonly ground: Ground;
  readonly #record: StageRecord;
  readonly #tree: string;

  constructor(runtime: Runtime, folder: string, record: StageRecord) {
    this.ground = { runtime, folder, covered: [] };
    this.#record = record;
    this.#tree = treeOf(folder, record);
  }

  get all(): readonly OverlaidFolder[] {
    return this.#record.overlays ?? [];
  }

  /** The folders that commands see through an overlay. */
  attached(): OverlaidFolder[] {
    const { runtime } = this.ground;
    return this.all.filter(({ path }) => {
      const { upper } = this.overlayOf(path);
      const isThere = runtime.lstat(upper)?.type === "folder" && runtime.realPath(upper) === upper;
      return isThere && !this.isDetached(path);
    });
  }

  /** Returns the attached folder that a path of the workspace is in. */
  holding(path: string): OverlaidFolder | undefined {
    return this.attached().find((folder) => isWithin(path, folder.path));
  }

  overlayOf(path: string): Overlay {
    return { path: join(this.#record.workspace, path), upper: join(this.#tree, path) };
  }

  /** Whether the stage has removed the folder. Whatever is there now is all its own. */
  isDetached(path: string): boolean {
    return this.ground.runtime.lstat(this.noteOf(path, "detached")) !== undefined;
  }

  /** Leaves an ordinary empty folder. Unlike a mount point, a command can remove that. */
  detach(path: string): void {
    const { runtime } = this.ground;
    const { upper } = this.overlayOf(path);
    const note = this.noteOf(path, "detached");
    makePrivateFolder(runtime, dirname(note));
    if (!runtime.lstat(note)) createFile(runtime, note, "");
    for (const name of namesIn(runtime, upper)) removeTree(runtime, join(upper, name));
  }

  /** Whether commands have removed all that the real folder holds, and added nothing. */
  isEmptied(path: string): boolean {
    const { runtime } = this.ground;
    const { path: real, upper } = this.overlayOf(path);
    const names = new Set(namesIn(runtime, upper));
    if (names.size === 0) return false;
    return [...names].every((name) => isWhiteout(runtime.lstat(join(upper, name)))) &&
      namesIn(runtime, real).every((name) => names.has(name));
  }

  /** The path of a small file that records one fact about a folder. */
  noteOf(path: string, fact: "detached" | "built"): string {
    return join(this.ground.folder, "overlaid", path, `.weir-${fact}`);
  }
}
