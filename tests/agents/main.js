// `deno task test:hosts [HOST…]`: installs the real agent hosts, and runs the checks in this folder
// against them: as an ordinary user, with only loopback and a clean environment.
// With `--bench`, it runs tests/agents/bench.js there.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { join } from "../../core/std/path.ts";
import { HOSTS } from "./hosts.js";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));
/** pi needs this Node. Weir itself runs on the machine's own. */
const HOSTS_NODE = "22.22.3";
/** The user that root becomes. */
const UID = 4242;

const isRoot = process.getuid() === 0;
const named = process.argv.slice(2).filter((word) => word !== "--bench");
const isBench = process.argv.includes("--bench");
const names = named.length > 0 ? named : isBench ? ["claude"] : Object.keys(HOSTS);
const unknown = names.find((name) => !Object.hasOwn(HOSTS, name));
if (unknown) throw new Error(`There is no host ${unknown}. Use: ${Object.keys(HOSTS).join(", ")}.`);

function run([program, ...args], options = {}) {
  const { status, error } = spawnSync(program, args, { stdio: "inherit", ...options });
  if (status !== 0) throw error ?? new Error(`${program} failed with status ${status}.`);
}
const output = (...argv) => spawnSync(argv[0], argv.slice(1), { encoding: "utf8" }).stdout?.trim();

/** Installs the hosts, unless `folder` has them. Returns the folders for their PATH. */
function installHosts(folder) {
  const missing = names.map((name) => HOSTS[name].package).filter((pinned) => {
    const [, name, version] = /^(.+)@(.+)$/.exec(pinned);
    const manifest = join(folder, "node_modules", name, "package.json");
    return !fs.existsSync(manifest) || JSON.parse(fs.readFileSync(manifest)).version !== version;
  });
  if (missing.length > 0) {
    run([
      "npm",
      "install",
      "--prefix",
      folder,
      "--no-audit",
      "--no-fund",
      "--loglevel=error",
      ...missing,
    ]);
  }
  const programs = join(folder, "node_modules/.bin");
  if (!names.includes("pi") || parseInt(output("node", "-p", "process.versions.node")) > 22) {
    return [programs];
  }
  const node = join(folder, "node");
  if (!fs.existsSync(node)) {
    run(["micromamba", "create", "-qy", "-p", node, "-c", "conda-forge", `nodejs=${HOSTS_NODE}`]);
  }
  return [programs, join(node, "bin")];
}

/** Copies Weir and both runtimes to where another user can read them, and builds it for Node. */
function installWeir(folder) {
  const [source, bin, cache] = ["weir", "bin", "deno"].map((name) => join(folder, name));
  const files = output("git", "-C", ROOT, "ls-files", "-zco", "--exclude-standard").split("\0");
  for (const file of files.filter((file) => file && fs.existsSync(join(ROOT, file)))) {
    fs.cpSync(join(ROOT, file), join(source, file));
  }
  fs.mkdirSync(bin);
  fs.copyFileSync(process.execPath, join(bin, "deno"));
  fs.copyFileSync(output("node", "-p", "process.execPath"), join(bin, "node"));
  const quietly = { cwd: source, stdio: ["ignore", "ignore", "inherit"] };
  run([process.execPath, "install", "-q", "--frozen"], {
    ...quietly,
    env: { ...process.env, DENO_DIR: cache },
  });
  run(["npm", "ci", "--no-audit", "--no-fund", "--loglevel=error"], quietly);
  const { bin: { weir } } = JSON.parse(fs.readFileSync(join(source, "package.json")));
  return { source, bin, cache, onNode: [join(bin, "node"), join(source, weir)] };
}

/** The start of a command that has only loopback, and is not root's. */
function isolated(folder) {
  const sandbox = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"];
  if (!isRoot) return sandbox;
  const passwd = join(folder, "passwd");
  const user = `weir-test:x:${UID}:${UID}::${join(folder, "home")}:/bin/bash\n`;
  fs.writeFileSync(passwd, fs.readFileSync("/etc/passwd", "utf8") + user);
  run(["chown", "-R", `${UID}:${UID}`, join(folder, "home"), join(folder, "deno")]);
  const become = ["setpriv", `--reuid=${UID}`, `--regid=${UID}`, "--clear-groups"];
  return [...sandbox, "--ro-bind", passwd, "/etc/passwd", "--", ...become];
}

// Ctrl-C ends the program that is running, and this script then cleans up.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
// Not in /tmp, which the stage replaces with its own.
const folder = fs.mkdtempSync(
  join(fs.existsSync("/var/tmp") ? "/var/tmp" : tmpdir(), "weir-hosts-"),
);
try {
  fs.chmodSync(folder, 0o755);
  fs.mkdirSync(join(folder, "home"));
  const path = installHosts(process.env.WEIR_TEST_HOSTS_DIR ?? join(folder, "hosts"));
  const { source, bin, cache, onNode } = installWeir(folder);
  const start = isolated(folder);
  const inside = (variables, ...args) => {
    const env = Object.entries({
      HOME: join(folder, "home"),
      PATH: [...path, bin, "/usr/bin", "/bin"].join(":"),
      DENO_DIR: cache,
      DENO_NO_UPDATE_CHECK: "1",
      NO_COLOR: "1",
      ...variables,
    }).map((entry) => entry.join("="));
    run([...start, "env", "-i", ...env, "deno", ...args], { cwd: source });
  };
  const checks = fs.readdirSync(join(source, "tests/agents"))
    .filter((name) => name.endsWith("_check.js")).map((name) => `tests/agents/${name}`);
  const all = { WEIR_TEST_HOSTS: names.join(",") };
  const node = { ...all, WEIR_TEST_COMMAND: JSON.stringify(onNode) };
  if (isBench) {
    for (const variables of [all, node]) {
      inside(variables, "run", "-A", "tests/agents/bench.js");
    }
  } else {
    inside({ ...all, DENO_JOBS: 2 }, "test", "-A", "--no-check", "--parallel", ...checks);
    console.log("With Weir on Node:");
    inside(node, "test", "-A", "--no-check", "--filter", "/land only|login/", ...checks);
  }
} finally {
  spawnSync("chmod", ["-R", "u+rwX", join(folder, "home")]);
  fs.rmSync(folder, { recursive: true, force: true });
}
