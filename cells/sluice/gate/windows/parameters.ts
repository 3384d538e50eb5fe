/** Matches the arguments of a PowerShell command to its parameters. */
import type { Option } from "../../../../core/shell/mod.ts";
import { wordsOf } from "../placeholders.ts";

/** An argument after evaluation: `-Name`, `-Name:value`, or a value that may be a list. */
export interface Argument {
  readonly name?: string;
  readonly values?: readonly string[];
}

/** The parameters of a command that take a value, in lower case and separated by spaces. */
export interface Parameters {
  /** Those whose name may be left out, in order. */
  readonly positional?: string;
  readonly named?: string;
}

const SWITCHES = wordsOf(
  "recurse force confirm whatif passthru append nonewline noclobber wait verbose debug " +
    "container directory file raw usebasicparsing nonewwindow notypeinformation update",
);
/** Parameters that take a value in every command that has them. */
const COMMON = wordsOf(
  "erroraction ea errorvariable ev warningaction wa outvariable ov informationaction " +
    "progressaction encoding filter include exclude credential depth attributes stream " +
    "delimiter width inputobject",
);
const PATH_ALIASES = wordsOf("literalpath lp pspath filepath");

/** Returns the full name of a parameter, which may be cut short, and whether it takes a value. */
function identify(given: string, own: readonly string[]): { name: string; takesValue: boolean } {
  const aliases = own.includes("path") ? PATH_ALIASES : [];
  const all = [...own, ...SWITCHES, ...aliases, ...COMMON];
  const name = given === "wi"
    ? "whatif"
    : all.find((each) => each === given) ?? all.find((each) => each.startsWith(given));
  // After an unknown name, a value stays positional, so that `rm -rf ../a` still names a path.
  if (name === undefined) return { name: given, takesValue: false };
  return { name: aliases.includes(name) ? "path" : name, takesValue: !SWITCHES.includes(name) };
}

/**
 * Returns one option for each value, named in full and in lower case: `-path`. A switch has no
 * value, and one that is turned off, as in `-WhatIf:$false`, is left out. Values for which no
 * positional parameter is left are returned as `operands`.
 */
export function bindParameters(
  args: readonly Argument[],
  { positional = "", named = "" }: Parameters,
): { options: Option[]; operands: string[] } {
  const own = wordsOf(`${positional} ${named}`);
  const options: Option[] = [];
  const bound = new Set<string>();
  const unnamed: (readonly string[])[] = [];
  function bind(name: string, values: readonly string[] = []): void {
    bound.add(name);
    for (const value of values) options.push({ name: `-${name}`, value });
  }
  for (let index = 0; index < args.length; index++) {
    const { name: given, values } = args[index];
    if (given === undefined) {
      if (values![0] !== "--") unnamed.push(values!);
      continue;
    }
    const { name, takesValue } = identify(given.toLowerCase(), own);
    const isFollowedByValue = args[index + 1]?.name === undefined;
    if (takesValue) bind(name, values ?? (isFollowedByValue ? args[++index]?.values : []));
    else if (values?.[0] !== "False") options.push({ name: `-${name}` });
  }
  for (const name of wordsOf(positional)) if (!bound.has(name)) bind(name, unnamed.shift());
  return { options, operands: unnamed.flat() };
}
