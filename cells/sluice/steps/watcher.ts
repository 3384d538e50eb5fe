import { createFile, makePrivateFolder } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { dirname, join } from "../../../core/std/path.ts";
import { randomName } from "../../../core/text.ts";
import { within } from "../../../core/wait.ts";

/** After this many events a scan is quicker than waiting for the rest, and the system may have dropped some. */
const BURST = 256;
const PATIENCE_MS = 250;

/**
 * Collects the paths that change in the staged tree, so that a step need not scan it. It is only a
 * hint: whenever it may have missed something, it stops, and the caller scans.
 */
export class Watcher {
  /** The folders that it watches. */
  readonly folders: ReadonlySet<string>;
  #runtime: Runtime;
  #markerFolder: string;
  #changed = new Set<string>();
  #events = 0;
  #waiting?: { marker: string; wake(): void };
  #stop?: () => void;

  /** `markerFolder` is one of Weir's own. */
  constructor(runtime: Runtime, folders: ReadonlySet<string>, markerFolder: string) {
    this.folders = folders;
    this.#runtime = runtime;
    this.#markerFolder = markerFolder;
  }

  /** Starts to watch the folders below `root`. Returns false if the system cannot. */
  async start(root: string): Promise<boolean> {
    const paths = Array.from(this.folders, (folder) => folder === "" ? root : `${root}/${folder}`);
    const onChange = (path: string | undefined) => {
      if (path !== undefined && dirname(path) === this.#markerFolder) {
        if (path === this.#waiting?.marker) this.#waiting.wake();
      } else if (!path?.startsWith(`${root}/`) || ++this.#events > BURST) this.stop();
      else this.#changed.add(path.slice(root.length + 1));
    };
    try {
      makePrivateFolder(this.#runtime, this.#markerFolder);
      this.#stop = await this.#runtime.watchFolders?.([this.#markerFolder, ...paths], onChange);
    } catch {
      // The user's limit on watches may be used up.
    }
    return this.isRunning;
  }

  get isRunning(): boolean {
    return this.#stop !== undefined;
  }

  /** Returns the paths that have changed since the last call, or undefined if it cannot tell. */
  async takeChanges(): Promise<string[] | undefined> {
    if (!this.isRunning) return undefined;
    // Events come in order, so once this file's event is here, all earlier ones are.
    const marker = join(this.#markerFolder, randomName());
    const arrived = new Promise<true>((resolve) =>
      this.#waiting = { marker, wake: () => resolve(true) }
    );
    createFile(this.#runtime, marker, "");
    this.#runtime.remove(marker);
    if (!await within(arrived, PATIENCE_MS)) this.stop();
    const changed = [...this.#changed];
    this.#changed.clear();
    this.#events = 0;
    return this.isRunning ? changed : undefined;
  }

  stop(): void {
    this.#stop?.();
    this.#stop = undefined;
    this.#waiting?.wake();
  }
}
