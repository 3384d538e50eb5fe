/** Reads shell lines: their syntax, the commands in them, and the wrappers around those. */
export { type CmdStatement, type CmdWord, parseCmd } from "./cmd.ts";
export {
  findActions,
  listCommands,
  type Listing,
  type ShellWord,
  type SimpleCommand,
  type Span,
} from "./commands.ts";
export { type Arguments, type Option, type OptionSyntax, readOptions, wordSet } from "./options.ts";
export { parsePowerShell } from "./powershell/reader.ts";
export type { PowerShellElement, PowerShellNode } from "./powershell/tree.ts";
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
