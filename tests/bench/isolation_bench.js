// What an isolation adds to one command, against the same command in a plain copy.
import { MISSING, staged } from "../cells/sluice/isolation/staged.js";
import { podman } from "../support/containers.js";
import { medians } from "./measure.js";

const ms = (time) => `${time.toFixed(1)} ms`;

export default async () => {
  const rows = [await watched()];
  if (!MISSING.bubblewrap) rows.push(await bubblewrap());
  if (!MISSING.wslc) rows.push(await container());
  return rows;
};

/** A copy compares the real folder around a line that may run a script, and not around `true`. */
async function watched() {
  const paths = Array.from({ length: 3000 }, (_, index) => `src/${index % 150}/${index}.js`);
  await using copy = await staged("copy", {
    files: Object.fromEntries(paths.map((path) => [path, ""])),
  });
  const contenders = { plain: () => copy.output("true"), watched: () => copy.output("eval true") };
  await medians(contenders, 3);
  const time = await medians(contenders, 21);
  const added = time.watched - time.plain;
  return {
    work: "Run a script in a copy, and compare 3,000 real files",
    weir: ms(time.watched),
    peer: `without comparing ${ms(time.plain)}`,
    ratio: `+${ms(added)}`,
    target: "at most +60 ms",
    met: added <= 60,
  };
}

async function bubblewrap() {
  await using copy = await staged("copy");
  await using sandboxed = await staged("bubblewrap");
  const contenders = { copy: () => copy.output("true"), sandboxed: () => sandboxed.output("true") };
  await medians(contenders, 3);
  const time = await medians(contenders, 61);
  const added = time.sandboxed - time.copy;
  return {
    work: "Run `true` in a stage under bubblewrap",
    weir: ms(time.sandboxed),
    peer: `in a copy ${ms(time.copy)}`,
    ratio: `+${ms(added)}`,
    target: "at most +20 ms",
    met: added <= 20,
  };
}

async function container() {
  await using weir = await staged("wslc");
  await weir.output("true");
  const [{ name }] = (await weir.command("/wslc mine")).data.containers;
  const time = await medians({
    weir: () => weir.output("true"),
    bare: () => podman().cli("exec", name, "sh", "-c", "true"),
  }, 15);
  return {
    work: "Run `true` in a stage in a container",
    weir: ms(time.weir),
    peer: `podman exec ${ms(time.bare)}`,
    ratio: (time.weir / time.bare).toFixed(2),
    target: "at most 1.25",
    met: time.weir / time.bare <= 1.25,
  };
}
