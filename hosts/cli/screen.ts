import { styleText } from "node:util";
import { causeOf, errorCode, WeirError } from "../../core/errors.ts";
import type { Host } from "../../core/runtime/host.ts";
import type { Stream } from "../../core/runtime/mod.ts";
import { encode, shorten, visibleLines } from "../../core/text.ts";
import type { Progress } from "../../core/tool.ts";
import type { Flags } from "./flags.ts";

export type Style = "bold" | "dim" | "inverse" | "red" | "green" | "yellow" | "cyan";

/** Colours a text, or where there is no colour leaves it alone. */
export type Paint = (style: Style, text: string) => string;

/** How text for one stream should look. */
export interface Look {
  paint: Paint;
  color: boolean;
  /** The terminal's width. Absent when the reader is a file or a pipe. */
  columns?: number;
}

/** Progress is shown once work has taken this long, and then this often. A log gets fewer lines. */
const PROGRESS_MS = { terminal: 100, log: 5000 };

/** Standard output and standard error. Writes keep their order, and never reject. */
export class Screen {
  #host: Host;
  #flags: Flags;
  #queue: Promise<void> = Promise.resolve();
  #failures: Partial<Record<Stream, unknown>> = {};
  #gone = new AbortController();
  /** Whether the last write, to each stream and to either, left a line unfinished. */
  #midLine = { stdout: false, stderr: false, either: false };
  #progress = { shown: false, at: 0 };

  constructor(host: Host, flags: Flags) {
    this.#host = host;
    this.#flags = flags;
  }

  /** Aborted when standard output can take no more, as after `| head`. */
  get gone(): AbortSignal {
    return this.#gone.signal;
  }

  /** Whether there is a person to ask. */
  get interactive(): boolean {
    return !this.#flags.json && this.#host.isTerminal("stdin") && this.#host.isTerminal("stdout");
  }

  /** Whether that person's terminal can also move its cursor. */
  get fullScreen(): boolean {
    return this.interactive && this.#isCapable("stdout");
  }

  look(stream: Stream = "stdout"): Look {
    const terminal = this.#host.isTerminal(stream);
    const when = this.#flags.color ?? "auto";
    const color = when === "always" ||
      when === "auto" && this.#isCapable(stream) && !this.#host.preference("NO_COLOR");
    const paint: Paint = (style, text) =>
      color && text ? styleText(style, text, { validateStream: false }) : text;
    return { paint, color, columns: terminal ? this.#host.columns() ?? 80 : undefined };
  }

  /** Resolves once the reader has taken it, which is what slows a command to the reader's pace. */
  write(data: string | Uint8Array, stream: Stream = "stdout"): Promise<void> {
    this.#clearProgress();
    const bytes = typeof data === "string" ? encode(data) : data;
    if (bytes.length > 0) this.#midLine.either = this.#midLine[stream] = bytes.at(-1) !== 0x0a;
    return this.#send(bytes, stream);
  }

  /** Writes lines, starting on a fresh one. */
  print(text: string, stream: Stream = "stdout"): Promise<void> {
    // Remarks often share a reader with the output, and a spare newline among them does no harm.
    const shared = stream === "stderr" || this.#host.isTerminal("stdout");
    const start = this.#midLine[shared ? "either" : stream] ? "\n" : "";
    return this.write(`${start}${text}\n`, stream);
  }

  /** A word from Weir, on standard error so that it never mixes with an answer. */
  remark(text: string, style: Style = "dim"): void {
    this.print(`${this.look("stderr").paint(style, "weir:")} ${visibleLines(text)}`, "stderr");
  }

  progress = ({ message, done, total }: Progress): void => {
    const terminal = this.#isCapable("stderr");
    const now = performance.now();
    this.#progress.at ||= now;
    if (now - this.#progress.at < PROGRESS_MS[terminal ? "terminal" : "log"]) return;
    this.#progress.at = now;
    const share = done !== undefined && total ? Math.min(1, done / total) : undefined;
    const percent = share === undefined ? "" : ` ${Math.floor(share * 100)}%`;
    if (!terminal) return this.#flags.json ? undefined : this.remark(message + percent);
    if (this.#midLine.either) return;
    const { paint, columns = 80 } = this.look("stderr");
    const filled = Math.round((share ?? 0) * 20);
    const bar = share === undefined
      ? ""
      : ` ${paint("cyan", "━".repeat(filled))}${paint("dim", "─".repeat(20 - filled))}`;
    const line = shorten(message, Math.max(10, columns - 27)) + bar + percent;
    this.#progress.shown = true;
    this.#send(encode(`\r\x1b[K${line}`), "stderr");
  };

  /** Waits for every write. Throws if the answer was lost, unless its reader chose to leave. */
  async flush(): Promise<void> {
    this.#clearProgress();
    await this.#queue;
    const error = this.#failures.stdout;
    if (!error || ["EPIPE", "ECONNRESET"].includes(errorCode(error) ?? "")) return;
    throw new WeirError("failed", `Cannot write the output: ${causeOf(error)}.`);
  }

  #isCapable(stream: Stream): boolean {
    return this.#host.isTerminal(stream) && this.#host.preference("TERM") !== "dumb";
  }

  #clearProgress(): void {
    if (this.#progress.shown) this.#send(encode("\r\x1b[K"), "stderr");
    this.#progress.shown = false;
  }

  #send(bytes: Uint8Array, stream: Stream): Promise<void> {
    return this.#queue = this.#queue.then(async () => {
      try {
        if (!this.#failures[stream]) await this.#host.write(stream, bytes);
      } catch (error) {
        this.#failures[stream] = error;
        if (stream === "stdout") this.#gone.abort();
      }
    });
  }
}
