/** Walks a syntax tree in the order that a shell would run it, taking every branch. */
import { parseLine, type Syntax } from "../../../core/shell/mod.ts";
import { assign, BUILTINS, DECLARATIONS } from "./builtins.ts";
import { expandFields, expandText, followSubstitutions } from "./expand.ts";
import { invoke, withEnvironment } from "./invoke.ts";
import { ANY, BOUNDARY, hasPlaceholder, NAME, staysBelow, SUBPATH } from "./placeholders.ts";
import { redirected } from "./redirects.ts";
import { CWD } from "./scope.ts";
import type { Analysis, Shell } from "./analysis.ts";

type Node = Syntax.PipelineNode | Syntax.AndOr | Syntax.CompoundList;

/** The text that a tree was parsed from, and the position of that text in the tree's offsets. */
interface Source {
  readonly text: string;
  readonly offset: number;
}

/** A variable that an arithmetic expression changes. */
const ASSIGNED = /\b([A-Za-z_]\w*) ?(?:[-+*]?=(?!=)|\+\+|--)/g;

export class Walker implements Shell {
  readonly #analysis: Analysis;
  readonly #functions = new Map<string, { body: Node; source: Source; running: boolean }>();
  #source: Source = { text: "", offset: 0 };
  #deferred: string[] = [];
  /** The input of the command whose words are being expanded, which `$(cat)` reads. */
  #input = "";

  constructor(analysis: Analysis) {
    this.#analysis = analysis;
  }

  substitute(script: Syntax.ParsedScript, { text, pos }: { text: string; pos: number }): string {
    const source = script.source === undefined
      ? { text, offset: pos }
      : { text: script.source, offset: 0 };
    const input = this.#input;
    return this.#subshell(() => this.#within(source, () => this.#list(script.commands, input)));
  }

  evaluate(text: string, input: string): string {
    this.#analysis.charge(1 + text.length / 16);
    const { commands } = parseLine(text, this.#analysis.depth);
    return this.#within({ text, offset: 0 }, () => this.#list(commands, input));
  }

  spawn(text: string, input: string, args?: readonly string[]): string {
    const { scope } = this.#analysis;
    return this.#subshell(() => {
      scope.keepExported();
      if (args?.length) {
        scope.set("0", [args[0]]);
        scope.set("@", [args.slice(1).join(BOUNDARY)]);
      }
      return this.evaluate(text, input);
    });
  }

  defer(text: string): void {
    this.#deferred.push(text);
  }

  #within(source: Source, action: () => string): string {
    const analysis = this.#analysis;
    const outer = [this.#source, analysis.part, this.#input] as const;
    this.#source = source;
    const output = analysis.nested(action);
    [this.#source, analysis.part, this.#input] = outer;
    return output;
  }

  #subshell(action: () => string): string {
    const { scope } = this.#analysis;
    const [variables, deferred] = [scope.variables, this.#deferred];
    this.#deferred = [];
    const output = action();
    for (const text of this.#deferred.splice(0)) this.evaluate(text, "");
    [scope.variables, this.#deferred] = [variables, deferred];
    return output;
  }

  #textOf(node: { pos: number; end: number }): string {
    const { text, offset } = this.#source;
    return text.slice(node.pos - offset, node.end - offset);
  }

  #list(statements: readonly Syntax.Statement[], input: string): string {
    let output = "";
    for (const { command, background } of statements) {
      const run = () => this.#run(command, input);
      output += background ? this.#subshell(run) : run();
    }
    return output;
  }

  /** Walks code that may or may not run. */
  #maybe(node: Node, input: string): string {
    const before = this.#analysis.scope.variables;
    const output = this.#run(node, input);
    this.#analysis.scope.merge(before);
    return output;
  }

  /** Walks branches of which exactly one runs. An undefined branch does nothing. */
  #either(branches: readonly (Node | undefined)[], input: string): string {
    const { scope } = this.#analysis;
    const before = scope.variables;
    let output = "";
    for (const [index, branch] of branches.entries()) {
      const earlier = scope.variables;
      scope.variables = before;
      if (branch) output += this.#run(branch, input);
      if (index > 0) scope.merge(earlier);
    }
    return output;
  }

  /**
   * Walks a loop's body once, and a second time if it changes the current folder, as `cd ..` does.
   */
  #repeat(body: () => string): string {
    const { scope } = this.#analysis;
    const folder = () => scope.variables.get(CWD)!.join();
    const before = folder();
    const output = body();
    return folder() === before ? output : output + body();
  }

  #run(node: Node, input: string): string {
    const analysis = this.#analysis;
    analysis.charge(0.1);
    this.#input = input;
    switch (node.type) {
      case "Command":
        return analysis.scope.forEachAlternative(
          () => this.#withHereDocs(node),
          () => this.#command(node, input),
        );
      case "CompoundList":
        return this.#list(node.commands, input);
      case "Pipeline":
        if (node.commands.length === 1) return this.#run(node.commands[0], input);
        return node.commands.reduce(
          (flow, each) => this.#subshell(() => this.#run(each, flow)),
          input,
        );
      case "AndOr": {
        // Assume that a command succeeds, so `cd x && …` has changed folder. A test may go either
        // way.
        let output = "", certain = true;
        for (const [index, each] of node.commands.entries()) {
          if (node.operators[index - 1] === "||") {
            // The workspace exists, so in `cd WORKSPACE || cd /other` the second `cd` never runs.
            const { variables, cwd } = analysis.scope;
            const arrived = nameOf(node.commands[index - 1]) === "cd" &&
              cwd === analysis.where.workspace;
            const fallback = this.#maybe(each, input);
            if (arrived) analysis.scope.variables = variables;
            if (!certain || output === "") output += fallback;
          } else output += certain ? this.#run(each, input) : this.#maybe(each, input);
          if (isTest(each)) certain = node.operators[index] === "||" && certain;
        }
        return output;
      }
      case "If": {
        const arms = [node, ...node.elif];
        for (const arm of arms) this.#run(arm.clause, input);
        return this.#either([...arms.map((arm) => arm.then), node.else], input);
      }
      case "Case":
        for (const word of [node.word, ...node.items.flatMap((item) => item.pattern)]) {
          followSubstitutions(word, analysis);
        }
        return this.#either(node.items.map((item) => item.body), input);
      case "For":
      case "Select":
        return analysis.scope.forEachAlternative(
          () => node.wordlist?.map((word) => word.text).join(" ") ?? "",
          () => this.#for(node, input),
        );
      case "ArithmeticFor":
        for (const part of [node.initialize, node.test, node.update]) this.#arithmetic(part);
        return this.#repeat(() => this.#run(node.body, input));
      case "While":
        return this.#repeat(() => this.#run(node.clause, input) + this.#run(node.body, input));
      case "Subshell":
      case "Coproc":
        return this.#subshell(() => this.#run(node.body, input));
      case "BraceGroup":
        return this.#run(node.body, input);
      case "Redirected":
        return analysis.scope.forEachAlternative(() => this.#withHereDocs(node), () => {
          analysis.part = node.redirects.map((redirect) => this.#textOf(redirect)).join(" ");
          return redirected(
            node.redirects,
            input,
            analysis,
            (flow) => this.#run(node.command, flow),
          );
        });
      case "Function":
        this.#functions.set(node.name.value, {
          body: node.body,
          source: this.#source,
          running: false,
        });
        return "";
      case "TestCommand":
        if (node.expression.type === "TestBinary" && node.expression.operator === "=~") {
          const matched = expandText(node.expression.left, analysis);
          followSubstitutions(node.expression.right, analysis);
          analysis.scope.set("BASH_REMATCH", [staysBelow(matched) ? SUBPATH : ANY]);
        } else followSubstitutions(node, analysis);
        return "";
      case "ArithmeticCommand":
        this.#arithmetic(node.expression);
        return "";
    }
  }

  #for(node: Syntax.For | Syntax.Select, input: string): string {
    const { scope } = this.#analysis;
    const values = node.wordlist?.flatMap((word) => expandFields(word, this.#analysis)) ??
      (scope.get("@") ?? ANY).split(BOUNDARY);
    let output = "";
    for (const value of new Set(values)) {
      scope.set(node.name.value, [value]);
      const body = () => this.#run(node.body, input);
      output += hasPlaceholder(value) ? this.#repeat(body) : body();
    }
    return output;
  }

  #arithmetic(expression: Syntax.ArithmeticExpression | undefined): void {
    if (!expression) return;
    followSubstitutions(expression, this.#analysis);
    for (const [, name] of this.#textOf(expression).matchAll(ASSIGNED)) {
      this.#analysis.scope.set(name, [NAME]);
    }
  }

  /** Returns a command's text with its heredocs: everywhere that it can use a variable. */
  #withHereDocs(node: Syntax.Command | Syntax.Redirected): string {
    const redirects = node.redirects.map((each) =>
      each.type === "HereDoc" ? each.body.text : this.#textOf(each)
    );
    return [node.type === "Command" ? this.#textOf(node) : "", ...redirects].join(" ");
  }

  #command(node: Syntax.Command, input: string): string {
    const analysis = this.#analysis;
    analysis.part = this.#textOf(node);
    analysis.charge(0.5);
    const assignments = node.prefix.filter((item) => item.type === "Assignment");
    if (!node.name) {
      for (const assignment of assignments) assign(assignment, analysis);
      return redirected(node.redirects, input, analysis, (flow) => flow);
    }
    const declares = DECLARATIONS.get(node.name.value);
    if (declares) {
      return redirected(node.redirects, input, analysis, () => declares(node.args, analysis));
    }
    const words = [node.name, ...node.args].flatMap((word) =>
      word.type === "Word" ? expandFields(word, analysis) : [word.text]
    );
    // Assume that the variable in `$PYTHON -m pip` holds the program that it is named after.
    const variable = words[0] === ANY && /^"?\$\{?(\w+)\}?"?$/.exec(node.name.text);
    if (variable) {
      words[0] = `${ANY}/${variable[1].toLowerCase().replace(/_(?:bin|cmd|exe|path)$/, "")}`;
    }
    const environment = assignments.map(({ name, value }) =>
      `${name}=${value.type === "Word" ? expandText(value, analysis) : ANY}`
    );
    const run = (flow: string) =>
      withEnvironment(environment, analysis, () => this.#dispatch(words, flow));
    const output = redirected(node.redirects, input, analysis, run);
    analysis.scope.lastWord = words.at(-1);
    return output;
  }

  #dispatch(words: string[], input: string): string {
    if (words.length === 0) return "";
    const analysis = this.#analysis;
    const called = this.#functions.get(words[0]);
    if (!called) {
      const plain = words[0] === "builtin" || words[0] === "command" ? words.slice(1) : words;
      return BUILTINS.get(plain[0])?.(plain.slice(1), input, analysis) ??
        invoke(words, input, analysis);
    }
    // Walking a recursive function once is enough to see what it does.
    if (called.running) return "";
    const [before, locals] = [analysis.scope.variables, analysis.locals];
    analysis.locals = ["@"];
    analysis.scope.set("@", [words.slice(1).join(BOUNDARY)]);
    called.running = true;
    const output = this.#within(called.source, () => this.#run(called.body, input));
    called.running = false;
    analysis.scope.restore(analysis.locals, before);
    analysis.locals = locals;
    return output;
  }
}

const nameOf = (node: Syntax.PipelineNode) =>
  node.type === "Command" ? node.name?.value : undefined;

function isTest(node: Syntax.PipelineNode): boolean {
  return nameOf(node) === "[" || nameOf(node) === "test" || node.type === "TestCommand" ||
    node.type === "ArithmeticCommand";
}
