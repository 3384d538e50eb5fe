/**
 * Each verb, once. The tools, the slash command and the library's methods only present these. They
 * load when first used, so that a review does not wait for the code that runs or applies.
 */
export const load = {
  commits: () => import("../commits/list.ts"),
  land: () => import("../commits/land.ts"),
  diff: () => import("./diff.ts"),
  discard: () => import("./discard.ts"),
  files: () => import("./files.ts"),
  otherStages: () => import("./other_stages.ts"),
  restore: () => import("./restore.ts"),
  run: () => import("./run.ts"),
  apply: () => import("./apply.ts"),
  status: () => import("./status.ts"),
  steps: () => import("./steps.ts"),
  sync: () => import("./sync.ts"),
  undo: () => import("./undo.ts"),
};
