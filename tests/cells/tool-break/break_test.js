import { findPeers } from "../../../core/peers.ts";
import { loadRuntime } from "../../../core/runtime/mod.ts";
import { encode } from "../../../core/text.ts";
import { createWeir, toolBreak } from "../../../mod.ts";
import { assert, assertEquals, assertMatch, assertNotMatch } from "../../support/assert.js";
import { assertIncludes, failure, until } from "../../support/expect.js";
import { isRunning } from "../../support/processes.js";
import { test } from "../../support/testing.js";
import { breakable } from "./breakable.js";

test("a plain mark signals nothing, and its note comes when the call returns", async () => {
  await using weir = await breakable();
  const call = weir.start({ command: "npm test" });
  const reply = await weir.command("/break try the small suite");
  assertMatch(reply.text, /^Marked work \(npm test\)\..*when the call returns.*\/break --now$/);
  assertEquals([call.signal.aborted, (await weir.status()).tools[0].marked], [false, "break"]);
  call.finish({ text: "12 passed", data: 12 });
  const { isError, text, data } = await call.result;
  assertEquals(
    text.replace(/[\d.]+ s\./, "N s."),
    "The operator says: try the small suite\n\n" +
      "The operator broke the call work (npm test). It ran for N s. " +
      "It had finished, so what it did stands.\nDo not retry the same call.\n\n" +
      "Its output:\n12 passed",
  );
  assertEquals([isError, data.error.kind, data.result], [true, "broken", 12]);
  const next = weir.start();
  next.finish("the turn goes on");
  assertEquals((await next.result).text, "the turn goes on");
});

test("the note takes the place of a thrown error too", async () => {
  await using weir = await breakable();
  const call = weir.start();
  await weir.command("/break");
  call.output("compiling");
  call.fail(new Error("out of memory"));
  assertMatch(
    (await call.result).text,
    /^The operator broke .* finished, and reported an error\.[^]*\ncompiling\nout of memory$/,
  );
});

test("with nothing in flight the message is handed back, and no later call gets it", async () => {
  await using weir = await breakable();
  for (const verb of ["break", "again"]) {
    const { text, data } = await weir.command(`/${verb} --now use pnpm`);
    assertEquals(text, "No call is in flight. Your message was not sent:\nuse pnpm");
    assertEquals([data.error.kind, data.message], ["refused", "use pnpm"]);
  }
  assertEquals((await weir.run("echo on")).text, "on\n[exit 0]");
});

test("the newest call is marked, unless --id names another", async () => {
  await using weir = await breakable();
  const calls = ["a", "b", "c"].map((id) => weir.start({}, { id }));
  await weir.command("/break");
  await weir.command("/break --id=a");
  assertMatch((await weir.command("/break --id z hi")).text, /In flight: c, b, a\..*\nhi$/);
  for (const call of calls) call.finish("ok");
  const results = await Promise.all(calls.map((call) => call.result));
  assertEquals(results.map(({ isError }) => isError), [true, false, true]);
});

test("options come first, -- ends them, and the message is kept as typed", async () => {
  await using weir = await breakable();
  for (
    const [args, message] of [
      ["-- --now is a flag", "--now is a flag"],
      ["-v is too noisy", "-v is too noisy"],
      ['it\'s  "$x"\n --now', 'it\'s  "$x"\n --now'],
      ["--", ""],
    ]
  ) {
    const call = weir.start();
    const { data } = await weir.command(`/break ${args}`);
    assertEquals([data.message, data.now], [message, false]);
    call.finish();
  }
  for (const line of ["/break --nwo", "/break --id", "/again --id --now", "/break-status x"]) {
    assertEquals((await weir.command(line)).data.error.kind, "usage", line);
  }
});

test("a second message adds to the first, and --now can follow a plain mark", async () => {
  await using weir = await breakable();
  const call = weir.start();
  await weir.command("/break one");
  await weir.command("/break --now");
  await weir.command("/break two");
  assertMatch((await call.result).text, /^The operator says: one\ntwo\n\n.*may still be running/);
});

test("two sessions may use one id, and neither can see or mark the other's call", async () => {
  await using weir = await breakable();
  const [a, b] = ["a", "b"].map((session) => weir.start({}, { id: "1", session }));
  assertEquals((await weir.status({ session: "c" })).count, 0);
  for (const args of ["", "--id 1", "--session a"]) {
    assertMatch((await weir.command(`/break ${args}`, { session: "c" })).text, /No call is in/);
  }
  await weir.command("/break --id 1", { session: "a" });
  for (const call of [a, b]) call.finish("ok");
  assertEquals([(await a.result).isError, (await b.result).isError], [true, false]);
});

test("the operator's terminal sees every session, and must choose between equal ids", async () => {
  await using weir = await breakable();
  const [a, b] = ["a", "b"].map((session) => weir.start({}, { id: "1", session }));
  const operator = { everySession: true };
  assertEquals((await weir.status(operator)).tools.map(({ session }) => session), ["b", "a"]);
  assertMatch((await weir.command("/break --id 1", operator)).text, /--session with one of: b, a/);
  await weir.command("/break --id 1 --session a", operator);
  for (const call of [a, b]) call.finish("ok");
  assertEquals([(await a.result).isError, (await b.result).isError], [true, false]);
});

test("/break-status is one JSON object, newest call first, with safe labels", async () => {
  await using weir = await breakable();
  assertEquals(
    (await weir.command("/break-status")).text,
    '{"inflight":false,"count":0,"name":null,"elapsed_ms":null,"tools":[]}',
  );
  const old = weir.start({ cwd: "src", command: "make\n\x1b[2J" }, { id: "old" });
  await until(async () => (await weir.status()).elapsed_ms > 0);
  const young = weir.start({ depth: 1, path: "a.txt" }, { id: "young" });
  const { text, data } = await weir.command("/break-status");
  assertEquals(JSON.parse(text), data);
  assertEquals([data.inflight, data.count, data.name], [true, 2, "work"]);
  assert(data.elapsed_ms === data.tools[0].elapsed_ms && data.tools[1].elapsed_ms > 0);
  const common = { name: "work", session: "default", again_count: 0, again_disabled: false };
  assertEquals(data.tools.map(({ elapsed_ms: _, ...row }) => row), [
    { ...common, marked: null, id: "young", label: "a.txt" },
    { ...common, marked: null, id: "old", label: "make\\n\\x1b[2J" },
  ]);
  old.finish();
  young.fail(new Error("no"));
  await Promise.all([old.result, young.result]);
  assertEquals((await weir.status()).count, 0);
});

test("--now, or interrupt, aborts the signal, and the note says that the call stopped", async () => {
  for (const [settings, line] of [[{}, "/break --now"], [{ interrupt: true }, "/break"]]) {
    await using weir = await breakable(settings);
    const call = weir.start();
    call.signal.addEventListener("abort", () => call.fail(call.signal.reason));
    assertNotMatch((await weir.command(line)).text, /--now/);
    const { text, data } = await call.result;
    assertEquals(data.outcome, "stopped");
    assertIncludes(text, "It was stopped before it finished.");
  }
});

test("a tool that never settles is abandoned, and nothing more is heard from it", async () => {
  await using weir = await breakable();
  const heard = [];
  const hear = (news) => void heard.push(news);
  const call = weir.start({}, { onOutput: hear, onProgress: hear });
  call.output("so far");
  await weir.command("/break --now");
  const { text, data } = await call.result;
  assertMatch(text, /may still be running\.\nDo not retry the same call\.\n\nIts output:\nso far$/);
  assertEquals([data.outcome, (await weir.status()).count], ["abandoned", 0]);
  call.output("late");
  call.progress({ message: "late" });
  call.fail(new Error("late"));
  assertEquals(heard.length, 1);
});

test("a break as the call finishes is either in the note or handed back, never both", async () => {
  await using weir = await breakable();
  const seen = new Set();
  for (let ticks = 0; ticks < 30; ticks++) {
    const call = weir.start();
    call.finish("saved");
    for (let tick = 0; tick < ticks; tick++) await null;
    const reply = await weir.command("/break --now wait");
    const { text } = await call.result;
    seen.add(reply.isError);
    if (reply.isError) assertEquals([text, reply.data.message], ["saved", "wait"]);
    else assertMatch(text, /says: wait\n[^]*may have finished[^]*saved$/);
  }
  assertEquals(seen.size, 2, "both sides of the race were met");
});

test("an atomic call is told to stop but always awaited, and the note says what it did", async () => {
  await using weir = await breakable({ interrupt: true }, { atomic: true });
  const call = weir.start();
  assertMatch((await weir.command("/break")).text, /cannot be left half done/);
  await new Promise((resolve) => setTimeout(resolve, 300));
  assertEquals([call.signal.aborted, (await weir.status()).count], [true, 1]);
  call.finish("Applied 3 changes.");
  assertMatch((await call.result).text, /let finish, so what it did stands[^]*Applied 3 changes/);

  const early = weir.start();
  await weir.command("/break");
  early.fail(early.signal.reason);
  assertEquals((await early.result).data.outcome, "stopped");
});

test("a cancelled call takes its row and mark with it", async () => {
  await using weir = await breakable();
  const controller = new AbortController();
  const call = weir.start({}, { id: "1", signal: controller.signal });
  await weir.command("/again once more");
  controller.abort();
  assertEquals([call.signal.aborted, (await weir.status()).count], [true, 0]);
  call.fail(call.signal.reason);
  assertEquals((await call.result).data.error.kind, "cancelled");
  const next = weir.start({}, { id: "1" });
  assertEquals((await weir.status()).tools[0].again_count, 0);
  next.finish("clean");
  assertEquals((await next.result).text, "clean");
});

test("salvage_chars bounds the tail, whole characters only, and 0 keeps none", async () => {
  for (const [salvage_chars, expected] of [[6, "😀é€!"], [7, "😀😀é€!"], [0, ""]]) {
    await using weir = await breakable({ salvage_chars });
    const call = weir.start();
    const bytes = encode(`${"😀".repeat(50_000)}é€!`);
    call.output(bytes.subarray(0, -2));
    call.output(bytes.subarray(-2));
    await weir.command("/break");
    call.finish();
    const { text, data } = await call.result;
    assertEquals(data.output, expected);
    assert(text.endsWith(expected ? `The end of its output:\n${expected}` : "the same call."));
  }
});

test("a note stays within what a model reads, and a longer message is refused", async () => {
  await using weir = await breakable({ salvage_chars: 1_000_000 });
  const call = weir.start({ command: "x".repeat(3900) });
  await weir.command(`/again ${"m".repeat(4000)}`);
  assertMatch((await weir.command("/again more")).text, /at most 4,000 characters.*\nmore$/);
  call.finish(`${"y".repeat(50_000)}end`);
  const { text } = await call.result;
  assert(text.length <= 10_000 && text.endsWith("yend"));
});

test("a line that timed out under a plain mark is not said to have finished", async () => {
  await using weir = await breakable();
  const running = weir.run("sleep 300", { timeoutMs: 50 });
  await weir.command("/break");
  assertIncludes((await running).text, "It ran until its timeout ended it.");
});

test("a line broken from another terminal ends with its group, and the other goes on", async () => {
  await using weir = await breakable({}, {}, { reachable: true });
  const other = weir.start({}, { session: "agent" });
  let printed;
  const broken = weir.run("(trap '' TERM; exec sh -c 'echo pid $$; exec sleep 300') & wait", {}, {
    id: "slow",
    session: "agent",
    onOutput: () => void (printed = true),
  });
  await until(() => printed);
  const [peer] = findPeers(await loadRuntime(), weir.home);
  assertEquals((await peer.ask("/break --id slow --now -- skip it", 30_000)).isError, false);
  const { text } = await broken;
  assertMatch(text, /^The operator says: skip it\n/);
  await until(() => !isRunning(/^pid (\d+)$/m.exec(text)[1]));
  assert(!other.signal.aborted);
  other.finish("went on");
  assertEquals((await other.result).text, "went on");
});

test("a call that went on as a job can be broken, and job_wait brings the note", async () => {
  await using weir = await breakable();
  const { job: id } = (await weir.callWithin(1, "line", { command: "sleep 300" })).data;
  await weir.command("/break --now enough");
  const { text, data } = await weir.call("job_wait", { id });
  assertEquals([data.error.kind, text.split("\n")[0]], ["broken", "The operator says: enough"]);
});

test("a mark is an event, and the cell has a help page and needs no permission", async () => {
  await using weir = await breakable();
  const events = [];
  weir.bus.on("break:marked", (event) => events.push(event));
  const call = weir.start({}, { id: "1" });
  await weir.command("/again hint");
  call.finish();
  assertEquals(events, [
    { id: "1", name: "work", session: "default", kind: "again", now: false, message: "hint" },
  ]);
  assertIncludes((await weir.command("/help break")).text, "Do not retry the same call");
  assertEquals(weir.permissions(), []);
});

test("a wrong setting refuses the start and names the key", async () => {
  for (const [key, value] of [["again_limit", 1.5], ["salvage_chars", -1], ["interupt", true]]) {
    const cells = [toolBreak({ [key]: value })];
    assertIncludes((await failure(() => createWeir({ cells }))).message, `"${key}"`);
  }
});
