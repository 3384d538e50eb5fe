/** A rough reader for Python, JavaScript, Ruby, Perl and PHP, which separates code from strings. */
import { ANY, startsUnknown, SUBPATH } from "../placeholders.ts";
import { parentOf } from "../paths.ts";
import type { Analysis } from "../analysis.ts";
import { withUsualModuleNames } from "./modules.ts";

export type Language = "python" | "javascript" | "ruby" | "perl" | "php";

/** The most characters that are read for one path, address or list of arguments. */
const WINDOW = 600;
const OPEN = "([{", CLOSE = ")]}";
const COMMENT_ENDS = new Map([["/*", "*/"], ["//", "\n"], ["#", "\n"]]);
/** Functions that return the path that they are given, or join several paths. */
const JOINS =
  /^(?:\w+\.)*(?:(?:Pure|Posix)?Path|join|joinpath|resolve|normalize|normpath|abspath|realpath|absolute|expanduser|expandvars|expand_path|str|String|URL|Request|URI|fspath|as_posix)$/;

/** Patterns that, if found anywhere in the code, change what its calls mean. */
const HINTS = {
  loopback: /localhost|127\.0\.0\.1/,
  "an HTTP client":
    /\b(?:requests|httpx|aiohttp|urllib3?|axios|got|ky|superagent|undici|needle|Net::HTTP|HTTParty|Faraday|RestClient|Guzzle\w*|LWP)\b/,
  "a request sent": /(?:urlopen|\.open|\.send\w{0,12}|fetch)\(/,
  "a stand-in for the network":
    /\b(?:responses\.(?:activate|add|RequestsMock)|requests_mock|respx|httpretty|nock|Mock(?:Transport|Agent|Adapter)|[AW]SGITransport|TestClient|mock_aws|WebMock)\b|(?:mock\.|with |@)patch\b/,
  "a stand-in for files": /\b(?:memfs|mock-fs|pyfakefs|FakeFS|mock_open)\b|filesystem\(.memory/,
  "a way to start programs":
    /subprocess|child_process|from os import|\b(?:system|spawn|popen|shell_exec|passthru)\b|(?<!\.)\bexec\b/,
  "SQL that changes":
    /\b(?:insert into|delete from|update \w{1,64} set|(?:create|drop|alter|truncate) table)\b/i,
  "a client of a database server":
    /\b(?:psycopg\d?|asyncpg|pymysql|mysql2?|MySQLdb|[Rr]edis|ioredis|pymongo|mongodb|mongoose|postgres(?:ql)?)\b|["']pg["']/,
  "a stand-in for a database":
    /\b(?:fakeredis|mongomock|ioredis-mock|pg-mem|MongoMemoryServer|sqlite3?)\b/,
  "another home": /(?:\[.HOME.\]|env\.HOME) ?=(?!=)/,
};
type Hint = keyof typeof HINTS;

/** Code with its comments dropped and each string replaced by its number, as in `open("0")`. */
export class Source {
  readonly skeleton: string;
  readonly strings: { text: string; interpolates: boolean }[] = [];
  readonly #code: string;
  readonly #hints = new Map<Hint, boolean>();
  readonly #analysis: Analysis;
  readonly #args: readonly string[];
  /** Where each name is assigned: the offsets of its expressions, in order. */
  readonly #assignments = new Map<string, number[]>();

  constructor(code: string, language: Language, analysis: Analysis, args: readonly string[]) {
    this.#analysis = analysis;
    this.#args = args;
    analysis.charge(code.length / 64);
    this.#code = code;
    const stringAt = (index: number) => this.strings[index]?.text ?? "";
    const skeleton = withUsualModuleNames(this.#strip(code, language), stringAt);
    // Ruby and Perl need no brackets around arguments.
    this.skeleton = language === "ruby" || language === "perl"
      ? skeleton.replace(/(?<=\w) ("\d+"(?:, ?"\d+"){0,8})/g, "($1)")
      : skeleton;
    const assignment =
      /(?<![\w.$])(\$?[A-Za-z_]\w{0,60})(?: {0,8}=(?![=>~]) *| (?:in|of) (?<=\bfor(?: |.{1,3}(?:const|let) )\w+ .. ))/g;
    for (const match of this.skeleton.matchAll(assignment)) {
      // After a bracket or a comma it is a keyword argument.
      if (/[(,]\s*$/.test(this.skeleton.slice(Math.max(0, match.index - 20), match.index))) {
        continue;
      }
      const offsets = this.#assignments.get(match[1]) ?? [];
      offsets.push(match.index + match[0].length);
      this.#assignments.set(match[1], offsets);
    }
  }

  hasHint(hint: Hint): boolean {
    if (!this.#hints.has(hint)) this.#hints.set(hint, HINTS[hint].test(this.#code));
    return this.#hints.get(hint)!;
  }

  #strip(code: string, language: Language): string {
    const opener = language === "javascript"
      ? /\/\/|\/\*|["'`]|(?<=[(,=:] ?)\/(?:\\.|[^\\/\n]){1,200}\//g
      : /(?<![$\w])#|(?:\b[rbfRBF]{1,2})?(?:"""|'''|["'])/g;
    let skeleton = "", at = 0;
    for (let match; (match = opener.exec(code)); opener.lastIndex = at) {
      const [token] = match;
      skeleton += code.slice(at, match.index);
      at = match.index + token.length;
      const quote = token.replace(/^[a-z]+/i, "");
      const closer = COMMENT_ENDS.get(token) ?? quote;
      if (token[0] === "/" && closer === quote) {
        skeleton += "regex";
        continue;
      }
      const start = at;
      if (closer !== quote) {
        const end = code.indexOf(closer, at);
        at = end < 0 ? code.length : end + (closer === "\n" ? 0 : 2);
        continue;
      }
      while (at < code.length && !code.startsWith(quote, at)) at += code[at] === "\\" ? 2 : 1;
      const interpolates = quote === "`" || /f/i.test(token) ||
        (quote === '"' && /ruby|perl|php/.test(language));
      skeleton += `"${this.strings.push({ text: code.slice(start, at), interpolates }) - 1}"`;
      at += quote.length;
    }
    return skeleton + code.slice(at);
  }

  /**
   * Returns the expressions from `offset` up to the closing bracket or the end of the statement.
   */
  listAt(offset: number, inBrackets = true): string[] {
    this.#analysis.charge(1);
    return split(this.skeleton.slice(offset, offset + WINDOW), ",", inBrackets ? "" : ";:\n");
  }

  /** Returns the expression that ends at `offset`, such as `Path(x)` in `Path(x).unlink()`. */
  receiverAt(offset: number): string {
    this.#analysis.charge(1);
    let start = offset;
    for (let depth = 0; start > Math.max(0, offset - WINDOW); start--) {
      const character = this.skeleton[start - 1];
      if (CLOSE.includes(character)) depth++;
      else if (OPEN.includes(character) ? --depth < 0 : depth === 0 && !/[\w.$"]/.test(character)) {
        break;
      }
    }
    return this.skeleton.slice(start, offset);
  }

  /** If `expression` is a variable, returns what was last assigned to it before `offset`. */
  definition(expression: string, offset: number): { expression: string; offset: number } {
    const offsets = this.#assignments.get(expression) ?? [];
    this.#analysis.charge(offsets.length / 256);
    const at = offsets.findLast((each) => each < offset);
    if (at === undefined) return { expression, offset };
    return { expression: this.listAt(at, false)[0] ?? "", offset: at };
  }

  /** Evaluates `expression` at `offset` as a string, with placeholders for unknown parts. */
  valueOf(expression: string, offset: number, depth = 0): string {
    this.#analysis.charge(0.5);
    const text = expression.trim()
      .replace(/^(?:(?:new|await) +|\w+ ?=(?![=>]) ?)/, "")
      .replace(/^require\("\d+"\)/, "module");
    if (depth > 12 || text === "") return ANY;
    const inner = (part: string) => this.valueOf(part, offset, depth + 1);
    for (const operator of ["+", "/"]) {
      const parts = split(text, operator, "");
      if (parts.length > 1) {
        return operator === "+" ? parts.map(inner).join("") : joined(parts.map(inner));
      }
    }
    const formatted = /^("\d+")(?: ?% ?\(?|\.format\()([^]*)/.exec(text);
    if (formatted) {
      const values = split(formatted[2], ",", "");
      return inner(formatted[1]).replace(/%[sd]|\{\w*\}/g, () => inner(values.shift() ?? ""));
    }
    if (text[0] === "[" && text.endsWith("]")) {
      // A loop may run over this list, so pick one element, and prefer an absolute path.
      const elements = split(text.slice(1), ",", "").map(inner);
      return elements.find((element) => element[0] === "/") ?? elements[0] ?? ANY;
    }
    const literal = /^"(\d+)"$/.exec(text);
    if (literal) return this.#literal(+literal[1], inner);
    const { scope } = this.#analysis;
    const variable = /^(?:[\w.]*(?:environ|env|ENV)(?:\.get)?|[\w.]*getenv)(?:[[(]"(\d+)"|\.(\w+)$)/
      .exec(text);
    if (variable) {
      return scope.exported(variable[2] ?? this.strings[+variable[1]]?.text ?? "") ?? ANY;
    }
    const isHome = /^[\w.]*\b(?:home|homedir)(?:\(\))?$/.test(text) && text.includes(".");
    if (isHome || text === "homedir()") return scope.get("HOME") ?? ANY;
    if (/^[\w.]*\b(?:cwd|getcwd)\(\)$|^__dirname$/.test(text)) return scope.cwd;
    const argument = /^(?:sys|process)\.argv\[(\d)\]$/.exec(text);
    if (argument) return this.#args[+argument[1] - 1] ?? ANY;
    if (text.endsWith(".parent")) return parentOf(inner(text.slice(0, -7)));
    if (text.endsWith(")")) return this.#called(text, inner);
    const defined = this.definition(text, offset);
    return defined.offset === offset
      ? ANY
      : this.valueOf(defined.expression, defined.offset - 1, depth + 1);
  }

  #called(text: string, inner: (part: string) => string): string {
    let open = text.length - 1;
    for (let depth = 0; open >= 0; open--) {
      if (text[open] === ")") depth++;
      else if (text[open] === "(" && --depth === 0) break;
    }
    const callee = text.slice(0, Math.max(0, open));
    const args = () =>
      split(text.slice(open + 1), ",", "").filter((arg) => !/^\w+ ?=/.test(arg)).map(inner);
    if (callee === "" || callee === "glob.glob") return args()[0] ?? ANY;
    const listed = /^(.+)\.(?:r?glob|iterdir)$/.exec(callee);
    if (listed) return `${inner(listed[1])}/${SUBPATH}`;
    const method = /^(.+)\.(?:joinpath|resolve|absolute|expanduser|as_posix)$/.exec(callee);
    if (method && !/^(?:os\.)?path$|^module$/.test(method[1])) {
      return joined([inner(method[1]), ...args()]);
    }
    return JOINS.test(callee) ? joined(args()) : ANY;
  }

  #literal(index: number, inner: (part: string) => string): string {
    const { text, interpolates } = this.strings[index] ?? { text: ANY };
    this.#analysis.charge(text.length / 64);
    const plain = text.replace(/\\(["'\\])/g, "$1");
    if (!interpolates) return plain;
    const fill = (code: string) =>
      /\bHOME\b/.test(code) ? this.#analysis.scope.get("HOME") ?? ANY : inner(code);
    return plain.replace(/[$#]?\{([^{}]{1,100})\}/g, (_, code) => fill(code));
  }
}

function joined(parts: readonly string[]): string {
  const rooted = parts.findLastIndex((part) => part[0] === "/");
  // JavaScript's `join(home, "/x")` stays below `home`, while Python's returns `/x`.
  const restarts = rooted > 0 && !startsUnknown(parts[0]) && parts[0][0] !== "/";
  return parts.slice(restarts ? rooted : 0).join("/");
}

/**
 * Splits at each `divider` outside brackets. Stops at an unmatched closing bracket or one of
 * `ends`.
 */
export function split(text: string, divider: string, ends: string): string[] {
  const parts: string[] = [];
  let depth = 0, start = 0, at = 0;
  for (; at < text.length; at++) {
    const character = text[at];
    if (OPEN.includes(character)) depth++;
    else if (CLOSE.includes(character) ? --depth < 0 : depth === 0 && ends.includes(character)) {
      break;
    } else if (depth === 0 && character === divider) {
      parts.push(text.slice(start, at));
      start = at + 1;
    }
  }
  return [...parts, text.slice(start, at)].map((part) => part.trim()).filter(Boolean);
}
