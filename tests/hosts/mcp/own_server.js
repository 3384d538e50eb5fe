// A program that serves a tool of its own.
import { z } from "zod";
import { serveMcp } from "../../../hosts/mcp/mod.ts";
import { createWeir, defineTool } from "../../../mod.ts";

const shout = defineTool({
  name: "shout",
  description: "Says it louder.",
  input: z.object({ words: z.string() }),
  run: ({ words }) => words.toUpperCase(),
});
await using weir = await createWeir({ cells: [], tools: [shout] });
await serveMcp(weir);
