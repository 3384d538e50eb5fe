/**
 * `includeIf "gitdir:…"` chooses git's settings by where a repository is, and a copy is elsewhere.
 * So the settings that it gives the project are written into the copy's own configuration.
 */
import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { type GitPlace, hasGit, tryGit } from "../git/run.ts";

interface Setting {
  scope: string;
  key: string;
  /** Undefined for a key that stands alone, which means true. */
  value: string | undefined;
}

/** Returns the text to put in front of the copy's `config`, where the repository's own settings outrank it. */
export async function conditionalSettings(runtime: Runtime, real: GitPlace): Promise<string> {
  if (!hasGit(runtime)) return "";
  const here = await listSettings(runtime, real);
  if (!here.some(({ key }) => key.startsWith("includeif.gitdir"))) return "";
  const elsewhere = await listSettings(runtime, { ...real, gitDir: join(real.gitDir, "none") });

  const users = here.filter(({ scope }) => scope === "global" || scope === "system");
  const valuesOf = (settings: Setting[], key: string) =>
    JSON.stringify(settings.filter((setting) => setting.key === key).map(({ value }) => value));
  const conditional = users.filter(({ key }) =>
    !/^(user|include|includeif)\./.test(key) && valuesOf(users, key) !== valuesOf(elsewhere, key)
  );
  // The identity is always written, because the copy's own place may meet another condition.
  const identity = here.filter(({ key }) => key.startsWith("user."));
  return [...conditional, ...identity].map(format).join("");
}

async function listSettings(runtime: Runtime, place: GitPlace): Promise<Setting[]> {
  const { stdout } = await tryGit(runtime, place, ["config", "--list", "--show-scope", "-z"]);
  const entries = stdout.matchAll(/([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g);
  return Array.from(entries, ([, scope, key, value]) => ({ scope, key, value }));
}

function format({ key, value }: Setting): string {
  const quote = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [, section, subsection, name] = /^([^.]*)\.(?:(.*)\.)?([^.]*)$/s.exec(key)!;
  const header = subsection === undefined ? section : `${section} ${quote(subsection)}`;
  return `[${header}]\n\t${name}${value === undefined ? "" : ` = ${quote(value)}`}\n`;
}
