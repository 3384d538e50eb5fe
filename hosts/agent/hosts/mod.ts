import { WeirError } from "../../../core/errors.ts";
import { quoted, suggest } from "../../../core/text.ts";
import type { AgentHost } from "../agent_host.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { gemini } from "./gemini.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";

/** By the name of each one's program. */
const HOSTS = new Map(Object.entries({ claude, codex, gemini, opencode, pi }));

const OTHER_NAMES = new Map([["claude-code", "claude"], ["gemini-cli", "gemini"]]);

/** Returns a host and its program's name. Throws a `usage` error that lists the hosts. */
export function findHost(typed: string): [string, AgentHost] {
  const name = OTHER_NAMES.get(typed) ?? typed;
  const host = HOSTS.get(name);
  if (host) return [name, host];
  const names = [...HOSTS.keys()];
  const advice = `${suggest(name, names)} The hosts are: ${names.join(", ")}.`;
  throw new WeirError("usage", `There is no host ${quoted(typed)}.${advice}`);
}
