import { WeirError } from "../core/errors.ts";
import { quoted, suggest } from "../core/text.ts";

const OTHER_NAMES = new Map([["claude-code", "claude"], ["gemini-cli", "gemini"]]);

/** Returns the one of `names` that the user means. Throws a `usage` error that lists them. */
export function hostName(typed: string, names: readonly string[]): string {
  const name = OTHER_NAMES.get(typed) ?? typed;
  if (names.includes(name)) return name;
  const advice = `${suggest(name, names)} The hosts are: ${names.join(", ")}.`;
  throw new WeirError("usage", `There is no host ${quoted(typed)}.${advice}`);
}
