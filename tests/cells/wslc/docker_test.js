// The real docker CLI, with podman's API service in place of a docker daemon.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { quote } from "../../../core/shell/quote.ts";
import { join } from "../../../core/std/path.ts";
import { assertEquals, assertMatch, assertNotMatch } from "../../support/assert.js";
import { podman, podmanMissing } from "../../support/containers.js";
import { testUnless, until } from "../../support/expect.js";
import { tempFolder, writeFiles } from "../../support/folder.js";
import { open } from "./open.js";

const hasDocker = /^Docker version/.test(spawnSync("docker", ["--version"]).stdout ?? "");
const test = testUnless(podmanMissing() ?? (!hasDocker && "needs the docker CLI"));

/** A docker whose config file has `proxies`, for `await using`. `requests()` is the service's log. */
async function docker(proxies) {
  const folder = tempFolder({ "config/config.json": JSON.stringify({ proxies }) });
  const socket = join(folder.path, "api");
  const args = ["--log-level", "info", "system", "service", "--time", "0", `unix://${socket}`];
  const service = spawn(podman().settings.binary, args, { stdio: ["ignore", "pipe", "pipe"] });
  let log = "";
  for (const stream of [service.stdout, service.stderr]) stream.on("data", (text) => log += text);
  const flags = ["--config", join(folder.path, "config"), "--host", `unix://${socket}`];
  // The service's default limits are higher than some machines allow.
  const content = `#!/bin/sh
[ "$1 $2" = "run --detach" ] && shift && set -- run --pull=never --ulimit nofile=4096 --ulimit nproc=4096 "$@"
exec docker ${flags.map(quote).join(" ")} "$@"\n`;
  writeFiles(folder.path, { docker: { content, mode: 0o755 } });
  await until(() => fs.existsSync(socket));
  return {
    settings: {
      binary: join(folder.path, "docker"),
      image: podman().settings.image,
      network: false,
    },
    requests: () => log,
    async [Symbol.asyncDispose]() {
      service.kill();
      await once(service, "exit");
      folder[Symbol.dispose]();
    },
  };
}

test("docker adds no proxy of its config file, and is not asked for sizes", async () => {
  const proxy = "http://me:s3cret@127.0.0.1:1";
  const all = ["httpProxy", "httpsProxy", "ftpProxy", "allProxy", "noProxy"];
  await using engine = await docker({ default: Object.fromEntries(all.map((it) => [it, proxy])) });
  await using weir = await open(engine, { env: { https_proxy: "mine" } });
  assertNotMatch(await weir.output("env; cat /proc/1/environ"), /s3cret/);
  assertEquals(await weir.output("echo $https_proxy"), "mine\n");
  assertEquals((await weir.own()).map(({ state }) => state), ["running"]);
  assertMatch(engine.requests(), /containers\/json/);
  assertNotMatch(engine.requests(), /size=1/);
});
