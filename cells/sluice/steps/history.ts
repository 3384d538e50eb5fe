/** The stored steps: a log of events that only grows, and a pack of contents. docs/format.md has the layout. */
import { makePrivateFolder, namesIn, replaceDurably } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { basename, join } from "../../../core/std/path.ts";
import { decode, encode, randomName } from "../../../core/text.ts";
import { Pack } from "../stage/pack.ts";
import { damaged } from "../stage/record.ts";
import { Contents, sameVersion, type Version } from "./contents.ts";
import { eventIn, lineOf, NEWLINE, splitLines } from "./log_line.ts";

/** What an event did to one path. `undefined` means that nothing was there. */
export interface Entry {
  path: string;
  /** The base once the event was over. */
  base?: Version;
  /** The staged file before the event, and after it. */
  before?: Version;
  after?: Version;
  /** The path that the file was renamed from. */
  from?: string;
  /** For each edited block: its first old line, its old and new lengths, and 1 if those lines were pending. */
  hunks?: number[];
  /** Set for a folder that only came or went with what it holds. */
  implied?: true;
}

export interface Event {
  /** Counts the events, so that a lost line is noticed. */
  index: number;
  /**
   * `step` and `rewind` are numbered. `write` is an apply, a sync, a discard or a restore. `start`
   * holds what was pending when the older events were dropped.
   */
  kind: "start" | "step" | "rewind" | "write" | "undo";
  /** The number of the latest step, this event included. */
  number: number;
  at: string;
  label?: string;
  /** Set if no one call made the step. */
  unclaimed?: true;
  /** Set if nothing was pending just before it. What is pending then follows from this event and the later ones. */
  wasClean?: true;
  /** For `start`, the name of the pack. */
  pack?: string;
  /** The size of the pack once the event was written. */
  packSize: number;
  entries: Entry[];
}

export type NewEvent = Pick<Event, "kind" | "label" | "unclaimed" | "entries">;

/** An entry, with the event that it belongs to. */
export type Revision = Entry & { event: Event };

export function isStep({ kind }: Pick<Event, "kind">): boolean {
  return kind === "step" || kind === "rewind";
}

export function isPending({ base, after }: Entry): boolean {
  return !sameVersion(base, after);
}

const LOG = "log";

/**
 * The history of one stage. It is used under the store's lock, and `refresh` catches up with other
 * processes. The lines from before the stage was last clean are parsed only when they are needed.
 */
export class History implements Disposable {
  readonly folder: string;
  /** The latest entry of each path that was then pending. */
  pending = new Map<string, Entry>();
  #runtime: Runtime;
  #contents?: Contents;
  #read = { bytes: 0, firstLine: "", endsInNewline: true };
  /** The events that have been parsed. */
  #events: Event[] = [];
  /** The lines that belong between the first two of those. */
  #unparsed: Uint8Array[] = [];
  #revisions?: Map<string, Revision[]>;

  constructor(runtime: Runtime, stageFolder: string) {
    this.#runtime = runtime;
    this.folder = join(stageFolder, "steps");
  }

  /** Every event, oldest first. */
  get events(): readonly Event[] {
    const older = this.#unparsed.splice(0).flatMap((line) => this.#parse(line) ?? []);
    if (older.length > 0) this.#events = [this.#events[0], ...older, ...this.#events.slice(1)];
    return this.#events;
  }

  /** Every entry of each path, oldest first. */
  get revisions(): ReadonlyMap<string, readonly Revision[]> {
    if (!this.#revisions) {
      this.#revisions = new Map();
      for (const event of this.events) addRevisions(this.#revisions, event);
    }
    return this.#revisions;
  }

  get last(): Event | undefined {
    return this.#events.at(-1);
  }

  get lastNumber(): number {
    return this.last?.number ?? 0;
  }

  get lineCount(): number {
    return this.#events.length + this.#unparsed.length;
  }

  /** The size of the log. */
  get logBytes(): number {
    return this.#read.bytes;
  }

  /** Whether some pending work was removed from the stage and never applied, so that only a step still has it. */
  get hasDroppedWork(): boolean {
    return [...this.revisions.values()].some((revisions) =>
      revisions.some(({ base, before, after }, index) =>
        index > 0 && isPending(revisions[index - 1]) && before !== after &&
        sameVersion(base, after) &&
        !revisions.slice(index).some((later) => sameVersion(later.base, before))
      )
    );
  }

  /** Creates the history if there is none yet. */
  async contents(): Promise<Contents> {
    if (!this.#contents) await this.replace(() => []);
    return this.#contents!;
  }

  /** Throws if an event has been lost, because the states after it would be wrong. */
  requireWhole(): void {
    const { events } = this;
    const hasGap = events.length === 0
      ? this.logBytes > 0
      : events.some(({ index }, position) => index !== events[0].index + position);
    if (hasGap) throw damaged(this.folder, LOG, "a line is lost");
  }

  /** Reads what has been added to the log. */
  refresh(): this {
    const path = join(this.folder, LOG);
    const size = this.#runtime.lstat(path)?.size ?? 0;
    if (size === 0) return this.#reset();
    const file = this.#runtime.open(path, "read");
    try {
      // The first line's checksum tells a log that was replaced from one that has only grown.
      const firstLine = decode(file.read(0, 16));
      if (firstLine !== this.#read.firstLine || size < this.#read.bytes) this.#reset();
      if (size === this.#read.bytes) return this;
      const added = file.read(this.#read.bytes, size - this.#read.bytes);
      const lines = splitLines(added);
      if (this.#read.bytes === 0) this.#readFromStart(lines);
      else for (const event of lines.flatMap((line) => this.#parse(line) ?? [])) this.#add(event);
      this.#read = { bytes: size, firstLine, endsInNewline: added.at(-1) === NEWLINE };
    } finally {
      file.close();
    }
    return this;
  }

  /** Adds an event, whose contents have been added already. It is not synced to the disk. */
  append(event: NewEvent): Event {
    const { pack } = this.#contents!;
    pack.flush();
    const whole: Event = {
      ...event,
      wasClean: this.pending.size === 0 || undefined,
      index: this.last!.index + 1,
      number: this.lastNumber + Number(isStep(event)),
      at: new Date().toISOString(),
      packSize: pack.size,
    };
    // A crash may have left half a line.
    const bytes = encode((this.#read.endsInNewline ? "" : "\n") + lineOf(whole));
    const file = this.#runtime.open(join(this.folder, LOG), "append");
    try {
      file.append(bytes);
    } finally {
      file.close();
    }
    this.#read = { ...this.#read, bytes: this.#read.bytes + bytes.length, endsInNewline: true };
    this.#add(whole);
    return whole;
  }

  /** Resolves once the whole history would survive a power cut. */
  async sync(): Promise<void> {
    const paths = this.#contents ? [this.#contents.pack.path, join(this.folder, LOG)] : [];
    for (const path of paths) {
      const file = this.#runtime.open(path, "append");
      await file.sync().finally(() => file.close());
    }
  }

  /** Replaces the history, in one step, with the events that `fill` stores in a new pack. */
  async replace(fill: (contents: Contents) => Event[]): Promise<void> {
    const runtime = this.#runtime;
    makePrivateFolder(runtime, this.folder);
    using pack = new Pack(runtime, join(this.folder, `${randomName()}.pack`));
    const at = new Date().toISOString();
    const empty: Event = { index: 0, kind: "start", number: 0, at, packSize: 0, entries: [] };
    const [start = empty, ...rest] = fill(new Contents(pack));
    await pack.sync();
    const lines = [{ ...start, pack: basename(pack.path) }, ...rest].map(lineOf);
    await replaceDurably(runtime, join(this.folder, LOG), lines.join(""));
    this.#reset().refresh();
    for (const name of namesIn(runtime, this.folder)) {
      if (name !== LOG && name !== basename(pack.path)) runtime.remove(join(this.folder, name));
    }
  }

  /** Drops what is cached, so that the next `refresh` reads everything again. */
  forget(): void {
    this.#reset();
  }

  /** Closes the pack. The history stays usable. */
  [Symbol.dispose](): void {
    this.#contents?.pack[Symbol.dispose]();
  }

  #reset(): this {
    this[Symbol.dispose]();
    this.#contents = undefined;
    this.#revisions = undefined;
    this.#read = { bytes: 0, firstLine: "", endsInNewline: true };
    [this.#events, this.#unparsed, this.pending] = [[], [], new Map()];
    return this;
  }

  #readFromStart([first, ...lines]: Uint8Array[]): void {
    const open = ({ pack }: Event) =>
      this.#contents = new Contents(new Pack(this.#runtime, join(this.folder, pack!)));
    const start = eventIn(first, open);
    if (!start) return;
    const recent: Event[] = [];
    while (lines.length > 0 && !recent.at(-1)?.wasClean) {
      const event = this.#parse(lines.pop()!);
      if (event) recent.push(event);
    }
    this.#unparsed = lines;
    for (const event of [start, ...recent.reverse()]) this.#add(event);
  }

  /** A line that fails its check is skipped. So are all, if the first did, since that names the pack. */
  #parse(line: Uint8Array): Event | undefined {
    return this.#contents && eventIn(line, () => this.#contents!);
  }

  #add(event: Event): void {
    this.#events.push(event);
    if (this.#revisions) addRevisions(this.#revisions, event);
    if (event.wasClean) this.pending.clear();
    for (const entry of event.entries) {
      if (isPending(entry)) this.pending.set(entry.path, entry);
      else this.pending.delete(entry.path);
    }
  }
}

function addRevisions(revisions: Map<string, Revision[]>, event: Event): void {
  for (const entry of event.entries) {
    const revision = { ...entry, event };
    revisions.get(entry.path)?.push(revision) ?? revisions.set(entry.path, [revision]);
  }
}
