/** Most of an agent's lines only look at files. Knowing that saves a scan before and after them. */
import { listCommands, wordSet } from "../../core/shell/mod.ts";

const READERS = wordSet(
  `: [ basename cat cd cut diff dirname echo exit false grep head ls printf pwd rg sleep stat tail
  test tr true wc which`,
);
/** These write only what their arguments name. */
const WRITERS = wordSet("mkdir touch");

/** A redirection to a file, other than `/dev/null`. */
const TO_FILE = />(?!&\d\b| ?\/dev\/null\b)/;

function runsOnly(line: string, isPlain: (program: string) => boolean): boolean {
  const { commands, unreadable } = listCommands(line);
  return !unreadable &&
    commands.every(({ name, wrappers }) => isPlain(name.value) && wrappers.length === 0);
}

/** Whether a line starts no script, so that the gate has seen all that it writes. */
export function runsNoScript(line: string): boolean {
  return runsOnly(line, (program) => READERS.has(program) || WRITERS.has(program));
}

/** Whether a line changes no file. */
export function onlyReads(line: string): boolean {
  return !TO_FILE.test(line) && runsOnly(line, (program) => READERS.has(program));
}
