import { toStandardJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { z } from "zod";
import * as mini from "zod/mini";
import { defineTool } from "../../mod.ts";
import { assertEquals, assertMatch } from "../support/assert.js";
import { bareWeir } from "../support/bare_weir.js";
import { failure } from "../support/expect.js";
import { test } from "../support/testing.js";

const echo = (input, more) =>
  defineTool({
    name: "echo",
    description: "",
    input,
    run: (data) => ({ text: "", data }),
    ...more,
  });

const entries = { word: v.string(), times: v.optional(v.number(), 2) };
const SCHEMAS = {
  zod: z.strictObject({ word: z.string(), times: z.number().default(2) }),
  "asynchronous zod": z.strictObject({ word: z.string(), times: z.number().default(2) })
    .refine(() => Promise.resolve(true)),
  "asynchronous valibot": v.strictObjectAsync(entries),
  "valibot behind the standard alone": toStandardJsonSchema(v.strictObject(entries)),
};

for (const [library, schema] of Object.entries(SCHEMAS)) {
  test(`a tool of ${library} is described, checked and given its defaults`, async () => {
    await using weir = await bareWeir({ tools: [echo(schema)] });
    assertEquals(JSON.parse(JSON.stringify(weir.tools.at(-1).inputSchema)), {
      type: "object",
      properties: { word: { type: "string" }, times: { type: "number", default: 2 } },
      required: ["word"],
      additionalProperties: false,
    });
    assertEquals((await weir.call("echo", { word: "a", times: null })).data, {
      word: "a",
      times: 2,
    });
    const { text, data } = await weir.call("echo", { word: 1 });
    assertEquals(data.error.kind, "usage");
    assertMatch(text, /^Cannot call echo: wrong argument "word": .*string/);
    assertEquals((await weir.call("echo", "a")).data.error.kind, "usage");
  });
}

test("a null that the schema allows is kept, and a nested mistake is named by its path", async () => {
  const input = z.object({ parent: z.string().nullable(), tags: z.array(z.string()).optional() });
  await using weir = await bareWeir({ tools: [echo(input)] });
  assertEquals((await weir.call("echo", { parent: null, tags: null })).data, { parent: null });
  assertMatch((await weir.call("echo", { parent: "a", tags: ["b", 1] })).text, /"tags\.1"/);
});

test("a schema with no JSON Schema is refused when the tool is made, unless one is given", async () => {
  for (
    const [input, cause] of [
      [mini.object({}), /gives no JSON Schema\. Give "inputSchema"/],
      [z.object({ when: z.date() }), /has no JSON Schema \(Date/],
      [{ type: "object" }, /must be a Standard Schema/],
      [undefined, /must be a Standard Schema/],
    ]
  ) {
    const { kind, message } = await failure(() => echo(input));
    assertEquals(kind, "usage");
    assertMatch(message, cause);
  }
  const inputSchema = { type: "object", properties: {} };
  assertEquals(echo(mini.object({}), { inputSchema }).inputSchema, inputSchema);
});
