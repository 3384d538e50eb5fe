// The second process in the tests of claims and peers.
import fs from "node:fs";
import process from "node:process";
import { claim, withLock } from "../../core/claims.ts";
import { loadRuntime } from "../../core/runtime/mod.ts";
import { sleep } from "../../core/wait.ts";
import { createWeir } from "../../core/weir.ts";

const [role, folder, side] = process.argv.slice(2);
const runtime = side === "node"
  ? (await import("../../core/runtime/node.ts")).runtime
  : await loadRuntime();

async function stay() {
  console.log("ready");
  await sleep(60_000);
}

const addOne = () =>
  withLock(runtime, `${folder}/lock`, async () => {
    const before = Number(fs.readFileSync(`${folder}/count`, "utf8"));
    await sleep(1);
    fs.writeFileSync(`${folder}/count`, String(before + 1));
  });

if (role === "claim") {
  claim(runtime, folder, { note: "mine" });
  await stay();
} else if (role === "lock") {
  await withLock(runtime, folder, stay, { purpose: "apply" });
} else if (role === "count") {
  for (let round = 0; round < 15; round++) await addOne();
} else if (role === "count after the clock went back") {
  const { now } = Date;
  Date.now = () => now() - 5 * 60_000;
  await Promise.all(Array.from({ length: 20 }, addOne));
} else if (role === "overlap") {
  let inside = 0;
  let most = 0;
  const enter = () =>
    withLock(runtime, `${folder}/lock`, async () => {
      most = Math.max(most, ++inside);
      await sleep(1);
      inside--;
    }, { purpose: "discard" });
  await Promise.all([enter(), enter(), enter()]);
  console.log(`at most ${most} at once, and ${fs.readdirSync(`${folder}/lock`).length} files left`);
} else if (role === "serve") {
  await using _weir = await createWeir({ cells: [], home: folder, reachable: true, runtime });
  await stay();
}
