import { assertEquals } from "./assert.js";
import { failure } from "./expect.js";
import { git, numbered, project } from "./project.js";

/** A shell line that commits everything in the stage, as an agent would. */
export const commit = (message) =>
  `git add -A && git commit -q --author 'Agent <agent@example.com>' -m '${message}'`;

/** A shell line that rewrites one of the lines of `numbered`. */
export const edit = (path, line, text) => `sed -i '${line}s/.*/${text}/' ${path}`;

/** `project`, in a repository, with `a` and `b` of 30 lines each and ways to act as the person. */
export async function repository(files = {}, options = {}) {
  const p = await project({ a: numbered(30), b: numbered(30), ...files }, {
    git: true,
    ...options,
  });
  const real = (...args) => git(p.workspace, ...args);
  return {
    ...p,
    real,
    /** Commits just these files in the real folder. */
    realCommit(message, files) {
      p.write(files);
      real("add", "--", ...Object.keys(files));
      real("commit", "-qm", message, "--", ...Object.keys(files));
    },
    subjects: (ref = "HEAD") => real("log", "--topo-order", "--format=%s", ref).trim().split("\n"),
    /** All that a refusal must leave alone, and an undo must bring back. */
    state: () => ({
      files: p.snapshot(),
      refs: real("for-each-ref"),
      head: real("status", "--porcelain=v2", "--branch"),
      index: real("ls-files", "--stage", "-v"),
    }),
    assertSound: () => assertEquals(real("fsck", "--strict", "--no-dangling"), ""),
  };
}

/** Returns the error of a landing that must be refused, and must leave the real folder as it is. */
export async function refusal(p, options) {
  const before = p.state();
  const error = await failure(() => p.cell.land(options));
  assertEquals(error.kind, "refused", error.stack);
  assertEquals(p.state(), before);
  return error;
}
