// Projects of 30,000 files and more, put together from real npm packages.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { join } from "../../core/std/path.ts";
import { weirCommand } from "../support/cli.js";
import { QUICK, tempFolder } from "../support/folder.js";
import { commitAll, git } from "../support/project.js";
import { fetchPackage } from "./packages.js";

const SOURCE = ["lodash", "4.17.21"];
const DEPENDENCIES = [
  ["date-fns", "2.30.0"],
  ["date-fns", "4.1.0"],
  ["core-js", "3.39.0"],
  ["core-js-pure", "3.39.0"],
  ["rxjs", "7.8.1"],
  ["es-abstract", "1.23.5"],
  ["effect", "3.11.0"],
  ["fp-ts", "2.16.9"],
  ["ramda", "0.30.1"],
  ["caniuse-lite", "1.0.30001690"],
  ["es-toolkit", "1.31.0"],
  ["lodash-es", "4.17.21"],
];

export const sh = (cwd, line) =>
  execFileSync("bash", ["-c", line], { cwd, encoding: "utf8", maxBuffer: Infinity });

/**
 * A package's source in git, with `copies` sets of dependencies in the folder `into`: `node_modules`
 * is ignored, and any other is tracked. `quick` keeps it in memory. For `using`.
 */
export async function largeProject(
  { into = "node_modules", copies = 1, quick, isolation = "copy" } = {},
) {
  const folder = tempFolder({}, quick ? QUICK : undefined);
  const [workspace, home] = [join(folder.path, "app"), join(folder.path, "home")];
  execFileSync("cp", ["-a", await fetchPackage(...SOURCE), workspace]);
  fs.writeFileSync(join(workspace, ".gitignore"), "node_modules\n");
  for (let copy = 0; copy < copies; copy++) {
    fs.mkdirSync(join(workspace, into), { recursive: true });
    for (const [name, version] of DEPENDENCIES) {
      execFileSync("cp", [
        "-a",
        await fetchPackage(name, version),
        join(workspace, into, `${name}-${version}-${copy}`),
      ]);
    }
  }
  git(workspace, "init", "-q");
  git(workspace, "config", "gc.auto", "0");
  commitAll(workspace);
  git(workspace, "repack", "-adq", "--window=0");

  const config = join(folder.path, "config.jsonc");
  fs.writeFileSync(
    config,
    JSON.stringify({ sluice: { isolation, max_workspace_mb: 8000 } }),
  );
  const env = { ...process.env, WEIR_HOME: home };
  /** Runs Weir by `command`, and returns its error stream. */
  function weir(args, command = weirCommand()) {
    const [program, ...rest] = [
      ...command,
      ...args[0] === "--version" ? [] : ["--config", config],
      ...args,
    ];
    const { status, stderr } = spawnSync(program, rest, {
      cwd: workspace,
      env,
      encoding: "utf8",
      stdio: ["ignore", "ignore", "pipe"],
    });
    if (status !== 0) throw new Error(`weir ${args.join(" ")}: ${stderr}`);
    return stderr;
  }
  const files = +sh(workspace, "find . -type f | wc -l");
  return {
    root: folder.path,
    workspace,
    home,
    files,
    weir,
    [Symbol.dispose]: folder[Symbol.dispose],
  };
}

export const ONE_EDIT = "echo >> lodash.js";
export const TEN_EDITS = "for f in $(ls *.js | head -10); do echo '// edited' >> $f; done";

/** A row for a time that may be at most `target` times its peer's. */
export function ratioRow(work, weir, peer, peerName, target) {
  return {
    work,
    weir: `${weir.toFixed(0)} ms`,
    peer: `${peer.toFixed(0)} ms, ${peerName}`,
    ratio: (weir / peer).toFixed(2),
    target: `at most ${target}`,
    met: weir <= target * peer,
  };
}

/** A row for a time that may be at most `target` milliseconds over its peer's. */
export function marginRow(work, weir, peer, peerName, target) {
  const digits = target < 50 ? 1 : 0;
  return {
    work,
    weir: `${weir.toFixed(digits)} ms`,
    peer: `${peer.toFixed(digits)} ms, ${peerName}`,
    ratio: `${weir < peer ? "" : "+"}${(weir - peer).toFixed(digits)} ms`,
    target: `at most +${target} ms`,
    met: weir - peer <= target,
  };
}
