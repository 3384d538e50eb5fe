/** The terminal, while the review has all of it. */
import { encode } from "../../../core/text.ts";
import { type Key, listen, type Rgb } from "../input.ts";
import type { Invocation } from "../invocation.ts";
import type { Size } from "./state.ts";

/** The alternate screen, no cursor, no wrapping at the edge, and pasted text marked as such. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const LEAVE = "\x1b[0m\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";
const ASK_BACKGROUND = "\x1b]11;?\x1b\\";
/** A terminal that knows these shows a frame all at once. */
const [BEGIN_FRAME, END_FRAME] = ["\x1b[?2026h", "\x1b[?2026l"];

interface Listeners {
  onKey(key: Key): void;
  onBackground(color: Rgb): void;
  onResize(): void;
}

export class Terminal {
  #invocation: Invocation;
  #listeners: Listeners;
  #stops: (() => void)[] = [];
  #shown: readonly string[] = [];
  #written: Promise<void> = Promise.resolve();

  constructor(invocation: Invocation, listeners: Listeners) {
    this.#invocation = invocation;
    this.#listeners = listeners;
  }

  get size(): Size {
    const { host } = this.#invocation;
    return { columns: host.columns() ?? 80, rows: host.rows() ?? 24 };
  }

  get isOpen(): boolean {
    return this.#stops.length > 0;
  }

  open(): void {
    this.#shown = [];
    this.#stops = [
      listen(this.#invocation, this.#listeners),
      this.#invocation.host.onResize(() => {
        this.#shown = [];
        this.#listeners.onResize();
      }),
    ];
    this.#write(ENTER);
  }

  /** Not every terminal replies. */
  askBackground(): void {
    this.#write(ASK_BACKGROUND);
  }

  /** Sends the rows that differ from the last frame's. */
  show(rows: readonly string[]): Promise<void> {
    const changed = rows.map((row, index) =>
      row === this.#shown[index] ? "" : `\x1b[${index + 1};1H\x1b[K${row}`
    ).join("");
    this.#shown = rows;
    return changed ? this.#write(BEGIN_FRAME + changed + END_FRAME) : this.#written;
  }

  /** Stops reading keys at once, and resolves when the terminal is as it was found. */
  close(): Promise<void> {
    if (!this.isOpen) return this.#written;
    for (const stop of this.#stops.splice(0)) stop();
    return this.#write(LEAVE);
  }

  #write(text: string): Promise<void> {
    const { host, interrupts } = this.#invocation;
    return this.#written = this.#written.then(() => host.write("stdout", encode(text)))
      .catch(() => interrupts.raise("SIGHUP"));
  }
}
