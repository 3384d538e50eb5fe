import { Buffer } from "node:buffer";
import { Readable } from "node:stream";
import { limitMessages, MESSAGE_LIMIT } from "../../../hosts/mcp/size_limit.ts";
import { assertEquals } from "../../support/assert.js";
import { test } from "../../support/testing.js";

async function filter(chunks) {
  const ids = [];
  const limited = limitMessages(({ requestId }) => ids.push(requestId));
  const passed = [];
  for await (const bytes of Readable.from(chunks).pipe(limited)) passed.push(bytes);
  return { ids, passed: Buffer.concat(passed).toString() };
}

const big = "x".repeat(MESSAGE_LIMIT);

test("lines pass whole however they are cut, up to the limit exactly", async () => {
  const { ids, passed } = await filter(["a", "b\nc\n", "\nd", "\n", big.slice(1), "\n"]);
  assertEquals([ids, passed === `ab\nc\n\nd\n${big.slice(1)}\n`], [[], true]);
});

test("an oversized line is dropped alone, and only a request has an id to answer", async () => {
  const lines = [
    { id: 'a"}', method: "m", params: { id: 2, text: big } },
    { method: "a notification", params: { id: 3, text: big } },
    { id: 4, result: [big] },
  ].map((message) => JSON.stringify(message));
  assertEquals(await filter([`before\n${lines.join("\n")}\n${big}`, "\nafter\n"]), {
    ids: ['a"}', undefined, undefined, undefined],
    passed: "before\nafter\n",
  });
});
