// What is sent to each CLI, and what is made of its answers and its failures.
import fs from "node:fs";
import process from "node:process";
import { join } from "../../../core/std/path.ts";
import { createWeir, wslc } from "../../../mod.ts";
import { assert, assertEquals, assertMatch, assertNotMatch } from "../../support/assert.js";
import { podman, podmanMissing, testNeeding, wslcStandIn } from "../../support/containers.js";
import { assertIncludes, failure, testUnless } from "../../support/expect.js";
import { tempFolder, writeFiles } from "../../support/folder.js";
import { onDeno, startModule } from "../../support/processes.js";
import { test } from "../../support/testing.js";
import { open } from "./open.js";

const real = testNeeding(podmanMissing());
const posix = testUnless(process.platform === "win32" && "the program is a shell script");

/** A CLI that is this shell script, for `using`. */
function scripted(script) {
  const folder = tempFolder({ wslc: { content: `#!/bin/sh\n${script}\n`, mode: 0o755 } });
  return { ...folder, settings: { binary: join(folder.path, "wslc"), image: "alpine:3.20" } };
}

for (const release of ["2.9.4", "2.9.8"]) {
  real(`the answers of wslc ${release} are understood, with and without containers`, async () => {
    await using weir = await open(wslcStandIn(release));
    assertEquals((await weir.command("/wslc ps")).text, "There are no containers.");
    assertEquals(await weir.output("echo hello"), "hello\n");
    const [{ name, state, image, ours }] = (await weir.command("/wslc ps")).data.containers;
    assertEquals([state, image, ours], ["running", podman().settings.image, true]);
    assertEquals(await weir.cell.version(), `wslc ${release}.0`);
    assertEquals((await weir.call("wslc_remove", { name })).data, { removed: name });
  });
}

real("the stand-in refuses what wslc refuses", () => {
  const { cli, settings: { image } } = wslcStandIn("2.9.4");
  for (
    const args of [
      ["run", "--cap-drop", "ALL", image],
      ["run", "--memory", "512m", image],
      ["run", "--name", "a", "--name", "b", image],
      ["run", "--network", "host", image],
      ["exec", "--", "box", "true"],
      ["exec", "-eX=1", "box", "true"],
      ["ps", "--format", "{{json .}}"],
      ["stop", "--timeout", "1", "box"],
      ["rm", "--force", "box"],
    ]
  ) assertEquals([args, cli(...args).status], [args, 1]);
});

real(
  "wslc is sent limits, Windows volumes and variables in its own terms, and no secret",
  async () => {
    const engine = wslcStandIn("3.0.1");
    writeFiles(engine.folder, { "C/a b/note": "on the drive" });
    await using weir = await open(engine, {
      persistent: true,
      network: false,
      cpus: 0.5,
      memory_mb: 512,
      volumes: ["C:\\a b:/w:ro"],
      forward_env: ["HOME", "LANG", "WEIR_TEST_NEVER_SET"],
      env: { TOKEN: "s3cret", LANG: "ours" },
    });
    assertEquals(
      await weir.output('echo "$HOME $LANG $TOKEN ${WEIR_TEST_NEVER_SET-unset}"; cat /w/note'),
      `${process.env.HOME} ours s3cret unset\non the drive`,
    );
    const { lacks } = (await weir.command("/wslc")).data;
    assertEquals(lacks, [
      "--cap-drop",
      "--security-opt",
      "--pids-limit",
      "--init",
      "--storage-opt",
    ]);
    await weir.close();

    const sent = engine.calls().map((args) => args.join(" ")).join("\n");
    assertIncludes(sent, "--network none --cpus 0.5 --memory 512M --volume C:\\a b:/w:ro");
    assertMatch(sent, /^exec -e HOME /m);
    assertMatch(sent, /^stop -t \d/m);
    assertNotMatch(sent, /s3cret/);
    assert(!engine.calls().flat().includes("--"));
  },
);

real("podman is given the hardening flags that it has", async () => {
  await using weir = await open(podman());
  const status = await weir.output("cat /proc/self/status /proc/1/cmdline");
  assertMatch(status, /^NoNewPrivs:\s+1$/m);
  assertMatch(status, /podman-init|\/init\0/);
  const NET_RAW = 1 << 13;
  assertEquals(parseInt(/^CapBnd:\s+(\w+)/m.exec(status)[1], 16) & NET_RAW, 0);
  assertEquals((await weir.command("/wslc")).data.lacks.filter((it) => it !== "--storage-opt"), []);
});

real("an unknown image is named by its symbol, and a missing volume is not made", async () => {
  const engine = wslcStandIn("3.0.1");
  await using unknown = await open(engine, { image: "localhost/absent:1" });
  const { data, text } = await unknown.exec("true");
  assertEquals(data.runtime.symbol, "WSLC_E_IMAGE_NOT_FOUND");
  assertIncludes(text, 'check the setting "image"');

  const typo = join(engine.folder, "typo");
  await using mistaken = await open(engine, { volumes: [`${typo}:/data`] });
  assertIncludes((await mistaken.exec("true")).text, "no such file or folder");
  assert(!fs.existsSync(typo));
});

real("mounts get a container of their own, which goes when their folder does", async () => {
  using data = tempFolder({ "first/a": "", "second/b": "", volume: null });
  const volumes = [`${join(data.path, "volume")}:/rw`, `${data.path}:/ro:ro`];
  await using weir = await open(podman(), { persistent: true, volumes });
  const inside = async (name) => {
    const mounts = [{ source: join(data.path, name), target: "/m" }];
    const request = { backend: "wslc", cwd: "/m", mounts };
    return (await weir.run("ls; test -d /ro && ! test -d /rw", request)).text;
  };
  assertEquals(await inside("first"), "a\n[exit 0]");
  fs.rmSync(join(data.path, "first"), { recursive: true });
  assertEquals(await inside("second"), "b\n[exit 0]");
  assertEquals((await weir.own()).map(({ mounts }) => mounts), [[join(data.path, "second")]]);

  fs.rmSync(join(data.path, "second"), { recursive: true });
  await weir.close();
  assertNotMatch(podman().cli("ps", "--all").stdout, new RegExp(weir.sandbox));
});

real("a command that signals its whole group still gets its own status", async () => {
  await using weir = await open(podman());
  assertEquals((await weir.exec("kill 0")).text, "[exit 143]");
  assertEquals((await weir.exec("kill -9 $$")).text, "[exit 137]");
});

real("the stated permissions are enough, and closing ends a job", async () => {
  const settings = { ...podman().settings, sandbox: "scoped", persistent: false };
  await using weir = await open(podman(), settings);
  const module = new URL("./scoped.js", import.meta.url);
  const flags = onDeno ? weir.permissions() : [];
  await using scoped = startModule(module, [JSON.stringify({ home: weir.home, settings })], {
    flags,
  });
  const { code, output } = await scoped.ended;
  assertEquals([code, output], [0, "timeout exited\n"]);
  assertEquals(await weir.own(), []);
});

posix("a CLI that knows its version and fails at all else is reported as failing", async () => {
  using engine = scripted(`case $1 in *version) echo "wslc 2.9.4.0"; exit;; esac
    yes out | head -c 1000000; yes err | head -c 1000000 >&2
    printf 'Katastrophaler Fehler\\r\\nFehlercode: E_UNEXPECTED\\r\\n' >&2; exit 1`);
  await using weir = await open(engine);
  const marker = join(engine.path, "ran-on-the-host");
  for (const result of [await weir.exec(`touch ${marker}`), await weir.call("wslc_containers")]) {
    assertEquals([result.data.error.kind, result.data.runtime.symbol], ["failed", "E_UNEXPECTED"]);
    assertIncludes(result.text, "the container runtime failed");
    assert(result.text.length < 1000);
  }
  assert(!fs.existsSync(marker));
  const { version, state, problem } = (await weir.command("/wslc")).data;
  assertEquals([version, state], ["wslc 2.9.4.0", "unknown"]);
  assertIncludes(problem, "E_UNEXPECTED");
});

real(
  "a failed exec in a running container is the runtime's failure, and is not repeated",
  async () => {
    using engine = scripted(`[ "$1" = exec ] || exec ${podman().settings.binary} "$@"
    echo x >> "$0.tries"; echo "OCI runtime exec failed: no such user"; exit 126`);
    await using weir = await open(engine, { image: podman().settings.image });
    const printed = [];
    const { data, text } = await weir.exec("true", {}, { onOutput: (it) => void printed.push(it) });
    assertEquals([data.error.kind, printed], ["failed", []]);
    assertIncludes(text, "(exit 126): OCI runtime exec failed");
    assertEquals(fs.readFileSync(`${engine.settings.binary}.tries`, "utf8"), "x\n");
  },
);

real("when a line cannot be ended from inside, its container is stopped", async () => {
  using engine = scripted(`case "$*" in *weir_wait*) exit 126;; esac
    exec ${podman().settings.binary} "$@"`);
  await using weir = await open(engine, { image: podman().settings.image });
  const broken = new AbortController();
  const how = { signal: broken.signal, onOutput: () => broken.abort() };
  assertIncludes((await weir.exec("echo; sleep 300", {}, how)).text, "container had to be stopped");
  assertEquals(await weir.output("ps -o args | grep -c '^sleep 300' || true"), "0\n");
});

posix("docker's list is asked for and read in docker's terms", async () => {
  using engine = scripted(`case "$*" in
    --version) echo "Docker version 28.2.2, build e6534b4";;
    *label=*) ;;
    *'--size=false --format {{json .}}') echo '{"ID":"1f","Names":"db","Image":"postgres","State":"exited"}';;
    *) exit 125;; esac`);
  await using weir = await open(engine);
  assertEquals((await weir.call("wslc_containers")).data.containers, [
    { id: "1f", name: "db", image: "postgres", state: "exited", ours: false },
  ]);
});

real(
  "wslc.exe, run from inside WSL, is sent no command line that Windows would refuse",
  async () => {
    using folder = tempFolder();
    const engine = wslcStandIn("3.0.1");
    const binary = join(folder.path, "wslc.exe");
    fs.symlinkSync(engine.settings.binary, binary);
    await using weir = await open(engine, { binary });
    const text = "é".repeat(3900);
    assertEquals(await weir.output(`echo ${text} ${"x".repeat(300)} | wc -c`), "8102\n");
    assert(engine.calls().every((args) => args.join(" ").length < 5000));
    assert(engine.calls().filter(([verb]) => verb === "exec").length > 1, "it is sent in pieces");
  },
);

real("wslc 2.9.4's limit on host folders is named, with the way out", async () => {
  const names = Array.from({ length: 16 }, (_, index) => `d${index}`);
  using data = tempFolder(Object.fromEntries(names.map((name) => [name, null])));
  const volumes = names.map((name) => `${join(data.path, name)}:/${name}`);
  await using weir = await open(wslcStandIn("2.9.4"), { volumes });
  const { text, data: { runtime } } = await weir.exec("true");
  assertEquals(runtime.symbol, "0x8007000e");
  assertMatch(text, /at most 15 host folders until WSL restarts.*"wsl --update"/);
});

real("a container goes with its stage, even when another Weir has used it", async () => {
  using data = tempFolder({ "one/tree/a": "", "one-more/tree/b": "" });
  await using weir = await open(podman(), { persistent: true });
  const { sandbox, home } = weir;
  await using other = await open(podman(), { persistent: true, sandbox }, { home });
  const list = async (name) => {
    const mounts = [{ source: join(data.path, name, "tree"), target: "/m" }];
    return (await other.run("ls", { backend: "wslc", cwd: "/m", mounts })).data.output;
  };
  assertEquals([await list("one"), await list("one-more")], ["a\n", "b\n"]);
  weir.bus.emit("sluice:removed", { folder: join(data.path, "one") });
  assertEquals((await weir.own()).flatMap(({ mounts }) => mounts), [
    join(data.path, "one-more/tree"),
  ]);
  assertEquals(await list("one"), "a\n", "a restored stage gets a new container");
});

posix("an answer that is not JSON is an error, and never an empty list", async () => {
  using engine = scripted("echo hello");
  await using weir = await open(engine);
  assertIncludes((await weir.command("/wslc mine")).text, 'runtime\'s answer "hello"');
});

test("a missing CLI does not refuse the start, and is named when it is needed", async () => {
  await using weir = await open({ settings: { image: "alpine", binary: "no-such-cli" } });
  assertEquals(weir.cell.binary(), undefined);
  assertIncludes((await weir.exec("true")).text, 'Cannot find the container CLI "no-such-cli"');
  assertIncludes((await weir.command("/wslc")).text, "CLI: not found");
  assertIncludes((await weir.command("/wslc stop")).text, "Usage: /wslc");
  assert(weir.tools.find(({ name }) => name === "wslc_exec").annotations.destructiveHint);
});

test("a wrong setting refuses the start and names its key", async () => {
  const wrong = [
    { image: undefined },
    { image: "--privileged" },
    { sandbox: "a b" },
    ...["C:/data", "/a", "/a:b", "/a:/b:z", ":/b"].map((volume) => ({ volumes: [volume] })),
    { forward_env: ["A=1"] },
    { env: { "A;B": "1" } },
    { cpus: -1 },
    { memory_mb: 1.5 },
    { cwd: "work" },
    { timeout_seconds: 0 },
  ];
  for (const settings of wrong) {
    const error = await failure(() => createWeir({ cells: [wslc({ image: "a", ...settings })] }));
    assertEquals(error.kind, "usage");
    assertIncludes(error.message, `"${Object.keys(settings)[0]}`);
  }
});
