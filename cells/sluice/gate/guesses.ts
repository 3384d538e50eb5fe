/** What the gate concludes from common conventions, where a program's entry says nothing. */
import { programName } from "../../../core/shell/mod.ts";
import { type Call, nameSet } from "./call.ts";
import { hasUnknownRoot } from "./placeholders.ts";

/** Options that name an output path in nearly every program that has them. */
const OUTPUT_PATH =
  /^--?(?!build-?file)(?:out(?:put)?|dest(?:ination)?|report|cache|build|save)[-_]?(?:dir(?:ectory)?|file|path|folder)$|^--(?:junit-?xml|basetemp|[a-z-]+_out)$/i;
/** Options that name an output path in some programs, and a format such as `json` in others. */
const OUTPUT_PATH_OR_FORMAT = /^--(?:out(?:put)?|dest(?:ination)?)$/i;
const LOOKS_LIKE_PATH = /^(?:\w:)?[^=:{]*(?:[\\/]|\.\w+$)|^(?:dist|build|out|public)$/;

/** Judges the value of an option such as `--outfile` as a write. */
export function guessOutputs({ args, analysis }: Call, isKnownProgram: boolean): void {
  for (const [index, arg] of args.entries()) {
    if (arg[0] !== "-") continue;
    const equals = arg.indexOf("=");
    const [name, value = "-"] = equals < 0
      ? [arg, args[index + 1]]
      : [arg.slice(0, equals), arg.slice(equals + 1)];
    if (value[0] === "-") continue;
    const mayBePath = OUTPUT_PATH_OR_FORMAT.test(name) || (name === "-o" && !isKnownProgram);
    if (OUTPUT_PATH.test(name) || (mayBePath && LOOKS_LIKE_PATH.test(value))) {
      analysis.write(analysis.expandHome(value), { ifKnown: !hasUnknownRoot(value) });
    }
  }
}

const DELETES = "delete destroy purge revoke terminate wipe erase";
/** These also destroy something, but many local tools use them as their first subcommand. */
const REMOVES = "remove rm del drop cancel deactivate unpublish undeploy";
/** In the client of a service, these destroy or interrupt something too. */
const DISRUPTS = "cleanup prune gc truncate flush clear reset forget expire abort kill " +
  "stop restart rollback restore disable suspend rotate archive " +
  "uninstall deregister unregister detach evict drain seal";
/** After one of these, a subcommand only reads, or concerns the client itself. */
const HARMLESS = "list ls get show describe view status info logs search find read help test " +
  "lint check fmt format fix run build grep docs doc explain completion init dev local emulators config cache plugin plugins telemetry";
/** Programs that run a tool of the project, and not a client that is installed on the machine. */
const PROJECT_RUNNERS = "npx bunx npm pnpm yarn bun deno uv poetry pipenv pdm hatch bundle python";
const MAX_SUBCOMMANDS = 4;

/**
 * Returns the subcommands of `call` up to the first one that contains a word of `verbs`, as in
 * `item delete`, `apps:destroy` or `delete-user`. Undefined if a harmless word comes first.
 */
function subcommandsUpTo(verbs: string, { operands }: Call): string[] | undefined {
  for (const [index, operand] of operands.slice(0, MAX_SUBCOMMANDS).entries()) {
    if (!/^[a-z][a-z\d:-]*$/.test(operand)) return undefined;
    for (const word of operand.split(/[:-]/)) {
      if (nameSet(HARMLESS).has(word)) return undefined;
      if (nameSet(verbs).has(word)) return operands.slice(0, index + 1);
    }
  }
}

/** Holds a destructive subcommand that no rule of a service's client covers. */
export function guessKnownClient(call: Call): void {
  const subcommands = subcommandsUpTo(`${DELETES} ${REMOVES} ${DISRUPTS}`, call);
  if (subcommands) call.analysis.hold("network-write", { target: subcommands.join(" ") });
}

/** Holds `tool item delete NAME` for an unknown program that is not the project's own. */
export function guessUnknownClient(call: Call): void {
  const { analysis, operands } = call;
  const subcommands = subcommandsUpTo(`${DELETES} ${REMOVES}`, call);
  if (!subcommands || nameSet(REMOVES).has(subcommands[0])) return;
  // A lone word such as `delete` is as likely to be a search term or the name of a task.
  if (operands.length === 1 && !operands[0].includes(":")) return;
  // After an option such as `-q`, the word may be that option's value.
  if (/^-\w$/.test(call.args[call.args.indexOf(subcommands.at(-1)!) - 1])) return;
  const isProjectTool = /^(?!\/(?:usr|opt|snap)\/).*[\\/]/.test(call.path) ||
    analysis.commands.some(([path]) =>
      nameSet(PROJECT_RUNNERS).has(programName(path).replace(/[\d.]{1,8}$/, ""))
    );
  if (isProjectTool) return;
  const paths = operands.slice(subcommands.length).filter((word) => /^\.{0,2}\//.test(word));
  for (const path of paths) analysis.write(path, { tree: true });
  if (paths.length > 0) return;
  analysis.hold("network-write", {
    why: "seems to delete something through a program that the gate does not know",
    target: subcommands.join(" "),
  });
}
