import { spawnSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { assertEquals } from "../support/assert.js";
import { SLOW, testUnless } from "../support/expect.js";
import { tempFolder } from "../support/folder.js";
import { onDeno } from "../support/processes.js";

const PROGRAM = `
import * as v from "valibot";
import { z } from "zod";
import { type Cell, createWeir, defineTool, rtkBackends, toolBreak } from "@weir/cells";

const add = defineTool({
  name: "add",
  description: "Adds.",
  input: v.strictObject({ by: v.number(), note: v.optional(v.string(), "") }),
  run: ({ by, note }) => ({ text: note.trim(), data: { total: by } }),
});
const tally: Cell<typeof add, { "tally:added": { by: number } }, { step: number }> = {
  name: "tally",
  schema: v.strictObject({ step: v.optional(v.number(), 1) }),
  settings: {},
  tools: [add],
  commands: [],
  help: { topic: "tally", text: "" },
  permissions: () => ({}),
  start({ bus }, { step }) {
    bus.emit("tally:added", { by: step });
    bus.emit("tally:added", { by: "1" }); // wrong
    bus.emit("tally:removed", { by: 1 }); // wrong
    bus.wrap("exec", "guard", (request, next) => next({ ...request, line: "true" }));
    bus.wrap("exec", "guard", (request, next) => next(request.line)); // wrong
    bus.wrap("exec", "later", (request, next) => next(request)); // wrong
  },
};
const pad = defineTool({
  name: "pad",
  description: "Pads.",
  input: z.object({ text: z.string(), width: z.number().default(8) }),
  run: ({ text, width }) => text.padEnd(width + 1),
});
const own = { name: "own", description: "", inputSchema: {}, run: (_: { a: 1 }) => "" } as const;
const weir = await createWeir({ cells: [tally, toolBreak(), rtkBackends()], tools: [own, pad] });
weir.bus.on("call:ended", (event) => event.result.text);
weir.bus.on("tally:added", (event) => event.by.toFixed());
weir.bus.on("break:marked", (event) => event.id);
weir.bus.on("rtk:rewritten", (event) => event.line);
weir.bus.on("tally:aded", () => {}); // wrong
weir.bus.on("tally:added", (event) => event.paths); // wrong
const result = await weir.call("add", { by: 1 });
if (!result.isError) result.data.total.toFixed();
if (!result.isError) result.data.sum; // wrong
await weir.call("add", { by: "1" }); // wrong
await weir.call("add", { by: 1, nte: "" }); // wrong
await weir.call("pad", { text: "" });
await weir.call("pad", { width: 1 }); // wrong
await weir.call("own", { a: 1 });
await weir.call("own", { a: 2 }); // wrong
await weir.call("job_wait", { id: 1 }); // wrong
await weir.call(String("from a model"), JSON.parse("{}") as unknown);
toolBreak({ again_limit: "2" }); // wrong
rtkBackends({ backends: ["dokcer"] }); // wrong
(await createWeir({ cells: [] })).bus.on("tally:added", () => {}); // wrong
`;

testUnless(onDeno ? SLOW : "it needs Deno's type checker")(
  "a wrong event, payload, argument or setting is a compile error, and the right ones are not",
  () => {
    const root = new URL("../../", import.meta.url);
    // Outside the package, a dependency has no bare name.
    const manifest = JSON.parse(fs.readFileSync(new URL("package.json", root)));
    const ranges = { ...manifest.dependencies, ...manifest.devDependencies };
    const program = PROGRAM.replace(
      /"(valibot|zod)"/g,
      (_, name) => `"npm:${name}@${ranges[name]}"`,
    );
    using folder = tempFolder({ "program.ts": program });
    const config = fileURLToPath(new URL("deno.json", root));
    const { stderr } = spawnSync(
      process.execPath,
      ["check", "--config", config, `${folder.path}/program.ts`],
      { encoding: "utf8", env: { ...process.env, NO_COLOR: "1" } },
    );
    const reported = Array.from(stderr.matchAll(/^ {4}at .*program\.ts:(\d+)/gm), ([, n]) => +n);
    const marked = PROGRAM.split("\n").flatMap((line, n) => line.endsWith("wrong") ? n + 1 : []);
    assertEquals([...new Set(reported)], marked, stderr);
  },
);
