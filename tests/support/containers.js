// Real containers for tests: podman with storage of its own, and an image made from busybox.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { quote } from "../../core/shell/quote.ts";
import { join } from "../../core/std/path.ts";
import { SLOW, testUnless } from "./expect.js";
import { tempFolder, writeFiles } from "./folder.js";
import { onDeno } from "./processes.js";
import { test } from "./testing.js";

const IMAGE = "localhost/weir-test:1";

const run = (program, ...args) => spawnSync(program, args, { encoding: "utf8" });
const locate = (name) => run("sh", "-c", `command -v ${name}`).stdout?.trim();

/** `test`, or when something is `missing`, a skip that says what. With WEIR_TEST_STRICT, a failure. */
export function testNeeding(missing) {
  if (!missing || !process.env.WEIR_TEST_STRICT) return testUnless(missing);
  return (name) =>
    test(name, () => {
      throw new Error(`WEIR_TEST_STRICT is set, and ${missing}`);
    });
}

export function bubblewrapMissing() {
  const { status, stderr } = run("bwrap", "--ro-bind", "/", "/", "--unshare-pid", "true");
  if (status !== 0) return stderr ? `bwrap fails: ${stderr.trim()}` : "bwrap is not installed";
}

export function podmanMissing() {
  if (SLOW) return SLOW;
  if (process.platform !== "linux") return "the tests' podman needs Linux";
  const absent = ["podman", "runc", "catatonit", "busybox"].filter((name) => !locate(name));
  if (absent.length > 0) return `${absent.join(", ")} must be installed`;
  if (run("ldd", locate("busybox")).status === 0) return "busybox must be the static build";
}

/** A CLI as the tests use it: `settings` for the cell, and `cli(...args)` to go behind its back. */
export function engineOf(binary, image) {
  return { settings: { binary, image }, cli: (...args) => run(binary, ...args) };
}

let shared;

/** The podman of this test file, made on first use and removed at exit. */
export function podman() {
  if (shared) return shared;
  const { path: folder, [Symbol.dispose]: remove } = tempFolder();
  const flags = ["root", "runroot", "tmpdir"].map((name) =>
    `--${name} ${quote(join(folder, name))}`
  );
  const applets = run("busybox", "--list").stdout.trim().split("\n");
  writeFiles(folder, {
    // With the host's network, no bridge is made on this machine, and a test's own server is in reach.
    "containers.conf": `[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
netns = "host"
[network]
network_config_dir = ${JSON.stringify(join(folder, "networks"))}
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
`,
    podman: {
      mode: 0o755,
      content: `#!/bin/sh
export CONTAINERS_CONF=${quote(join(folder, "containers.conf"))} XDG_RUNTIME_DIR=${quote(folder)}
[ "$1 $2" = "run --detach" ] && shift && set -- run --pull=never "$@"
exec ${quote(locate("podman"))} ${flags.join(" ")} --storage-driver vfs "$@"
`,
    },
    ...Object.fromEntries(
      applets.filter((name) => name !== "busybox").map((
        name,
      ) => [`image/bin/${name}`, { link: "busybox" }]),
    ),
    "image/bin/busybox": { content: fs.readFileSync(locate("busybox")), mode: 0o755 },
    "image/etc/passwd": "root:x:0:0:root:/root:/bin/sh\n",
    "image/root": null,
    "image/tmp": null,
  });
  const archive = join(folder, "image.tar");
  const engine = { folder, ...engineOf(join(folder, "podman"), IMAGE) };
  const cleanUp = () => {
    engine.cli("rm", "--all", "--force", "--time", "0");
    // This ends the process in which rootless podman keeps its namespace.
    if (process.getuid() !== 0) engine.cli("system", "migrate");
    remove();
  };
  // Deno's test runner ends each file with "unload" alone.
  if (onDeno) addEventListener("unload", cleanUp);
  else process.on("exit", cleanUp);
  run("tar", "-C", join(folder, "image"), "--owner=0", "--group=0", "-cf", archive, ".");
  // The entrypoint is one that would end the container at once, if it were used.
  const changes = ["--change", 'ENTRYPOINT ["/bin/false"]'];
  const { status, stderr } = engine.cli("import", ...changes, archive, IMAGE);
  if (status !== 0) throw new Error(`podman cannot import the test image: ${stderr}`);
  return shared = engine;
}

/** The strict stand-in for a release of wslc, over `podman()`. `calls()` are its arguments so far. */
export function wslcStandIn(release) {
  const folder = fs.mkdtempSync(join(podman().folder, "wslc-"));
  const argv = [
    process.execPath,
    ...onDeno ? ["run", "--quiet", "--no-config", "-A"] : [],
    fileURLToPath(new URL("./wslc_stand_in.js", import.meta.url)),
    ...[release, podman().settings.binary, folder],
  ];
  const content = `#!/bin/sh\nexec ${argv.map(quote).join(" ")} "$@"\n`;
  writeFiles(folder, { wslc: { content, mode: 0o755 }, calls: "" });
  return {
    folder,
    ...engineOf(join(folder, "wslc"), IMAGE),
    calls: () =>
      fs.readFileSync(join(folder, "calls"), "utf8").split("\n").slice(0, -1).map((line) =>
        JSON.parse(line)
      ),
  };
}
