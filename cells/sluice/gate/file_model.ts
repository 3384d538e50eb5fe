import { followLinks } from "../../../core/links.ts";
import type { Where } from "./finding.ts";
import { ANY, couldMatch, hasPlaceholder, startsUnknown, TEMP } from "./placeholders.ts";
import { absolute, baseName, isWithin, mayOverlap, normalize, parentOf } from "./paths.ts";

/** No system opens a longer path. */
export const MAX_PATH = 4096;
const STREAM =
  /^\/(?:dev\/(?:null|zero|full|u?random|std(?:in|out|err)|tty|fd\/.*)|proc\/self\/fd\/.*)$/;

/** Whether `path` is a device that stores nothing, such as `/dev/null`. */
export const isStream = (path: string): boolean => STREAM.test(path);

/** The gate's model of the file system: what may be written, and where links lead. */
export class FileModel {
  /** The target of each link that the line has made, by the link's path. */
  readonly #links = new Map<string, string>();
  /** The links on disk that the line has removed. */
  readonly #removedLinks = new Set<string>();
  readonly #where: Where;
  readonly #charge: (steps: number) => void;
  readonly #resolved = new Map<string, string>();
  readonly #roots = new Map<string, string[]>();

  constructor(where: Where, charge: (steps: number) => void) {
    this.#where = where;
    this.#charge = charge;
  }

  /** Resolves the links in the absolute `path`. With `entry`, its last name is not followed. */
  resolve(path: string, entry = false): string {
    if (startsUnknown(path) || path.length > MAX_PATH) return ANY;
    if (entry && !/\/\.{0,2}$/.test(path)) {
      const slash = path.lastIndexOf("/");
      return normalize(this.resolve(path.slice(0, slash) || "/") + path.slice(slash));
    }
    if (this.#links.size === 0 && this.#removedLinks.size === 0) {
      if (!this.#where.realPath) return normalize(path);
      if (!hasPlaceholder(path)) return this.#real(path);
    }
    let isUnknown = false;
    const resolved = followLinks("/", path, (step) => {
      this.#charge(0.25);
      const target = this.#linkAt(step) ?? this.#linkOnDisk(step);
      isUnknown ||= target !== undefined && startsUnknown(target);
      return isUnknown ? undefined : target;
    }, "/");
    return isUnknown ? ANY : resolved ?? ANY;
  }

  get mayHaveLinks(): boolean {
    return this.#links.size > 0 || this.#where.realPath !== undefined;
  }

  /** Returns the target of the link at the resolved path `entry`, if there is a link. */
  targetOf(entry: string): string | undefined {
    return this.#links.get(entry) ?? this.#linkOnDisk(entry);
  }

  /** Records that the line makes a link at the resolved path `entry`. */
  link(entry: string, target: string): void {
    this.#links.set(entry, target);
  }

  /** Records that the line removes the resolved path `entry`. */
  unlink(entry: string): void {
    this.#links.delete(entry);
    if (this.targetOf(entry) !== undefined) this.#removedLinks.add(entry);
  }

  /** Whether the resolved `path` is in the workspace. */
  inWorkspace(path: string): boolean {
    return this.#contains(this.#where.workspace, path);
  }

  /** Whether the resolved `path` may be written without a hold. */
  isWritable(path: string): boolean {
    return this.inWorkspace(path) || path.includes(TEMP) ||
      this.#where.allowPaths.some((folder) => this.#contains(folder, path));
  }

  /** Whether the resolved `path` could be protected. With `tree`, anything below it counts too. */
  isProtected(path: string, tree = false): boolean {
    if (!this.#where.protect?.length || startsUnknown(path)) return false;
    if (this.inWorkspace(path) || path.includes(TEMP)) return false;
    return this.#where.protect.some((folder) =>
      this.#rootsOf(folder).some((root) => mayOverlap(this.#fold(path), this.#fold(root), tree))
    );
  }

  #contains(folder: string, path: string): boolean {
    return this.#rootsOf(folder).some((root) => isWithin(this.#fold(path), this.#fold(root)));
  }

  /** Returns `path` in lower case on a system that ignores the case of names. */
  #fold(path: string): string {
    const { os = "linux" } = this.#where;
    return os === "linux" ? path : path.toLowerCase();
  }

  /** Returns where the link on disk at `path` leads, unless the line has removed it. */
  #linkOnDisk(path: string): string | undefined {
    this.#charge(this.#removedLinks.size / 16);
    if (hasPlaceholder(path)) return undefined;
    if ([...this.#removedLinks].some((entry) => isWithin(path, entry))) return undefined;
    const real = this.#real(path);
    return real === path ? undefined : real;
  }

  #linkAt(path: string): string | undefined {
    if (!hasPlaceholder(path)) return this.#links.get(path);
    this.#charge(this.#links.size);
    const [folder, name] = [parentOf(path), baseName(path)];
    for (const [link, target] of this.#links) {
      if (parentOf(link) === folder && couldMatch(name, baseName(link))) return target;
    }
  }

  #real(path: string): string {
    const { realPath } = this.#where;
    if (!realPath) return path;
    let real = this.#resolved.get(path);
    if (real !== undefined) return real;
    this.#charge(1);
    try {
      real = normalize(absolute("/", realPath(path)));
    } catch {
      // The links form a loop, or a folder cannot be read, so the target is unknown.
      real = ANY;
    }
    this.#resolved.set(path, real);
    return real;
  }

  /**
   * Returns a configured folder both as given and with its links resolved. They differ on macOS,
   * where `/tmp` is a link.
   */
  #rootsOf(folder: string): string[] {
    let roots = this.#roots.get(folder);
    if (!roots) {
      const { home, workspace } = this.#where;
      const given = normalize(absolute(workspace, folder.replace(/^~(?=\/|$)/, () => home)));
      roots = folder === "" ? [] : [given, this.#real(given)].filter((root) => root !== ANY);
      this.#roots.set(folder, roots);
    }
    return roots;
  }
}
