/** Runs the review screen: feeds keys and news to the state, draws it, and carries out its effects. */
import { messageOf } from "../../../core/errors.ts";
import { sleep, unlessAborted, within } from "../../../core/wait.ts";
import type { Key } from "../input.ts";
import type { Invocation } from "../invocation.ts";
import { draw } from "./draw.ts";
import { follow, type Progress, progressOf, start } from "./follow.ts";
import { Highlighter } from "./highlighter.ts";
import { endTyping, press } from "./keys.ts";
import { steady } from "./scroll.ts";
import type { Consent, Contents, Effect, State } from "./state.ts";
import { Terminal } from "./terminal.ts";
import { isLight, type Palette, themeFor } from "./theme.ts";

/** What is under review: a stage, or an agent's request. */
export interface Source {
  contents: Contents;
  request?: State["request"];
  kept?: Progress;
  /** Returns the contents, as the same object while they are the same. `gone` ends the review. */
  refresh(): Promise<Contents | "gone">;
  /** Makes the next refresh give all the context of a file. */
  widen?(path: string): void;
  /** Runs the person's editor. */
  edit?(path: string, line: number): Promise<void>;
  save?(progress: Progress): Promise<void>;
}

/** How a review ended. Without `consent`, it was interrupted or its source has gone. */
export interface Ending {
  state: State;
  consent?: Consent;
}

/**
 * The least time between two refreshes. After a slow one the wait is longer, so that refreshing
 * takes a tenth of the time at most.
 */
const REFRESH_MS = 500;
/** A refresh can delay a key, so it waits until no key has been pressed for this long. */
const PAUSE_MS = 250;
const SAVE_MS = 200;
/** What was typed before the screen came up was not meant for it. */
const TYPED_AHEAD_MS = 25;

export async function showReview(invocation: Invocation, source: Source): Promise<Ending> {
  await invocation.screen.flush();
  return await new Session(invocation, source).run();
}

class Session {
  #invocation: Invocation;
  #source: Source;
  #terminal: Terminal;
  #highlighter: Highlighter;
  #palette: Palette;
  #state: State;
  #contents: Contents;
  #over = new AbortController();
  #consent?: Consent;
  #failure?: { error: unknown };
  #takesKeys = false;
  #lastKeyAt = -Infinity;
  #frame: "none" | "due" | "sending" | "again" = "none";
  /** Calls to the source, one at a time. */
  #work: Promise<void> = Promise.resolve();
  #saving: Promise<void> = Promise.resolve();
  #isUnsaved = false;

  constructor(invocation: Invocation, source: Source) {
    const { host, screen } = invocation;
    const { color } = screen.look();
    this.#invocation = invocation;
    this.#source = source;
    this.#contents = source.contents;
    this.#palette = {
      color,
      trueColor: ["truecolor", "24bit"].includes(host.preference("COLORTERM") ?? ""),
      isLight: host.preference("WEIR_THEME") === "light",
    };
    this.#highlighter = new Highlighter(() => setTimeout(() => this.#redraw()), color);
    this.#terminal = new Terminal(invocation, {
      onKey: (key) => this.#guarded(() => this.#onKey(key)),
      onResize: () => this.#guarded(() => this.#resize()),
      onBackground: (background) => {
        this.#palette = { ...this.#palette, isLight: isLight(background) };
        this.#redraw();
      },
    });
    const state = start(source.contents, this.#terminal.size, source.kept);
    this.#state = { ...state, request: source.request };
  }

  async run(): Promise<Ending> {
    const { host, signal, verb } = this.#invocation;
    const ended = AbortSignal.any([signal, this.#over.signal]);
    try {
      this.#terminal.open();
      if (this.#palette.color && !host.preference("WEIR_THEME")) this.#terminal.askBackground();
      if (verb !== "review") await sleep(TYPED_AHEAD_MS);
      this.#takesKeys = true;
      this.#redraw();
      await this.#watch(ended);
    } finally {
      this.#over.abort();
      await this.#terminal.close();
    }
    // Half a comment is worth more than none.
    if (this.#state.mode.name === "comment") this.#set(endTyping(this.#state));
    await Promise.all([this.#work, this.#saving]);
    if (this.#failure) throw this.#failure.error;
    return { state: this.#state, consent: signal.aborted ? undefined : this.#consent };
  }

  async #watch(ended: AbortSignal): Promise<void> {
    for (let wait = REFRESH_MS; !ended.aborted;) {
      await pause(wait, ended);
      wait = PAUSE_MS;
      const began = performance.now();
      if (ended.aborted || !this.#terminal.isOpen || began - this.#lastKeyAt < PAUSE_MS) continue;
      await unlessAborted(this.#queue(() => this.#refresh()), ended);
      wait = Math.max(REFRESH_MS, 10 * (performance.now() - began));
    }
  }

  /** A fault in a callback ends the review by the usual way, which restores the terminal. */
  #guarded(act: () => void): void {
    try {
      act();
    } catch (error) {
      this.#failure ??= { error };
      this.#over.abort();
    }
  }

  #onKey(key: Key): void {
    if (!this.#takesKeys || this.#over.signal.aborted || this.#invocation.signal.aborted) return;
    this.#lastKeyAt = performance.now();
    const { effect, ...state } = press(this.#state, key, this.#lastKeyAt);
    this.#set(state);
    if (effect) this.#perform(effect);
  }

  #perform(effect: Effect): void {
    if (effect.type === "finish") {
      this.#consent = effect.consent;
      this.#over.abort();
    } else if (effect.type === "widen") {
      this.#source.widen?.(effect.path);
      this.#queue(() => this.#refresh());
    } else {
      // Closed before this key's callback returns, so that no read is left to take a key from the editor.
      const closed = this.#terminal.close();
      this.#queue(async () => {
        try {
          await closed;
          await this.#source.edit?.(effect.path, effect.line);
          // The person made these changes, so they can be answered at once, without the usual
          // delay.
          await this.#refresh(-Infinity);
        } catch (error) {
          // It may say where the person's text is, so it also stays in the terminal's history.
          this.#invocation.screen.remark(messageOf(error), "red");
          await this.#invocation.screen.flush();
          throw error;
        } finally {
          if (!this.#over.signal.aborted) this.#terminal.open();
          this.#resize();
        }
      });
    }
  }

  #queue(job: () => Promise<void>): Promise<void> {
    return this.#work = this.#work.then(job).catch((error) => this.#report(error));
  }

  #report(error: unknown): void {
    this.#set({ ...this.#state, problem: messageOf(error) });
  }

  async #refresh(shownAt?: number): Promise<void> {
    const contents = await this.#source.refresh();
    if (this.#over.signal.aborted) return;
    if (contents === "gone") return this.#over.abort();
    // A question is about what was on the screen when it was asked.
    if (contents === this.#contents || this.#state.mode.name === "question") return this.#redraw();
    this.#contents = contents;
    this.#set(follow(this.#state, contents, shownAt ?? performance.now()));
  }

  #resize(): void {
    if (this.#terminal.isOpen) this.#set(steady({ ...this.#state, size: this.#terminal.size }));
  }

  #set(state: State): void {
    const { answers, comments } = this.#state;
    this.#state = state;
    this.#redraw();
    if (this.#isUnsaved || state.answers === answers && state.comments === comments) return;
    this.#isUnsaved = true;
    this.#saving = this.#saving.then(async () => {
      await pause(SAVE_MS, this.#over.signal);
      this.#isUnsaved = false;
      await this.#source.save?.(progressOf(this.#state));
    }).catch((error) => this.#report(error));
  }

  /** Keys that come together get one frame, and a slow terminal gets only the newest. */
  #redraw(): void {
    if (this.#frame === "sending") this.#frame = "again";
    if (this.#frame !== "none") return;
    this.#frame = "due";
    queueMicrotask(() =>
      this.#guarded(() => {
        this.#frame = "none";
        if (!this.#terminal.isOpen || !this.#takesKeys) return;
        const brush = {
          theme: themeFor(this.#palette),
          highlightsOf: this.#highlighter.forFrame(),
        };
        const sent = this.#terminal.show(draw(this.#state, brush, Date.now()));
        this.#frame = "sending";
        sent.then(() => {
          const isStale = this.#frame === "again";
          this.#frame = "none";
          if (isStale) this.#redraw();
        });
      })
    );
  }
}

function pause(ms: number, signal: AbortSignal): Promise<unknown> {
  return within(new Promise(() => {}), ms, signal);
}
