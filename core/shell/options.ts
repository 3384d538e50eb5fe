/** One option of a command: `-o`, `--output`, with its value if it has one. */
export interface Option {
  readonly name: string;
  readonly value?: string;
}

/** A command's arguments, split the way getopt would. */
export interface Arguments {
  readonly options: Option[];
  readonly operands: string[];
  /** With `stopAtOperand`, the index of the first operand. Nothing from there on was parsed. */
  readonly rest: number;
}

/** The syntax of a program's options. */
export interface OptionSyntax {
  /** The options that take a value. */
  readonly takesValue: ReadonlySet<string>;
  /** Short options whose value, if any, is joined to them, as in `sed -i.bak`. */
  readonly joined?: ReadonlySet<string>;
  /** Long options have one dash (`-chdir=x`), so `-abc` is not `-a -b -c`. */
  readonly singleDash?: boolean;
  /** Options end at the first operand. */
  readonly stopAtOperand?: boolean;
}

/** Returns the set of the space-separated words in `list`. */
export function wordSet(list = ""): ReadonlySet<string> {
  return new Set(list.match(/\S+/g));
}

/** Splits `args`, from index `from` on, into options and operands. */
export function readOptions(args: readonly string[], syntax: OptionSyntax, from = 0): Arguments {
  const options: Option[] = [];
  const operands: string[] = [];
  for (let index = from; index < args.length; index++) {
    const arg = args[index];
    if (arg === "--") {
      if (syntax.stopAtOperand) return { options, operands, rest: index + 1 };
      return { options, operands: operands.concat(args.slice(index + 1)), rest: args.length };
    }
    if (arg[0] !== "-" || arg.length === 1) {
      if (syntax.stopAtOperand) return { options, operands, rest: index };
      operands.push(arg);
    } else if (arg[1] === "-" || syntax.singleDash || syntax.takesValue.has(arg)) {
      const equals = arg.indexOf("=");
      if (equals > 0) options.push({ name: arg.slice(0, equals), value: arg.slice(equals + 1) });
      else {options.push({
          name: arg,
          value: syntax.takesValue.has(arg) ? args[++index] : undefined,
        });}
    } else {
      for (let at = 1; at < arg.length; at++) {
        const name = `-${arg[at]}`;
        const takesValue = syntax.takesValue.has(name);
        if (takesValue || syntax.joined?.has(name)) {
          options.push({
            name,
            value: arg.slice(at + 1) || (takesValue ? args[++index] : undefined),
          });
          break;
        }
        options.push({ name });
      }
    }
  }
  return { options, operands, rest: args.length };
}
