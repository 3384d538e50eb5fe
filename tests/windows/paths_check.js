// Every spelling of the project's path leads to the stage or is held. None reaches the real folder.
import { quote } from "../../core/shell/quote.ts";
import { join } from "../../core/std/path.ts";
import { toShellPath } from "../../core/platform.ts";
import { assert, assertEquals } from "../support/assert.js";
import { assertIncludes } from "../support/expect.js";
import { project } from "../support/project.js";
import { clean, test } from "./windows.js";

test("every ordinary spelling of the project's path reads and writes the stage", async () => {
  await using p = await project({ "a.txt": "real\n" });
  const file = join(p.workspace, "a.txt");
  const slashed = file.replaceAll("\\", "/");
  const spellings = [
    `"${file}"`,
    `'${file}'`,
    `'${file.toUpperCase()}'`,
    file.replaceAll("\\", "\\\\"),
    slashed,
    slashed.toLowerCase(),
    toShellPath("windows", file),
  ];
  const steps = spellings.map((path, index) => `echo ${index} >> ${path}; read first < ${path}`);
  await p.sh(`set -e; ${steps.join("; ")}`);
  const { text } = await p.ok("sluice_read", { path: file.toLowerCase() });
  assertEquals(text.match(/\d$/gm), spellings.map((_, index) => String(index)));
  assertEquals(p.read("a.txt"), "real\n");
});

test("a path inside code or in a line for cmd leads to the stage, and comes back in the output", async () => {
  await using p = await project();
  const [slashed, doubled] = [p.workspace.replaceAll("\\", "/"), JSON.stringify(p.workspace)];
  const script = `fs.writeFileSync("${slashed}/a", ""); fs.writeFileSync(${doubled} + "/b", "");
    JSON.stringify(process.cwd()) + process.cwd()`;
  assertEquals(clean(await p.sh(`node -p ${quote(script)}`)), `${doubled}${p.workspace}\n`);
  await p.sh(`cmd.exe //c ${quote(`mkdir ${p.workspace}\\c`)}`);
  assertEquals([(await p.changes()).map((line) => line.at(-1)), p.snapshot()], [
    ["a", "b", "c"],
    {},
  ]);
});

test("a spelling that still leads to the real folder is held, even when allowed", async () => {
  await using p = await project({ "a.txt": "real\n" });
  const file = join(p.workspace, "a.txt");
  const climbing = `..\\`.repeat(30) + file.slice(3);
  for (
    const path of [file.slice(2), file.slice(2).toUpperCase(), climbing, `${p.root}\\.\\app\\a.txt`]
  ) {
    await p.call("sluice_run", { command: `echo x > ${quote(path)}`, allow: true }, {
      operator: true,
    });
    assertEquals(p.read("a.txt"), "real\n", path);
  }
  const { data } = await p.call("sluice_run", { command: `echo x > ${quote(file.slice(2))}` });
  assertEquals(data.error.kind, "held");
});

test("a path with backslashes that leaves the project is held, and one inside it is not", async () => {
  await using p = await project();
  const held = async (path) =>
    (await p.cell.check(`rm -rf ${quote(path)}`)).data.findings.length > 0;
  for (const path of ["..\\other", "\\\\server\\share\\x", "D:x", "sub\\..\\..\\x"]) {
    assert(await held(path), path);
  }
  assert(!await held("sub\\x"));
});

test("a script that writes the real folder is named in the result", async () => {
  await using p = await project({ "src/a.txt": "real\n" });
  const content = `require("fs").writeFileSync(${
    JSON.stringify(join(p.workspace, "src/a.txt"))
  }, "")`;
  await p.ok("sluice_write", { path: "script.js", content });
  assertIncludes(
    (await p.ok("sluice_run", { command: "node script.js" })).text,
    "Changed: src/a.txt",
  );
});

test("bash and Windows programs share the stage's temporary folder, and /tmp stays the user's", async () => {
  await using p = await project();
  const script = "fs.readdirSync(os.tmpdir()).join()";
  const line = `echo > "$TMPDIR/a"; echo > "$TEMP/b"; [ ! -e /tmp/b ] && exec node -p ${
    quote(script)
  }`;
  assertEquals(clean(await p.sh(line)), "a,b\n");
});
