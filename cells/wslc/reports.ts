import { Buffer } from "node:buffer";
import type { OutputFilter } from "../../core/process/exec.ts";
import type { Exit } from "../../core/runtime/mod.ts";

const NOTHING = Buffer.alloc(0);
const RUNTIME_OUTPUT_KEPT = 4096;

/**
 * Reads the reports that the script around a line writes to both streams, as `\x01ID words\x01`. A
 * CLI fails with the same statuses and streams as a command, so only these tell the two apart.
 */
export class Reports {
  /** Whether the line was started. Until then, all output is the runtime's own. */
  begun = false;
  /** Whether its folder could not be entered. */
  isFolderMissing = false;
  /** Its status, once it has ended. */
  code?: number;
  /** Whether it left processes running. */
  left = false;
  /** Resolves when a line that left processes has ended, and its own output has all come. */
  readonly finished: Promise<Exit>;
  #finish!: (exit: Exit) => void;
  #opening: Buffer;
  #runtimeOutput: Buffer = NOTHING;

  constructor(id: string) {
    this.#opening = Buffer.from(`\x01${id} `);
    this.finished = new Promise((resolve) => this.#finish = resolve);
  }

  /** The end of what the runtime printed before the line began. */
  get said(): string {
    return this.#runtimeOutput.toString();
  }

  /** Takes the reports out of one stream, and passes the line's own output to `next`. */
  filter(next?: OutputFilter): OutputFilter {
    let held: Buffer = NOTHING;
    let begun = false;
    const take = (bytes: Buffer, output: Uint8Array[]) => {
      if (begun) output.push(next ? next.push(bytes) : bytes);
      else {this.#runtimeOutput = Buffer.concat([this.#runtimeOutput, bytes]).subarray(
          -RUNTIME_OUTPUT_KEPT,
        );}
    };
    return {
      push: (bytes) => {
        const output: Uint8Array[] = [];
        for (held = Buffer.concat([held, bytes]);;) {
          const start = this.#startOfReport(held);
          take(held.subarray(0, start), output);
          held = held.subarray(start);
          const end = held.indexOf(1, this.#opening.length);
          if (end < 0) return Buffer.concat(output);
          const [word, code] = held.toString("latin1", this.#opening.length, end).split(" ");
          begun ||= word === "begun";
          this.#record(word, +code);
          held = held.subarray(end + 1);
        }
      },
      flush: () => {
        const output: Uint8Array[] = [];
        take(held, output);
        return Buffer.concat([...output, next?.flush() ?? NOTHING]);
      },
    };
  }

  /** Where a report starts, or what may become one when more arrives. */
  #startOfReport(bytes: Buffer): number {
    const whole = bytes.indexOf(this.#opening);
    if (whole >= 0) return whole;
    const last = bytes.lastIndexOf(1);
    const begins = last >= 0 &&
      bytes.subarray(last).equals(this.#opening.subarray(0, bytes.length - last));
    return begins ? last : bytes.length;
  }

  #record(word: string, code: number): void {
    this.begun ||= word === "begun";
    this.isFolderMissing ||= word === "nowhere";
    if (word === "left" && this.left) this.#finish({ code });
    this.left ||= word === "left";
    if (word === "left" || word === "ended") this.code = code;
  }
}
