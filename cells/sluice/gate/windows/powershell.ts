/**
 * Walks a PowerShell script without running it. A value is a list of strings with placeholders, in
 * which a file stands as its path. The list holds either an array's items or a variable's
 * possible values: each of them is judged in both cases.
 */
import {
  parsePowerShell,
  type PowerShellElement,
  type PowerShellNode as Node,
} from "../../../../core/shell/mod.ts";
import type { Analysis } from "../analysis.ts";
import { Call } from "../call.ts";
import { ANY, BOUNDARY, DOWNLOADED, linesOf, NAME, OWN_PID } from "../placeholders.ts";
import { editedOutput, lines } from "../programs/readers.ts";
import { type Cmdlet, findCmdlet } from "./cmdlets.ts";
import { judgeMember, judgeStaticMember } from "./dotnet.ts";
import { type Argument, bindParameters } from "./parameters.ts";
import { environmentValue, inWindowsShell, setEnvironmentValue } from "./shell.ts";

type Values = readonly string[];
type Of<Type> = Extract<Node, { type: Type }>;

/** Judges a script that `call` runs with the arguments `args`, in `folder`. Returns its output. */
export function judgePowerShell(script: string, call: Call, args: Values, folder?: string): string {
  const { analysis } = call;
  return inWindowsShell(analysis, () => {
    if (folder) analysis.changeFolder(analysis.expandHome(folder));
    analysis.scope.set("$args", args);
    analysis.scope.set("$input", linesOf(call.input));
    for (const arg of args) analysis.checkArgument(arg);
    return lines(new PowerShellWalker(call).script(script));
  });
}

class PowerShellWalker {
  readonly #call: Call;
  readonly #analysis: Analysis;
  readonly #functions = new Map<string, Of<"Function">>();

  constructor(call: Call) {
    this.#call = call;
    this.#analysis = call.analysis;
  }

  script(text: string): Values {
    const analysis = this.#analysis;
    analysis.charge(1 + text.length / 16);
    return analysis.nested(() => this.#all(parsePowerShell(text, analysis.depth)));
  }

  #all(nodes: readonly Node[], input: Values = []): Values {
    return nodes.flatMap((node) => this.#value(node, input));
  }

  /** Walks `node`, and returns its value or output. `input` is what is piped to its command. */
  #value(node: Node, input: Values = []): Values {
    const { scope } = this.#analysis;
    this.#analysis.charge(0.1 + input.length / 16);
    switch (node.type) {
      case "Text":
        return [node.value];
      case "Variable":
        return this.#variable(node.name);
      case "Template":
        return node.parts.reduce<Values>((start, part) => this.#joined(start, this.#value(part)), [
          "",
        ]);
      case "List":
        return this.#all(node.items, input);
      case "Group":
        return this.#all(node.body);
      case "Block":
        // Assume that a script block runs, once for each item that is piped to its command.
        if (input.length === 0) return this.#all(node.body);
        return this.#forEach("_", input, () => this.#all(node.body));
      case "Table":
        this.#all(node.entries.flat(), input);
        return [ANY];
      case "Type":
        return [ANY];
      case "Member":
        return this.#member(node);
      case "Operation":
        return node.operators.reduce(
          (left, operator, index) =>
            this.#operate(left, operator, this.#value(node.operands[index + 1])),
          this.#value(node.operands[0]),
        );
      case "Assignment":
        this.#assign(node);
        return [];
      case "Parameter":
        return [`-${node.name}`];
      case "Command":
        return this.#command(node, input);
      case "Pipeline":
        return node.elements.reduce((flow, element) => this.#element(element, flow), input);
      case "Foreach":
        return this.#forEach(node.variable, this.#value(node.items), () => this.#value(node.body));
      case "Function":
        this.#functions.set(node.name, node);
        return [];
      case "Clause": {
        const before = scope.variables;
        const output = node.parts.map((part) => this.#value(part)).at(-1) ?? [];
        if (/^(?:if|else|elseif|switch|catch|trap)$/.test(node.keyword)) scope.merge(before);
        return output;
      }
    }
  }

  #forEach(variable: string, items: Values, body: () => Values): Values {
    const { scope } = this.#analysis;
    const before = scope.variables;
    const output = [...new Set(items.length > 0 ? items : [ANY])].flatMap((item) => {
      scope.set(`$${variable}`, [item]);
      return body();
    });
    scope.restore([`$${variable}`], before);
    return output;
  }

  #variable(name: string): Values {
    const analysis = this.#analysis;
    const values = analysis.scope.variables.get(name === "psitem" ? "$_" : `$${name}`);
    analysis.charge((values?.length ?? 0) / 16);
    if (values) return values;
    if (name.startsWith("env:")) return [environmentValue(analysis, name.slice(4))];
    if (name === "null") return [];
    if (name === "true" || name === "false") return [name === "true" ? "True" : "False"];
    if (name === "pwd" || name === "psscriptroot") return [analysis.scope.cwd];
    if (name === "home") return [analysis.expandHome("~")];
    if (name === "profile") return [analysis.expandHome("~/Documents/PowerShell/profile.ps1")];
    return [name === "pid" ? OWN_PID : ANY];
  }

  #joined(starts: Values, ends: Values): Values {
    const orEmpty = (values: Values) => values.length > 0 ? [...new Set(values)] : [""];
    return orEmpty(starts).flatMap((start) =>
      orEmpty(ends).map((end) => {
        this.#analysis.charge(0.1 + (start.length + end.length) / 64);
        return start + end;
      })
    );
  }

  #operate(left: Values, operator: string, right: Values): Values {
    if (operator === "+") {
      return left.length === 1 ? this.#joined(left, right) : [...left, ...right];
    }
    if (operator === "..") return [NAME];
    if (operator === "?") return right;
    if (operator === ":" || operator === "??") return [...left, ...right];
    this.#analysis.charge(left.join().length * (1 + right.join().length) / 256);
    if (operator === "-join") return [left.join(right[0])];
    if (operator === "-f") {
      return left.map((text) => text.replace(/\{(\d+)[^{}]{0,40}\}/g, (_, at) => right[at] ?? ANY));
    }
    return linesOf(editedOutput(lines(left), right.slice(1)));
  }

  #assign({ target, operator, value }: Of<"Assignment">): void {
    const analysis = this.#analysis;
    const table = value.type === "Pipeline" ? value.elements[0].node : undefined;
    if (target.type === "Variable" && table?.type === "Table") {
      // Keep the entries as the arguments that `@name` stands for.
      const entries = table.entries.flatMap(([key, entry]) => {
        const name = this.#value(key)[0];
        return this.#value(entry).map((each) => name + BOUNDARY + each);
      });
      return analysis.scope.set(`@${target.name}`, entries);
    }
    const given = this.#value(value);
    if (target.type !== "Variable") return void this.#value(target);
    const values = operator === "="
      ? given
      : this.#operate(this.#variable(target.name), operator[0], given);
    if (target.name.startsWith("env:")) {
      setEnvironmentValue(analysis, target.name.slice(4), values.join(" "));
    } else if (target.name !== "null") analysis.scope.set(`$${target.name}`, values);
  }

  #member({ target, name, args }: Of<"Member">): Values {
    const objects = this.#value(target);
    const values = args?.map((arg) => this.#value(arg, arg.type === "Block" ? objects : []));
    if (name === "foreach") return values?.flat() ?? [];
    if (name === "where") return objects;
    // Try every value of each argument, though not every combination.
    const count = Math.max(1, ...(values ?? []).map((each) => each.length));
    this.#analysis.charge(count * objects.length / 4);
    this.#analysis.action = undefined;
    return Array.from({ length: count }).flatMap((_, index) => {
      const given = values?.map((each) => each[index % each.length] ?? "");
      return target.type === "Type"
        ? [judgeStaticMember(this.#call, `${target.name}::${name}`, given ?? [])]
        : objects.map((object) => judgeMember(this.#call, object, name, given));
    });
  }

  #element({ node, text, redirects }: PowerShellElement, input: Values): Values {
    const analysis = this.#analysis;
    const outer = analysis.part;
    const output: string[] = [];
    analysis.scope.forEachAlternative(() => "", () => {
      analysis.part = text;
      const values = this.#value(node, input);
      analysis.action = "redirection";
      for (const { path, append } of redirects) {
        for (const file of this.#value(path).map((each) => analysis.expandHome(each))) {
          analysis.write(file);
          analysis.setContent(file, lines(values), append);
        }
      }
      for (const value of values) output.push(value);
      return "";
    });
    analysis.part = outer;
    return output;
  }

  #arguments(node: Node, input: Values): Argument[] {
    if (node.type === "Parameter") {
      return [{ name: node.name, values: node.value && this.#value(node.value, input) }];
    }
    if (node.type !== "Variable" || !node.splat) return [{ values: this.#value(node, input) }];
    const entries = this.#analysis.scope.variables.get(`@${node.name}`);
    if (!entries) return this.#variable(node.name).map((value) => ({ values: [value] }));
    return entries.map((entry) => entry.split(BOUNDARY)).map(([name, ...values]) => ({
      name,
      values,
    }));
  }

  #command(node: Of<"Command">, input: Values): Values {
    const names = this.#value(node.name);
    const args = node.args.flatMap((arg) => this.#arguments(arg, input));
    if (node.name.type === "Block") return names;
    return names.flatMap((name) => this.#invokeWithAliases(name, args, input));
  }

  /** An alias may have failed or been removed, so `name` is judged as itself and as each of its targets. */
  #invokeWithAliases(name: string, args: readonly Argument[], input: Values): Values {
    const { scope } = this.#analysis;
    const before = scope.variables;
    const meanings = new Set([name]);
    for (const each of meanings) {
      for (const target of before.get(`$alias:${each.toLowerCase()}`) ?? []) meanings.add(target);
    }
    return [...meanings].flatMap((meaning, index) => {
      const earlier = scope.variables;
      scope.variables = before;
      const output = this.#invoke(meaning, args, input);
      if (index > 0) scope.merge(earlier);
      return output;
    });
  }

  #invoke(name: string, args: readonly Argument[], input: Values): Values {
    const defined = this.#functions.get(name.toLowerCase());
    if (defined) return this.#callFunction(defined, args);
    if (/^(?:iex|invoke-expression)$/i.test(name)) return this.#invokeExpression(args, input);
    const words = args.flatMap(({ name, values }) => {
      if (name === undefined) return values!;
      return values ? `-${name}:${values.join()}` : `-${name}`;
    });
    const cmdlet = findCmdlet(name, words);
    if (cmdlet) return linesOf(this.#cmdlet(cmdlet, [name, ...words], args, input));
    // PowerShell accepts `cd..` and `cd\` without a space.
    if (/^cd[.\\]+$/i.test(name)) this.#analysis.changeFolder(name.slice(2));
    const expanded = [name, ...words].map((word) => this.#analysis.expandHome(word));
    return linesOf(this.#call.run(expanded, { input: lines(input) }));
  }

  #cmdlet(cmdlet: Cmdlet, words: Values, given: readonly Argument[], input: Values): string {
    const { analysis, run } = this.#call;
    const args = words.slice(1);
    const bound = bindParameters(given, cmdlet);
    const call = new Call({
      ...bound,
      analysis,
      run,
      args,
      path: cmdlet.name,
      input: lines(input),
    });
    analysis.charge(0.5 + args.length / 16 + call.input.length / 256);
    if (call.has("-whatif -?")) return "";
    return analysis.inCommand(words, () => {
      analysis.action = cmdlet.name;
      if (!cmdlet.fullyKnown) { for (const arg of args) analysis.checkArgument(arg); }
      return cmdlet.judge ? cmdlet.judge(call) ?? "" : call.unknownOutput;
    });
  }

  #invokeExpression(args: readonly Argument[], input: Values): Values {
    const code = [...args.flatMap(({ values = [] }) => values), ...input].join("\n");
    if (!code.trimStart().startsWith(DOWNLOADED)) return this.script(code);
    this.#analysis.hold("remote-code");
    return [ANY];
  }

  #callFunction(defined: Of<"Function">, args: readonly Argument[]): Values {
    const { scope } = this.#analysis;
    const before = scope.variables;
    const { options, operands } = bindParameters(args, {
      positional: defined.parameters.join(" "),
    });
    // Walking a recursive function once is enough to see what it does.
    this.#functions.delete(defined.name);
    this.#all(defined.defaults);
    scope.set("$args", operands);
    for (const name of defined.parameters) {
      const values = options.flatMap((option) =>
        option.name === `-${name}` ? option.value ?? [] : []
      );
      if (values.length > 0) scope.set(`$${name}`, values);
    }
    const output = this.#analysis.nested(() => this.#all(defined.body));
    this.#functions.set(defined.name, defined);
    scope.restore(["args", ...defined.parameters].map((name) => `$${name}`), before);
    return output;
  }
}
