/** Adding Weir's part to a host's settings file, with all that the person wrote left as it is. */
import { applyEdits, type FormattingOptions, type JSONPath, modify } from "jsonc-parser";
import { isObject } from "../../core/schema.ts";
import { parse } from "../../core/std/jsonc.ts";

/** A file's content: JSON, or the text of TOML. */
export type Content = Record<string, unknown> | string;

export const spell = (content: Content): string =>
  typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`;

/** Returns a file's text with the content added, or undefined if that would change a value of the person's. */
export function addTo(file: string | undefined, content: Content): string | undefined {
  const [, mark, text] = /^(\uFEFF?)([^]*)$/.exec(file ?? "")!;
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const comments = typeof content === "string" ? /#.*/g : /\/\/.*|\/\*[^]*?\*\//g;
  const before = text.trim() && text.trimEnd() + eol;
  const added = text.replace(comments, "").trim() === ""
    ? before + spell(content).replaceAll("\n", eol)
    : typeof content === "string"
    ? renewToml(text, content, eol)
    : addJson(text, content, eol);
  return added && mark + added;
}

function addJson(text: string, content: unknown, eol: string): string | undefined {
  let edits;
  try {
    edits = editsFor(parse(text), content, []);
  } catch {
    return undefined;
  }
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions: FormattingOptions = {
    eol,
    insertSpaces: !indent.includes("\t"),
    tabSize: indent.length,
  };
  return edits.reduce(
    (text, [path, value]) => applyEdits(text, modify(text, path, value, { formattingOptions })),
    text,
  );
}

/** Lists grow, and the values in Weir's own entry are replaced. Any other value that differs throws. */
function editsFor(old: unknown, added: unknown, path: JSONPath): [JSONPath, unknown][] {
  const isSame = (one: unknown, other: unknown) => JSON.stringify(one) === JSON.stringify(other);
  if (isSame(old, added)) return [];
  if (old === undefined || path.at(-2) === "weir") return [[path, added]];
  if (Array.isArray(old) && Array.isArray(added)) {
    const missing = added.filter((item) => !old.some((present) => isSame(present, item)));
    return missing.map((item) => [[...path, -1], item]);
  }
  if (!isObject(old) || !isObject(added)) throw new Error("The values differ");
  return Object.entries(added).flatMap(([key, value]) => editsFor(old[key], value, [...path, key]));
}

/** Renews the server's table in TOML that an earlier setup wrote. Other TOML is not edited. */
function renewToml(text: string, content: string, eol: string): string | undefined {
  const header = "[mcp_servers.weir]";
  const bare = (line: string) => line.replace(/\s*#[^"]*$/, "").trim();
  const keyOf = (line: string) => line.split("=")[0].trim();
  const lines = text.split(eol);
  const [others, own] = content.split(header).map((part) => part.split("\n").filter(Boolean));
  if (![...others, header].every((line) => lines.map(bare).includes(line))) return undefined;

  const start = lines.map(bare).indexOf(header);
  const next = lines.findIndex((line, index) => index > start && line.trimStart().startsWith("["));
  const table = lines.slice(start, next < 0 ? undefined : next);
  const size = table.length;
  let last = 0;
  for (const line of own) {
    const index = table.findIndex((old) => keyOf(old) === keyOf(line));
    if (index < 0) {
      table.splice(++last, 0, line);
      continue;
    }
    const old = bare(table[index]);
    // A list over several lines is not as setup wrote it.
    if (line.endsWith("]") && !old.endsWith("]")) return undefined;
    table[last = index] = table[index].replace(old, () => line);
  }
  return lines.toSpliced(start, size, ...table).join(eol);
}
