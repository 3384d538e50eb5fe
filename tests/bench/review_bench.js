// The review screen on a formatter's run: how soon it comes, and how soon it answers a key.
import { sleep } from "../../core/wait.ts";
import { cliProject } from "../support/cli.js";
import { medians } from "./measure.js";

const [FILES, CHANGES_EACH] = [160, 25];
const END_OF_FRAME = "\x1b[?2026l";
/** Answering, paging, the next file and back. */
const KEYS = ["y", "n", " ", "y", "\x1b[C", "j", "y", "b", "a", "k"];

const sourceOf = (file) =>
  Array.from({ length: CHANGES_EACH }, (_, n) =>
    `/** Returns total ${n} of order ${file}. */
export function total${n}(items: Item[], rate = ${n}): number {
  const sum = items.reduce((all, item) => all + item.price * item.amount, 0);
  if (sum < 0) throw new RangeError('total ${n} is negative');
  const tax = Math.round(sum * rate / 100);
  return sum + tax;
}

`).join("");

/** Resolves when a terminal next prints this text. */
function next({ child }, text) {
  return new Promise((resolve) => {
    let seen = "";
    child.stdout.on("data", function listen(more) {
      if (!(seen += more).includes(text)) return;
      child.stdout.off("data", listen);
      resolve();
    });
  });
}

export default async function () {
  const files = Array.from(
    { length: FILES },
    (_, n) => [`src/part${n % 8}/order${n}.ts`, sourceOf(n)],
  );
  await using project = cliProject(Object.fromEntries(files));
  await project.weir(["run", `sed -i "s/'/\\"/g" src/*/*.ts`]);
  const { length } = (await project.json(["diff", "--stat"])).changes;
  if (length !== FILES * CHANGES_EACH) throw new Error(`There are ${length} changes.`);

  const untilPrinted = (args, text) => ({
    prepare: () => ({}),
    run: (round) =>
      next(round.terminal = project.terminal(args, { env: { WEIR_PAGER: "" } }), text),
    finish: ({ terminal }) => (terminal.type("\x03"), terminal.ended),
  });
  const { screen, stat } = await medians({
    screen: untilPrinted(["review"], END_OF_FRAME),
    stat: untilPrinted(["diff", "--stat"], "Nothing has landed yet"),
  }, 15);

  // Every fifth pause is long enough for a look at the stage to begin, so some keys meet one.
  const terminal = project.terminal(["review"]);
  await next(terminal, END_OF_FRAME);
  const times = [];
  for (let n = 0; n < 200; n++) {
    await sleep(n % 5 === 0 ? 300 + n * 37 % 400 : 60);
    const [frame, began] = [next(terminal, END_OF_FRAME), performance.now()];
    terminal.type(KEYS[n % KEYS.length]);
    await frame;
    times.push(performance.now() - began);
  }
  times.sort((a, b) => a - b);
  const [median, slow, slowest] = [times[100], times[197], times[199]];

  return [{
    work: "The review's first screen, with 160 files and 4,000 changes",
    weir: `${screen.toFixed(0)} ms`,
    peer: `${stat.toFixed(0)} ms, \`weir diff --stat\``,
    ratio: (screen / stat).toFixed(2),
    target: "at most 1.5",
    met: screen <= 1.5 * stat,
  }, {
    work: "A key in that review: median, 99th percentile and slowest of 200",
    weir: `${[median, slow, slowest].map((ms) => ms.toFixed(0)).join(", ")} ms`,
    peer: "",
    ratio: "",
    target: "99 in 100 within 30 ms",
    met: slow <= 30,
  }];
}
