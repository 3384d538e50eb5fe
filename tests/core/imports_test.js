import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { dirname, join } from "../../core/std/path.ts";
import { assert, assertEquals } from "../support/assert.js";
import { test } from "../support/testing.js";

const root = fileURLToPath(new URL("../../", import.meta.url));
const slashed = (path) => path.replaceAll("\\", "/");

/** Every source file, without its comments. */
const sources = ["core", "cells", "hosts"]
  .filter((top) => fs.existsSync(join(root, top)))
  .flatMap((top) =>
    fs.readdirSync(join(root, top), { recursive: true }).map((path) => `${top}/${slashed(path)}`)
  )
  .filter((path) => /(?<!\.d)\.[jt]s$/.test(path) && !path.includes("/assembly/"))
  .map((path) => ({
    path,
    code: fs.readFileSync(join(root, path), "utf8").replace(/^\s*(\/\*[^]*?\*\/|\/\/.*)/gm, ""),
  }));

const imports = sources.flatMap(({ path, code }) =>
  Array.from(code.matchAll(/\b(?:from |import[ (])"([^"\s]+)"/g), ([, name]) => ({
    from: path,
    to: name.startsWith(".") ? slashed(join(dirname(path), name)) : name,
    local: name.startsWith("."),
  }))
);

function mayImport(from, to) {
  const [layer, part] = from.split("/");
  if (to.startsWith("core/")) return true;
  if (layer === "cells") return to.startsWith(`cells/${part}/`);
  return layer === "hosts" && !to.startsWith("tests/");
}

test("imports run one way, and no cell imports another", () => {
  assert(imports.some(({ from, to }) => from.startsWith("cells/") && to.startsWith("core/")));
  assertEquals(imports.filter(({ from, to, local }) => local && !mayImport(from, to)), []);
  assertEquals(imports.filter(({ to }) => to.startsWith("@weir/")), []);
});

test("in the library, only the runtime touches files and processes", () => {
  const outside = (path) => /^(cells|core)\/(?!runtime\/)/.test(path);
  const system = /^node:(fs|child_process|process|os|net|worker_threads)\b/;
  assertEquals(imports.filter(({ from, to }) => outside(from) && system.test(to)), []);
  const globals = /(?<![\w./"])(Deno\.[a-zA-Z]|process\.(env|cwd|kill|exit|pid|platform)\b)/;
  const direct = sources.filter(({ path, code }) => outside(path) && globals.test(code));
  assertEquals(direct.map(({ path }) => path), []);
});

/** An import or re-export at the top of a file. `import type` loads nothing, so it is left out. */
const VALUE_IMPORT = /^(?:import|export) (?!type )(?:[\w\s,*]*(?:\{[^}]*\})? from )?"(\.[^"]+)";/gm;

/** Returns one circle for each import that closes one, as the files along it. */
function circlesIn(files) {
  const graph = new Map(files.map(({ path, code }) => [
    path,
    Array.from(code.matchAll(VALUE_IMPORT), ([, name]) => slashed(join(dirname(path), name))),
  ]));
  const visited = new Set();
  function visit(path, trail) {
    if (trail.includes(path)) return [[...trail.slice(trail.indexOf(path)), path].join(" > ")];
    if (visited.has(path)) return [];
    visited.add(path);
    return (graph.get(path) ?? []).flatMap((next) => visit(next, [...trail, path]));
  }
  return files.flatMap(({ path }) => visit(path, []));
}

test("no file is in a circle of value imports", () => {
  const sample = [
    { path: "x/a.ts", code: 'import {\n  b,\n} from "./b.ts";' },
    { path: "x/b.ts", code: 'import type { A } from "./a.ts";\nexport * from "../c.ts";' },
    { path: "c.ts", code: 'import "./x/a.ts";' },
  ];
  assertEquals(circlesIn(sample), ["x/a.ts > x/b.ts > c.ts > x/a.ts"]);
  assertEquals(circlesIn(sources), []);
});
