// An embedding program with both in-memory cells, for the tests of what permissions they need.
import process from "node:process";
import { createWeir, rtkBackends, toolBreak } from "../../../mod.ts";

const bash = {
  name: "bash",
  description: "Says what it would run.",
  inputSchema: { type: "object" },
  run: ({ command }) => command ?? new Promise(() => {}),
};
const rtk = rtkBackends({ binary: process.argv[2], timeout_seconds: Number(process.argv[3]) });
await using weir = await createWeir({ cells: [toolBreak(), rtk], tools: [bash] });
const stalled = weir.call("bash", {});
await weir.command("/break --now");
const lines = [];
for (const command of ["ls -la", "PATH=/bin ls -la"]) {
  lines.push((await weir.call("bash", { command })).text.split("\n")[0]);
}
const { state, detail } = (await weir.command("/rtk-backends")).data;
console.log(JSON.stringify({ broken: (await stalled).data.error.kind, lines, state, detail }));
