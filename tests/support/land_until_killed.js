// Lands and undoes without end, for the test that kills it. Arguments: workspace, home.
import process from "node:process";
import { createWeir, sluice } from "../../mod.ts";

const [workspace, home] = process.argv.slice(2);
const cell = sluice({ workspace, isolation: "copy" });
await createWeir({ cells: [cell], home });
for (;;) {
  await cell.land();
  await cell.undo();
}
