// What Windows does to a stage, shown on any system. Wine makes no links, so they are tested here.
import fs from "node:fs";
import { isAbsolute, join } from "../../../core/std/path.ts";
import { loadRuntime } from "../../../mod.ts";
import { assertEquals } from "../../support/assert.js";
import { assertIncludes, failure } from "../../support/expect.js";
import { writeFiles } from "../../support/folder.js";
import { project } from "../../support/project.js";
import { test } from "../../support/testing.js";
import { forWindows } from "../../../core/runtime/windows.ts";

const real = await loadRuntime();

/** Only a junction needs no privilege: an absolute link to a folder. */
const unprivileged = forWindows({
  ...real,
  os: "windows",
  makeLinks(links) {
    for (const link of links) {
      if (link.toFolder && isAbsolute(link.target)) real.makeLinks([link]);
      else throw Object.assign(new Error("a privilege is not held"), { code: "EPERM" });
    }
  },
});

/** A workspace as npm and pnpm install it on Windows. `more` are further files. */
const workspaces = (more = {}) =>
  project({ "packages/lib/index.js": "real\n", "node_modules/.pnpm/z/index.js": "real\n" }, {
    weir: { runtime: unprivileged },
    prepare({ workspace }) {
      writeFiles(workspace, {
        "node_modules/lib": { link: join(workspace, "packages/lib") },
        "node_modules/.a": { link: join(workspace, "node_modules/.pnpm/z") },
        "current": { link: join(workspace, "packages/lib") },
        "dangling": { link: join(workspace, "gone") },
        ...more,
      });
    },
  });

test("a project with junctions stages without privilege, and they lead to the staged folders", async () => {
  await using p = await workspaces();
  await p.ok("sluice_write", { path: "packages/lib/index.js", content: "staged\n" });
  const tree = await p.tree();
  assertEquals(
    ["node_modules/lib", "node_modules/.a", "current"].map((path) =>
      fs.realpathSync(join(tree, path))
    ),
    ["packages/lib", "node_modules/.pnpm/z", "packages/lib"].map((path) => join(tree, path)),
  );
  assertEquals(await p.changes(), ["1 hunk packages/lib/index.js"]);
});

test("a junction comes in by a sync, and one made in the stage lands leading to the real folder", async () => {
  await using p = await workspaces();
  await p.ok("sluice_write", { path: "a", content: "" });
  const tree = await p.tree();
  p.write({ theirs: { link: join(p.workspace, "packages") } });
  writeFiles(tree, { ours: { link: join(tree, "packages") } });
  await p.ok("sluice_sync");
  assertEquals(fs.readlinkSync(join(tree, "theirs")), join(tree, "packages"));
  assertEquals((await p.changes()).length, 2);
  await p.ok("sluice_apply", { selection: "all" });
  assertEquals(fs.readlinkSync(join(p.workspace, "ours")), join(p.workspace, "packages"));
});

test("a link that needs privilege is left out and named, and is not taken for deleted", async () => {
  await using p = await workspaces({ "index.js": { link: "packages/lib/index.js" } });
  const { text } = await p.ok("sluice_write", { path: "a", content: "" });
  assertIncludes(text, "index.js");
  assertIncludes(text, "Developer Mode");
  assertEquals(await p.changes(), ["1 create a"]);
  await p.ok("sluice_sync");
  assertEquals(await p.changes(), ["1 create a"]);
});

test("a new name that Windows reserves is warned of on any system, and an old one is not", async () => {
  await using p = await project({ "aux.c": "1\n", a: "moved\n" });
  await p.sh("echo 2 > aux.c; true 2>nul; mkdir 'd '; echo > 'd /x'; mv a Con.txt; echo > console");
  const { changes } = (await p.ok("sluice_diff")).data;
  const warned = changes.filter(({ warning }) => warning?.includes("Windows"));
  assertEquals(warned.map(({ path }) => path), ["Con.txt", "d /x", "nul"]);
});

/** Refuses `method` for the paths that match, `refusals.left` times, as Windows does while they are open. */
function refusing(method, pattern, refusals) {
  const refuse = (path, ...rest) => {
    if (pattern.test(path) && refusals.left-- > 0) {
      throw Object.assign(new Error("in use"), { code: "EBUSY" });
    }
    return real[method](path, ...rest);
  };
  return { weir: { runtime: { ...real, os: "windows", [method]: refuse } } };
}

test("a discard waits for a program that has the stage open, and says so if that is too long", async () => {
  const refusals = { left: Infinity };
  await using p = await project({ a: "1\n" }, refusing("rename", /\/[0-9a-f]{6}$/, refusals));
  await p.ok("sluice_read", { path: "a" });
  const tree = await p.tree();
  assertIncludes((await failure(() => p.cell.discard())).message, "a program has something open");
  refusals.left = 2;
  await p.cell.discard();
  assertEquals([fs.existsSync(tree), refusals.left], [false, -1]);
});

test("an apply waits for a program that has a deleted file open, or the journal", async () => {
  for (const [method, pattern] of [["remove", /\/app\/a$/], ["rename", /\/journal$/]]) {
    const refusals = { left: 2 };
    await using p = await project({ a: "1\n" }, refusing(method, pattern, refusals));
    await p.ok("sluice_read", { path: "a" });
    fs.rmSync(join(await p.tree(), "a"));
    await p.ok("sluice_apply", { selection: "all" });
    assertEquals([p.exists("a"), refusals.left < 0], [false, true]);
    await p.ok("sluice_undo");
  }
});

test("an undo has closed its record by the time that it removes it", async () => {
  const open = new Set();
  const held = [];
  const runtime = {
    ...real,
    open(path, ...rest) {
      const [file, entry] = [real.open(path, ...rest), { path }];
      open.add(entry);
      return { ...file, close: () => (open.delete(entry), file.close()) };
    },
    remove(path, options) {
      held.push(...[...open].filter((entry) => entry.path.startsWith(`${path}/`)));
      real.remove(path, options);
    },
  };
  await using p = await project({ a: "1\n" }, { weir: { runtime } });
  await p.sh("echo 2 > a");
  await p.ok("sluice_apply", { selection: "all" });
  await p.ok("sluice_undo");
  assertEquals([held, p.read("a")], [[], "1\n"]);
});
