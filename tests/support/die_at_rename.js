// Opens a stage, and kills itself just before a file of this name is replaced. Arguments: workspace, home, name.
import process from "node:process";
import { createWeir, loadRuntime, sluice } from "../../mod.ts";

const [workspace, home, name] = process.argv.slice(2);
const real = await loadRuntime();
function replace(from, to) {
  if (to.endsWith(name)) process.kill(process.pid, "SIGKILL");
  return real.replace(from, to);
}
const cell = sluice({ workspace, isolation: "copy" });
await createWeir({ cells: [cell], home, runtime: { ...real, replace } });
await cell.status();
