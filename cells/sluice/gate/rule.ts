/** The form in which the gate knows programs. */
import type { Call } from "./call.ts";
import type { Category } from "./finding.ts";
import { hasUnknownRoot, isUnknown } from "./marks.ts";
import type { Reach } from "./trace.ts";

/** Judges a call in code. It may return what is known of the call's output. */
export type Judge = (call: Call) => string | void;

/**
 * What a matching call does:
 * - a category, where `install` is into the project and `global-install` anywhere else;
 * - the path of a file that it writes, such as `~/.npmrc`;
 * - `here`, for writing in its current folder;
 * - `signal`, for signalling processes that the line did not start;
 * - `pass`, or a function.
 */
export type Effect =
  | Category
  | "global-install"
  | "here"
  | "signal"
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

/** What is known of a program. Lists of options are divided by spaces. */
export interface Program {
  /** Options that take a value. Those of `directory` and `outputs` need not be repeated. */
  readonly valued?: string;
  /** Short options with an optional, joined value. */
  readonly joined?: string;
  /** One dash starts a whole word. */
  readonly whole?: true;
  /** Its options end at the first operand. */
  readonly stop?: true;
  /** The valued options before its subcommand, if those after it mean something else. */
  readonly leading?: string;
  /** Options that name the folder it works in. */
  readonly directory?: string;
  /** Options that name a path it writes. */
  readonly outputs?: string;
  /** Options with which it changes nothing, besides `--help` and `--dry-run`. */
  readonly dry?: string;
  /** A pattern for calls whose options, such as `--help`, are for another program. */
  readonly forwards?: string;
  /** It writes nothing but what this entry says, so it may be given a protected path. */
  readonly exact?: true;
  /** What is known of its output, where no rule says. */
  readonly prints?: (call: Call) => string;
  /** The first that matches decides. A call that matches none passes. */
  readonly rules?: readonly Rule[];
}

/** Programs by their names, divided by spaces. */
export type Family = Readonly<Record<string, Program>>;

/** The effect of writing the operands from `start` up to `end`. */
export function writes(start = 0, end?: number, reach: Reach = {}): Judge {
  return ({ operands, trace }) => {
    for (const path of operands.slice(start, end)) if (path !== "-") trace.write(path, reach);
  };
}

/** The effect of writing below each operand from `start` on, or with none, the current folder. */
export function rewrites(start = 0): Judge {
  return ({ operands, trace }) => {
    if (operands.length <= start) trace.write(".", { tree: true, ifKnown: true });
    for (const path of operands.slice(start)) {
      trace.write(path, { tree: true, ifKnown: !hasUnknownRoot(path) });
    }
  };
}

/** The effect of running the command that starts at the operand numbered `start`. */
export function runs(start: number): Judge {
  return ({ args, operands, run }) => run(args.slice(args.indexOf(operands[start])));
}

/** Tests a call, and adds the words that make up its verb to `verb`. */
type Matcher = (call: Call, verb?: string[]) => boolean;
const MATCHERS = new Map<string, Matcher>();

function matcherOf(pattern: string): Matcher {
  let matcher = MATCHERS.get(pattern);
  if (!matcher) MATCHERS.set(pattern, matcher = compile(pattern));
  return matcher;
}

/** Whether `call` matches a rule's pattern. */
export function fits(pattern: string, call: Call): boolean {
  return matcherOf(pattern)(call);
}

/** The subcommands and options by which `call` matches `pattern`, such as `install -g`. */
export function verbOf(pattern: string, call: Call): string[] {
  const verb: string[] = [];
  matcherOf(pattern)(call, verb);
  return verb;
}

/** Tests a word against `a|b*|*c`. Regular expressions would cost a cold start milliseconds. */
function oneOf(choices: string): (text: string) => boolean {
  const all = choices.split("|");
  const plain = new Set(all);
  const globs = all.filter((choice) => choice.includes("*")).map((choice) => choice.split("*"));
  return (text) => plain.has(text) || globs.some((pieces) => fitsGlob(pieces, text));
}

function fitsGlob(pieces: readonly string[], text: string): boolean {
  if (!text.startsWith(pieces[0])) return false;
  let at = pieces[0].length;
  for (let index = 1; index < pieces.length - 1; index++) {
    at = text.indexOf(pieces[index], at);
    if (at < 0) return false;
    at += pieces[index].length;
  }
  return text.slice(at).endsWith(pieces.at(-1)!);
}

const isSubcommand = (operand: string) => /^[a-z][\w:-]*$/.test(operand) || isUnknown(operand);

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
