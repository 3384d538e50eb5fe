/** Gives the modules that matter to the gate their usual names, however the code imports them. */

/** The usual name of each module, by the name that it is imported with. */
const MODULES: ReadonlyMap<string, string> = new Map([
  ..."os shutil subprocess requests httpx fs child_process axios got ky superagent needle".split(
    " ",
  )
    .map((name) => [name, name] as const),
  ["fs/promises", "fs"],
  ["fs-extra", "fs"],
  ["graceful-fs", "fs"],
  ["node-fetch", "fetch"],
  ["cross-fetch", "fetch"],
  ["ofetch", "fetch"],
]);

/** `require("0")`, `__import__("0")` or `(await import("0"))`, perhaps with `.default`. */
const INLINE_IMPORT =
  /(?:(?<![\w.])(?:require|__import__|await import)\("(\d+)"\)|\(await import\("(\d+)"\)\))(?:\.default\b)?/g;
const JAVASCRIPT_ALIAS = /\bimport (?:\* as )?([\w$]{1,60}) from "(\d+)"/g;
const ASSIGNED_ALIAS = /(?<![\w.$])([\w$]{1,60}) ?= ?(\w{1,20})(?= ?(?:[;,\n]|$))/g;
const PYTHON_ALIAS = /(?<=\bimport |, ?)(\w{1,20}) as (\w{1,60})/g;

/**
 * Rewrites `require("0").rmSync`, and `f.rmSync` after `f = require("0")`, as `fs.rmSync`.
 * `stringAt` returns the text of the string with a given number.
 */
export function withUsualModuleNames(
  skeleton: string,
  stringAt: (index: number) => string,
): string {
  const moduleAt = (index: string) => MODULES.get(stringAt(+index).replace(/^(?:node|npm):/, ""));
  const code = skeleton.replace(INLINE_IMPORT, (whole, a, b) => moduleAt(a ?? b) ?? whole);
  const usual = new Set(MODULES.values());
  const aliases = new Map<string, string>();
  const add = (alias: string, module = "") => usual.has(module) && aliases.set(alias, module);
  for (const [, alias, index] of code.matchAll(JAVASCRIPT_ALIAS)) add(alias, moduleAt(index));
  for (const [, alias, module] of code.matchAll(ASSIGNED_ALIAS)) add(alias, module);
  for (const [, module, alias] of code.matchAll(PYTHON_ALIAS)) add(alias, module);
  if (aliases.size === 0) return code;
  return code.replace(/(?<![\w.$])[\w$]+(?=[.(])/g, (name) => aliases.get(name) ?? name);
}
