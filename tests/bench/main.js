// `deno task bench [NAME…]` runs every NAME_bench.js beside this file, or the named ones.
import fs from "node:fs";
import process from "node:process";
import { buildForDeno } from "./builds.js";

const all = fs.readdirSync(import.meta.dirname).flatMap((file) =>
  /^(.+)_bench\.js$/.exec(file)?.[1] ?? []
);
const names = process.argv.length > 2 ? process.argv.slice(2) : all.sort();
const unknown = names.find((name) => !all.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${all.join(", ")}`);
  process.exit(2);
}

process.env.WEIR_TEST_MAIN ??= buildForDeno().bundle;

console.log("| Work | Weir | Peer | Ratio | Target | Met |\n|---|---|---|---|---|---|");
for (const name of names) {
  const { default: run } = await import(`./${name}_bench.js`);
  for (const { work, weir, peer, ratio, target, met } of await run()) {
    console.log(`| ${[work, weir, peer, ratio, target, met ? "yes" : "no"].join(" | ")} |`);
  }
}
