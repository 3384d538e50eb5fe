import { createFile, makePrivateFolder } from "../files.ts";
import { isTooLongForArgument } from "../platform.ts";
import type { Runtime } from "../runtime/mod.ts";
import { dirname, join } from "../std/path.ts";
import { randomName } from "../text.ts";
import type { ExecRequest, ExecResult } from "./exec.ts";
import { gitBashCall, gitBashGroup } from "./git_bash.ts";
import { findShell } from "./program.ts";
import { type Runner, UNATTENDED } from "./runner.ts";

/** The `local` backend: a shell on this machine. */
export async function runLocally(
  runtime: Runtime,
  runner: Runner,
  request: ExecRequest,
): Promise<ExecResult> {
  const { launcher = [], line, cwd } = request;
  const before = typeof launcher === "function" ? launcher(request) : launcher;
  const shell = findShell(runtime, request.shell);
  const env = { ...UNATTENDED, ...request.env };

  const files: string[] = [];
  function temporaryFile(extension: string, content: string): string {
    const path = join(runner.scratch(request), `${randomName()}.${extension}`);
    makePrivateFolder(runtime, dirname(path));
    files.push(path);
    createFile(runtime, path, content);
    return path;
  }

  try {
    const isLong = isTooLongForArgument(runtime.os, line);
    const args = isLong ? [temporaryFile("sh", line)] : ["-c", "--", line];
    if (runtime.os !== "windows") {
      const argv = [...before, shell, ...args];
      return await runner.run(request, { argv, cwd, env, group: request.group });
    }
    const idFile = temporaryFile("pid", "");
    const call = gitBashCall(args, env, idFile);
    return await runner.run(request, {
      argv: [...before, shell, ...call.args],
      cwd,
      env: call.env,
      group: (leader) => gitBashGroup(runtime, shell, idFile, leader),
    });
  } finally {
    for (const path of files) runtime.remove(path);
  }
}
