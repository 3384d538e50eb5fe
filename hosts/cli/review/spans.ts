/** Rows of styled text. This is the only place where a style becomes an escape. */
import { widthOf } from "../width.ts";
import { keepStart } from "../wrap.ts";

/** Printable text, and the parameters of its SGR escapes. */
export type Span = readonly [text: string, ...styles: string[]];

const RESET = "\x1b[0m";

export function widthOfAll(spans: readonly Span[]): number {
  return spans.reduce((sum, [text]) => sum + widthOf(text), 0);
}

interface RowOptions {
  /** Spans at the right edge. They are left out when they do not fit. */
  right?: readonly Span[];
  /** What fills the room between. */
  fill?: Span;
  /** A style under every span. */
  ground?: string;
}

/** Exactly `width` columns. What does not fit on the left is cut. */
export function fitRow(left: readonly Span[], width: number, options: RowOptions = {}): Span[] {
  const { fill: [filler, ...fillStyles] = [" "], ground = "" } = options;
  const right = options.right && widthOfAll(options.right) <= width ? options.right : [];
  let room = width - widthOfAll(right);
  let isCut = false;
  const kept = left.map(([text, ...styles]): Span => {
    const part = isCut ? "" : keepStart(text, room);
    isCut ||= part !== text;
    room -= widthOf(part);
    return [part, ...styles];
  });
  const gap: Span = [filler.repeat(Math.max(0, room)), ...fillStyles];
  return [...kept, gap, ...right].map(([text, ...styles]) => [text, ground, ...styles]);
}

export function paint(spans: readonly Span[]): string {
  let [painted, current] = ["", RESET];
  for (const [text, ...styles] of spans) {
    if (text === "") continue;
    // Terminals ignore an escape with too many parameters, so each style has its own.
    const style = RESET + styles.map((one) => one && `\x1b[${one}m`).join("");
    painted += style === current ? text : style + text;
    current = style;
  }
  return current === RESET ? painted : painted + RESET;
}
