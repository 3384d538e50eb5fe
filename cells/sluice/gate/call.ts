import { type Option, programName, wordSet } from "../../../core/shell/mod.ts";
import { ANY, DOWNLOADED } from "./placeholders.ts";
import type { Analysis } from "./analysis.ts";

const SETS = new Map<string, ReadonlySet<string>>();

/** Returns the names in a space-separated list as a set. The set is cached. */
export function nameSet(list = ""): ReadonlySet<string> {
  let set = SETS.get(list);
  if (!set) SETS.set(list, set = wordSet(list));
  return set;
}

/** Settings for a command that another command starts. */
export interface Launch {
  input?: string;
  directory?: string;
}

/** One call of a program, as its rules see it. Lists of option names are separated by spaces. */
export class Call {
  readonly analysis: Analysis;
  /** The word that named the program. */
  readonly path: string;
  readonly args: readonly string[];
  readonly options: readonly Option[];
  readonly operands: readonly string[];
  /** Its standard input, with placeholders for unknown parts. Empty if it has none. */
  readonly input: string;
  /** Judges another command that this one runs, and returns its output. */
  readonly run: (words: readonly string[], launch?: Launch) => string;

  constructor(
    fields: Pick<Call, "analysis" | "path" | "args" | "options" | "operands" | "input" | "run">,
  ) {
    this.analysis = fields.analysis;
    this.path = fields.path;
    this.args = fields.args;
    this.options = fields.options;
    this.operands = fields.operands;
    this.input = fields.input;
    this.run = fields.run;
  }

  /** The program's name, in lower case and without folder or `.exe`. */
  get name(): string {
    return programName(this.path);
  }

  has(names: string): boolean {
    const set = nameSet(names);
    return this.options.some(({ name }) => set.has(name));
  }

  values(names: string): string[] {
    const set = nameSet(names);
    return this.options.flatMap(({ name, value }) =>
      set.has(name) && value !== undefined ? [value] : []
    );
  }

  value(names: string): string | undefined {
    return this.values(names).at(-1);
  }

  /** Returns the content of `files`, or the standard input if `files` is empty. */
  read(files: readonly string[]): string {
    if (files.length === 0) return this.input;
    return files.map((path) =>
      path === "-" || path === "/dev/stdin"
        ? this.input
        : this.analysis.contentOf(path) ?? `${ANY}\n`
    ).join("");
  }

  /**
   * The output of a program that the gate cannot predict. Downloaded input stays marked as such.
   */
  get unknownOutput(): string {
    return `${this.input.includes(DOWNLOADED) ? DOWNLOADED : ANY}\n`;
  }
}
