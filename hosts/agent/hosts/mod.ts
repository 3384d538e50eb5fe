import { hostName } from "../../host_names.ts";
import type { AgentHost } from "../agent_host.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { gemini } from "./gemini.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";

/** By the name of each one's program. */
const HOSTS = new Map(Object.entries({ claude, codex, gemini, opencode, pi }));

/** Returns a host and its program's name. Throws a `usage` error that lists the hosts. */
export function findHost(typed: string): [string, AgentHost] {
  const name = hostName(typed, [...HOSTS.keys()]);
  return [name, HOSTS.get(name)!];
}
