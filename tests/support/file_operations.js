import fs from "node:fs";
import process from "node:process";
import fc from "fast-check";
import { dirname, join } from "../../core/std/path.ts";
import { SLOW } from "./expect.js";

const name = fc.constantFrom("a", "b", "c d");
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
const text = fc.array(fc.constantFrom("x\n", "y\n", "z\r\n", "\n", "end", "\0"), { maxLength: 8 })
  .map((lines) => lines.join(""));

/** One thing that a command may do to a tree. The few names make the operations collide. */
export const fileOperation = fc.oneof(
  fc.record({ do: fc.constant("write"), path, text }),
  fc.record({ do: fc.constant("append"), path, text }),
  fc.record({ do: fc.constant("folder"), path }),
  fc.record({ do: fc.constant("remove"), path }),
  fc.record({ do: fc.constant("move"), path, to: path }),
  fc.record({ do: fc.constant("link"), path, to: fc.constantFrom("a", "b/a", "nowhere") }),
  fc.record({ do: fc.constant("chmod"), path, mode: fc.constantFrom(0o700, 0o755, 0o775) }),
);

/** Does it, clearing whatever is in the way and following no link. */
export function perform(root, operation) {
  const at = (path) => join(root, path);
  const stat = (path) => {
    const reachable = !path.includes("/") || stat(dirname(path))?.isDirectory();
    return reachable ? fs.lstatSync(at(path), { throwIfNoEntry: false }) : undefined;
  };
  const remove = (path) => {
    if (stat(path)?.isDirectory()) fs.rmSync(at(path), { recursive: true });
    else if (stat(path)) fs.unlinkSync(at(path));
  };
  const makeFolder = (path) => {
    if (path === "." || stat(path)?.isDirectory()) return;
    clear(path);
    fs.mkdirSync(at(path));
  };
  const clear = (path) => (makeFolder(dirname(path)), remove(path));
  const { path, to } = operation;
  ({
    write: () => (clear(path), fs.writeFileSync(at(path), operation.text)),
    append: () => stat(path)?.isFile() && fs.appendFileSync(at(path), operation.text),
    folder: () => makeFolder(path),
    remove: () => remove(path),
    link: () => (clear(path), fs.symlinkSync(to, at(path))),
    chmod: () => stat(path)?.isSymbolicLink() === false && fs.chmodSync(at(path), operation.mode),
    move() {
      if (!stat(path)) return;
      fs.renameSync(at(path), at("moving"));
      clear(to);
      fs.renameSync(at("moving"), at(to));
    },
  })[operation.do]();
}

/** Settings for `fc.assert`: seeded, and WEIR_TEST_RUNS times as long. `npm test` takes the first third. */
export function seeded(numRuns) {
  const times = Number(process.env.WEIR_TEST_RUNS) || (SLOW ? 1 / 3 : 1);
  return { seed: 20261225, numRuns: Math.ceil(numRuns * times) };
}
