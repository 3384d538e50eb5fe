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

/** Listens until the returned function is called. Meanwhile the terminal does not echo, and Ctrl-C interrupts. */
export function listen({ host, interrupts }: Invocation, listeners: Listeners): () => void {
  const keypresses = new EventEmitter();
  const timing = { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface;
  emitKeypressEvents(keypresses as NodeJS.ReadableStream, timing);
  let isPasting = false;
  /** A reply comes as keys, and its hexadecimal digits must not be taken for answers. */
  let reply = "";

  function onKeypress(_: unknown, keypress: Keypress): void {
    const { name, sequence = "" } = keypress;
    if (sequence.endsWith("\x03")) return interrupts.raise("SIGINT");
    const longer = reply + sequence;
    const isReply = longer.length > 1 && longer.length < 40 &&
      (REPLY_START.startsWith(longer) || longer.startsWith(REPLY_START));
    const endsReply = sequence === "\x07" || sequence === "\x1b\\";
    reply = isReply && !endsReply ? longer : "";
    if (isReply) {
      const parts = endsReply && /:(\w\w)\w*\/(\w\w)\w*\/(\w\w)/.exec(longer);
      const level = (nth: number) => parseInt((parts as string[])[nth], 16);
      if (parts) listeners.onBackground?.([level(1), level(2), level(3)]);
    } else if (name === "paste-start" || name === "paste-end") isPasting = name === "paste-start";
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
