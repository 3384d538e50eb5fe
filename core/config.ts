import { causeOf, errorCode, lacksPermission, messageOf, WeirError } from "./errors.ts";
import { absolute, weirHome } from "./files.ts";
import { loadRuntime, type Runtime } from "./runtime/mod.ts";
import { check, isObject, type Schema } from "./schema.ts";
import { join } from "./std/path.ts";
import { quoted } from "./text.ts";

/** A settings file. */
export interface Config {
  /** Where it is, or would be. */
  readonly path: string;
  /** Its text, which is used to find the line of a mistake. */
  readonly text: string;
  /** Its sections, not yet checked. */
  readonly sections: Readonly<Record<string, unknown>>;
}

/** Where settings come from. */
export interface ConfigOptions {
  /** The file, which must exist. The default is `config.jsonc` in Weir's home, which may be missing. */
  file?: string;
  /** Weir's home. */
  home?: string;
  /** Replaces the runtime that this program is on, as in a test. */
  runtime?: Runtime;
}

/**
 * Reads a JSONC settings file, for `createWeir`. Throws a `usage` error that names the file and the line.
 *
 * @example
 * ```ts
 * import { createWeir, loadConfig, toolBreak } from "@weir/cells";
 *
 * await using weir = await createWeir({ cells: [toolBreak()], config: await loadConfig() });
 * ```
 */
export async function loadConfig(options: ConfigOptions = {}): Promise<Config> {
  const runtime = options.runtime ?? await loadRuntime();
  const path = options.file === undefined
    ? join(weirHome(runtime, options.home), "config.jsonc")
    : absolute(runtime, options.file);
  const refuse = (cause: string) =>
    new WeirError("usage", `Cannot read the settings in ${quoted(path)}: ${cause}.`);

  let text = "";
  try {
    text = new TextDecoder().decode(runtime.read(path));
  } catch (error) {
    if (lacksPermission(error)) throw error;
    if (options.file !== undefined || errorCode(error) !== "ENOENT") throw refuse(causeOf(error));
  }
  if (text.includes("\0")) throw refuse("it is not UTF-8, so save it as that");
  if (text.replace(COMMENT, "").trim() === "") return { path, text, sections: {} };

  const { parse } = await import("./std/jsonc.ts");
  let sections;
  try {
    sections = parse(text);
  } catch (error) {
    throw refuse(messageOf(error));
  }
  if (!isObject(sections)) throw refuse("expected an object with one section for each cell");
  return { path, text, sections };
}

/** Whether a cell is turned off. The `given` settings outrank the file's. */
export function isDisabled(name: string, config: Config | undefined, given?: object): boolean {
  const enabled = (section: unknown) => isObject(section) ? section.enabled : undefined;
  return (enabled(given) ?? enabled(config?.sections[name])) === false;
}

/** Merges `given` into a section, and checks the result. Throws a `usage` error that names the key and its line. */
export function settingsOf<Settings>(
  name: string,
  schema: Schema<Settings>,
  given: object,
  config?: Config,
): Settings {
  const { [name]: section = {} } = config?.sections ?? {};
  const stated = isObject(given)
    ? Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined))
    : undefined;
  const merged = !stated ? given : isObject(section) ? { ...section, ...stated } : section;
  if (isObject(merged) && merged.enabled === true) delete merged.enabled;
  const checked = check(schema, merged, "setting");
  if ("value" in checked) return checked.value;

  const inFile = stated && !Object.hasOwn(stated, checked.key ?? "");
  const line = inFile && config && lineOf(config.text, name, checked.key);
  const place = line ? ` (${config.path}, line ${line})` : "";
  const message = checked.key === "enabled" ? '"enabled" must be true or false.' : checked.message;
  throw new WeirError("usage", `Cannot start ${name}${place}: ${message}`);
}

const COMMENT = /\/\/.*|\/\*[^]*?\*\//g;
const TOKEN = new RegExp(`${COMMENT.source}|"((?:[^"\\\\]|\\\\.)*)"(\\s*:)?|[{}]`, "g");

/** Returns the line of a key in a section, or else of the section. `@std/jsonc` gives no positions. */
function lineOf(text: string, section: string, key: string | undefined): number | undefined {
  let depth = 0;
  let inside = false;
  let offset: number | undefined;
  for (const { 0: token, 1: name, 2: colon, index } of text.matchAll(TOKEN)) {
    depth += Number(token === "{") - Number(token === "}");
    if (colon && depth === 1) inside = name === section;
    if (colon && inside && (depth === 1 || depth === 2 && name === key)) offset = index;
  }
  return offset === undefined ? undefined : text.slice(0, offset).split("\n").length;
}
