import { forEachChild, parseLine, type Syntax, Unreadable } from "./syntax.ts";
import { programName, shellInput, unwrap } from "./wrappers.ts";

/** A range of the line, in UTF-16 offsets, `end` excluded. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** One word of a command. */
export interface ShellWord {
  /** The word as written. */
  readonly text: string;
  /** The word without its quotes. Expansions stay as written. */
  readonly value: string;
  /** Whether the shell passes on exactly `value`, except that it may expand a leading `~`. */
  readonly literal: boolean;
  /** Where it is in the line. Absent inside a string that a shell reads again, as with `sh -c`. */
  readonly span?: Span;
}

/** One simple command, with its wrappers removed. */
export interface SimpleCommand {
  /**
   * The program's name, without folder or `.exe`. Undefined if only running the line would tell.
   */
  readonly program: string | undefined;
  /** The word that names the program. */
  readonly name: ShellWord;
  /** The words after it. */
  readonly args: readonly ShellWord[];
  /** Its wrappers, outermost first, including those around an enclosing `sh -c`. */
  readonly wrappers: readonly { readonly program: string; readonly name: ShellWord }[];
}

/** What a line runs. */
export interface Listing {
  /** Every simple command, in the order written. Empty if the line is unreadable. */
  readonly commands: readonly SimpleCommand[];
  /** Why the line cannot be read, completing "The line …". */
  readonly unreadable?: string;
}

/** More wrappers than this around one program make a line unreadable. */
const MAX_WRAPPERS = 32;
/** How much text may be read again as shell strings, as a multiple of the line's length. */
const MAX_REREADS = 8;

/**
 * Lists every simple command anywhere in `line`: in lists, loops, functions and substitutions, in
 * the strings and heredocs given to a shell or `eval`, and after `find -exec`. Never throws.
 *
 * ```ts
 * const { commands } = listCommands("sudo /usr/bin/docker ps | grep $(whoami)");
 * commands.map((command) => command.program); // ["docker", "grep", "whoami"]
 * ```
 */
export function listCommands(line: string): Listing {
  const commands: SimpleCommand[] = [];
  let budget = MAX_REREADS * line.length + 65536;

  function read(source: string, outer: SimpleCommand["wrappers"], depth: number): void {
    if ((budget -= source.length) < 0) {
      throw new Unreadable("contains too many nested shell strings");
    }
    const visit = (node: Syntax.SyntaxNode, hasSpans: boolean): void => {
      if (node.type === "Script" && node.source !== undefined) hasSpans = false;
      if (node.type === "Command" && node.name) {
        const words = [node.name, ...node.args].map((word) => toWord(word, hasSpans));
        add(words, outer, depth, inputOf(node));
      }
      forEachChild(node, (child) => visit(child, hasSpans));
    };
    visit(parseLine(source, depth), depth === 0);
  }

  function add(
    [name, ...args]: ShellWord[],
    wrappers: SimpleCommand["wrappers"],
    depth: number,
    input?: string,
  ): void {
    if (wrappers.length > MAX_WRAPPERS) throw new Unreadable("has too many wrappers");
    // `"$HOME"/bin/docker` is docker, whatever `$HOME` is.
    const known = name.literal || /\/[\w.+-]+$/.test(name.value);
    const program = known ? programName(name.value) : undefined;
    if (program === undefined) return void commands.push({ program, name, args, wrappers });
    const values = args.map((arg) => arg.value);
    const inside = [...wrappers, { program, name }];
    const wrapped = unwrap(program, values);
    if (wrapped?.line !== undefined) return read(wrapped.line, inside, depth + 1);
    if (wrapped) return add(args.slice(wrapped.start), inside, depth, input);
    commands.push({ program, name, args, wrappers });
    const shell = shellInput(program, values);
    if (shell?.from === "line") read(values[shell.index], inside, depth + 1);
    else if (shell?.from === "stdin" && input !== undefined) read(input, inside, depth + 1);
    else if (program === "eval") read(values.join(" "), inside, depth + 1);
    else if (program === "find") {
      for (const { start, end } of findActions(values)) add(args.slice(start, end), inside, depth);
    }
  }

  try {
    read(line, [], 0);
    return { commands };
  } catch (error) {
    if (error instanceof Unreadable) return { commands: [], unreadable: error.message };
    throw error;
  }
}

/** Returns the ranges of `find`'s arguments that are commands. */
export function findActions(args: readonly string[]): Span[] {
  const actions: Span[] = [];
  for (let index = 0; index < args.length; index++) {
    if (!/^-(?:exec|ok)(?:dir)?$/.test(args[index])) continue;
    const start = ++index;
    const ends = () => args[index] === ";" || (args[index] === "+" && args[index - 1] === "{}");
    while (index < args.length && !ends()) index++;
    if (index > start) actions.push({ start, end: index });
  }
  return actions;
}

function toWord(word: Syntax.CommandArgument, hasSpans: boolean): ShellWord {
  const span = hasSpans ? { start: word.pos, end: word.end } : undefined;
  if (word.type === "Assignment") {
    return { text: word.text, value: word.text, literal: false, span };
  }
  return { text: word.text, value: word.value, literal: word.parts?.every(isFixed) ?? true, span };
}

function isFixed(part: Syntax.WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(isFixed);
  return part.type === "Literal" || part.type === "SingleQuoted" || part.type === "AnsiCQuoted";
}

function inputOf(command: Syntax.Command): string | undefined {
  const input = command.redirects.findLast((redirect) => redirect.type !== "Redirect");
  return input?.type === "HereDoc" ? input.body.text : input?.target?.value;
}
