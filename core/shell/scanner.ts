import { MAX_NESTING, tooDeep, Unreadable } from "./syntax.ts";

/** A position in a text, which a reader moves forward with sticky regular expressions. */
export class Scanner {
  readonly text: string;
  position = 0;
  readonly #language: string;
  #depth: number;

  /** `language` is named in errors. `depth` is how deeply the text itself is nested. */
  constructor(text: string, language: string, depth: number) {
    this.text = text;
    this.#language = language;
    this.#depth = depth;
  }

  get isAtEnd(): boolean {
    return this.position >= this.text.length;
  }

  /** Matches the sticky `pattern` here, without moving. */
  peek(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.position;
    return pattern.exec(this.text);
  }

  /** Matches the sticky `pattern` here, and moves past the match. */
  take(pattern: RegExp): RegExpExecArray | null {
    const match = this.peek(pattern);
    if (match) this.position += match[0].length;
    return match;
  }

  /** Moves past `token`, which must come next. */
  expect(token: string): void {
    if (!this.text.startsWith(token, this.position)) throw this.error(`expected ${token}`);
    this.position += token.length;
  }

  /** Runs `read` one level deeper. */
  nested<T>(read: () => T): T {
    if (++this.#depth > MAX_NESTING) throw tooDeep();
    const result = read();
    this.#depth--;
    return result;
  }

  error(problem: string): Unreadable {
    const next = this.text.slice(this.position, this.position + 12).split("\n")[0];
    const place = this.isAtEnd ? "at its end" : `before "${next}"`;
    return new Unreadable(`has ${this.#language} code that does not parse: ${problem} ${place}`);
  }
}
