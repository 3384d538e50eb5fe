// The first run under bubblewrap, where large ignored folders are overlaid and not copied.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { MISSING } from "../cells/sluice/isolation/staged.js";
import { weirCommand } from "../support/cli.js";
import { largeProject, marginRow, ONE_EDIT, ratioRow, sh } from "./large_project.js";
import { medians } from "./measure.js";
import { buildForDeno, buildForNpm } from "./builds.js";

export default async () => {
  if (MISSING.bubblewrap) return [];
  using project = await largeProject({ isolation: "bubblewrap" });
  using larger = await largeProject({ isolation: "bubblewrap" });
  using plain = await largeProject({ copies: 0 });
  const nine = 'cp -al node_modules one; for n in $(seq 9); do cp -al one "node_modules/$n"; done';
  sh(larger.workspace, `${nine}; rm -r one`);

  let round = 0;
  const flush = () => sh(project.root, "sync");
  const firstRun = ({ home, weir }, line = "true", command) => ({
    prepare: () => (fs.existsSync(home) && fs.renameSync(home, `${home}${round++}`), flush()),
    run: () => weir(["run", line], command),
  });
  const onNode = ["node", buildForNpm().bundle];
  const fromSource = weirCommand().with(-1, buildForDeno().modules);
  const first = await medians({
    one: firstRun(project),
    edits: firstRun(project, ONE_EDIT),
    node: firstRun(project, ONE_EDIT, onNode),
    source: firstRun(project, ONE_EDIT, fromSource),
    ten: firstRun(larger),
    cp: {
      prepare: flush,
      run: () =>
        execFileSync("cp", ["-a", project.workspace, join(project.root, `copy${round++}`)]),
    },
  }, 9);

  // With an edit pending, neither stage is synced before the command.
  for (const { weir } of [project, plain]) weir(["run", ONE_EDIT]);
  const later = await medians({
    sandboxed: () => project.weir(["run", "true"]),
    copy: () => plain.weir(["run", "true"]),
  }, 21);

  const work =
    `First \`weir run true\` under bubblewrap, ${project.files} files, most of them ignored`;
  return [
    ratioRow(work, first.one, first.cp, "`cp -a`", 0.25),
    ratioRow("The same, with ten times the ignored files", first.ten, first.one, "as above", 1.2),
    ratioRow("A first run there that edits a file", first.edits, first.cp, "`cp -a`", 0.25),
    ratioRow("The same, on Node", first.node, first.cp, "`cp -a`", 0.25),
    ratioRow("The same, on Deno from source", first.source, first.cp, "`cp -a`", 0.25),
    marginRow(
      "A later `weir run` there, which starts the keeper too",
      later.sandboxed,
      later.copy,
      "in a copy",
      20,
    ),
  ];
};
