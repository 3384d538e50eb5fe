import type { SlashCommand } from "../../core/cell.ts";
import { WeirError } from "../../core/errors.ts";
import type { Answer } from "../../core/result.ts";
import { quoted, suggest } from "../../core/text.ts";
import type { SluiceVerbs, VerbOptions } from "./verbs.ts";

const USAGE =
  "status | diff [--step N] [PATH] | steps | rewind N | note MESSAGE | apply [--merge] SELECTION | commits [ID] | land [--branch NAME] | discard [SELECTION] | sync [--keep stage|real PATH] | undo | restore | log | stages";

/** Takes the text after the verb's name. */
type Verb = (rest: string, options: VerbOptions) => Promise<Answer>;

/** `/sluice`. Whichever session it is typed in, the operator is the reader. */
export function sluiceCommand(verbs: SluiceVerbs): SlashCommand {
  const misuse = (cause: string) => new WeirError("usage", `${cause} Usage: /sluice ${USAGE}`);
  const unquoted = (path: string) => path.replace(/^(["'])(.*)\1$/, "$2") || undefined;
  const bare = (run: (options: VerbOptions) => Promise<Answer>): Verb => (rest, options) => {
    if (rest !== "") throw misuse(`${quoted(rest)} is not expected there.`);
    return run(options);
  };
  const table: Record<string, Verb> = {
    status: bare(verbs.status),
    diff(rest, options) {
      const [, flags, path] = /^((?:--(?:stat|ignored|step[\s=]+\d+)(?:\s+|$))*)([^]*)$/.exec(
        rest,
      )!;
      const step = /\d+/.exec(flags)?.[0];
      return verbs.diff({
        step: step === undefined ? undefined : Number(step),
        ...options,
        path: unquoted(path),
        stat: flags.includes("stat"),
        ignored: flags.includes("ignored"),
      });
    },
    apply(rest, options) {
      const selection = rest.replace(/^--merge(\s+|$)|\s+--merge$/, "");
      return verbs.apply(selection, { ...options, merge: selection !== rest });
    },
    commits: (rest, options) =>
      verbs.commits({
        ...options,
        ...rest === "--patch" ? { patch: true } : { commit: rest || undefined },
      }),
    land(rest, options) {
      const match = /^(?:--branch[\s=]+(\S+))?$/.exec(rest);
      if (!match) throw misuse(`${quoted(rest)} is not expected there.`);
      return verbs.land({ ...options, branch: match[1] && unquoted(match[1]) });
    },
    discard: (rest, options) => verbs.discard(rest || undefined, options),
    sync(rest, options) {
      const match = /^(?:--keep[\s=]+(stage|real)\s+([^]+))?$/.exec(rest);
      if (!match) throw misuse(`${quoted(rest)} is not expected there.`);
      return verbs.sync({
        ...options,
        keep: match[1] as "stage" | "real",
        path: unquoted(match[2] ?? ""),
      });
    },
    steps: bare(verbs.steps),
    rewind(rest, options) {
      if (!/^\d+$/.test(rest)) throw misuse("Give the number of a step.");
      return verbs.rewind(Number(rest), options);
    },
    note: (rest) => verbs.note(rest),
    undo: bare(verbs.undo),
    restore: bare(verbs.restore),
    log: bare(verbs.log),
    stages: bare(verbs.stages),
  };
  return {
    name: "sluice",
    summary: USAGE,
    run(args, { signal, progress }) {
      const [, verb, rest] = /^(\S*)\s*([^]*)$/.exec(args || "status")!;
      if (Object.hasOwn(table, verb)) return table[verb](rest, { signal, progress });
      throw misuse(`There is no verb ${quoted(verb)}.${suggest(verb, Object.keys(table))}`);
    },
  };
}
