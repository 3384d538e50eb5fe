// What a user does with an installed Weir, whichever way it came.
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { assertEquals, assertMatch } from "../support/assert.js";
import { THIRTY, THREE_EDITS } from "../support/cli.js";
import { tempFolder, writeFiles } from "../support/folder.js";
import { connect } from "../support/mcp.js";
import { freshEnvironment, run } from "./programs.js";

/** A project outside the checkout, with a home of its own. It also serves as the options of `run`. */
export function userProject(variables) {
  const folder = tempFolder({ "app/a.txt": THIRTY, "app/link": { link: "a.txt" } });
  const cwd = join(folder.path, "app");
  const env = freshEnvironment({ ...variables, WEIR_HOME: join(folder.path, "home") });
  const edited = () => fs.readFileSync(join(cwd, "a.txt"), "utf8").match(/^line \D+$/gm) ?? [];
  return { ...folder, cwd, env, edited };
}

/** Runs, reviews and applies one hunk with `first`, then applies the rest with `second`. */
export async function assertMainJob(variables, first, second = first) {
  using project = userProject(variables);
  await run([...first, "run", THREE_EDITS], project);
  assertMatch(await run([...first, "diff"], project), /line fifteen/);
  assertEquals(project.edited(), []);
  await run([...second, "apply", "2"], project);
  assertEquals(project.edited(), ["line fifteen"]);
  await run([...second, "run", "cp link b.txt"], project);
  const { changes } = JSON.parse(await run([...second, "diff", "--json"], project));
  assertEquals(changes.map(({ number }) => number), [1, 3, 4]);
  await run([...first, "apply", "all"], project);
  assertEquals(project.edited().length, 3);
  assertMatch(fs.readFileSync(join(project.cwd, "b.txt"), "utf8"), /line two/);
}

/** Starts `weir mcp`, and then the server that `weir setup` would register. */
export async function assertServes(variables, weir) {
  using project = userProject(variables);
  const { command, args } = JSON.parse(await run([...weir, "setup", "claude", "--json"], project));
  for (const argv of [[...weir, "mcp"], [command, ...args]]) {
    await using server = await connect(project, { argv, cwd: project.cwd });
    await server.call("sluice_run", { command: `echo ${argv.length} > new.txt` });
    assertMatch(
      (await server.call("sluice_diff")).text,
      new RegExp(`new\\.txt[^]*\\+${argv.length}`),
    );
    assertEquals(server.faults, []);
  }
}

/** A TypeScript program that does the main job through the library at `specifier`. */
export function libraryProgram(specifier) {
  return `import { createWeir, loadConfig, loadRuntime, type Runtime, sluice } from "${specifier}";

const real = await loadRuntime();
let threaded = 0;
const runtime: Runtime = {
  ...real,
  cores: 2,
  thread() {
    const thread = real.thread();
    return {
      ...thread,
      async copyFiles(jobs) {
        const batch = await thread.copyFiles(jobs);
        threaded += batch.results.filter((result) => "ino" in result).length;
        return batch;
      },
    };
  },
};
const config = await loadConfig({ file: "../settings.jsonc" });
await using weir = await createWeir({ cells: [sluice({ workspace: "." })], config, runtime });
await weir.call("sluice_run", { command: ${JSON.stringify(THREE_EDITS)} });
const review = await weir.call("sluice_diff", {});
if (review.isError) throw new Error(review.text);
const kinds: string[] = review.data.changes.map((change) => change.kind);
await weir.call("sluice_apply", { selection: "2" });
console.log(JSON.stringify({ kinds, threaded: threaded > 0 }));
`;
}

/** Runs that program in a tree so large that a thread copies part of it. Only the WASM finds hunks. */
export async function assertLibraryJob(variables, argv) {
  using project = userProject(variables);
  const files = Array.from({ length: 3200 }, (_, n) => [`src/${n % 40}/${n}.txt`, `${n}\n`]);
  writeFiles(project.cwd, Object.fromEntries(files));
  writeFiles(project.path, { "settings.jsonc": '{ "sluice": {} } // a comment' });
  const report = JSON.parse(await run(argv, project));
  assertEquals(report, { kinds: ["hunk", "hunk", "hunk"], threaded: true });
  assertEquals(project.edited(), ["line fifteen"]);
}
