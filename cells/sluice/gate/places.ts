import type { Where } from "./finding.ts";
import { ANY, couldBe, isMarked, isUnknown, TEMP } from "./marks.ts";
import { absolute, collapse, isWithin, lastName, mayReach, parentOf } from "./paths.ts";

const MAX_LINK_HOPS = 40;
/** No system opens a longer path. */
export const MAX_PATH = 4096;
const STREAM =
  /^\/(?:dev\/(?:null|zero|full|u?random|std(?:in|out|err)|tty|fd\/.*)|proc\/self\/fd\/.*)$/;

/** Whether `path` is a device that keeps nothing. */
export const isStream = (path: string): boolean => STREAM.test(path);

/** The file system as far as the gate knows it: what may be written, and where links lead. */
export class Places {
  /** The links that the line has made, by where they are. */
  readonly #links = new Map<string, string>();
  /** The links on disk that the line has removed. */
  readonly #gone = new Set<string>();
  readonly #where: Where;
  readonly #spend: (steps: number) => void;
  readonly #resolved = new Map<string, string>();
  readonly #roots = new Map<string, string[]>();

  constructor(where: Where, spend: (steps: number) => void) {
    this.#where = where;
    this.#spend = spend;
  }

  /** Where the absolute `path` leads. With `entry`, a link in the last place is not followed. */
  resolve(path: string, entry = false): string {
    if (isUnknown(path) || path.length > MAX_PATH) return ANY;
    if (entry && !/\/\.{0,2}$/.test(path)) {
      const slash = path.lastIndexOf("/");
      return collapse(this.resolve(path.slice(0, slash) || "/") + path.slice(slash));
    }
    if (this.#links.size === 0 && this.#gone.size === 0) {
      if (!this.#where.realPath) return collapse(path);
      if (!isMarked(path)) return this.#real(path);
    }
    const pending = path.split("/").reverse();
    let done = "/";
    for (let hops = 0; pending.length > 0;) {
      this.#spend(0.25);
      const name = pending.pop()!;
      if (name === "" || name === ".") continue;
      const next = collapse(`${done}/${name}`);
      const target = name === ".." ? undefined : this.#linkAt(next);
      if (target === undefined) done = this.#isOnDisk(next) ? this.#real(next) : next;
      else if (isUnknown(target) || ++hops > MAX_LINK_HOPS) return ANY;
      else {
        if (target[0] === "/") done = "/";
        pending.push(...target.split("/").reverse());
      }
    }
    return done;
  }

  get mayHaveLinks(): boolean {
    return this.#links.size > 0 || this.#where.realPath !== undefined;
  }

  /** Where the link at the resolved `entry` leads, if there is one. */
  targetOf(entry: string): string | undefined {
    const real = this.#isOnDisk(entry) ? this.#real(entry) : entry;
    return this.#links.get(entry) ?? (real === entry ? undefined : real);
  }

  /** Notes that the line makes a link at the resolved `entry`. */
  link(entry: string, target: string): void {
    this.#links.set(entry, target);
  }

  /** Notes that the line removes the resolved `entry`. */
  unlink(entry: string): void {
    this.#links.delete(entry);
    if (this.targetOf(entry) !== undefined) this.#gone.add(entry);
  }

  /** Whether the resolved `path` is in the workspace. */
  inWorkspace(path: string): boolean {
    return this.#contains(this.#where.workspace, path);
  }

  /** Whether the resolved `path` may be written without a hold. */
  isWritable(path: string): boolean {
    const { allowPaths, ownFolders = [], home } = this.#where;
    if (this.inWorkspace(path) || path.includes(TEMP)) return true;
    if (allowPaths.some((folder) => this.#contains(folder, path))) return true;
    return ownFolders.some((folder) =>
      this.#contains(folder, path) && !(this.#contains(folder, home) && this.#contains(home, path))
    );
  }

  /** Whether the resolved `path`, or with `tree` anything below it, could be protected. */
  isProtected(path: string, tree = false): boolean {
    if (!this.#where.protect?.length || isUnknown(path)) return false;
    if (this.inWorkspace(path) || path.includes(TEMP)) return false;
    return this.#where.protect.some((folder) =>
      this.#spellings(folder).some((root) => mayReach(path, root, tree))
    );
  }

  #contains(folder: string, path: string): boolean {
    return this.#spellings(folder).some((root) => isWithin(path, root));
  }

  #isOnDisk(path: string): boolean {
    this.#spend(this.#gone.size / 16);
    return !isMarked(path) && ![...this.#gone].some((entry) => isWithin(path, entry));
  }

  #linkAt(path: string): string | undefined {
    if (!isMarked(path)) return this.#links.get(path);
    this.#spend(this.#links.size);
    const [folder, name] = [parentOf(path), lastName(path)];
    for (const [link, target] of this.#links) {
      if (parentOf(link) === folder && couldBe(name, lastName(link))) return target;
    }
  }

  #real(path: string): string {
    const { realPath } = this.#where;
    if (!realPath) return path;
    let real = this.#resolved.get(path);
    if (real !== undefined) return real;
    this.#spend(1);
    try {
      real = collapse(absolute("/", realPath(path)));
    } catch {
      // A loop of links, or a folder that may not be read: the target cannot be worked out.
      real = ANY;
    }
    this.#resolved.set(path, real);
    return real;
  }

  /** A configured folder as given and as resolved, since `/tmp` itself is a link on macOS. */
  #spellings(folder: string): string[] {
    let roots = this.#roots.get(folder);
    if (!roots) {
      const { home, workspace } = this.#where;
      const given = collapse(absolute(workspace, folder.replace(/^~(?=\/|$)/, () => home)));
      roots = folder === "" ? [] : [given, this.#real(given)].filter((root) => root !== ANY);
      this.#roots.set(folder, roots);
    }
    return roots;
  }
}
