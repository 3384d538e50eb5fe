/** What the plugins of OpenCode and pi have in common. They run inside the host, on its runtime. */
import { findShell } from "../../../core/process/program.ts";
import type { Launch, Shims } from "../agent_host.ts";

/**
 * Returns the start of a plugin's source. It defines `weir(input)`, which calls the hook and rejects
 * if that fails, and `followed(cwd, path)`, which resolves links as the host will meet them.
 */
export function pluginPrelude({ runtime }: Launch, { hook }: Shims): string {
  const shell = runtime.os === "windows" ? findShell(runtime) : "/bin/sh";
  return `import { execFile } from "node:child_process";
import { readlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

const weir = (input) =>
  new Promise((done, fail) => {
    const options = { maxBuffer: Infinity };
    const child = execFile(${JSON.stringify(shell)}, [${JSON.stringify(hook)}], options,
      (error, stdout, stderr) => error ? fail(new Error(stderr || error.message)) : done(JSON.parse(stdout || "{}")));
    child.stdin.on("error", () => {}).end(JSON.stringify(input));
  });

function followed(cwd, path, hops = 0) {
  const full = resolve(cwd, path);
  if (dirname(full) === full || hops > 40) return full;
  const folder = followed(cwd, dirname(full), hops);
  try {
    return followed(folder, readlinkSync(full), hops + 1);
  } catch {
    return join(folder, basename(full));
  }
}
`;
}
