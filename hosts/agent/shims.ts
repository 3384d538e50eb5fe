/**
 * The scripts that a host starts in place of its shell, and as its hook. They are plain `sh`, which
 * starts many times faster than a JavaScript runtime. calls.ts is their other end.
 */
import { WeirError } from "../../core/errors.ts";
import { createFile, makePrivateFolder } from "../../core/files.ts";
import { toShellPath } from "../../core/platform.ts";
import { findProgram, findShell } from "../../core/process/program.ts";
import type { Runtime } from "../../core/runtime/mod.ts";
import { quote } from "../../core/shell/quote.ts";
import { dirname, join } from "../../core/std/path.ts";
import type { Shims } from "./agent_host.ts";
import { UNMARK_PATH } from "./staged_path.ts";

export interface ShimOptions {
  /** Where the scripts go, and where they leave their calls. */
  folder: string;
  calls: string;
  /** Whether the launcher runs the host's lines. */
  runsLines: boolean;
  /** Whether the host ends with the launcher, so that a script need not ask if that is alive. */
  confined: boolean;
  /** The program and arguments that run another program out of the launcher's reach. */
  apart: readonly string[];
  git?: string;
}

const UNREACHABLE = "Weir cannot reach its launcher, so this call did nothing.";

export function writeShims(runtime: Runtime, options: ShimOptions): Shims {
  const { folder, runsLines, apart, git } = options;
  const [hook, line] = [join(folder, "hook"), join(folder, "line")];
  const shims = { folder, hook, hookCommand: quote(hook), apart: join(folder, "apart") };
  if (runtime.os === "windows") {
    writeFiles(runtime, folder, {
      hook: pollingScript(toShellPath(runtime.os, options.calls)),
      "hook.cmd": `@"${findShell(runtime)}" "%~dp0hook"\r\n`,
    });
    return { ...shims, hookCommand: `${hook}.cmd`.replaceAll("\\", "/") };
  }
  writeFiles(runtime, folder, {
    hook: pipeScript(runtime, "hook", options),
    line: pipeScript(runtime, "line", options),
    apart: apartScript(runtime, apart),
  });
  return { ...shims, git, line: runsLines ? line : undefined };
}

export function writeFiles(runtime: Runtime, folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    const path = join(folder, name);
    makePrivateFolder(runtime, dirname(path));
    createFile(runtime, path, text, text.startsWith("#!") ? 0o700 : 0o600);
  }
}

/** dash would drop a variable whose name it cannot spell, and an MCP server may need one. */
function apartScript(runtime: Runtime, argv: readonly string[]): string {
  const bash = findProgram(runtime, "bash");
  // With -p, bash reads no file that a variable names.
  const shell = bash && !/\s/.test(bash) ? `${bash} -p` : "/bin/sh";
  return `#!${shell}\n${UNMARK_PATH}\nexec ${argv.map(quote).join(" ")} "$@"\n`;
}

/** The start of a shell line that hands a kept line to the launcher. Its id follows. */
export function lineCall({ line = "" }: Shims): string {
  return `exec ${quote(line)} `;
}

/**
 * The script holds the pipe `status` open, which tells the launcher that it is alive. If the launcher
 * dies, the first line in that pipe is the script's own. Streams that go to one place share one pipe,
 * which keeps their order.
 */
function pipeScript(runtime: Runtime, kind: "hook" | "line", options: ShimOptions): string {
  // The host's PATH may lead into the stage.
  const [mkfifo, cat, env] = ["mkfifo", "cat", "env"].map((name) => {
    const path = findProgram(runtime, name);
    if (path) return quote(path);
    throw new WeirError("failed", `Cannot start an agent: ${name} is not on PATH.`);
  });
  const failed = kind === "hook" ? 2 : 125;
  return `#!/bin/sh
fail() { echo ${quote(UNREACHABLE)} >&2; exit ${failed}; }
call=${quote(options.calls)}/$$
${options.confined ? "" : `kill -0 ${runtime.pid} 2>/dev/null || fail`}
if [ /dev/fd/1 -ef /dev/fd/2 ]; then errors=; else errors=$call.stderr; fi
${mkfifo} "$call.stdout" \${errors:+"$errors"} "$call.status" || fail
exec 3<>"$call.status"
{ printf '%s\\0' ${kind} "$PWD" $# "$@"; ${
    kind === "hook" ? cat : `${env} -0`
  }; } >"$call.request" || fail
: >"\${call%/*}/ready/$$"
if [ -n "$errors" ]; then ${cat} "$errors" >&2 3>&- & fi
${cat} "$call.stdout" 3>&-
wait
echo lost >&3
read -r status <&3
[ "$status" != lost ] || { echo "Weir's launcher ended during this call." >&2; exit ${failed}; }
exit "$status"
`;
}

/** Windows has no named pipes that both Git's bash and the launcher can open, so the answer is a file. */
export function pollingScript(calls: string): string {
  return `#!/bin/sh
fail() { echo ${quote(UNREACHABLE)} >&2; exit 2; }
call=${quote(calls)}/$$
{ printf '%s\\0' hook "$PWD" 0; cat; } >"$call.request" || fail
: >"\${call%/*}/ready/$$"
tries=0
until [ -e "$call.answer" ]; do
  [ $((tries += 1)) -le 1000 ] || fail
  sleep 0.02
done
{ read -r status; [ "$status" = 0 ] && cat || cat >&2; } <"$call.answer"
rm -f "$call.answer"
exit "$status"
`;
}
