/** Decides what runs for each line, and keeps the counts. */
import { messageOf } from "../../core/errors.ts";
import { isTooLongForArgument } from "../../core/platform.ts";
import type { Os } from "../../core/runtime/mod.ts";
import { quoted } from "../../core/text.ts";
import { isOptedIn } from "./backends.ts";
import type { AskOptions, Rtk } from "./rtk.ts";
import type { Settings } from "./settings.ts";
import { addRtkCounts, addRtkDeclined, type RtkCounts, type RtkDeclined } from "./status.ts";

/** Where and how a line will run. */
export interface Place extends AskOptions {
  backend: string;
  /** Nothing may rewrite it. */
  raw?: boolean;
  /** Its PATH is not this process's. */
  ownPath?: boolean;
  /** For a sandbox or a container: whether rtk works inside, under this name or path. */
  canRun?(program: string): Promise<boolean>;
}

/** What was decided for one line. */
export interface Offer {
  written: string;
  /** What runs: the rewrite, or `written`. */
  line: string;
  /** Whether rtk may leave out output without saying so. */
  hidesCuts: boolean;
  /** Takes it out of the counts again. */
  uncount(): void;
}

type Verdict =
  | { count: "rewritten"; line: string; hidesCuts: boolean }
  | { count: "as_written"; declined?: keyof RtkDeclined }
  | { count: "passed_over" }
  | { count: "failed"; fault: string };

/** rtk's own switch. rtk applies it to one command, and Weir to the whole line. */
const DISABLED = /\bRTK_DISABLED=1\b/;

export class Rewriter {
  counts: RtkCounts = addRtkCounts([]);
  declined: RtkDeclined = addRtkDeclined([]);
  lastFailure?: string;
  #rtk: Rtk;
  #os: Os;
  #settings: Settings;

  constructor(rtk: Rtk, os: Os, settings: Settings) {
    this.#rtk = rtk;
    this.#os = os;
    this.#settings = settings;
  }

  /** Decides what runs for a line. Never rejects. */
  async offer(written: string, place: Place): Promise<Offer> {
    const verdict = await this.#decide(written, place)
      .catch((error): Verdict => ({ count: "failed", fault: messageOf(error) }));
    const { counts, declined } = this;
    const add = (amount: number) => {
      counts[verdict.count] += amount;
      if (verdict.count === "as_written" && verdict.declined) declined[verdict.declined] += amount;
    };
    add(1);
    if (verdict.count === "failed") this.lastFailure = verdict.fault;
    const { line = written, hidesCuts = false } = verdict.count === "rewritten" ? verdict : {};
    return { written, line, hidesCuts, uncount: () => add(-1) };
  }

  reset(): void {
    this.counts = addRtkCounts([]);
    this.declined = addRtkDeclined([]);
    this.lastFailure = undefined;
  }

  async #decide(line: string, place: Place): Promise<Verdict> {
    const isRaw = place.raw || DISABLED.test(line);
    if (isRaw || line.trim() === "" || isTooLongForArgument(this.#os, line)) {
      return { count: "as_written" };
    }
    const optedIn = (backend: string) => isOptedIn(backend, [this.#settings.backends].flat());
    if (!optedIn(place.backend)) return { count: "passed_over" };
    const { applyRewrite, backendsIn, readRewrite } = await import("./lines.ts");
    if (!backendsIn(line)?.every(optedIn)) return { count: "passed_over" };

    const reply = await this.#rtk.ask(line, place);
    if (reply.fault !== undefined) return { count: "failed", fault: reply.fault };
    if (reply.line === undefined) return { count: "as_written" };
    const rewrite = readRewrite(line, reply.line, this.#settings);
    if (rewrite === "unchanged") return { count: "as_written" };
    if (rewrite === "garbage") {
      return { count: "failed", fault: `rtk printed ${quoted(reply.line)}, which is no rewrite.` };
    }
    if (typeof rewrite === "string") return { count: "as_written", declined: rewrite };

    // This machine's path to rtk means nothing in a container, which must have its own on PATH.
    const program = place.backend === "local"
      ? this.#rtk.nameForShell(rewrite.keepsPath && !place.ownPath)
      : rewrite.keepsPath && "rtk";
    if (!program) return { count: "as_written" };
    if (await place.canRun?.(program) === false) {
      const inside = place.backend === "local" ? "the sandbox" : `the ${place.backend} backend`;
      return { count: "failed", fault: `${program} does not work inside ${inside}.` };
    }
    return {
      count: "rewritten",
      line: applyRewrite(rewrite, program),
      hidesCuts: rewrite.hidesCuts,
    };
  }
}
