/** Syntax colour, from highlight.js. */
import hljs from "highlight.js/lib/core";
import type { Language } from "./languages.ts";
import type { Token } from "./theme.ts";

/** A stretch of a line, by offsets. */
export interface Stretch<Kind> {
  start: number;
  end: number;
  kind: Kind;
}

/** highlight.js's scopes, by the colour that they get. Inside any other, text keeps the colour around it. */
const SCOPES: Record<Token | "plain", string> = {
  keyword: "keyword meta selector-tag name section doctag",
  string: "string regexp code link",
  number: "number literal symbol bullet",
  comment: "comment quote",
  name: "title attr attribute selector-id selector-class",
  type: "type built_in class_",
  plain: "subst",
};

const TOKENS = new Map(
  Object.entries(SCOPES).flatMap(([token, scopes]) =>
    scopes.split(" ").map((scope) => [scope, token as Token | "plain"] as const)
  ),
);

export async function register({ name, load }: Language): Promise<void> {
  hljs.registerLanguage(name, (await load()).default);
}

/** The tokens of each of these consecutive lines. Only offsets are taken from the library, never text. */
export function tokensOf(lines: readonly string[], { name }: Language): Stretch<Token>[][] {
  // A hunk often begins inside a block comment.
  const opening = /^\s+\*(\s|\/|$)/.test(lines[0]) ? "/*" : "";
  const html = hljs.highlight([opening, ...lines].join("\n"), { language: name }).value;
  const tokens: Stretch<Token>[][] = [[]];
  const open: (Token | "plain")[] = ["plain"];
  let offset = 0;
  for (const [part, classes] of html.matchAll(/<span class="([^"]*)">|<\/span>|\n|[^<\n]+/g)) {
    const kind = open.at(-1)!;
    if (classes !== undefined) {
      const scope = classes.replace("hljs-", "").split(" ").findLast((one) => TOKENS.has(one));
      open.push(scope ? TOKENS.get(scope)! : kind);
    } else if (part === "</span>") open.pop();
    else if (part === "\n") {
      tokens.push([]);
      offset = 0;
    } else {
      const end = offset + part.replace(/&[#\w]+;/g, "&").length;
      if (kind !== "plain") tokens.at(-1)!.push({ start: offset, end, kind });
      offset = end;
    }
  }
  return tokens.slice(1);
}
