// @ts-check
// The last step of the npm build. tsc has compiled the library into dist/, and this adds the command.
import fs from "node:fs";
import { build } from "esbuild";

/** @type {import("esbuild").BuildOptions} */
const FOR_NODE = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
};

// Each `import()` starts a chunk of its own, so a verb still loads only the code that it uses.
fs.rmSync("dist/bin", { recursive: true, force: true });
const { metafile } = await build({
  ...FOR_NODE,
  entryPoints: { weir: "hosts/cli/main.ts" },
  outdir: "dist/bin",
  splitting: true,
  // Names are kept, so that a stack trace can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 500,
  metafile: true,
});

// jsonc-parser's `main` loads its parts in a way that bundlers cannot follow. With its ES module
// inlined, a program that bundles Weir needs no special flag.
await build({ ...FOR_NODE, entryPoints: ["core/std/jsonc.ts"], outdir: "dist/core/std" });

const packages = Object.keys(metafile.inputs)
  .flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
fs.writeFileSync("dist/LICENSES.txt", [...new Set(packages)].sort().map(licenseOf).join("\n\n"));

/** @param {string} folder The folder of a package that is in the bundle. */
function licenseOf(folder) {
  const { name, version } = JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8"));
  const file = fs.readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`Cannot bundle ${name}: it has no license file.`);
  return `== ${name} ${version}\n\n${fs.readFileSync(`${folder}/${file}`, "utf8")}`;
}
