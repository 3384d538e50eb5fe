import { parseArgs } from "node:util";
import { WeirError } from "../../core/errors.ts";
import { quote } from "../../core/shell/quote.ts";
import { quoted, suggest } from "../../core/text.ts";
import { COMMON, type Flag, type FlagName, FLAGS } from "./flags.ts";
import type { Arguments } from "./invocation.ts";
import { usageOf, VERBS } from "./verbs.ts";

const TABLE: ReadonlyMap<string, Flag> = new Map(Object.entries(FLAGS));

/** The verbs whose words may be another program's command line. */
const TAKES_PROGRAM = ["run", "check", "shell"];

/**
 * Reads a command line. A mistake comes back as `problem`, beside all that could be read, so that
 * it can be reported in the form that was asked for.
 */
export function readArguments(args: readonly string[]): Arguments & { problem?: WeirError } {
  const { values, positionals: [verb = "", ...words], tokens } = parseArgs({
    args: [...args],
    options: Object.fromEntries(Array.from(TABLE, ([name, { value, short }]) => [
      name,
      { type: value ? "string" as const : "boolean" as const, ...short && { short } },
    ])),
    strict: false,
    tokens: true,
  });
  const options = tokens.flatMap((token) => token.kind === "option" ? [token] : []);
  const start = tokens.filter(({ kind }) => kind === "positional")[1]?.index ?? Infinity;
  const marked = tokens.some(({ kind, index }) => kind === "option-terminator" && index < start);
  const read = { verb, words, literal: marked || words.length > 1, flags: values };

  const findProblem = (): string | undefined => {
    const known = VERBS.get(verb);
    if (verb && !known) {
      const advice = suggest(verb, [...VERBS.keys()]);
      return `There is no verb ${quoted(verb)}.${advice} "weir --help" lists them.`;
    }
    const allowed = [...known?.flags ?? [], ...COMMON];
    const unclear = TAKES_PROGRAM.includes(verb) &&
      tokens.find((token) =>
        token.index > start && token.kind !== "positional" &&
        (token.kind !== "option" || words.length > 1 || !allowed.includes(token.name as FlagName))
      );
    if (unclear) {
      const whole = args.slice(start).map(quote).join(" ");
      return `Cannot tell whether ${quoted(args[unclear.index])} is for Weir or for the command. ` +
        `Put Weir's flags first, and the command after --: weir ${verb} -- ${whole}`;
    }
    const forHost = verb === "agent" &&
      options.find(({ index, name }) => index > start && !allowed.includes(name as FlagName));
    if (forHost) {
      const rest = args.slice(forHost.index).map(quote).join(" ");
      return `Put the host's own arguments after --: weir agent ${quote(words[0])} -- ${rest}`;
    }
    for (const option of options) {
      const problem = checkFlag(option, allowed, verb);
      if (problem) return problem;
    }
    if (!known || values.help || values.version) return undefined;
    const [fewest, most] = known.takes ?? [0, 0];
    const usage = `Usage: weir ${usageOf(verb)}`;
    if (words.length < fewest) return `${known.words} is missing. ${usage}`;
    if (words.length > most) return `${quoted(words[most])} is one word too many. ${usage}`;
    // An unset shell variable must not turn "discard $FILE" into a discard of everything.
    const checked = TAKES_PROGRAM.includes(verb) || verb === "agent" ? words.slice(0, 1) : words;
    if (verb !== "break" && verb !== "again" && checked.some((word) => word.trim() === "")) {
      return `An argument is empty. ${usage}`;
    }
  };
  const problem = findProblem();
  return { ...read, problem: problem ? new WeirError("usage", problem) : undefined };
}

function checkFlag(
  option: { name: string; rawName: string; value?: string; inlineValue?: boolean },
  allowed: readonly string[],
  verb: string,
): string | undefined {
  const { name, rawName, value, inlineValue } = option;
  const flag = TABLE.get(name);
  if (!flag || !allowed.includes(name)) {
    const command = `weir ${verb}`.trim();
    const advice = suggest(name, allowed).replace('"', '"--') || ` See "${command} --help".`;
    return `"${command}" has no flag ${quoted(rawName)}.${advice}`;
  }
  if (!flag.value) return value === undefined ? undefined : `--${name} takes no value.`;
  if (!value || !inlineValue && value.startsWith("--")) {
    return `--${name} needs a value: --${name} ${flag.value}`;
  }
  if (flag.choices && !flag.choices.includes(value)) {
    return `--${name} is ${flag.choices.join(" or ")}, not ${quoted(value)}.`;
  }
}

/** The shell line that the words of `run` or `check` stand for. */
export function lineOf({ words, literal }: Arguments): string {
  return literal ? words.map(quote).join(" ") : words[0];
}

export function stepNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new WeirError("usage", `A step is a number from "weir steps", not ${quoted(text)}.`);
}

/** The command for another verb on the same stage, for a hint. */
export function commandFor({ flags }: Arguments, rest: string): string {
  const carried = (["workspace", "stage", "config", "home"] as const)
    .flatMap((name) => flags[name] === undefined ? [] : [`--${name}`, quote(flags[name])]);
  return ["weir", ...carried, rest].join(" ");
}
