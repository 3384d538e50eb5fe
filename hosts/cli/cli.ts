import type { ErrorKind } from "../../core/errors.ts";
import { failure } from "../../core/result.ts";
import type { Host } from "../../core/runtime/host.ts";
import { unlessAborted, within } from "../../core/wait.ts";
import { VERSION } from "../version.ts";
import { readArguments } from "./arguments.ts";
import { Interrupts } from "./interrupts.ts";
import type { Invocation, Outcome } from "./invocation.ts";
import { Screen } from "./screen.ts";
import { VERBS } from "./verbs.ts";

const IN_SHELL = '\nThis is a "weir shell". To reach its stage, leave it or use another terminal.';

/** Runs the command line of this process, and gives its exit status. */
export async function runCli(host: Host): Promise<number> {
  const { problem, ...typed } = readArguments(host.args);
  const screen = new Screen(host, typed.flags);
  const interrupts = new Interrupts(host);
  const invocation = { ...typed, host, screen, interrupts, signal: interrupts.signal };
  // An MCP client reads every line of standard output as protocol.
  const json = typed.flags.json && typed.verb !== "mcp";

  const fail = (error: unknown, asJson = json): number => {
    const { text, data } = failure(error) as ReturnType<typeof failure> & { isError: true };
    if (asJson) screen.print(JSON.stringify(data));
    else screen.remark(text + (host.preference("WEIR_STAGE") ? IN_SHELL : ""), "red");
    return interrupts.status ?? statusOf(data.error.kind, typed.verb);
  };

  let status;
  try {
    if (problem) throw problem;
    const outcome = await perform(invocation);
    if (json && outcome.data !== undefined) screen.print(JSON.stringify(outcome.data));
    else if (outcome.text) screen.print(outcome.text);
    status = outcome.status ?? 0;
  } catch (error) {
    status = fail(error);
  }
  const flushed = screen.flush().catch((error) => {
    status = fail(error, false);
    return screen.flush().catch(() => {});
  });
  // After a signal, a reader that has stopped reading is not waited for.
  await unlessAborted(flushed, interrupts.signal);
  await within(flushed, 200);
  return status;
}

async function perform(invocation: Invocation): Promise<Outcome> {
  const { verb, flags } = invocation;
  if (flags.version) return { text: `weir ${VERSION}`, data: { version: VERSION } };
  if (flags.help || !verb) {
    return (await import("./usage.ts")).usage(verb, invocation.screen.look());
  }
  return await (await VERBS.get(verb)!.load())(invocation);
}

function statusOf(kind: ErrorKind, verb: string): number {
  if (kind === "usage") return 2;
  if (kind === "broken" || kind === "cancelled") return 130;
  // Any lower status could be the command's own.
  if (["run", "shell", "agent"].includes(verb)) return kind === "held" ? 126 : 125;
  return 1;
}
