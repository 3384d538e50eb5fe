import { findProgram, findShell } from "../../core/process/program.ts";
import type { Runtime } from "../../core/runtime/mod.ts";
import { encode } from "../../core/text.ts";
import type { Invocation } from "./invocation.ts";

/** What a shell exits with when it cannot run a program. */
const NOT_RUN = [126, 127];

/** Runs a command from the person's settings, such as `$EDITOR`, on their terminal. It is shell syntax, as in git, and `args` are not. */
export async function runSetting(
  { host, screen, interrupts, signal }: Invocation,
  runtime: Runtime,
  command: string,
  options: { args?: readonly string[]; input?: Uint8Array; env?: Record<string, string> },
): Promise<number> {
  const { args = [], input, env } = options;
  const argv = [findShell(runtime), "-c", args.length > 0 ? `${command} "$@"` : command, "weir"];
  await screen.flush();
  interrupts.lent = true;
  try {
    return (await host.attach([...argv, ...args], { signal, input, env })).code;
  } finally {
    interrupts.lent = false;
  }
}

/** Prints text, through the person's pager when it is longer than their terminal. */
export async function page(invocation: Invocation, runtime: Runtime, text: string): Promise<void> {
  const { host, screen } = invocation;
  const isLong = screen.fullScreen && text.split("\n").length >= (host.rows() ?? Infinity);
  const pager = isLong && (host.preference("WEIR_PAGER") ?? host.preference("PAGER") ??
    (findProgram(runtime, "less") && "less"));
  if (pager) {
    // Whatever else the person has set, less must pass colours on.
    const env = {
      LESS: `${host.preference("LESS") ?? "-FX"} -R`,
      LV: host.preference("LV") ?? "-c",
    };
    const status = await runSetting(invocation, runtime, pager, {
      input: encode(`${text}\n`),
      env,
    });
    if (!NOT_RUN.includes(status)) return;
  }
  await screen.print(text);
}
