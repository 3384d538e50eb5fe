// Workspaces as npm and pnpm really install them.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { join } from "../../../../core/std/path.ts";
import { assertEquals } from "../../../support/assert.js";
import { testNeeding } from "../../../support/containers.js";
import { snapshot } from "../../../support/folder.js";
import { SLOW } from "../../../support/expect.js";
import { gnuMissing } from "../../../support/system.js";
import { MISSING, staged, SYSTEM } from "./staged.js";

const manifest = (name, more) => JSON.stringify({ name, version: "1.0.0", ...more });

/** `tool` is a command that prints what it imports from `lib`. */
const files = (range) => ({
  "package.json": manifest("top", { workspaces: ["packages/*"], dependencies: { tool: range } }),
  "pnpm-workspace.yaml": "packages: [packages/*]\n",
  "packages/lib/package.json": manifest("lib"),
  "packages/lib/index.js": "module.exports = 'real';",
  "packages/tool/package.json": manifest("tool", { bin: "cli.js", dependencies: { lib: range } }),
  "packages/tool/cli.js": {
    mode: 0o755,
    content: "#!/usr/bin/env node\nconsole.log(require('lib'));",
  },
});

for (const [manager, range] of [["npm", "*"], ["pnpm", "workspace:*"]]) {
  const absent = spawnSync(manager, ["--version"]).status !== 0 && `${manager} is missing`;
  for (const [isolation, missing] of Object.entries(MISSING)) {
    const lent = isolation !== "wslc" || fs.existsSync("/usr/bin/node");
    testNeeding(SLOW || missing || absent || gnuMissing || !lent && "/usr/bin/node is missing")(
      `${isolation}: a command in a workspace of ${manager}'s runs the staged packages`,
      async () => {
        await using weir = await staged(isolation, {
          files: files(range),
          container: { volumes: SYSTEM },
        });
        const env = {
          ...process.env,
          npm_config_store_dir: join(weir.root, "store"),
          npm_config_audit: "false",
        };
        execFileSync(manager, ["install", "--offline"], {
          cwd: weir.workspace,
          env,
          stdio: "pipe",
        });
        const before = snapshot(weir.workspace);
        await weir.output("sed -i s/real/staged/ packages/lib/index.js");
        assertEquals(await weir.output("node_modules/.bin/tool"), "staged\n");
        await weir.output("echo >> node_modules/tool/cli.js");
        assertEquals(snapshot(weir.workspace), before);
        const { changes } = (await weir.cell.diff()).data;
        assertEquals(changes.map(({ path }) => path), [
          "packages/lib/index.js",
          "packages/tool/cli.js",
        ]);
      },
    );
  }
}
