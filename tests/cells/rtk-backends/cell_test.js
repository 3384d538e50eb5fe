import fs from "node:fs";
import process from "node:process";
import { describeExec } from "../../../core/process/exec.ts";
import { addRtkCounts, createWeir, renderRtkStatus, rtkBackends } from "../../../mod.ts";
import { assertEquals, assertMatch, assertNotMatch } from "../../support/assert.js";
import { plainTool } from "../../support/bare_weir.js";
import { assertIncludes, failure } from "../../support/expect.js";
import { tempFolder } from "../../support/folder.js";
import { askedOfRtk, rtkStandIn } from "../../support/rtk.js";
import { test } from "../../support/testing.js";
import { compacting, mirror } from "./compacting.js";

test("a rewrite works when the binary is off PATH, whatever its path holds", async () => {
  using folder = tempFolder();
  await using weir = await compacting({ binary: rtkStandIn(`${folder.path}/it's $(a) b`) });
  const { data } = await weir.run("grep . a.txt && PATH=/usr/bin:/bin cat a.txt | grep hell");
  assertEquals(data.output, "[compact]\nhello\n[compact]\nhello\n");
});

test("rtk is offered the line that will run, and a rewrite is an event", async () => {
  await using weir = await compacting();
  const events = [];
  weir.bus.on("rtk:rewritten", (event) => events.push(event));
  assertEquals(askedOfRtk(weir.bin), [], "nothing starts before the first line");
  await weir.run("grep . /real/a.txt", { line: "grep . a.txt" });
  assertEquals(events, [
    { command: "grep . /real/a.txt", line: `${weir.binary} grep . a.txt`, backend: "local" },
  ]);
});

test("a raw line, a person's line and one too long for an argument are not offered", async () => {
  await using weir = await compacting();
  const results = [
    await weir.run("grep . a.txt", { raw: true }),
    await weir.run("grep . a.txt", {}, { operator: true }),
    await weir.run(`grep . a.txt # ${"x".repeat(200_000)}`),
  ];
  assertEquals(results.map(({ text }) => text), Array(3).fill("hello\n[exit 0]"));
  assertEquals((await weir.call("bash", { command: "ls -la", raw: true })).data.command, "ls -la");
  assertEquals((await weir.call("bash", { command: "ls -la" }, { operator: true })).text, "ran");
  assertEquals([weir.asked(), await weir.counted()], [[], { as_written: 5 }]);
});

test("a line is rewritten only if every backend in it is opted in", async () => {
  const lines = ["ls -la", "docker ps", "docker ps && ssh host ls", "ls && $ENGINE ps"];
  for (
    const [backends, asked] of [
      [undefined, 1],
      [["local", "docker"], 2],
      [["docker"], 0],
      [[], 0],
      [["all"], 3],
      ["all", 3],
    ]
  ) {
    await using weir = await compacting({ backends });
    for (const [index, line] of lines.entries()) {
      assertEquals(await weir.route(line) !== line, index < asked, `${backends}: ${line}`);
    }
    assertEquals(weir.asked(), lines.slice(0, asked));
    assertEquals((await weir.status()).counts.passed_over, lines.length - asked);
  }
});

test("the command of a shell tool is rewritten, and that of no other tool", async () => {
  const covered = ["terminal", "sh", "shell", "exec_command", "run", "mine"];
  const tools = [...covered, "other"].map(mirror);
  await using weir = await compacting({ tools, extra_tools: ["mine"] });
  const input = Object.freeze({ command: "ls -la", cwd: "ls -la" });
  const command = `${weir.binary} ls -la`;
  for (const name of covered) {
    assertEquals(await weir.call(name, input), {
      isError: false,
      text: `ran\nRewritten by rtk: ${command}`,
      data: { command, cwd: "ls -la" },
    });
  }
  assertEquals((await weir.call("other", input)).data, input);
  for (const odd of [{ command: ["ls -la"] }, {}, "ls -la", null]) {
    assertEquals((await weir.call("sh", odd)).data, odd);
  }
});

test("a shell tool that goes on to the exec point is rewritten once, and guarded as written", async () => {
  const terminal = plainTool("terminal", async ({ command }, call) => {
    const request = { command, line: command, backend: "local", cwd: weir.folder, call };
    return describeExec(await weir.bus.exec({ ...request, timeoutMs: 9000, signal: call.signal }));
  });
  const run = plainTool("run", ({ command }) => weir.run(command));
  await using weir = await compacting({ tools: [terminal, run] });
  const guarded = [];
  weir.bus.wrap("exec", "guard", (request, next) => {
    guarded.push(request.command, request.line);
    return next(request);
  });
  for (const name of ["terminal", "run"]) {
    assertEquals(
      (await weir.call(name, { command: "grep . a.txt" })).text,
      `[compact]\nhello\n[exit 0]\nRewritten by rtk: ${weir.binary} grep . a.txt`,
    );
  }
  await weir.call("terminal", { command: "true" });
  assertEquals(guarded, [...Array(4).fill("grep . a.txt"), "true", "true"]);
  assertEquals(new Set(weir.asked()), new Set(guarded));
  assertEquals(await weir.counted(), { rewritten: 2, as_written: 1 });
});

test("literal sh calls in an eval snippet are rewritten, and nothing else in it", async () => {
  await using weir = await compacting({ tools: [mirror("eval")] });
  for (
    const snippet of [
      '(progn (sh "@ls -la") (print (sh "@grep \\"a\\\\\\\\b\\" f" :dir "ls -la")) (sh "htop"))',
      '; (sh "ls -la")\n(list #\\" "(sh \\"ls\\")" \'a (sh "@ls -la") \'b) #| (sh "ls -la") |#',
      '(sh "git" "status") (sh (cat "ls -la")) (push "ls -la") (sh "ls a\\nb")',
      'const a = await sh("@ls -la\\n@git diff"); sh( "@ls -la", { cwd }); sh("@ls -la", check=True)',
      '(async () => { f(); await sh("@ls -la"); })()',
      '// sh("ls -la")\n/* sh("ls -la") */ \'sh("ls -la")\'; `sh("ls -la")` # sh("ls -la")\n"""\nsh("ls -la")\n"""',
      'sh("ls " + dir); ssh("ls -la"); remote.sh("ls -la"); sh("git", "log"); sh("docker ps")',
    ]
  ) {
    const { data } = await weir.call("eval", { code: snippet.replaceAll("@", "") });
    assertEquals(data.code, snippet.replaceAll("@", `${weir.binary} `));
  }
});

test("rewrite_eval: false leaves snippets alone", async () => {
  await using weir = await compacting({ tools: [mirror("eval")], rewrite_eval: false });
  assertEquals((await weir.call("eval", { code: 'sh("ls -la")' })).data, { code: 'sh("ls -la")' });
});

test("a sandbox that cannot see the binary runs the line as written", async () => {
  await using weir = await compacting();
  // This launcher takes the binary away for as long as its line runs.
  const hide = 'mv "$0" "$0.hidden"; "$@"; status=$?; mv "$0.hidden" "$0"; exit $status';
  const blind = await weir.run("grep . a.txt", { launcher: ["sh", "-c", hide, weir.binary] });
  assertEquals(blind.text, "hello\n[exit 0]");
  assertMatch((await weir.status("check")).last_failure, /does not work inside the sandbox/);
  const seeing = await weir.run("grep . a.txt", { launcher: ["env"] });
  assertEquals(seeing.data.output, "[compact]\nhello\n");
});

test("another backend is passed over, or once opted in, uses its own rtk if it has one", async () => {
  using inside = tempFolder();
  const PATH = `${inside.path}:/usr/bin:/bin`;
  const request = { backend: "wslc", shell: "/bin/sh", env: { PATH } };
  const serve = (weir) =>
    weir.bus.serve("wslc", (final) => weir.bus.exec({ ...final, backend: "local", raw: true }));
  rtkStandIn(inside.path);

  await using wary = await compacting();
  serve(wary);
  assertEquals([(await wary.run("grep . a.txt", request)).data.line, wary.asked()], [
    "grep . a.txt",
    [],
  ]);

  await using weir = await compacting({ backends: ["wslc"] });
  serve(weir);
  let streamed = "";
  const onOutput = (bytes) => void (streamed += new TextDecoder().decode(bytes));
  assertEquals(
    (await weir.run("grep . a.txt", request, { onOutput })).data.line,
    "rtk grep . a.txt",
  );
  assertEquals(streamed, "[compact]\nhello\n");
  rtkStandIn(inside.path, "unrelated");
  assertEquals((await weir.run("grep . a.txt", request)).text, "hello\n[exit 0]");
  fs.rmSync(`${inside.path}/rtk`);
  await weir.status("check");
  assertEquals((await weir.run("grep . a.txt", request)).text, "hello\n[exit 0]");
});

test("/rtk-backends shows counts that add up, and reset zeroes them", async () => {
  await using weir = await compacting();
  await Promise.all(["ls -la", "git diff", "htop", "ssh host ls"].map(weir.route));
  weir.setMode("say", "\x1b[2Joops");
  await weir.route("ls -la");
  const { text, data } = await weir.command("/rtk-backends");
  assertEquals(text.split("\n"), [
    `Binary    ${weir.binary}`,
    "State     ready: rtk 0.50.0",
    "Backends  local",
    "Seen      5 lines",
    "          2 rewritten",
    "          1 left as written",
    "          1 passed over for their backend",
    '          1 failed, the last: rtk printed "\\x1b[2Joops", which is no rewrite.',
  ]);
  const twice = { ...data, counts: addRtkCounts([data.counts, data.counts]) };
  assertMatch(renderRtkStatus(JSON.parse(JSON.stringify(twice))), /10 lines\n +4 rewritten/);
  assertNotMatch((await weir.command("/rtk-backends reset")).text, /the last/);
  assertEquals(await weir.counted(), {});
});

test("the counts say why a rewrite was not used", async () => {
  await using weir = await compacting({ mode: "0.43" });
  const lines = ["npm run lint", "cat a.txt", "git status | wc -l", "find .", "htop"];
  for (const line of lines) assertEquals(await weir.route(line), line);
  const { text, data } = await weir.command("/rtk-backends");
  assertEquals(data.declined, { other_command: 2, redirected: 1, excluded: 1 });
  assertEquals(text.split("\n").slice(5, 9).map((line) => line.trim()), [
    "5 left as written",
    "2 because rtk would run another command",
    "1 because the input or output is redirected",
    "1 because the command is excluded",
  ]);
  assertEquals((await weir.status("reset")).declined.excluded, 0);
});

test("a person adds to the excluded commands, and takes from them", async () => {
  await using weir = await compacting({
    exclude_commands: ["cargo test", "grep -o", "git log --graph"],
    include_commands: ["git log", "find"],
  });
  for (const line of ["cargo +nightly test x", "grep -ro a .", "git log --graph", "ls"]) {
    assertEquals(await weir.route(line), line);
  }
  for (const line of ["cargo build", "grep -r a .", "git -C a log -5", "find ."]) {
    assertEquals(await weir.route(line), `rtk ${line}`);
  }
});

test("a result warns of a cut that rtk may not mention, or of a command that ended early", async () => {
  await using weir = await compacting({ include_commands: ["find"] });
  assertMatch((await weir.run("find .")).text, /may have cut the output\. A raw run shows all/);
  assertMatch((await weir.call("bash", { command: "cargo test" })).text, /cut.*RTK_DISABLED=1/);
  assertNotMatch((await weir.run("ls -la")).text, /cut/);
  const late = await weir.run("ls -la; sleep 300", { timeoutMs: 100 });
  assertIncludes(late.text, "the output until then may be missing");
  assertEquals(await weir.route("RTK_DISABLED=1 true; ls -la"), "RTK_DISABLED=1 true; ls -la");
});

test("a backend's name says whether it is opted in", async () => {
  await using weir = await compacting({ backends: ["local", "kubectl"] });
  assertEquals(await weir.status("oc"), { backend: "kubectl", opted_in: true });
  assertMatch((await weir.command("/rtk-backends ssh")).text, /^ssh is not opted in/);
  assertMatch((await weir.command("/rtk-backends chekc")).text, /Did you mean "check"/);
  assertIncludes((await weir.command("/help rtk-backends")).text, "RTK_DISABLED=1");
});

test("a relative binary is taken from the current folder, and is all that may be run", async () => {
  await using weir = await createWeir({ cells: [rtkBackends({ binary: "bin/rtk" })] });
  assertEquals(weir.permissions(), [`--allow-run=${process.cwd()}/bin/rtk`]);
});

test("a wrong setting refuses the start and names the key", async () => {
  for (
    const [key, value] of [
      ["backends", ["dokcer"]],
      ["backends", "local"],
      ["timeout_seconds", 0],
      ["binary", ""],
      ["extra_tools", "mine"],
      ["exclude_commands", "find"],
      ["include_commands", [" "]],
    ]
  ) {
    const cells = [rtkBackends({ [key]: value })];
    assertIncludes((await failure(() => createWeir({ cells }))).message, `setting "${key}`);
  }
});
