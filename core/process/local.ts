import { createFile, makePrivateFolder } from "../files.ts";
import { isTooLongForArgument } from "../platform.ts";
import type { Runtime } from "../runtime/mod.ts";
import { dirname, join } from "../std/path.ts";
import { randomName } from "../text.ts";
import type { ExecRequest, ExecResult } from "./exec.ts";
import { gitBashCall, gitBashGroup, jobObjectGroup } from "./git_bash.ts";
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
  function temporaryPath(extension: string): string {
    const path = join(runner.scratch(request), `${randomName()}.${extension}`);
    makePrivateFolder(runtime, dirname(path));
    files.push(path);
    return path;
  }
  function temporaryFile(extension: string, content: string): string {
    const path = temporaryPath(extension);
    createFile(runtime, path, content);
    return path;
  }

  async function runOnWindows(args: readonly string[]): Promise<ExecResult> {
    const [idFile, goFile] = [temporaryFile("pid", ""), temporaryPath("go")];
    const jobObject = await runtime.jobObject?.();
    const call = gitBashCall(args, env, jobObject ? { idFile, goFile } : { idFile });
    let result: ExecResult | undefined;
    try {
      result = await runner.run(request, {
        argv: [...before, shell, ...call.args],
        cwd,
        env: call.env,
        group(leader) {
          const fallback = gitBashGroup(runtime, shell, idFile, leader);
          if (!jobObject) return fallback;
          return jobObjectGroup(runtime, jobObject, { idFile, goFile }, { leader, fallback });
        },
      });
      return result;
    } finally {
      if (result?.job) result.job.done.then(() => jobObject?.close());
      else jobObject?.close();
    }
  }

  try {
    const isLong = isTooLongForArgument(runtime.os, line);
    const args = isLong ? [temporaryFile("sh", line)] : ["-c", "--", line];
    if (runtime.os === "windows") return await runOnWindows(args);
    const argv = [...before, shell, ...args];
    return await runner.run(request, { argv, cwd, env, group: request.group });
  } finally {
    for (const path of files) runtime.remove(path);
  }
}
