/** Reads shell lines: their syntax, the commands in them, and the wrappers around those. */
export {
  findActions,
  listCommands,
  type Listing,
  type ShellWord,
  type SimpleCommand,
  type Span,
} from "./commands.ts";
export { type Arguments, type Option, type OptionSyntax, readOptions, wordSet } from "./options.ts";
export { quote } from "./quote.ts";
export {
  forEachChild,
  MAX_LINE_LENGTH,
  MAX_NESTING,
  parseLine,
  type Syntax,
  tooDeep,
  Unreadable,
} from "./syntax.ts";
export {
  programName,
  runsShellLine,
  type ShellInput,
  shellInput,
  unwrap,
  type Wrapped,
} from "./wrappers.ts";
