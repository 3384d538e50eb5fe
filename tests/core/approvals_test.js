import { assert, assertEquals, assertMatch } from "../support/assert.js";
import { bareWeir, plainTool } from "../support/bare_weir.js";
import { until } from "../support/expect.js";
import { test } from "../support/testing.js";

async function guarded(approve) {
  const launch = plainTool("launch", async (input, call) => {
    const question = { title: "Launch?", detail: "all of it", seconds: input?.seconds ?? 60 };
    const only = await weir.approvals.requireSome(call, { ...question, parts: input?.parts });
    return only ? `launched ${only}` : "launched";
  });
  const weir = await bareWeir({ tools: [launch], approve });
  return weir;
}

test("only true from the approver grants a request", async () => {
  await using weir = await guarded(() => true);
  assertEquals((await weir.call("launch")).text, "launched");
  for (const approve of [() => false, () => "yes", () => Promise.reject(new Error("gone"))]) {
    assertEquals((await weir.call("launch", {}, { approve })).data.error.kind, "refused");
  }
});

test("an approver that fails is not reported as the operator's no", async () => {
  await using weir = await guarded(() => Promise.reject(new Error("no display")));
  assertMatch((await weir.call("launch")).text, /could not be asked \(no display\)/);
});

test("without an approver a request waits for /approve, which answers it once", async () => {
  await using weir = await guarded();
  const said = [];
  const call = weir.call("launch", {}, { onProgress: ({ message }) => said.push(message) });
  const [{ id }] = (await weir.command("/approve")).data.requests;
  await until(() => said.some((message) => message.endsWith(`weir approve ${id}`)));
  assertEquals((await weir.command("/approve")).text, `[${id}] Launch?\nall of it`);
  assertEquals((await weir.command(`/approve ${id}`)).text, "Approved: Launch?");
  assertEquals((await call).text, "launched");
  assertMatch((await weir.command(`/approve ${id}`)).text, /No request/);
});

test("/approve --deny refuses, and tells the approver to stop asking", async () => {
  let asking;
  await using weir = await guarded((_, { signal }) => new Promise(() => asking = signal));
  const call = weir.call("launch");
  await weir.command(`/approve ${weir.approvals.list()[0].id} --deny`);
  assertMatch((await call).text, /The operator said no/);
  assert(asking.aborted);
});

test("/approve --only grants some parts, and a wrong part leaves the request waiting", async () => {
  await using weir = await guarded();
  const call = weir.call("launch", { parts: [{ id: "a" }, { id: "b" }, { id: "c" }] });
  const [{ id }] = weir.approvals.list();
  for (const only of ["a z", ""]) {
    assertMatch((await weir.command(`/approve ${id} --only ${only}`)).text, /has no part/);
  }
  assertEquals((await weir.command(`/approve ${id} --only a c`)).text, "Approved 2 of 3: Launch?");
  assertEquals((await call).text, "launched a,c");
});

test("no answer means no, and a cancelled call withdraws its request", async () => {
  await using weir = await guarded();
  assertMatch((await weir.call("launch", { seconds: 0.01 })).text, /did not answer/);
  const controller = new AbortController();
  const call = weir.call("launch", {}, { signal: controller.signal });
  controller.abort();
  assertEquals((await call).data.error.kind, "cancelled");
  assertEquals(weir.approvals.list(), []);
});
