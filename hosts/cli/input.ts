/** What a terminal sends, as keys. */
import { EventEmitter } from "node:events";
import { emitKeypressEvents, type Interface, type Key as Keypress } from "node:readline";
import type { Invocation } from "./invocation.ts";

export interface Key {
  /** A character, or a name such as `up`, `enter`, `shift-tab`, `ctrl-u` or `alt-b`. Pasted text is `paste`. */
  name: string;
  /** What it types, if anything. */
  text?: string;
}

/** Red, green and blue, from 0 to 255. */
export type Rgb = readonly [number, number, number];

interface Listeners {
  onKey(key: Key): void;
  /** Takes the terminal's reply when it is asked for its background colour. */
  onBackground?(color: Rgb): void;
}

/** How long an Escape waits to see whether it begins a longer sequence. */
const ESCAPE_MS = 50;
const REPLY_START = "\x1b]11;";
const REPLY_ENDS = ["\x07", "\x1b\\"];
const PASTE = { start: "\x1b[200~", end: "\x1b[201~" };

function isUnfinished(text: string): boolean {
  if (text.startsWith(REPLY_START)) return text.length < 40;
  return text.length > 1 &&
    [REPLY_START, PASTE.start, PASTE.end].some((one) => one.startsWith(text));
}

/** Listens until the returned function is called. Meanwhile the terminal does not echo, and Ctrl-C interrupts. */
export function listen({ host, interrupts }: Invocation, listeners: Listeners): () => void {
  const keypresses = new EventEmitter();
  const timing = { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface;
  emitKeypressEvents(keypresses as NodeJS.ReadableStream, timing);
  let isPasting = false;
  /** The start of a sequence that comes as several keys. A reply's hexadecimal digits must not be taken for answers. */
  let held = "";

  function onKeypress(_: unknown, keypress: Keypress): void {
    const { sequence = "" } = keypress;
    if (sequence.endsWith("\x03")) return interrupts.raise("SIGINT");
    const whole = held + sequence;
    held = "";
    if (whole === PASTE.start || whole === PASTE.end) isPasting = whole === PASTE.start;
    else if (whole.startsWith(REPLY_START) && REPLY_ENDS.includes(sequence)) {
      const levels = /:(\w\w)\w*\/(\w\w)\w*\/(\w\w)/.exec(whole)?.slice(1);
      const [red, green, blue] = levels?.map((level) => parseInt(level, 16)) ?? [];
      if (levels) listeners.onBackground?.([red, green, blue]);
    } else if (isUnfinished(whole)) held = whole;
    else if (isPasting) listeners.onKey({ name: "paste", text: sequence.replace(/\p{Cc}/gu, " ") });
    else listeners.onKey(keyOf(keypress));
  }

  keypresses.on("keypress", onKeypress);
  const stop = host.readKeys((bytes) => {
    if (bytes) keypresses.emit("data", bytes);
    else interrupts.raise("SIGHUP");
  });
  return () => {
    keypresses.off("keypress", onKeypress);
    stop();
  };
}

function keyOf({ name, sequence = "", ctrl, meta, shift }: Keypress): Key {
  if (/^\P{Cc}+$/u.test(sequence)) return { name: sequence, text: sequence };
  if (name === "escape") return { name };
  const base = name === "return" ? "enter" : name ?? "unknown";
  return { name: `${ctrl ? "ctrl-" : ""}${meta ? "alt-" : ""}${shift ? "shift-" : ""}${base}` };
}
