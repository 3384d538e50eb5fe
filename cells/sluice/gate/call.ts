import { type Option, programName, wordSet } from "../../../core/shell/mod.ts";
import { ANY, FETCHED } from "./marks.ts";
import type { Trace } from "./trace.ts";

const SETS = new Map<string, ReadonlySet<string>>();

/** The set of the names in a list from a table, made once. */
export function namesIn(list = ""): ReadonlySet<string> {
  let set = SETS.get(list);
  if (!set) SETS.set(list, set = wordSet(list));
  return set;
}

/** How another program is started by this one. */
export interface Launch {
  input?: string;
  directory?: string;
}

/** One run of a program, as its rules see it. Lists of option names are divided by spaces. */
export class Call {
  readonly trace: Trace;
  /** The word that named the program. */
  readonly path: string;
  /** The program's name, in lower case and without folder or `.exe`. */
  readonly name: string;
  readonly args: readonly string[];
  readonly options: readonly Option[];
  readonly operands: readonly string[];
  /** What is known of its standard input. Empty if it has none. */
  readonly input: string;
  /** Judges another command that this one runs, and returns its output. */
  readonly run: (words: readonly string[], launch?: Launch) => string;

  constructor(
    fields: Pick<Call, "trace" | "path" | "args" | "options" | "operands" | "input" | "run">,
  ) {
    this.trace = fields.trace;
    this.path = fields.path;
    this.name = programName(fields.path);
    this.args = fields.args;
    this.options = fields.options;
    this.operands = fields.operands;
    this.input = fields.input;
    this.run = fields.run;
  }

  has(names: string): boolean {
    const set = namesIn(names);
    return this.options.some(({ name }) => set.has(name));
  }

  values(names: string): string[] {
    const set = namesIn(names);
    return this.options.flatMap(({ name, value }) =>
      set.has(name) && value !== undefined ? [value] : []
    );
  }

  value(names: string): string | undefined {
    return this.values(names).at(-1);
  }

  /** What is known of the content of `files`, or with none, of the input. */
  read(files: readonly string[]): string {
    if (files.length === 0) return this.input;
    return files.map((path) =>
      path === "-" || path === "/dev/stdin" ? this.input : this.trace.contentOf(path) ?? `${ANY}\n`
    ).join("");
  }

  /** The output of a program that is known only to depend on its input. */
  get opaque(): string {
    return `${this.input.includes(FETCHED) ? FETCHED : ANY}\n`;
  }
}
