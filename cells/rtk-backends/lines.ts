/** Reads a line and rtk's rewrite of it. It needs the parser, so it is loaded with the first line. */
import { listCommands, programName, quote, Unreadable, unwrap } from "../../core/shell/mod.ts";
import { backendOf } from "./backends.ts";
import { readCommands, type WrittenCommand } from "./commands.ts";
import { isExcluded, mayHideCuts } from "./exclusions.ts";
import type { Settings } from "./settings.ts";
import type { RtkDeclined } from "./status.ts";

/** The backends that a line's programs hand work to. Undefined if only running it would tell. */
export function backendsIn(line: string): string[] | undefined {
  const { commands, unreadable } = listCommands(line);
  if (unreadable || commands.some(({ program }) => program === undefined)) return undefined;
  return commands.flatMap(({ program }) => backendOf(program!) ?? []);
}

/** A safe rewrite. Weir builds it from the line as written, so no text of rtk's is ever run. */
export interface Rewrite {
  written: string;
  /** The offsets in `written` of the commands that rtk goes in front of, in order. */
  offsets: number[];
  /** Whether the line leaves PATH alone, so that the bare name `rtk` is found. */
  keepsPath: boolean;
  /** Whether rtk may leave out output without saying so. */
  hidesCuts: boolean;
}

/** Why there is no rewrite. `garbage` is output that is not a rewrite of the line at all. */
export type NoRewrite = keyof RtkDeclined | "unchanged" | "garbage";

/** The wrappers that rtk may stand behind. They run a command as the same user, with the same output. */
const PLAIN_WRAPPERS = ["env", "time", "timeout", "nice", "command"];

/** The programs whose input rtk passes on. */
const READS_INPUT = ["grep", "rg"];

/** Decides whether the line that rtk offered can be used in place of the one that was written. */
export function readRewrite(
  written: string,
  offered: string,
  settings: Pick<Settings, "exclude_commands" | "include_commands">,
): Rewrite | NoRewrite {
  const changes = findChanges(written, offered);
  if (!changes) return "garbage";
  if (changes.length === 0) return "unchanged";
  if (changes.some(({ before }) => !before.isShown)) return "redirected";

  const offsets = [];
  let hidesCuts = false;
  for (const { before, after } of changes) {
    const index = insertionIndex(before, after);
    if (index === undefined) return "other_command";
    const [name, ...args] = valuesOf(before).slice(index);
    const program = programName(name);
    if (before.hasInput && !READS_INPUT.includes(program)) return "redirected";
    if (isExcluded(program, args, settings)) return "excluded";
    hidesCuts ||= mayHideCuts(program, args);
    offsets.push(before.words[index].pos);
  }
  const keepsPath = !/\bPATH\b|\b(env|command) +-/.test(written);
  return { written, offsets, keepsPath, hidesCuts };
}

/** Returns the line that runs, where `program` is the name or path of rtk. */
export function applyRewrite({ written, offsets }: Rewrite, program: string): string {
  return offsets.reduceRight(
    (line, offset) => `${line.slice(0, offset)}${quote(program)} ${line.slice(offset)}`,
    written,
  );
}

/** Pairs the commands that differ. Undefined unless all else is the same, and each now names rtk. */
function findChanges(written: string, offered: string) {
  let before: WrittenCommand[], after: WrittenCommand[];
  try {
    [before, after] = [written, offered].map(readCommands);
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
  const isSameLine = before.length === after.length &&
    withoutWords(written, before) === withoutWords(offered, after) &&
    countUnprintable(offered) <= countUnprintable(written);
  if (!isSameLine) return undefined;
  const changes = before.map((command, index) => ({ before: command, after: after[index] }))
    .filter(({ before, after }) => textsOf(before).join(" ") !== textsOf(after).join(" "));
  const namesRtk = (command: WrittenCommand) => /\brtk [a-z]/.test(textsOf(command).join(" "));
  return changes.every(({ after }) => namesRtk(after)) ? changes : undefined;
}

/** The index of the program that `after` puts `rtk` in front of, if it changes nothing else. */
function insertionIndex(before: WrittenCommand, after: WrittenCommand): number | undefined {
  const values = valuesOf(before);
  for (let index = 0;;) {
    const expected = textsOf(before).toSpliced(index, 0, "rtk");
    if (expected.join("\0") === textsOf(after).join("\0")) return index;
    const wrapped = PLAIN_WRAPPERS.includes(values[index]) &&
      unwrap(values[index], values.slice(index + 1));
    if (!wrapped || wrapped.line !== undefined) return undefined;
    index += 1 + wrapped.start;
  }
}

function textsOf({ words }: WrittenCommand): string[] {
  return words.map(({ text }) => text);
}

function valuesOf({ words }: WrittenCommand): string[] {
  return words.map((word) => word.type === "Word" ? word.value : word.text);
}

/** Returns what is left of a line without its commands' words: operators, assignments and redirections. */
function withoutWords(line: string, commands: readonly WrittenCommand[]): string {
  const units = line.split("");
  for (const { pos, end } of commands.flatMap(({ words }) => words)) units.fill(" ", pos, end);
  return units.join("").replace(/\\\n|\s/g, "");
}

function countUnprintable(text: string): number {
  return text.match(/[^\P{Cc}\t\n]|\ufffd/gu)?.length ?? 0;
}
