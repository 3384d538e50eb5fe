/** What the plugins of OpenCode and pi have in common. They run inside the host, on its runtime. */
import { findShell } from "../../../core/process/program.ts";
import type { Launch, Shims } from "../agent_host.ts";
import { SPAWN_APART } from "./spawn_apart.ts";

/**
 * Returns the start of a plugin's source. It defines `weir(input)`, which calls the hook and rejects
 * if that fails, and `followed(cwd, path)`, which resolves links as the host will meet them.
 */
export function pluginPrelude({ runtime, confined }: Launch, { hook }: Shims): string {
  const [program, ...args] = runtime.os === "windows" ? [findShell(runtime), hook] : [hook];
  return `${
    confined ? `import "./${SPAWN_APART}";\n` : ""
  }import { execFile } from "node:child_process";
import { readlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

const weir = (input) =>
  new Promise((done, fail) => {
    const options = { maxBuffer: Infinity };
    const child = execFile(${JSON.stringify(program)}, ${JSON.stringify(args)}, options,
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
