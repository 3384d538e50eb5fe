/** Walks a `cmd` script without running it. */
import { type CmdStatement, type CmdWord, parseCmd } from "../../../../core/shell/mod.ts";
import { Call } from "../call.ts";
import { baseName, parentOf } from "../paths.ts";
import { ANY, linesOf, NAME, SUBPATH, wildcards } from "../placeholders.ts";
import { copyInto, makeLink, moveInto, removePaths } from "../programs/files.ts";
import { lines, pathsBelow } from "../programs/readers.ts";
import { type Judge, writes } from "../rule.ts";
import { environmentValue, inWindowsShell, setEnvironmentValue, splitArguments } from "./shell.ts";

/** One or more switches of a built-in command, such as `/s/q` or `/a:h`. */
const SWITCHES = /^(?:\/\/?-?[a-z?](?::?-?[rhsail]{0,6}|:\w+))+$/i;

const changeFolder: Judge = ({ operands, analysis }) => {
  if (operands.length === 0) return lines([analysis.scope.cwd]);
  analysis.changeFolder(operands.join(" "));
};

const copy: Judge = (call) => {
  const paths = call.operands.filter((word) => word !== "+");
  copyInto(call, paths.slice(0, -1), paths.length > 1 ? paths.at(-1)! : ".", false);
};

const set: Judge = (call) => {
  const [, name, value] = /^([^=]+)=([^]*)/.exec(call.operands.join(" ")) ?? [];
  if (name) setEnvironmentValue(call.analysis, name, call.has("/p /a") ? ANY : value);
};

/** The commands that are part of cmd. Their switches are options, in lower case. */
const BUILTINS: ReadonlyMap<string, Judge> = new Map(
  Object.entries<Judge>({
    "del erase": (call) => removePaths(call, call.operands, true),
    "rd rmdir": (call) => removePaths(call, call.operands, call.has("/s")),
    "md mkdir": writes(),
    copy,
    move: (call) => moveInto(call, call.operands.slice(0, 1), call.operands[1] ?? "."),
    "ren rename": writes(0, 1, { entry: true, tree: true }),
    mklink: (call) => makeLink(call, call.operands[0] ?? "", call.operands[1] ?? ""),
    "cd chdir": changeFolder,
    pushd: ({ operands, analysis }) => analysis.pushFolder(operands.join(" ") || "."),
    popd: ({ analysis }) => analysis.changeFolder(analysis.popFolder() ?? "."),
    set,
    echo: ({ args }) => lines([args.join(" ")]),
    "type more": (call) => call.read(call.operands),
    dir: (call) => call.has("/s") ? pathsBelow(call.operands) : lines([NAME]),
    "assoc ftype": ({ args, analysis }) => {
      if (args.some((arg) => arg.includes("="))) analysis.hold("system");
    },
    // `find`, `sort`, `date` and `time` are not the Unix programs of those names.
    "find findstr sort fc where date time title exit goto pause cls setlocal endlocal timeout": (
      call,
    ) => call.unknownOutput,
  }).flatMap(([names, judge]) => names.split(" ").map((name) => [name, judge] as const)),
);

/** Judges a `cmd` script that `call` runs with the arguments `args`. Returns its output. */
export function judgeCmd(script: string, call: Call, args: readonly string[] = []): string {
  const { analysis } = call;
  analysis.charge(1 + script.length / 16);
  return inWindowsShell(analysis, () => {
    const walker = new CmdWalker(call, args);
    return walker.statements(parseCmd(script, analysis.depth), call.input);
  });
}

class CmdWalker {
  readonly #call: Call;
  /** The values of `%1` and of loop variables such as `%f`. */
  readonly #parameters = new Map<string, string>();

  constructor(call: Call, args: readonly string[]) {
    this.#call = call;
    for (const [index, arg] of [call.path, ...args].slice(0, 10).entries()) {
      this.#parameters.set(String(index), arg);
    }
  }

  statements(statements: readonly CmdStatement[], input: string): string {
    const { scope } = this.#call.analysis;
    let output = "", piped: string | undefined;
    for (const statement of statements) {
      const text = scope.forEachAlternative(
        () => statement.text.toUpperCase(),
        () => this.#statement(statement, piped ?? input),
      );
      piped = statement.isPiped ? text : undefined;
      if (!statement.isPiped) output += text;
    }
    return output;
  }

  #statement({ text, redirects, command }: CmdStatement, input: string): string {
    const { analysis } = this.#call;
    analysis.charge(0.5);
    [analysis.part, analysis.action] = [text, "redirection"];
    let file: { path: string; append: boolean } | undefined;
    for (const { operator, path: word } of redirects) {
      const path = this.#expand(word);
      if (operator === "<") input = analysis.contentOf(path) ?? ANY;
      else {
        analysis.write(path);
        file ??= { path: analysis.resolve(path), append: operator === ">>" };
      }
    }
    const output = this.#command(command, input);
    if (file) analysis.setContent(file.path, output, file.append);
    return output;
  }

  #command(command: CmdStatement["command"], input: string): string {
    const { scope } = this.#call.analysis;
    if (command.type === "Simple") return this.#simple(command.words, input);
    if (command.type === "For") return this.#loop(command);
    const before = scope.variables;
    const output = this.statements(command.body, input);
    if (command.type === "Branch") scope.merge(before);
    return output;
  }

  #loop({ options, variable, items, body }: CmdStatement["command"] & { type: "For" }): string {
    const [mode = "", root = "."] = options.map((word) => this.#expand(word))
      .filter((word) => word.toLowerCase() !== "/d");
    const text = this.#expand(items);
    let values = splitArguments(text.replace(/[,;]/g, " ")).map(wildcards);
    if (/^\/l$/i.test(mode)) values = [NAME];
    else if (/^\/r$/i.test(mode)) values = [`${root}/${SUBPATH}`];
    else if (/^\/f$/i.test(mode)) {
      const isCommand = /^['`]/.test(text);
      values = linesOf(
        isCommand ? judgeCmd(text.slice(1, -1), this.#call) : this.#call.read(values),
      );
    }
    return [...new Set(values.length > 0 ? values : [ANY])].map((value) => {
      this.#parameters.set(variable, value);
      return this.statements(body, "");
    }).join("");
  }

  /** Replaces `%NAME%`, `!NAME!`, `%1` and loop variables such as `%f` or `%%~nxf`. */
  #expand(text: string): string {
    const { analysis } = this.#call;
    const variable = /%([\w()]{2,})(:[^%]*)?%|!(\w+)!|%%?(?:~([fdpnx]*))?(\w)%?/g;
    const result = text.replace(variable, (whole, long, edit, delayed, form = "", short) => {
      const parameter = this.#parameters.get(short);
      const name = long ?? delayed ?? (whole.endsWith("%") && !parameter ? short : undefined);
      if (name?.toUpperCase() === "CD") return analysis.scope.cwd;
      if (/^(?:random|date|time|errorlevel)$/i.test(name)) return NAME;
      if (name) return edit ? ANY : environmentValue(analysis, name);
      if (parameter === undefined) return /\d/.test(short) ? ANY : whole;
      if (/^d?p$/.test(form)) return `${parentOf(analysis.posix(parameter))}/`;
      return /^[nx]+$/.test(form) ? baseName(analysis.posix(parameter)) : parameter;
    });
    analysis.charge(result.length / 64);
    return result;
  }

  #simple(given: readonly CmdWord[], input: string): string {
    const { analysis, run } = this.#call;
    const words = given.flatMap(({ value, isQuoted }) => {
      const text = this.#expand(value);
      return isQuoted || /\s/.test(value) ? [text] : splitArguments(text);
    });
    while (words[0]?.toLowerCase() === "call") words.shift();
    if (words.length === 0) return "";
    if (/^[a-z]:$/i.test(words[0])) words.unshift("cd");
    if (words[0].toLowerCase() === "start") return this.#start(given.slice(1));
    // A built-in command needs no space after its name: `cd..`, `rd/s`.
    const [, name = "", joined] = /^([a-z]+)((?:\/|(?<=cd)[.\\]).*)?$/i.exec(words[0]) ?? [];
    const judge = BUILTINS.get(name.toLowerCase());
    if (!judge) return run(words, { input });
    const args = joined ? [joined, ...words.slice(1)] : words.slice(1);
    const options = args.filter((arg) => SWITCHES.test(arg))
      .flatMap((arg) => arg.toLowerCase().match(/\/[^/]/g)!).map((name) => ({ name }));
    const operands = args.filter((arg) => !SWITCHES.test(arg)).map(wildcards);
    const call = new Call({ analysis, path: name, args, options, operands, input, run });
    return analysis.inCommand(words, () => {
      analysis.action = call.name;
      return call.has("/?") ? "" : judge(call) ?? "";
    });
  }

  /** `start ["TITLE"] [/SWITCHES] [/d FOLDER] COMMAND`. */
  #start(words: readonly CmdWord[]): string {
    const { analysis } = this.#call;
    const before = analysis.scope.variables;
    let at = 0;
    for (let hasTitle = false; at < words.length; at++) {
      const { value, isQuoted } = words[at];
      if (/^\/d$/i.test(value)) analysis.changeFolder(this.#expand(words[++at]?.value ?? "."));
      else if (isQuoted && !hasTitle) hasTitle = true;
      else if (!/^\/\w+$/.test(value)) break;
    }
    const output = analysis.nested(() => this.#simple(words.slice(at), ""));
    analysis.scope.variables = before;
    return output;
  }
}
