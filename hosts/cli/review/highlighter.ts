/** Works out syntax colour and changed words for the lines on the screen, without making a key wait. */
import type { ShownChange } from "../../../cells/sluice/data.ts";
import type { highlight, Piece } from "../highlight.ts";
import { type Language, languageOf } from "./languages.ts";
import { printable } from "./layout.ts";
import type { Stretch } from "./syntax.ts";
import type { Token } from "./theme.ts";

export interface Highlights {
  tokens?: readonly Stretch<Token>[];
  words?: readonly Stretch<"changed">[];
}

/** Lines are highlighted in runs of this many. */
const RUN = 60;
/** A longer line gets no syntax colour, because some grammars take quadratic time. */
const LONGEST_COLORED = 500;
/** The time that one frame may spend here. What is left is done for the next frame. */
const BUDGET_MS = 4;

export class Highlighter {
  #onReady: () => void;
  #colorsSyntax: boolean;
  #runs = new WeakMap<ShownChange, Map<number, Highlights[]>>();
  #loads = new Map<unknown, "loading" | "loaded">();
  #highlight?: typeof highlight;
  #syntax?: typeof import("./syntax.ts");
  #spent = 0;

  /** `onReady` is called when another frame would have more highlights than the last. */
  constructor(onReady: () => void, colorsSyntax: boolean) {
    this.#onReady = onReady;
    this.#colorsSyntax = colorsSyntax;
  }

  /** Returns what one frame uses to look up a line of a change. */
  forFrame(): (change: ShownChange, index: number) => Highlights | undefined {
    this.#spent = 0;
    return (change, index) => this.#run(change, index - index % RUN)?.[index % RUN];
  }

  #run(change: ShownChange, first: number): Highlights[] | undefined {
    const runs = this.#runs.get(change) ?? new Map<number, Highlights[]>();
    if (runs.has(first)) return runs.get(first);
    const language = this.#colorsSyntax ? languageOf(change.path) : undefined;
    if (!this.#isLoaded(language)) return undefined;
    if (this.#spent > BUDGET_MS) return void this.#onReady();
    const began = performance.now();
    const lines = change.lines.slice(first, first + RUN);
    const tokens = language ? this.#tokens(lines, language) : [];
    const words = this.#words(change, first);
    runs.set(
      first,
      lines.map((_, nth) => ({ tokens: tokens[nth], words: words.get(first + nth) })),
    );
    this.#runs.set(change, runs);
    this.#spent += performance.now() - began;
    return runs.get(first);
  }

  /** Starts to load what a language needs, after the frame that asked has been sent. */
  #isLoaded(language: Language | undefined): boolean {
    if (this.#loads.has(language)) return this.#loads.get(language) === "loaded";
    this.#loads.set(language, "loading");
    const load = async () => {
      this.#highlight = (await import("../highlight.ts")).highlight;
      if (language) await (this.#syntax = await import("./syntax.ts")).register(language);
      this.#loads.set(language, "loaded");
      this.#onReady();
    };
    // Without highlights every line can still be read, so a failure here must not end the review.
    setTimeout(() => load().catch(() => {}), 5);
    return false;
  }

  /** Each side is coloured as a text of its own, so that a removed quote does not open a string in the added lines. */
  #tokens(lines: readonly string[], language: Language): Stretch<Token>[][] {
    const tokens: Stretch<Token>[][] = [];
    for (
      const sign of ["-", "+"].filter((sign) => sign === "+" || lines.some((l) => l[0] === sign))
    ) {
      const places = lines.flatMap((line, nth) => line[0] === sign || line[0] === " " ? [nth] : []);
      const texts = places.map((nth) =>
        lines[nth].length > LONGEST_COLORED ? "" : textOf(lines[nth])
      );
      this.#syntax!.tokensOf(texts, language).forEach((found, nth) => tokens[places[nth]] = found);
    }
    return tokens;
  }

  /** With as many lines added as removed, each is compared with its partner. Otherwise the two sides are compared whole. */
  #words({ lines }: ShownChange, first: number): Map<number, Stretch<"changed">[]> {
    const [removed, added] = ["-", "+"].map((sign) => {
      const places: number[] = [];
      lines.forEach((line, nth) => line[0] === sign && places.push(nth));
      return places;
    });
    const isInRun = (place: number) => place >= first && place < first + RUN;
    const groups = removed.length === added.length
      ? removed.flatMap((place, nth) =>
        isInRun(place) || isInRun(added[nth]) ? [[[place], [added[nth]]]] : []
      )
      : [[removed, added]];
    const words = new Map<number, Stretch<"changed">[]>();
    for (
      const group of groups.filter((sides) =>
        sides.every(({ length }) => length > 0 && length <= RUN)
      )
    ) {
      const [before, after] = group.map((places) => places.map((place) => textOf(lines[place])));
      const places = group.flat();
      this.#highlight!(before, after)?.forEach((pieces, nth) =>
        words.set(places[nth], changedIn(pieces))
      );
    }
    return words;
  }
}

const textOf = (line: string) => printable(line.slice(1));

/** A line that is new from end to end has nothing to point out. */
function changedIn(pieces: readonly Piece[]): Stretch<"changed">[] {
  if (pieces.every(({ changed }) => changed)) return [];
  let end = 0;
  return pieces.flatMap(({ text, changed }) => {
    end += text.length;
    return changed ? [{ start: end - text.length, end, kind: "changed" as const }] : [];
  });
}
