/**
 * Gemini CLI, OpenCode and pi are JavaScript. One module, loaded into each, makes every program that
 * the host or a plugin starts run apart: MCP servers, hooks, formatters and the rest.
 */
import { join } from "../../../core/std/path.ts";
import type { Launch, Setup, Shims } from "../agent_host.ts";
import { lineCall } from "../shims.ts";
import { MARK } from "../staged_path.ts";

export const SPAWN_APART = "spawn_apart.cjs";

const SOURCE = String.raw`
const child = require("node:child_process");
const fs = require("node:fs");
const { basename, resolve } = require("node:path");

process.env.PATH = process.env.PATH.replaceAll(MARK, "");
if (process.env.NODE_OPTIONS?.includes(PRELOAD)) {
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(PRELOAD, "").trim();
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
}

const [editor] = (process.env.VISUAL || process.env.EDITOR || "").split(" ");
const realPath = (path) => { try { return fs.realpathSync(path); } catch {} };
function isProgram(path) {
  try {
    fs.accessSync(path, fs.constants.X_OK);
    return fs.statSync(path).isFile();
  } catch {}
}

/** Returns the program and arguments to start in place of these. */
function place([file, ...args], { cwd, PATH = process.env.PATH, hasTerminal }) {
  if (file.startsWith(SHIMS.folder + "/")) return [file, ...args];
  // A hook has turned a shell line into a call of the shim. The shell's code before it goes along.
  const script = "\n" + args.at(-1);
  const at = script.indexOf("\n" + LINE_CALL);
  if (at >= 0) return [SHIMS.line, /^\w*/.exec(script.slice(at + 1 + LINE_CALL.length))[0], script.slice(1, at + 1)];

  const from = cwd instanceof URL ? require("node:url").fileURLToPath(cwd) : cwd || ".";
  const folders = file.includes("/") ? [""] : PATH.replaceAll(MARK, "").split(":");
  const found = folders.map((folder) => resolve(from, folder, file)).find(isProgram);
  // The caller gets its ENOENT, from a place where the stage cannot put the program meanwhile.
  if (!found) return [MARK + "missing/" + basename(file), ...args];
  if (found.startsWith(SHIMS.folder + "/")) return [found, ...args];
  if (realPath(found) === SHIMS.git) return [SHIMS.git, ...args];
  // An editor needs the terminal for its own. It is looked up where the stage has no say.
  if (hasTerminal && file === editor) return ["/usr/bin/env", "PATH=" + HOST_PATH, file, ...args];
  return [SHIMS.apart, found, ...args];
}

const inherits = (stdio) => [stdio].flat()[0] === "inherit";

function wrapNode() {
  const { spawn } = child.ChildProcess.prototype;
  child.ChildProcess.prototype.spawn = function (options) {
    const { file, args, cwd, envPairs, stdio } = options;
    const valueOf = (name) => envPairs.find((pair) => pair.startsWith(name + "="))?.slice(name.length + 1);
    // Gemini CLI starts itself again, on the same terminal.
    if (file === process.execPath && args.includes(process.argv[1]) && inherits(stdio)) {
      const others = envPairs.filter((pair) => !pair.startsWith("NODE_OPTIONS="));
      const preload = "NODE_OPTIONS=" + PRELOAD + " " + (valueOf("NODE_OPTIONS") ?? "");
      return spawn.call(this, { ...options, envPairs: [...others, preload] });
    }
    const argv = place([file, ...args.slice(1)], { cwd, PATH: valueOf("PATH"), hasTerminal: inherits(stdio) });
    return spawn.call(this, { ...options, file: argv[0], args: argv });
  };
  for (const name of ["spawnSync", "execFileSync"]) {
    const start = child[name];
    child[name] = (file, ...rest) => {
      const args = Array.isArray(rest[0]) ? rest[0] : [];
      const { shell, ...options } = rest.find((value) => value && !Array.isArray(value)) ?? {};
      const given = shell ? [shell === true ? "/bin/sh" : shell, "-c", [file, ...args].join(" ")] : [file, ...args];
      const argv = place(given, { cwd: options.cwd, PATH: options.env?.PATH, hasTerminal: inherits(options.stdio) });
      return start(argv[0], argv.slice(1), options);
    };
  }
  child.execSync = (line, options) => child.execFileSync(line, { ...options, shell: options?.shell || true });
  require("node:module").syncBuiltinESMExports();
}

/** Bun's node:child_process is built on these. */
function wrapBun() {
  for (const name of ["spawn", "spawnSync"]) {
    const start = Bun[name];
    Bun[name] = (first, second) => {
      const { argv0, ...options } = Array.isArray(first) ? { ...second, cmd: first } : first;
      const { cmd, cwd, env, stdio, stdin } = options;
      const hasTerminal = inherits(stdio ?? stdin);
      return start({ ...options, cmd: place(cmd.map(String), { cwd, PATH: env?.PATH, hasTerminal }) });
    };
  }
  // Bun's shell starts programs in native code. So a second Bun runs the script, apart.
  const { $ } = Bun;
  const word = (value) =>
    Array.isArray(value) ? value.map(word).join(" ") : value?.raw ?? ($.escape(String(value?.name ?? value)) || '""');
  const isData = (value) => typeof value === "object" && !Array.isArray(value) && !value?.raw;
  const apart = (shell) => new Proxy(shell, {
    apply(_, __, [{ raw }, ...values]) {
      // Only this process can redirect to a buffer or a response.
      const [, before, redirect] = isData(values.at(-1)) && !raw.at(-1).trim() && /^([^]*?)([12&]?>>?|<)\s*$/.exec(raw.at(-2)) || [];
      const data = redirect ? [values.pop()] : [];
      const parts = redirect ? [...raw.slice(0, -2), before] : raw;
      const script = String.raw({ raw: parts }, ...values.map(word));
      const strings = ["BUN_BE_BUN=1 ", ...redirect ? [" " + redirect + " ", ""] : [""]];
      const argv = [SHIMS.apart, process.execPath, "exec", "export BUN_BE_BUN=0; " + script];
      return shell(Object.assign(strings, { raw: [...strings] }), argv, ...data);
    },
    get(_, key, proxy) {
      if (!["cwd", "env", "nothrow", "throws"].includes(key)) return shell[key];
      return (...args) => (shell[key](...args), proxy);
    },
  });
  Bun.$ = apart($);
}

if (typeof Bun === "undefined") wrapNode();
else wrapBun();
`;

/** Returns the module, and the variable that makes Node load it first. In a copy there is neither. */
export function spawnApart(
  { runtime, confined, path }: Launch,
  shims: Shims,
): Pick<Setup, "files" | "env"> {
  if (!confined) return {};
  const PRELOAD = `--require=${JSON.stringify(join(shims.folder, SPAWN_APART))}`;
  const facts = { SHIMS: shims, MARK, PRELOAD, HOST_PATH: path, LINE_CALL: lineCall(shims) };
  const head = `const { ${Object.keys(facts).join(", ")} } = ${JSON.stringify(facts)};`;
  return {
    files: { [SPAWN_APART]: head + SOURCE },
    env: { NODE_OPTIONS: `${PRELOAD} ${runtime.env("NODE_OPTIONS") ?? ""}`.trim() },
  };
}
