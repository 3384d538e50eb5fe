import process from "node:process";
import { fileURLToPath } from "node:url";
import { MODEL_LIMIT } from "../../../core/text.ts";
import { assert, assertEquals, assertMatch } from "../../support/assert.js";
import { cliProject, sleeper, weirCommand } from "../../support/cli.js";
import { assertIncludes, failure, until } from "../../support/expect.js";
import { connect, jobIn, PROTOCOLS } from "../../support/mcp.js";
import { test } from "../../support/testing.js";

test("the server lists its tools and help before it copies anything", async () => {
  await using project = cliProject({ a: "" });
  await using agent = await connect(project);
  const { tools } = await agent.client.listTools();
  const readOnly = Object.fromEntries(
    tools.map((tool) => [tool.name, tool.annotations.readOnlyHint]),
  );
  assertEquals(
    [
      readOnly.sluice_diff,
      readOnly.weir_help,
      readOnly.job_wait,
      !readOnly.sluice_run,
      !readOnly.sluice_apply,
    ],
    [true, true, true, true, true],
  );
  for (const text of [agent.client.getInstructions(), ...tools.map((tool) => tool.description)]) {
    assert(text.length > 0 && text.length <= 2048, text);
  }
  assertIncludes((await agent.call("weir_help")).text, "sluice");
  assertIncludes((await agent.call("weir_help", { topic: "break" })).text, "/break");
  assertEquals((await project.json(["status"])).tree, undefined);
});

test("one server's review does not count for another's", async () => {
  await using project = cliProject();
  await using first = await connect(project);
  await using second = await connect(project);
  await first.call("sluice_write", { path: "a", content: "1\n" });
  await first.call("sluice_diff");
  await second.call("sluice_write", { path: "b", content: "1\n" });
  await second.call("sluice_diff");
  const { text } = await first.call("sluice_apply", { selection: "all" });
  assertIncludes(text, "newer than your last review, in b");
});

test("a cell that is turned off is not served, and wslc is served once it has a section", async () => {
  await using project = cliProject({}, {
    sluice: { enabled: false },
    wslc: { image: "alpine:3.20" },
  });
  await using agent = await connect(project);
  const names = (await agent.client.listTools()).tools.map(({ name }) => name);
  assertEquals([names.includes("sluice_run"), names.includes("wslc_exec")], [false, true]);
});

test("a wrong call is a result that says what to change, and no result is over the cap", async () => {
  await using project = cliProject();
  await using agent = await connect(project);
  const wrong = await agent.call("sluice_run", { comand: "true" });
  assertEquals(wrong.isError, true);
  assertIncludes(wrong.text, 'Did you mean "command"?');
  const calls = [
    ["sluice_run", { command: "for n in $(seq 50); do seq 3000 | tee f$n; done" }],
    ["sluice_diff"],
    ["sluice_read", { path: "f1" }],
    ["sluice_read", { path: "x".repeat(50_000) }],
    ["sluice_apply", { selection: "all" }],
  ];
  for (const call of calls) assert((await agent.call(...call)).text.length <= MODEL_LIMIT, call[0]);
});

for (const protocol of Object.keys(PROTOCOLS)) {
  test(`an unknown tool is a JSON-RPC error that suggests a name, on protocol ${protocol}`, async () => {
    await using project = cliProject();
    await using agent = await connect(project, { protocol });
    const { code, message } = await failure(() => agent.call("sluice_rn"));
    assertEquals(code, -32602);
    assertIncludes(message, 'Did you mean "sluice_run"?');
  });

  test(`a message of 12 MB gets an error and the server goes on, on protocol ${protocol}`, async () => {
    await using project = cliProject();
    await using agent = await connect(project, { protocol });
    const content = '"id":99}\\'.padEnd(1024, "x").repeat(12 * 1024);
    const [{ code, message }, next] = await Promise.all([
      failure(() => agent.call("sluice_write", { path: "big", content })),
      agent.call("sluice_run", { command: "ls" }),
    ]);
    assertEquals([code, next.isError, next.text.includes("big")], [-32600, false, false]);
    assertMatch(message, /a message of 12 MB: the limit is 10 MB\. Nothing was done/);
    assertEquals(agent.faults, []);
  });

  test(`a call reports progress, and cancelling it ends its processes, on protocol ${protocol}`, async () => {
    await using project = cliProject();
    await using agent = await connect(project, { protocol });
    const sleep = sleeper();
    const controller = new AbortController();
    const reports = [];
    const command = `${sleep.command} & while echo compiling; do sleep 0.05; done`;
    const call = agent.call("sluice_run", { command }, {
      signal: controller.signal,
      onprogress: (report) => reports.push(report),
    }).catch(() => "cancelled");
    await until(() => reports.some(({ message }) => message === "compiling") && sleep.isRunning());
    assertEquals(reports.map(({ progress }) => progress), reports.map((_, index) => index + 1));
    controller.abort();
    assertEquals(await call, "cancelled");
    await until(() => !sleep.isRunning());
  });
}

test("a slow call answers with its output so far, and a wait for it never becomes a job", async () => {
  await using project = cliProject({}, { mcp: { answer_seconds: 0.3 } });
  await using agent = await connect(project);
  const sleep = sleeper();
  let { text } = await agent.call("sluice_run", { command: `echo serving; ${sleep.command}` });
  const id = jobIn(text);
  await until(sleep.isRunning);
  for (const wish of [{ id }, { id, seconds: 3600 }]) {
    const waited = await agent.call("job_wait", wish);
    assertEquals(jobIn(waited.text), id);
    text += waited.text;
  }
  assertEquals(text.match(/serving/g).length, 1);
  assertEquals((await project.json(["jobs"])).jobs.map((job) => job.id), [id]);
  await agent.call("job_stop", { id });
  assertEquals(sleep.isRunning(), false);
});

test("the operator lists and stops a job, and a broken wait says that its job goes on", async () => {
  await using project = cliProject();
  await using agent = await connect(project, { args: ["--interrupt"] });
  const sleep = sleeper();
  await agent.call("sluice_run", { command: `${sleep.command} &` });
  const [{ id }] = (await project.json(["jobs"])).jobs;
  assertIncludes((await project.weir(["jobs"])).stdout, sleep.command);

  const waiting = agent.call("job_wait", { id });
  await until(async () => (await project.weir(["break", "move on"])).status === 0);
  assertMatch((await waiting).text, new RegExp(`move on[^]*job ${id} is still running`));
  assertEquals([(await project.weir(["jobs", "stop", id])).status, sleep.isRunning()], [0, false]);
  assertEquals((await project.weir(["jobs", "stop", id])).status, 1);
});

test("of two calls in flight, the one broken from another terminal returns, and the other goes on", async () => {
  await using project = cliProject();
  await using agent = await connect(project);
  const [older, newer] = [sleeper(), sleeper()];
  const broken = agent.call("sluice_run", {
    command: `echo half way | tr a-z A-Z; ${older.command}`,
  });
  await until(older.isRunning);
  const other = agent.call("sluice_run", { command: newer.command });
  await until(newer.isRunning);

  const { count, tools } = await project.json(["break-status"]);
  assertEquals([count, tools[0].label], [2, newer.command]);
  await project.weir(["break", "--id", tools[1].id, "--now", "--", "--try the small suite"]);
  assertMatch((await broken).text, /^The operator says: --try the small suite[^]*HALF WAY/);
  assertEquals([older.isRunning(), newer.isRunning()], [false, true]);

  await project.weir(["again", "--now"]);
  assertIncludes((await other).text, `once more: sluice_run {"command":"${newer.command}"}`);
});

test("a break goes to the newest call of all the running servers", async () => {
  await using project = cliProject();
  await using first = await connect(project);
  await using second = await connect(project);
  const [older, newer] = [sleeper(), sleeper()];
  second.call("sluice_run", { command: older.command }).catch(() => {});
  await until(older.isRunning);
  const call = first.call("sluice_run", { command: newer.command });
  await until(newer.isRunning);
  await project.weir(["break", "--now"]);
  assertEquals([(await call).isError, older.isRunning()], [true, true]);
});

test("weir rtk-backends adds up, and resets, the counts of running servers", async () => {
  await using project = cliProject({}, { "rtk-backends": { binary: "/no/such/rtk" } });
  await using first = await connect(project);
  await using second = await connect(project);
  for (const agent of [first, second, second]) await agent.call("sluice_run", { command: "ls" });
  assertEquals((await project.json(["rtk-backends"])).counts.failed, 3);
  await project.weir(["rtk-backends", "reset"]);
  assertEquals((await project.json(["rtk-backends"])).counts.failed, 0);
  assertIncludes((await project.weir(["rtk-backends", "docker"])).stdout, "not opted in");
});

for (
  const [how, leave, status] of [
    ["the client closes its end", (child) => child.stdin.end(), 0],
    ["it is told to end", (child) => process.kill(child.pid, "SIGTERM"), 143],
  ]
) {
  test(`when ${how}, the server, its calls and its jobs exit, and the stage survives`, async () => {
    await using project = cliProject();
    const server = project.start(["mcp", "--json"]);
    const send = (message) => server.type(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const run = (id, command) =>
      send({ id, method: "tools/call", params: { name: "sluice_run", arguments: { command } } });
    const clientInfo = { name: "test", version: "1" };
    send({
      id: 0,
      method: "initialize",
      params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo },
    });
    server.type("not protocol\n");
    const [job, call] = [sleeper(), sleeper()];
    run(1, `echo noise; touch kept; ${job.command} &`);
    await server.printed("noise");
    run(2, `trap '' TERM; ${call.command}`);
    await until(call.isRunning);

    leave(server.child);
    const ended = await server.ended;
    assertEquals([ended.status, job.isRunning(), call.isRunning()], [status, false, false]);
    assertEquals(ended.stdout.trim().split("\n").map((line) => JSON.parse(line).id), [0, 1]);
    assertEquals((await project.json(["diff"])).changes.map(({ path }) => path), ["kept"]);
  });
}

test("a wrong setting stops the server with nothing on standard output", async () => {
  await using project = cliProject({}, { mcp: { answer_secs: 5 } });
  const { status, stdout, stderr } = await project.weir(["mcp", "--json"]);
  assertEquals([status, stdout], [2, ""]);
  assertIncludes(stderr, 'Did you mean "answer_seconds"?');
});

test("a program serves its own tools, and ends when its input does", async () => {
  await using project = cliProject();
  const program = fileURLToPath(new URL("./own_server.js", import.meta.url));
  const argv = [...weirCommand().slice(0, -1), program];
  await using agent = await connect(project, { argv });
  assertEquals((await agent.client.listTools()).tools.map(({ name }) => name), ["shout"]);
  assertEquals(await agent.call("shout", { words: "hi" }), { text: "HI", isError: false });
  const alone = project.launch(argv);
  alone.child.stdin.end();
  assertEquals((await alone.ended).status, 0);
});
