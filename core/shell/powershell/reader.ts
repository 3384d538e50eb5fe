/**
 * A small reader for PowerShell. It finds the commands, their arguments and their redirections. It
 * accepts some scripts that PowerShell refuses, and it skips the bodies of classes.
 */
import { Scanner } from "../scanner.ts";
import type { PowerShellElement, PowerShellNode as Node } from "./tree.ts";
import { readBareWord, readString, readVariable } from "./words.ts";

/** One run of spaces, a comment, or a backtick that continues the line. */
const SPACE = /[^\S\n]+|`\n|<#[^]*?(?:#>|$)|#[^\n]*/y;
const KEYWORD =
  /(?:if|elseif|else|while|for|foreach|do|until|switch|try|catch|finally|trap|param|begin|process|end|function|filter|class|enum|return|throw|exit|break|continue)(?=[\s;({[})]|$)/iy;
const NUMBER =
  /(?:0x[\da-f]+|(?:\d+(?:\.\d+)?|\.\d+)(?:e\d+)?)[dl]?(?:[kmgtp]b)?(?![\w\\]|\.\w|[-/][a-z])/iy;
const EXPRESSION_START = /[$"'([{!,]|@[({"']|[-+]{1,2}(?=[\s$(\d])|-(?:b?not|join|split)\b/iy;
const UNARY = /[!,]|-(?:b?not|join|split)\b|[-+]{1,2}/iy;
const BINARY = /-[a-z]+\b|\.\.|\?\?(?!=)|[-+*/%?](?!=)|:(?!:)/iy;
const PARAMETER = /-([a-z?][\w-]*)(?:(:)|(?=[\s;|&(){}]|$))/iy;
const REDIRECT = /[1-6*]?(>>?)(&[12])?/y;
const COMMAND_END = /[\n;|&)}]|$/y;
const TYPE = /\[([a-z_][\w.`]*)(?:\[(?:[\w.,\s]|\[[\w.,\s]*\])*\])*/iy;

/**
 * Parses a PowerShell script into its statements. `depth` is how deeply the script is nested.
 *
 * @throws {Unreadable} If the script does not parse, or is nested too deeply.
 */
export function parsePowerShell(script: string, depth = 0): Node[] {
  // PowerShell reads typographic quotes and dashes as plain ones.
  const plain = script.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n")
    .replace(/[\u2018-\u201B]/g, "'").replace(/[\u201C-\u201E]/g, '"')
    .replace(/(?<=\s)[\u2013-\u2015]/g, "-");
  return new Reader(new Scanner(plain, "PowerShell", depth)).script();
}

class Reader {
  readonly #scanner: Scanner;
  /** The names in the last `param(…)`, for the function that contains it. */
  #parameters: string[] = [];

  constructor(scanner: Scanner) {
    this.#scanner = scanner;
  }

  script(): Node[] {
    const statements = this.#statements();
    if (!this.#scanner.isAtEnd) throw this.#scanner.error("a bracket was never opened");
    return statements;
  }

  /** Skips spaces and comments, and then matches `pattern` without moving past it. */
  #sees(pattern: RegExp): boolean {
    while (this.#scanner.take(SPACE));
    return this.#scanner.peek(pattern) !== null;
  }

  /** Skips spaces and comments, and then moves past `pattern` if it matches. */
  #take(pattern: RegExp): RegExpExecArray | null {
    return this.#sees(pattern) ? this.#scanner.take(pattern) : null;
  }

  #skipLines(): void {
    while (this.#take(/\n/y));
  }

  /** Calls `read` for each item up to a closing bracket, or the end. */
  #sequence<T>(read: () => T): T[] {
    const items: T[] = [];
    for (;;) {
      while (this.#take(/[\n;]/y));
      if (this.#sees(/[)}]|$/y)) return items;
      items.push(read());
    }
  }

  #statements(): Node[] {
    return this.#sequence(() => {
      const chain = [this.#statement()];
      while (this.#take(/&&|\|\|/y)) {
        this.#skipLines();
        chain.push(this.#pipeline());
      }
      // A `&` here makes a background job of the pipeline before it.
      if (chain.at(-1)!.type === "Pipeline") this.#take(/&/y);
      return chain;
    }).flat();
  }

  /** Reads what `open` starts, up to and including `close`. */
  #enclosed<T>(open: RegExp, close: string, read: () => T): T {
    if (!this.#take(open)) throw this.#scanner.error("expected a bracket");
    const result = this.#scanner.nested(read);
    this.#skipLines();
    this.#scanner.expect(close);
    return result;
  }

  readonly #group = (): Node => ({
    type: "Group",
    body: this.#enclosed(/[$@]?\(/y, ")", () => this.#statements()),
  });

  #block(): Extract<Node, { type: "Block" }> {
    this.#skipLines();
    return { type: "Block", body: this.#enclosed(/\{/y, "}", () => this.#statements()) };
  }

  #statement(): Node {
    // Skip a loop's label, and an attribute such as `[CmdletBinding()]` before `param`.
    this.#take(/:\w+\s|\[\w+\([^()]*\)\]\s*(?=param\b)/iy);
    const keyword = this.#take(KEYWORD)?.[0].toLowerCase();
    if (keyword === undefined) return this.#pipeline();
    if (keyword === "function" || keyword === "filter") return this.#function();
    const loop = keyword === "foreach" ? this.#take(/\(\s*\$(\w+)\s+in\b/iy) : null;
    if (!loop) return { type: "Clause", keyword, parts: this.#clauseParts(keyword) };
    this.#skipLines();
    const items = this.#scanner.nested(() => this.#pipeline());
    this.#skipLines();
    this.#scanner.expect(")");
    return { type: "Foreach", variable: loop[1].toLowerCase(), items, body: this.#block() };
  }

  #clauseParts(keyword: string): Node[] {
    if (keyword === "break" || keyword === "continue") this.#take(/\w+/y);
    if (/^(?:return|throw|exit|break|continue)$/.test(keyword)) {
      return this.#sees(COMMAND_END) ? [] : [this.#scanner.nested(() => this.#pipeline())];
    }
    // Skip the options of a `switch`, the types of a `catch`, or the name of a class.
    this.#scanner.take(/[^({;})]*/y);
    if (keyword === "class" || keyword === "enum") return this.#skipBraces();
    const parts: Node[] = [];
    if (this.#sees(/\(/y)) parts.push(keyword === "param" ? this.#parameterList() : this.#group());
    if (keyword === "switch") {
      this.#skipLines();
      const cases = this.#enclosed(/\{/y, "}", () => this.#sequence(() => this.#argument()));
      return [...parts, ...cases];
    }
    const endsLoop = (keyword === "while" || keyword === "until") && !this.#sees(/\s*\{/y);
    return keyword === "param" || endsLoop ? parts : [...parts, this.#block()];
  }

  #skipBraces(): Node[] {
    this.#enclosed(/\{/y, "}", () => {
      while (!this.#sees(/\}|$/y)) {
        if (this.#sees(/\{/y)) this.#skipBraces();
        else if (!readString(this.#scanner, this.#group)) this.#scanner.position++;
      }
    });
    return [];
  }

  #parameterList(): Node {
    const start = this.#scanner.position;
    const group = this.#group();
    const text = this.#scanner.text.slice(start, this.#scanner.position).toLowerCase();
    this.#parameters = text.match(/(?<=[(,\]]\s{0,40}\$)\w+/g) ?? [];
    return group;
  }

  #function(): Node {
    const name = this.#take(/[^\s({]+/y)?.[0].toLowerCase() ?? "";
    this.#parameters = [];
    const defaults = this.#sees(/\(/y) ? [this.#parameterList()] : [];
    const body: Node[] = [];
    for (const statement of this.#block().body) {
      const isParameterList = statement.type === "Clause" && statement.keyword === "param";
      (isParameterList ? defaults : body).push(statement);
    }
    return { type: "Function", name, parameters: this.#parameters, defaults, body };
  }

  #pipeline(): Node {
    const elements = [this.#element()];
    const operator = this.#take(/(?:[-+*/%]|\?\?)?=/y)?.[0];
    if (operator) {
      this.#skipLines();
      const value = this.#scanner.nested(() => this.#statement());
      return { type: "Assignment", target: elements[0].node, operator, value };
    }
    while (this.#take(/\s*\|(?!\|)/y)) {
      this.#skipLines();
      elements.push(this.#element());
    }
    return { type: "Pipeline", elements };
  }

  #element(): PowerShellElement {
    const scanner = this.#scanner;
    const isExpression = this.#sees(EXPRESSION_START) || this.#sees(NUMBER);
    const start = scanner.position;
    const expression = isExpression ? this.#expression() : undefined;
    if (!expression) this.#take(/&|\.(?=[\s$"'({])/y);
    const name = expression ?? this.#argument();
    const args: Node[] = [];
    const redirects = [];
    for (let end = scanner.position;; end = scanner.position) {
      const redirect = this.#take(REDIRECT);
      if (redirect) {
        if (!redirect[2]) redirects.push({ path: this.#argument(), append: redirect[1] === ">>" });
      } else if (expression || this.#sees(COMMAND_END)) {
        const node: Node = expression ?? { type: "Command", name, args };
        return { node, redirects, text: scanner.text.slice(start, end) };
      } else if (this.#take(/--%(?=[\s;]|$)/y)) {
        const words = scanner.take(/[^\n|]*/y)![0].match(/(?:"[^"]*"|\S)+/g) ?? [];
        for (const word of words) args.push({ type: "Text", value: word.replaceAll('"', "") });
      } else args.push(this.#parameter() ?? this.#list(() => this.#argument()));
    }
  }

  #parameter(): Node | undefined {
    const match = this.#take(PARAMETER);
    if (!match) return undefined;
    if (!match[2]) return { type: "Parameter", name: match[1] };
    return { type: "Parameter", name: match[1], value: this.#list(() => this.#argument()) };
  }

  /** Reads one item, or several with commas between them. */
  #list(read: () => Node): Node {
    this.#take(/,/y);
    const items = [read()];
    while (this.#take(/,/y)) {
      this.#skipLines();
      items.push(read());
    }
    return items.length === 1 ? items[0] : { type: "List", items };
  }

  /** Reads one argument of a command, where text needs no quotes. */
  #argument(): Node {
    const splat = this.#take(/@(\w+)(?=[\s;|)}]|$)/y);
    if (splat) return { type: "Variable", name: splat[1].toLowerCase(), splat: true };
    const isValue = this.#sees(/["'({]|[$@]\(|@[{"']|\$(?:\w+:)?[\w?]+(?:[.=[]|::)/y);
    return isValue ? this.#operand() : readBareWord(this.#scanner, this.#group);
  }

  #expression(allowsCommas = true): Node {
    const read = () => allowsCommas ? this.#list(() => this.#unary()) : this.#unary();
    const operands = [read()];
    const operators: string[] = [];
    while (!this.#sees(REDIRECT) && this.#sees(BINARY)) {
      operators.push(this.#take(BINARY)![0].toLowerCase());
      this.#skipLines();
      operands.push(read());
    }
    return operators.length === 0 ? operands[0] : { type: "Operation", operands, operators };
  }

  /** Reads an operand, and drops the casts and unary operators around it. */
  #unary(): Node {
    for (;;) {
      while (this.#take(UNARY));
      const type = this.#take(TYPE);
      if (!type) break;
      if (this.#sees(/\(/y)) this.#group();
      this.#scanner.expect("]");
      const name = type[1].toLowerCase().replace(/^system\./, "");
      if (!this.#sees(/\s*[$"'([{@\d]/y)) return this.#members({ type: "Type", name });
      this.#skipLines();
    }
    const operand = this.#operand();
    this.#take(/\+\+|--(?!\w)/y);
    return operand;
  }

  #operand(): Node {
    const scanner = this.#scanner;
    if (this.#sees(/[$@]?\(/y)) return this.#members(this.#group());
    if (this.#sees(/\{/y)) return this.#members(this.#block());
    if (this.#sees(/@\{/y)) return this.#members(this.#table());
    const number = scanner.take(NUMBER);
    if (number) return { type: "Text", value: number[0] };
    const value = readString(scanner, this.#group) ?? readVariable(scanner);
    return value ? this.#members(value) : readBareWord(scanner, this.#group);
  }

  #table(): Node {
    const entry = (): [Node, Node] => {
      const word = this.#take(/[\w.-]+/y);
      const key: Node = word ? { type: "Text", value: word[0] } : this.#unary();
      if (!this.#take(/=/y)) throw this.#scanner.error("expected =");
      this.#skipLines();
      return [key, this.#statement()];
    };
    return { type: "Table", entries: this.#enclosed(/@\{/y, "}", () => this.#sequence(entry)) };
  }

  /** Reads the properties, method calls and indexes that directly follow `target`. */
  #members(target: Node): Node {
    const scanner = this.#scanner;
    for (;;) {
      if (scanner.peek(/\[/y)) {
        const index = this.#enclosed(/\[/y, "]", () => this.#expression());
        target = { type: "Member", target, name: "[]", args: [index] };
        continue;
      }
      const member = scanner.take(
        /(?:\??\.|::)(?:\n\s*)?(?:([a-z_]\w*)|'([^']*)'|"([^"]*)"|\$\w+)/iy,
      );
      if (!member) return target;
      const name = (member[1] ?? member[2] ?? member[3] ?? "").toLowerCase();
      const args = scanner.peek(/\{/y) ? [this.#block()] : this.#methodArguments();
      target = { type: "Member", target, name, args };
    }
  }

  #methodArguments(): Node[] | undefined {
    if (!this.#scanner.peek(/\(/y)) return undefined;
    return this.#enclosed(/\(/y, ")", () =>
      this.#sequence(() => {
        const argument = this.#expression(false);
        this.#take(/\s*,/y);
        return argument;
      }));
  }
}
