import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { join } from "../../../../core/std/path.ts";
import { createWeir, loadRuntime, sluice, wslc } from "../../../../mod.ts";
import { assert } from "../../../support/assert.js";
import {
  bubblewrapMissing,
  podman,
  podmanMissing,
  testNeeding,
} from "../../../support/containers.js";
import { testUnless } from "../../../support/expect.js";
import { tempFolder, writeFiles } from "../../../support/folder.js";

/** Why each isolation cannot be tested here, if it cannot. */
export const MISSING = { copy: undefined, bubblewrap: bubblewrapMissing(), wslc: podmanMissing() };

/** Volumes that lend the busybox image this machine's bash, git, node and python3. */
export const SYSTEM = ["/usr", "/lib", "/lib64"].filter((path) => fs.existsSync(path))
  .map((path) => `${path}:${path}:ro`);

/**
 * A Weir with sluice under `isolation`, for `await using`. Its `root` holds the `workspace`, Weir's
 * `home` and a folder `outside`. `files` and `settings` may be functions of those paths.
 */
export async function staged(
  isolation,
  { files = {}, settings, container, cells = [], ...rest } = {},
) {
  const temp = tempFolder({ "outside/kept": "real\n", "deep/my app": null });
  const paths = {
    root: temp.path,
    workspace: join(temp.path, "deep/my app"),
    home: join(temp.path, "home"),
    outside: join(temp.path, "outside"),
  };
  const given = (value) => typeof value === "function" ? value(paths) : value;
  writeFiles(paths.workspace, given(files));
  const cell = sluice({ workspace: paths.workspace, isolation, ...given(settings) });
  const sandbox = isolation === "wslc" ? [wslc({ ...podman().settings, ...given(container) })] : [];
  const weir = await createWeir({
    ...rest,
    home: paths.home,
    cells: [cell, ...sandbox, ...given(cells)],
  });
  const run = (command, input, how) => weir.call("sluice_run", { command, ...input }, how);
  return Object.assign(weir, paths, {
    cell,
    run,
    /** The output of a line that must succeed. */
    async output(command, input) {
      const { data, text } = await run(command, input);
      assert(data.exitCode === 0, text);
      return data.output;
    },
    /** Runs `lines` from a project's script, where the gate cannot see them. */
    async script(lines) {
      await weir.call("sluice_write", { path: "script.sh", content: lines });
      return await run("sh script.sh");
    },
    real: (path) => fs.readFileSync(join(paths.workspace, path), "utf8"),
    [Symbol.asyncDispose]: () => weir.close().finally(temp[Symbol.dispose]),
  });
}

const runtime = await loadRuntime();

/** `test`, for one that needs bubblewrap and a program that may not be installed. */
export function testWith(program, name, fn) {
  const absent = spawnSync("sh", ["-c", 'command -v "$0"', program]).status !== 0;
  const test = absent ? testUnless(`${program} is not installed`) : testNeeding(MISSING.bubblewrap);
  test(name, fn);
}

/** The runtime, as if the process had these variables too. */
export function runtimeWith(variables) {
  return {
    ...runtime,
    env: (name) => variables[name] ?? runtime.env(name),
    environment: () => ({ ...runtime.environment(), ...variables }),
    spawn: (argv, options) =>
      runtime.spawn(argv, { ...options, env: { ...variables, ...options?.env } }),
  };
}

/** As `staged` under bubblewrap, for a user whose home is the new folder `user`, holding `files`. */
export async function withHome(files, { variables, ...options } = {}) {
  const home = tempFolder(files);
  const runtime = runtimeWith({ HOME: home.path, ...variables });
  const weir = await staged("bubblewrap", { ...options, runtime });
  const close = weir[Symbol.asyncDispose];
  return Object.assign(weir, {
    user: home.path,
    [Symbol.asyncDispose]: () => close().finally(home[Symbol.dispose]),
  });
}

/** A program that only fails with this message, for `using`. `env` puts it first on PATH. */
export function failing(program, message) {
  const content = `#!/bin/sh\necho '${message}' >&2; exit 1\n`;
  const folder = tempFolder({ [program]: { content, mode: 0o755 } });
  return { ...folder, env: { PATH: `${folder.path}:${runtime.env("PATH")}` } };
}

/** A `sleep` command that no other process on this machine shares. */
export const sleeper = () => `sleep 300.${String(Math.random()).slice(2, 11)}`;

/** Whether a process has this command line, in whichever namespace or container. */
export function isRunningAnywhere(command) {
  return execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" }).split("\n")
    .some((line) => line.trim() === command);
}

/** A server on loopback, for `await using`. `pagesAt(url)` gives its answers by path. */
export async function serve(pagesAt) {
  const server = createServer((request, response) => {
    const page = pagesAt(url)[request.url];
    response.writeHead(page ? 200 : 404, { connection: "close", etag: '"1"' }).end(page);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, [Symbol.asyncDispose]: () => new Promise((resolve) => server.close(resolve)) };
}
