import {
  makePrivateFolder,
  readText,
  removeTree,
  replaceDurably,
  retryWhileOpen,
} from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { dirname, join } from "../../../core/std/path.ts";
import { encode, randomName } from "../../../core/text.ts";
import type { RefMove } from "../git/ref_move.ts";
import type { Revival } from "../review/numbering.ts";
import { checksumOf } from "../stage/checksum.ts";
import { chunksOf } from "../stage/chunks.ts";
import type { Opening } from "../stage/coverage.ts";
import type { Item } from "../stage/item.ts";
import { Pack, type Packed, StoredItem } from "../stage/pack.ts";
import { FORMAT, parseVersioned, readStored } from "../stage/record.ts";
import { JOURNAL_FILE } from "../stage/store.ts";
import type { Update, Verb } from "./updates.ts";

/** An update that has been checked, and may be made. */
export interface Planned extends Update {
  /** The path was in the new state already, so there is nothing to write, and nothing to undo. */
  held?: boolean;
  /** The temporary file that its content is written to first. */
  draft?: string;
  /** The second name that the old file has while it is replaced. */
  backup?: string;
}

/** What finishing a journal or taking it back needs, besides its updates. */
export interface JournalNotes {
  /** The numbers that the changes had. */
  numbers?: Revival;
  /** The ignored paths that were opened for them. */
  opened?: [string, Opening][];
  /** For a landing or its undo, what git does before any file is touched. */
  git?: RefMove;
  /** For a rewind, the label of its step. */
  label?: string;
}

/** `steps.json`, without its checksum. */
interface Stored {
  format: number;
  id: string;
  verb: Verb;
  updates: Planned[];
  notes: JournalNotes;
}

/**
 * A list of updates with their old and new contents. It is written before any is made, so that the
 * next start can finish them. After an apply or a discard it is kept, for `undo` or `restore`.
 */
export class Journal implements Disposable {
  readonly id: string;
  readonly verb: Verb;
  /** Their contents are read from the journal. */
  readonly updates: Planned[];
  readonly notes: JournalNotes;
  #runtime: Runtime;
  #folder: string;
  #pack: Pack;

  private constructor(runtime: Runtime, folder: string, pack: Pack, stored: Stored) {
    this.#runtime = runtime;
    this.#folder = folder;
    this.#pack = pack;
    this.id = stored.id;
    this.verb = stored.verb;
    this.updates = stored.updates;
    this.notes = stored.notes;
  }

  /** Returns when the journal in a folder was begun, in milliseconds. */
  static timeOf(runtime: Runtime, folder: string): number | undefined {
    return runtime.lstat(join(folder, JOURNAL_FILE)) && runtime.lstat(packPath(folder))?.mtime;
  }

  static async write(
    runtime: Runtime,
    folder: string,
    verb: Verb,
    planned: readonly Planned[],
    notes: JournalNotes = {},
  ): Promise<Journal> {
    makePrivateFolder(runtime, folder);
    const pack = new Pack(runtime, packPath(folder));
    try {
      const added = new Map<Item, Item>();
      const updates = planned.map((update) =>
        mapItems(update, (item) => added.get(item) ?? added.set(item, pack.add(item)).get(item)!)
      );
      await Promise.all([pack.sync(), runtime.syncFolder(dirname(folder))]);
      const stored = { format: FORMAT, id: randomName(), verb, updates, notes };
      const journal = new Journal(runtime, folder, pack, stored);
      await journal.rewrite();
      return journal;
    } catch (error) {
      pack[Symbol.dispose]();
      removeTree(runtime, folder);
      throw error;
    }
  }

  /**
   * Returns undefined if there is none. A journal that was never completely written is removed,
   * because none of its updates was made. Throws if any byte of it is damaged.
   */
  static read(runtime: Runtime, folder: string): Journal | undefined {
    if (!runtime.lstat(folder)) return undefined;
    const text = readText(runtime, join(folder, JOURNAL_FILE));
    if (text === undefined) return void removeTree(runtime, folder);
    const pack = new Pack(runtime, packPath(folder), { readOnly: true });
    try {
      return readStored(folder, JOURNAL_FILE, () => {
        const parsed = parseVersioned<Stored & { checksum: number }>(text, folder);
        const stored = parsed.format === 1
          ? fromFormat1(runtime, folder, pack, parsed)
          : checked(parsed);
        const load = (packed: Item) => {
          const item = new StoredItem(pack, packed as Item & Packed);
          for (const _ of chunksOf(item)); // Reading checks it.
          return item;
        };
        const updates = stored.updates.map((update) => mapItems(update, load));
        return new Journal(runtime, folder, pack, { ...stored, updates });
      });
    } catch (error) {
      pack[Symbol.dispose]();
      throw error;
    }
  }

  /** Removes a journal. Its list goes first, so that a crash leaves one that counts as never written. */
  static erase(runtime: Runtime, folder: string): void {
    runtime.remove(join(folder, JOURNAL_FILE));
    removeTree(runtime, folder);
  }

  /** Stores the list again, in the current format, with these changes. */
  async rewrite(changes: Partial<Pick<Stored, "updates" | "notes">> = {}): Promise<void> {
    const { id, verb, updates, notes } = this;
    const body = JSON.stringify({ format: FORMAT, id, verb, updates, notes, ...changes });
    const text = `{"checksum":${checksumOf(encode(body))},${body.slice(1)}`;
    await replaceDurably(this.#runtime, join(this.#folder, JOURNAL_FILE), text);
  }

  /** Keeps only these updates, in `folder`, in place of what was there. */
  async keep(updates: Planned[], folder: string): Promise<void> {
    const runtime = this.#runtime;
    this[Symbol.dispose]();
    if (updates.length < this.updates.length) {
      const kept = new Set(updates);
      await this.rewrite({ updates: this.updates.filter((update) => kept.has(update)) });
    }
    if (folder === this.#folder) return;
    Journal.erase(runtime, folder);
    await retryWhileOpen(runtime, () => runtime.rename(this.#folder, folder));
    for (const parent of new Set([folder, this.#folder].map(dirname))) {
      await runtime.syncFolder(parent);
    }
  }

  /** Removes it durably: a journal that came back after a power cut would make its updates again. */
  async end(): Promise<void> {
    this[Symbol.dispose]();
    Journal.erase(this.#runtime, this.#folder);
    await this.#runtime.syncFolder(dirname(this.#folder));
  }

  [Symbol.dispose](): void {
    this.#pack[Symbol.dispose]();
  }
}

function packPath(folder: string): string {
  return join(folder, "contents.pack");
}

function mapItems(update: Planned, map: (item: Item) => Item): Planned {
  const { from, to, base } = update;
  return {
    ...update,
    from: from && map(from),
    to: to && map(to),
    base: base && { item: base.item && map(base.item) },
  };
}

function checked({ checksum, ...stored }: Stored & { checksum: number }): Stored {
  if (checksumOf(encode(JSON.stringify(stored))) === checksum) return stored;
  throw new Error("its checksum does not match");
}

/** Format 1 had no checksums, called the updates `steps`, and kept the numbers in a file of their own. */
function fromFormat1(runtime: Runtime, folder: string, pack: Pack, old: Stored): Stored {
  const addChecksum = (item: Item) => ({
    ...item,
    checksum: pack.checksumAt(item as Item & Packed),
  });
  const { steps } = old as Stored & { steps: Planned[] };
  const { next, files } = JSON.parse(readText(runtime, join(folder, "review.json")) ?? "{}");
  return {
    ...old,
    updates: steps.map((update) => mapItems(update, addChecksum)),
    notes: { numbers: files && { series: "format 1", next, files } },
  };
}
