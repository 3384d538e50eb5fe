/** The format of the tables that describe programs. */
import type { Call } from "./call.ts";
import type { Category } from "./finding.ts";
import { hasUnknownRoot, startsUnknown } from "./placeholders.ts";
import type { WriteOptions } from "./analysis.ts";

/** A function that judges a call. It may return the call's predicted output. */
export type Judge = (call: Call) => string | void;

/**
 * What a matching call does:
 * - a category, where `install` is into the project and `global-install` anywhere else;
 * - the path of a file that it writes, such as `~/.npmrc`;
 * - `here`, for writing in its current folder;
 * - `pass`, or a function.
 */
export type Effect =
  | Category
  | "global-install"
  | "here"
  | "pass"
  | `${"~" | "/"}${string}`
  | Judge;

/**
 * A pattern, its effect and an example, which the tests classify. A pattern is a list of words:
 *
 * | Word | Matches |
 * |---|---|
 * | `add\|rm\|get*` | the next operand, if it is one of these |
 * | `!list\|show` | the next operand, if there is one and it is none of these |
 * | `...` | any operands, up to one that matches the next word |
 * | `$` | the end of the operands |
 * | `-g\|--location=global` | any of these options, anywhere |
 * | `!-l\|--list` | none of these options |
 */
export type Rule = readonly [pattern: string, effect: Effect, example: string];

/** Describes a program. Lists of options are separated by spaces. */
export interface Program {
  /** Options that take a value. Those of `directory` and `outputs` need not be repeated. */
  readonly takesValue?: string;
  /** Short options with an optional, joined value. */
  readonly joined?: string;
  /** Its long options have one dash, as in `-chdir`, so `-abc` is not `-a -b -c`. */
  readonly singleDash?: true;
  /** It is a Windows program: options may be written `/name:value`, and rules ignore case. */
  readonly slashOptions?: true;
  /** Its options end at the first operand. */
  readonly stopAtOperand?: true;
  /** The options before its subcommand that take a value, if they mean something else after it. */
  readonly leading?: string;
  /** Options that name the folder it works in. */
  readonly directory?: string;
  /** Options that name a path it writes. */
  readonly outputs?: string;
  /** Options with which it changes nothing, besides `--help` and `--dry-run`. */
  readonly dryRun?: string;
  /** Options that print its version when given alone, besides `--version` and `-V`. */
  readonly version?: string;
  /** It is the client of a service, so a destructive subcommand is held even without a rule. */
  readonly client?: true;
  /** A pattern for calls whose options, such as `--help`, are for another program. */
  readonly forwards?: string;
  /**
   * This entry describes every write that it makes, so it may be given a protected path to read.
   */
  readonly fullyKnown?: true;
  /** Predicts its output when the matching rule does not. */
  readonly prints?: (call: Call) => string;
  /** The first rule that matches decides. A call that matches none passes. */
  readonly rules?: readonly Rule[];
}

/** A table of programs. Each key lists the names of a program, separated by spaces. */
export type Family = Readonly<Record<string, Program>>;

/** Makes an effect that writes the operands from `start` up to `end`. */
export function writes(start = 0, end?: number, options: WriteOptions = {}): Judge {
  return ({ operands, analysis }) => {
    for (const path of operands.slice(start, end)) if (path !== "-") analysis.write(path, options);
  };
}

/**
 * Makes an effect that rewrites the files below each operand from `start` on. Without such an
 * operand, it rewrites the current folder.
 */
export function rewrites(start = 0): Judge {
  return ({ operands, analysis }) => {
    if (operands.length <= start) analysis.write(".", { tree: true, ifKnown: true });
    for (const path of operands.slice(start)) {
      analysis.write(path, { tree: true, ifKnown: !hasUnknownRoot(path) });
    }
  };
}

/** Makes an effect that runs the command beginning at the operand with index `start`. */
export function runs(start: number): Judge {
  return ({ args, operands, run }) => run(args.slice(args.indexOf(operands[start])));
}

/** Describes a program that changes the machine whenever it runs. */
export const always = (example: string, dryRun?: string): Program => ({
  dryRun,
  rules: [["", "system", example]],
});

/** Describes a program that changes the machine when a call matches `pattern`. */
export const when = (pattern: string, example: string, takesValue?: string): Program => ({
  takesValue,
  rules: [[pattern, "system", example]],
});

/** Tests a call, and adds the words that make up its verb to `verb`. */
type Matcher = (call: Call, verb?: string[]) => boolean;
const MATCHERS = new Map<string, Matcher>();

function matcherOf(pattern: string): Matcher {
  let matcher = MATCHERS.get(pattern);
  if (!matcher) MATCHERS.set(pattern, matcher = compile(pattern));
  return matcher;
}

/** Whether `call` matches a rule's pattern. */
export function matchesPattern(pattern: string, call: Call): boolean {
  return matcherOf(pattern)(call);
}

/** Returns the subcommands and options that make `call` match `pattern`, such as `install -g`. */
export function verbOf(pattern: string, call: Call): string[] {
  const verb: string[] = [];
  matcherOf(pattern)(call, verb);
  return verb;
}

/** Compiles `a|b*|*c` into a test. Regular expressions would add milliseconds to each start. */
function oneOf(choices: string): (text: string) => boolean {
  const all = choices.split("|");
  const plain = new Set(all);
  const globs = all.filter((choice) => choice.includes("*")).map((choice) => choice.split("*"));
  return (text) => plain.has(text) || globs.some((pieces) => matchesGlob(pieces, text));
}

function matchesGlob(pieces: readonly string[], text: string): boolean {
  if (!text.startsWith(pieces[0])) return false;
  let at = pieces[0].length;
  for (let index = 1; index < pieces.length - 1; index++) {
    at = text.indexOf(pieces[index], at);
    if (at < 0) return false;
    at += pieces[index].length;
  }
  return text.slice(at).endsWith(pieces.at(-1)!);
}

const isSubcommand = (operand: string) => /^[a-z][\w:-]*$/.test(operand) || startsUnknown(operand);

function compile(pattern: string): Matcher {
  const words = pattern.split(" ").filter(Boolean).map((word) => {
    const negated = word[0] === "!";
    const choices = word.slice(negated ? 1 : 0);
    return { word, negated, option: choices[0] === "-", matches: oneOf(choices) };
  });
  return ({ options, operands }, verb) => {
    let at = 0, skipping = false;
    for (const { word, negated, option, matches } of words) {
      if (option) {
        const given = options.find(({ name, value }) =>
          matches(name) || (value !== undefined && matches(`${name}=${value}`))
        );
        if ((given !== undefined) === negated) return false;
        if (given) verb?.push(matches(given.name) ? given.name : `${given.name}=${given.value}`);
      } else if (word === "...") skipping = true;
      else if (word === "$") {
        if (at < operands.length) return false;
      } else {
        const from = at;
        while (skipping && at < operands.length && !matches(operands[at])) at++;
        if (at >= operands.length || matches(operands[at++]) === negated) return false;
        skipping = false;
        verb?.push(...operands.slice(from, at - 1).filter(isSubcommand));
        if (word !== "*" || isSubcommand(operands[at - 1])) verb?.push(operands[at - 1]);
      }
    }
    return true;
  };
}
