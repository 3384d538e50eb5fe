// `deno task picture` reviews a small project in tmux, and writes the screens to docs/ as pictures.
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { cliProject } from "../support/cli.js";
import { writeFiles } from "../support/folder.js";
import { inTmux } from "../support/tmux.js";
import { AFTER, BEFORE } from "./shop.js";
import { toSvg } from "./svg.js";

const SIZE = { columns: 112, rows: 32 };
const THEMES = {
  dark: { ink: "#dde3ea", ground: "#14171c" },
  light: { ink: "#1f2430", ground: "#ffffff" },
};

for (const [name, colors] of Object.entries(THEMES)) {
  await using project = cliProject(BEFORE);
  writeFiles(join(project.root, "after"), AFTER);
  await project.weir(["run", `cp -R ${project.root}/after/. . && rm src/old_prices.ts`]);
  const env = { COLORTERM: "truecolor" };
  await using terminal = await inTmux(project, ["review"], {
    ...SIZE,
    env,
    background: colors.ground,
  });
  await terminal.shows("README.md");
  await terminal.type("ynyyycKeep free shipping at 5000.");
  await terminal.press("Enter", "Right", "Left", "j", "j", "j");
  // Syntax colour comes a frame after the text.
  const capture = await terminal.shows(/mimport\W\[[^]*▌.*\[6\][^]*»[^]*mreturn\W\[/, "-e", "-N");
  fs.writeFileSync(
    new URL(`../../docs/review-${name}.svg`, import.meta.url),
    toSvg(capture, SIZE, colors),
  );
}
