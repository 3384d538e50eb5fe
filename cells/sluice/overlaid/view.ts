/** Reads an overlaid folder as commands see it, from outside the sandbox. */
import { WeirError } from "../../../core/errors.ts";
import { createFile, namesIn } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { quoted, randomName } from "../../../core/text.ts";
import { complaintOf } from "../isolation/script.ts";
import { runInOverlay } from "../isolation/sandbox.ts";
import { ancestorsOf, childOf, isWithin, parentOf } from "../stage/paths.ts";
import { isWhiteout } from "../stage/tree.ts";
import type { Overlaid } from "./folders.ts";

/** Prints 1 for each path that is there, and 0 for each that is not. */
const PROBE = 'for path; do [ -e "./$path" ] || [ -L "./$path" ] && printf 1 || printf 0; done';
const PROBES_AT_ONCE = 500;
const PUT = 'mkdir -p -- "./$2" && mv -fT -- "$1" "./$3"';

/** Paths are below the workspace, and have no links in them. */
export class View {
  readonly root: string;
  readonly #overlaid: Overlaid;
  readonly #runtime: Runtime;
  /** The staged folders that have replaced the real ones, and show nothing of them. */
  readonly #opaque = new Set<string>();

  private constructor(overlaid: Overlaid, root: string) {
    this.root = root;
    this.#overlaid = overlaid;
    this.#runtime = overlaid.ground.runtime;
  }

  static async of(overlaid: Overlaid, root: string): Promise<View> {
    const view = new View(overlaid, root);
    if (overlaid.isDetached(root)) view.#opaque.add(root);
    else await view.#findOpaque();
    return view;
  }

  /** Whether the real folder's entries show through at this folder. */
  showsReal(folder: string): boolean {
    return [...ancestorsOf(folder), folder].filter((path) => isWithin(path, this.root))
      .every((path) => {
        const staged = this.#runtime.lstat(this.#overlaid.overlayOf(path).upper);
        return !this.#opaque.has(path) && (staged?.type ?? "folder") === "folder";
      });
  }

  /** Returns the file on disk that commands find at a path, if there is one. */
  locate(path: string): string | undefined {
    const { path: real, upper } = this.#overlaid.overlayOf(path);
    const staged = this.#runtime.lstat(upper);
    if (staged) return isWhiteout(staged) ? undefined : upper;
    return this.showsReal(parentOf(path)) && this.#runtime.lstat(real) ? real : undefined;
  }

  list(folder: string): string[] {
    const { path: real, upper } = this.#overlaid.overlayOf(folder);
    const staged = namesIn(this.#runtime, upper);
    const names = new Set([
      ...staged,
      ...this.showsReal(folder) ? namesIn(this.#runtime, real) : [],
    ]);
    for (const name of staged) {
      if (isWhiteout(this.#runtime.lstat(join(upper, name)))) names.delete(name);
    }
    return [...names];
  }

  /** Writes through the overlay, so that a running command sees the file and is told of it. */
  async write(path: string, bytes: Uint8Array, mode: number): Promise<void> {
    const draft = join(this.#overlaid.ground.folder, `draft-${randomName()}`);
    const inside = path.slice(this.root.length + 1);
    try {
      createFile(this.#runtime, draft, bytes, mode);
      const { code, stderr } = await this.#run(PUT, [draft, parentOf(inside), inside]);
      if (code === 0) return;
      throw new WeirError("failed", `Cannot write ${quoted(path)}: ${complaintOf(stderr)}.`);
    } finally {
      this.#runtime.remove(draft);
    }
  }

  /**
   * Linux marks an opaque folder with an extended attribute, which neither runtime can read. So the
   * overlay is asked whether it shows one real entry of each folder that is in both layers.
   */
  async #findOpaque(): Promise<void> {
    const runtime = this.#runtime;
    const probes: string[] = [];
    const folders = [this.root];
    for (const folder of folders) {
      const { path: real, upper } = this.#overlaid.overlayOf(folder);
      if (runtime.lstat(real)?.type !== "folder") {
        this.#opaque.add(folder);
        continue;
      }
      const staged = new Set(namesIn(runtime, upper));
      for (const name of staged) {
        if (runtime.lstat(join(upper, name))?.type === "folder") {
          folders.push(childOf(folder, name));
        }
      }
      const onlyReal = namesIn(runtime, real).find((name) => !staged.has(name));
      if (onlyReal !== undefined && folder !== this.root) probes.push(childOf(folder, onlyReal));
    }
    while (probes.length > 0) {
      const batch = probes.splice(0, PROBES_AT_ONCE);
      const inside = batch.map((path) => path.slice(this.root.length + 1));
      const { stdout } = await this.#run(PROBE, inside);
      batch.filter((_, index) => stdout[index] === "0")
        .forEach((path) => this.#opaque.add(parentOf(path)));
    }
  }

  #run(script: string, args: string[]) {
    const overlaid = this.#overlaid;
    return runInOverlay(overlaid.ground, overlaid.overlayOf(this.root), script, args);
  }
}
