/** A file as git stores it, and as a folder holds it. They differ in modes and line endings. */
import { Buffer } from "node:buffer";
import { hasModes } from "../../../core/platform.ts";
import {
  type Contents,
  type Entry,
  idOf,
  modeOf,
  readObjects,
  SUBMODULE_MODE,
} from "../git/objects.ts";
import { itemsOf } from "../git/run.ts";
import { isText } from "../review/file_change.ts";
import { type Item, itemOf, sameContent } from "../stage/item.ts";
import type { CommitHistory } from "./history.ts";

const ATTRIBUTES = ["text", "eol", "filter", "ident", "working-tree-encoding"] as const;
type Attributes = Partial<Record<typeof ATTRIBUTES[number], string>>;

const LINK_MODE = "120000";
const EXECUTABLE = 0o100;

/** The versions of the files that some commits change. A stored item's mode is 644, 755, or 0 for a link. */
export class Versions {
  readonly #history: CommitHistory;
  readonly #blobs: Map<string, Contents>;
  readonly #attributes: Map<string, Attributes>;

  private constructor(
    history: CommitHistory,
    blobs: Map<string, Contents>,
    attributes: Map<string, Attributes>,
  ) {
    this.#history = history;
    this.#blobs = blobs;
    this.#attributes = attributes;
  }

  /** Reads both sides of each change, and the real repository's attributes for its path. */
  static async read(
    history: CommitHistory,
    changes: readonly { path: string; from?: Entry; to?: Entry }[],
  ): Promise<Versions> {
    const { scratch, real } = history;
    const entries = changes.flatMap(({ from, to }) => [from ?? [], to ?? []].flat());
    const files = entries.filter((entry) => modeOf(entry) !== SUBMODULE_MODE);
    const blobs = await readObjects(scratch, files.map(idOf));

    const from = scratch.file([...new Set(changes.map(({ path }) => `${path}\0`))].join(""));
    const found = await real.git(["check-attr", "-z", "--stdin", ...ATTRIBUTES], { from });
    const attributes = new Map<string, Attributes>();
    for (let fields = itemsOf(found, "\0"), at = 0; at < fields.length; at += 3) {
      const [path, name, value] = fields.slice(at, at + 3);
      if (value !== "unspecified") attributes.set(path, { ...attributes.get(path), [name]: value });
    }
    return new Versions(history, blobs, attributes);
  }

  /** Returns what an entry holds. A submodule holds nothing. */
  item(entry: Entry | undefined): Item | undefined {
    const contents = entry && this.#blobs.get(idOf(entry));
    if (!entry || !contents) return undefined;
    const isLink = modeOf(entry) === LINK_MODE && this.#history.real.isOn("core.symlinks", true);
    if (isLink) return { ...contents, type: "link", mode: 0 };
    return { ...contents, type: "file", mode: modeOf(entry) === "100755" ? 0o755 : 0o644 };
  }

  /** Names what git would do to the file's bytes at a checkout, other than change its line endings. */
  conversion(path: string): string | undefined {
    const { filter, ident, "working-tree-encoding": encoding } = this.#attributes.get(path) ?? {};
    const has = (program: string) => this.#history.real.isOn(`filter.${filter}.${program}`);
    if (filter && ["clean", "smudge", "process"].some(has)) return `the filter ${filter}`;
    if (ident === "set") return "the attribute ident";
    return encoding && encoding !== "unset" ? "the attribute working-tree-encoding" : undefined;
  }

  /** Returns what `git add` would store for a file on disk, of which git has the version `known`. */
  stored(path: string, onDisk: Item | undefined, known: Item | undefined): Item | undefined {
    if (onDisk?.type !== "file") return onDisk?.type === "folder" ? undefined : onDisk;
    const bit = (this.#trustsModes() ? onDisk : known ?? onDisk).mode & EXECUTABLE;
    const mode = bit ? 0o755 : 0o644;
    if (this.#convertsLineEndings(path) && hasCrlf(onDisk) && !hasCrlf(known)) {
      return itemOf("file", mode, replaced(onDisk, "\r\n", "\n"));
    }
    return { type: "file", mode, size: onDisk.size, read: () => onDisk.read() };
  }

  /** Returns a stored version for the disk, with the mode and line endings of the first fitting model. */
  onDisk(path: string, stored: Item | undefined, models: (Item | undefined)[]): Item | undefined {
    if (stored?.type !== "file") return stored;
    const files = models.filter((model): model is Item => model?.type === "file");
    const fits = ({ mode }: Item) => !this.#trustsModes() || !((mode ^ stored.mode) & EXECUTABLE);
    const mode = files.find(fits)?.mode ?? stored.mode;
    const twin = this.#convertsLineEndings(path)
      ? files.find((file) => sameContent(this.stored(path, file, stored)!, stored))
      : undefined;
    const needsCrlf = !twin && this.#convertsLineEndings(path) && hasCrlf(files[0]) &&
      isText(stored) && !hasCrlf(stored);
    if (needsCrlf) return itemOf("file", mode, replaced(stored, "\n", "\r\n"));
    const source = twin ?? stored;
    return { type: "file", mode, size: source.size, read: () => source.read() };
  }

  #trustsModes(): boolean {
    const { real } = this.#history;
    return hasModes(real.runtime.os) && real.isOn("core.filemode", true);
  }

  #convertsLineEndings(path: string): boolean {
    const { text, eol } = this.#attributes.get(path) ?? {};
    return text !== "unset" && (!!text || !!eol || this.#history.real.isOn("core.autocrlf"));
  }
}

function hasCrlf(item: Item | undefined): boolean {
  return isText(item) && Buffer.from(item.read()).includes("\r\n");
}

function replaced(item: Item, from: string, to: string): Uint8Array {
  return Buffer.from(Buffer.from(item.read()).toString("latin1").replaceAll(from, to), "latin1");
}
