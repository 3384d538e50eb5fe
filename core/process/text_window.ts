import { count } from "../text.ts";

/** The head and tail of a text of any length, in bounded memory. */
export class TextWindow {
  #half: number;
  #head = "";
  #tail = "";
  #length = 0;

  /** Keeps `limit` characters. */
  constructor(limit: number) {
    this.#half = limit >> 1;
  }

  push(text: string): void {
    this.#length += text.length;
    const room = this.#half - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail = (this.#tail + text.slice(room).slice(-this.#half)).slice(-this.#half);
  }

  /** How many characters were dropped from the middle. */
  get omitted(): number {
    return this.#length - this.#head.length - this.#tail.length;
  }

  /** Returns the kept text. A marker says how much is missing, followed by `where`. */
  render(where = ""): string {
    if (this.omitted === 0) return this.#head + this.#tail;
    const gap = `\n[… ${count(this.omitted, "character")} left out${where} …]\n`;
    // A cut may split a surrogate pair, and half of one is not valid in JSON sent to a model.
    return (this.#head + gap + this.#tail).replace(/\p{Surrogate}/gu, "\ufffd");
  }
}

/** Cuts a text to at most `limit` characters, by leaving out its middle. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const window = new TextWindow(limit - 60);
  window.push(text);
  return window.render();
}
