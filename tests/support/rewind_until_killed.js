// Writes a file and rewinds without end, for the test that kills it. Arguments: workspace, home.
import process from "node:process";
import { createWeir, sluice } from "../../mod.ts";

const [workspace, home] = process.argv.slice(2);
const cell = sluice({ workspace, isolation: "copy" });
const weir = await createWeir({ cells: [cell], home });
for (let round = 0;; round++) {
  await weir.call("sluice_write", { path: "d0/f0", content: `${round}\n` });
  await cell.rewind(round % 2);
  console.log("ready");
}
