// What a stage's commands share under bubblewrap: their processes, their loopback and /tmp.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { quote } from "../../../../core/shell/quote.ts";
import { join } from "../../../../core/std/path.ts";
import { assert, assertEquals, assertNotMatch } from "../../../support/assert.js";
import { cliProject } from "../../../support/cli.js";
import { testNeeding } from "../../../support/containers.js";
import { assertIncludes, testUnless, until } from "../../../support/expect.js";
import { snapshot, tempFolder } from "../../../support/folder.js";
import { isRunningAnywhere, MISSING, sleeper, staged, testWith, withHome } from "./staged.js";

const test = testNeeding(MISSING.bubblewrap);
const sandboxed = (more) => ({ sluice: { isolation: "bubblewrap", ...more } });

test("a later command signals an earlier one's process, and is not held for it", async () => {
  await using weir = await staged("bubblewrap");
  const [first, second] = [sleeper(), sleeper()];
  const { data } = await weir.run(`${first} & echo $! > pid; ${second} &`);
  await until(() => isRunningAnywhere(first) && isRunningAnywhere(second));
  await weir.output("kill $(cat pid); while kill -0 $(cat pid) 2>/dev/null; do sleep 0.01; done");
  assertEquals([isRunningAnywhere(first), isRunningAnywhere(second)], [false, true]);
  await weir.output(`pkill -xf ${quote(second)}`);
  assertEquals((await weir.call("job_wait", { id: data.job })).data.running, false);
  assertNotMatch(await weir.output("ps -A -o args="), /deno|node|bwrap/);
});

test("stopping one job leaves the others, and the sandbox survives a signal to its first process", async () => {
  await using weir = await staged("bubblewrap");
  const [first, second] = [sleeper(), sleeper()];
  const { data } = await weir.run(`setsid env -i /bin/sh -c 'trap "" TERM; ${first}' &`);
  await weir.run(`setsid ${second} &`);
  await until(() => isRunningAnywhere(first) && isRunningAnywhere(second));
  await weir.call("job_stop", { id: data.job });
  await weir.run("kill -9 1");
  assertEquals([isRunningAnywhere(first), isRunningAnywhere(second)], [false, true]);
});

testWith(
  "python3",
  "with no network, another Weir process reaches a server, and kills it",
  async () => {
    await using project = cliProject({ page: "served" }, sandboxed({ network: false }));
    const server = project.start([
      "run",
      "echo $$ > pid; exec python3 -um http.server -b 127.0.0.1",
    ]);
    await server.printed("8000");
    const get = `python3 -c 'import http.client as h; c = h.HTTPConnection("127.0.0.1", 8000)
c.request("GET", "/page"); print(c.getresponse().read().decode())'`;
    await project.weir(["run", `echo ${quote(get)} > get.sh`]);
    assertEquals((await project.weir(["run", "sh get.sh && kill $(cat pid)"])).stdout, "served\n");
    assertEquals((await server.ended).status, 143);
  },
);

test("nothing outlives the last Weir, even after SIGKILL", async () => {
  await using project = cliProject({}, sandboxed());
  const sleeps = [sleeper(), sleeper()];
  const weirs = sleeps.map((sleep) => project.start(["run", `setsid ${sleep} & wait`]));
  await until(() => sleeps.every(isRunningAnywhere));
  weirs[0].child.kill("SIGKILL");
  await weirs[0].ended;
  assertEquals((await project.weir(["run", `pgrep -cxf ${quote(sleeps[1])}`])).stdout, "1\n");
  weirs[1].child.kill("SIGKILL");
  await until(() => !sleeps.some(isRunningAnywhere));
  const processes = () => execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" });
  await until(() => !processes().includes(project.home));
  assertEquals((await project.weir(["run", "echo again"])).stdout, "again\n");
});

test("a keeper that was killed is replaced, with the home as it was", async () => {
  await using weir = await withHome({});
  await weir.script("echo kept > ~/file");
  const { tree } = (await weir.cell.status()).data;
  const pid = fs.readFileSync(join(tree, "../../sandbox/pid"), "utf8").trim();
  process.kill(Number(pid), "SIGKILL");
  await until(() => !fs.existsSync(`/proc/${pid}`));
  assertEquals(await weir.output("cat ~/file"), "kept\n");
});

test("no process in the stage leads a command to the real files", async () => {
  await using weir = await staged("bubblewrap", { files: { a: "real\n" } });
  await weir.run(`${sleeper()} &`);
  const targets = [join(weir.workspace, "a"), join(weir.outside, "kept")].map(quote).join(" ");
  await weir.script(`for root in /proc/[0-9]*/root; do
    for file in ${targets}; do echo changed > "$root$file"; done
  done`);
  assertEquals([weir.real("a"), snapshot(weir.outside).kept.endsWith("real\n")], ["real\n", true]);
});

test("a write to /tmp is not held, and an allowed call has the same /tmp", async () => {
  await using weir = await staged("bubblewrap");
  const made = `${weir.root}-made`;
  await weir.output(`mkdir ${made} && echo a > ${made}/a && echo t > "$TMPDIR/t"`);
  const kept = quote(join(weir.outside, "kept"));
  await weir.output(`echo b > ${made}/b; echo changed > ${kept}`, { allow: true });
  await weir.output(`echo c > ${made}/c; touch "$(echo /dev/null)"`, { allow: true });
  assertEquals(await weir.output(`cat ${made}/* /tmp/t`), "a\nb\nc\nt\n");
  assert(!fs.existsSync(made));
  assertEquals((await weir.run(`cd ${made} && npm install`)).data.error.kind, "held");
});

test("a line that writes to an entry of the real /tmp changes only the stage's copy", async () => {
  using real = tempFolder({ log: "real\n", "sub/a": "" }, "/tmp");
  const before = snapshot(real.path);
  for (const allow of [false, true]) {
    await using weir = await staged("bubblewrap");
    assertEquals(await weir.output(`cat ${real.path}/log`), "real\n");
    const append = `echo staged >> ${real.path}/log; cat ${real.path}/log`;
    assertEquals(await weir.output(append, { allow }), "real\nstaged\n");
    await weir.output(`rm -rf ${real.path}`, { allow });
    await weir.output(`! test -e ${real.path}`);
    assertEquals(snapshot(real.path), before);
  }
});

test("a write to anywhere does not reach an entry of the real /tmp that the line names", async () => {
  using real = tempFolder({ log: "real\n" }, "/tmp");
  await using weir = await staged("bubblewrap");
  await weir.run(`rm -rf "$(echo ${real.path} | cat)"`, { allow: true });
  assertEquals(fs.readdirSync(real.path), ["log"]);
});

test("a folder below /dev in allow_paths is the real one", async () => {
  using shared = tempFolder({}, "/dev/shm");
  await using weir = await staged("bubblewrap", { settings: { allow_paths: [shared.path] } });
  await weir.output(`echo real > ${shared.path}/a`);
  assertEquals(fs.readdirSync(shared.path), ["a"]);
});

test("a device can be named in allow_paths, though Deno lacks --allow-all", async () => {
  await using project = cliProject({}, sandboxed({ allow_paths: ["/dev/zero"] }));
  const flags = ["-RWE", "--allow-run"];
  const { stdout, stderr } = await project.weir(["run", "head -c 3 /dev/zero | wc -c"], { flags });
  assertEquals([stdout, stderr], ["3\n", ""]);
});

(process.getuid?.() === 0 ? test : testUnless("only root can make a device"))(
  "a device in allow_paths can be opened, and no other",
  async () => {
    const settings = ({ outside }) => {
      for (const name of ["allowed", "other"]) {
        execFileSync("mknod", [join(outside, name), "c", "1", "5"]);
      }
      return { allow_paths: [join(outside, "allowed"), "/dev/weir-not-plugged-in"] };
    };
    await using weir = await staged("bubblewrap", { settings });
    const read = (name) => `head -c 3 ${quote(join(weir.outside, name))} | wc -c`;
    assertEquals(await weir.output(read("allowed")), "3\n");
    assertIncludes(await weir.output(read("other")), "Permission denied");
  },
);
