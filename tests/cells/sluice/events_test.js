import { assertEquals } from "../../support/assert.js";
import { project } from "../../support/project.js";
import { test } from "../../support/testing.js";

const NAMES = ["written", "applied", "undone", "discarded", "restored", "synced"];

test("each verb that changes the stage or the real folder emits one event, and no other does", async () => {
  await using p = await project({ a: "1\n", b: "1\n" });
  const events = [];
  for (const name of NAMES) p.weir.bus.on(`sluice:${name}`, (data) => events.push([name, data]));
  const emits = async (verb, ...expected) => {
    await verb();
    assertEquals(events.splice(0), expected);
  };
  const [numbers, paths] = [[1], ["a"]];

  await emits(() => p.ok("sluice_write", { path: "a", content: "2\n" }), ["written", {
    path: "a",
  }]);
  const edit = { path: "a", old_string: "2", new_string: "3" };
  await emits(() => p.ok("sluice_edit", edit), ["written", { path: "a" }]);
  await emits(() => p.call("sluice_edit", edit));
  await emits(() => p.cell.diff());
  await emits(() => p.cell.apply("1"), ["applied", { numbers, paths }]);
  await emits(() => p.cell.undo(), ["undone", { paths }]);
  await emits(() => p.cell.discard("1"), ["discarded", { numbers, paths, whole: false }]);
  await emits(() => p.cell.restore(), ["restored", { paths, whole: false }]);
  await emits(() => p.cell.sync());
  p.write({ b: "2\n" });
  await emits(() => p.cell.sync(), ["synced", { updated: ["b"], merged: [] }]);
  await emits(() => p.cell.discard(), ["discarded", { numbers, paths, whole: true }]);
  await emits(() => p.cell.restore(), ["restored", { paths: [], whole: true }]);
});
