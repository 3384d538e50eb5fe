import fs from "node:fs";
import * as npmDiff from "diff";
import sequences from "diff-sequences";
import { applyHunks, diffLines, isBinary } from "../../core/diff/mod.ts";
import { join } from "../../core/std/path.ts";
import { git } from "../core/diff/git.js";
import * as texts from "../core/diff/texts.js";
import { tempFolder } from "../support/folder.js";
import { medians } from "./measure.js";
import { fetchPackage } from "./packages.js";

const { bytes, linesOf, minimalSize, numbered, scriptSize, text } = texts;

/** Packages that publish their source, in releases some months apart. */
const RELEASES = [
  ["@types/node", "20.14.0", "22.5.0"],
  ["eslint", "9.0.0", "9.10.0"],
  ["fastify", "4.28.0", "5.0.0"],
  ["svelte", "5.0.0", "5.20.0"],
  ["three", "0.165.0", "0.170.0"],
  ["undici", "6.19.0", "7.0.0"],
  ["webpack", "5.90.0", "5.95.0"],
];
const PAIRS = 1000;
const PASSES = 20;

export default async function () {
  const [before, after] = await Promise.all(["5.8.3", "5.9.2"].map(async (version) => {
    return fs.readFileSync(join(await fetchPackage("typescript", version), "lib", "typescript.js"));
  }));
  const lines = linesOf(before).slice(0, 50_000);
  const random = texts.seeded(1);
  const hard = {
    disjoint: [lines.map((line) => `-${line}`), lines.map((line) => `+${line}`)],
    shuffled: [lines, texts.shuffled(lines, random)],
    "two-symbol": [texts.twoSymbols(50_000, random), texts.twoSymbols(50_000, random)],
  };

  const rows = await againstLibraries(await realPairs());
  rows.push(...await againstGit("typescript.js 5.8.3 to 5.9.2", before, after, 0.25, 1));
  for (const [name, [a, b]] of Object.entries(hard)) {
    rows.push(...await againstGit(`50,000 ${name} lines`, bytes(a), bytes(b), 1.5, 5));
  }
  return [...rows, await growth()];
}

/** Every text file that differs between the releases, whatever its size, thinned out evenly. */
async function realPairs() {
  const pairs = [];
  for (const [name, ...versions] of RELEASES) {
    const roots = await Promise.all(versions.map((version) => fetchPackage(name, version)));
    for (const file of fs.readdirSync(roots[0], { recursive: true }).sort()) {
      const paths = roots.map((root) => join(root, file));
      if (!paths.every((path) => fs.statSync(path, { throwIfNoEntry: false })?.isFile())) continue;
      const pair = paths.map((path) => fs.readFileSync(path));
      if (!pair[0].equals(pair[1]) && !pair.some(isBinary)) pairs.push(pair);
    }
  }
  if (pairs.length < PAIRS) throw new Error(`The releases differ in only ${pairs.length} files`);
  return Array.from({ length: PAIRS }, (_, i) => pairs[Math.floor(i * pairs.length / PAIRS)]);
}

/** Each library starts from the bytes, and returns the size of its script. */
const LIBRARIES = {
  weir: (before, after) => scriptSize(diffLines(before, after)),
  "diff@10": (before, after) =>
    npmDiff.diffLines(text(before), text(after))
      .reduce((size, part) => size + (part.added || part.removed ? part.count : 0), 0),
  "diff-sequences": (before, after) => {
    const [a, b] = [text(before).split("\n"), text(after).split("\n")];
    let size = a.length + b.length;
    sequences.default(a.length, b.length, (i, j) => a[i] === b[j], (count) => size -= 2 * count);
    return size;
  },
};

async function againstLibraries(pairs) {
  const sizes = {};
  const contenders = Object.fromEntries(
    Object.entries(LIBRARIES).map(([name, diff]) => [name, () => {
      sizes[name] = pairs.reduce((size, pair) => size + diff(...pair), 0);
    }]),
  );
  for (let round = 0; round < 3; round++) contenders.weir();
  // One pass of Weir's is so short that the peers' garbage, still being collected, would fill it.
  const weir = () => Array.from({ length: PASSES }, contenders.weir);
  const time = await medians({ ...contenders, weir }, 5);
  time.weir /= PASSES;
  const work = "1,000 real file pairs";
  const faster = (peer, target) => ({
    work: `Warm \`diffLines\`, ${work}`,
    weir: ms(time.weir),
    peer: `\`${peer}\` ${ms(time[peer])}`,
    ratio: `${(time[peer] / time.weir).toFixed(1)} times as fast`,
    target: `at least ${target}`,
    met: time[peer] / time.weir >= target,
  });
  return [
    faster("diff@10", 150),
    faster("diff-sequences", 10),
    sizeRow(work, sizes.weir, sizes["diff@10"], 1),
  ];
}

/** Git is timed as a whole process with its output thrown away, and Weir as a warm call. */
async function againstGit(work, before, after, target, percent) {
  using folder = tempFolder({ before, after });
  const peer = () => {
    const args = ["diff", "--no-index", "before", "after"];
    const { status } = git(folder.path, args, { stdio: "ignore" });
    if (status !== 1) throw new Error(`git diff ended with status ${status}`);
  };
  const hunks = diffLines(before, after);
  if (text(applyHunks(before, after, hunks)) !== text(after)) throw new Error(`Wrong: ${work}`);
  const time = await medians({ weir: () => diffLines(before, after), git: peer }, 9);
  return [{
    work: `Warm \`diffLines\`, ${work}`,
    weir: ms(time.weir),
    peer: `\`git diff --no-index\` ${ms(time.git)}`,
    ratio: (time.weir / time.git).toFixed(2),
    target: `at most ${target}`,
    met: time.weir / time.git <= target,
  }, sizeRow(work, scriptSize(hunks), minimalSize(linesOf(before), linesOf(after)), percent)];
}

function sizeRow(work, size, minimal, percent) {
  const excess = 100 * (size / minimal - 1);
  return {
    work: `Size of the script, ${work}`,
    weir: `${size} lines`,
    peer: `minimal ${minimal}`,
    ratio: `+${excess.toFixed(2)}%`,
    target: `within ${percent}%`,
    met: excess <= percent,
  };
}

/** Both contenders handle 10,000 hunks, in one file or in ten. Linear growth gives a ratio of 1. */
async function growth() {
  const edit = (count) => {
    const lines = numbered(10 * count);
    // A new line that the file has elsewhere cannot be set aside before the search.
    const edited = lines.map((line, i) => i % 10 === 5 ? lines[(i * 7 + 3) % lines.length] : line);
    const [before, after] = [bytes(lines), bytes(edited)];
    if (diffLines(before, after).length !== count) throw new Error(`Expected ${count} hunks`);
    return () => applyHunks(before, after, diffLines(before, after));
  };
  const small = Array.from({ length: 10 }, () => edit(1000));
  const time = await medians({ one: edit(10_000), ten: () => small.forEach((run) => run()) }, 15);
  return {
    work: "Diff and apply 10,000 hunks in one file",
    weir: ms(time.one),
    peer: `ten files of 1,000 hunks ${ms(time.ten)}`,
    ratio: (time.one / time.ten).toFixed(2),
    target: "at most 1, or 1.25 with noise",
    met: time.one / time.ten <= 1.25,
  };
}

const ms = (time) => `${time.toFixed(1)} ms`;
