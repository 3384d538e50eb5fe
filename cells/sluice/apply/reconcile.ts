/** Decides what the stage should hold at one path, when the real folder has moved away from the base. */
import { merge } from "../../../core/diff/mod.ts";
import { hunksBetween } from "../review/file_change.ts";
import { type Item, itemOf, same, sameContent } from "../stage/item.ts";
import { describeOverlaps } from "./overlap.ts";

export type Keep = "stage" | "real";

interface Versions {
  base?: Item;
  stage?: Item;
  real?: Item;
}

type Reconciled = { item?: Item; how: "updated" | "merged" | "kept" } | {
  reason: string;
  shown?: string;
};

/** With `keep` there is no conflict: that side wins where the edits overlap, and the other's edits elsewhere stay. */
export function reconcile({ base, stage, real }: Versions, keep?: Keep): Reconciled {
  if (same(stage, real)) return { item: stage, how: "kept" };
  if (same(stage, base)) return { item: real, how: "updated" };
  // Two folders, or a folder that the stage has removed, are no conflict even if the real one has a
  // new mode.
  if (real?.type === "folder" && (stage?.type === "folder" || base?.type === "folder")) {
    return { item: stage, how: "kept" };
  }
  const conflict = (reason: string): Reconciled => {
    if (!keep) return { reason };
    return keep === "stage" ? { item: stage, how: "kept" } : { item: real, how: "updated" };
  };

  if (!stage) return conflict("the stage deleted it, and the real folder changed it");
  if (!real) return conflict("the real folder deleted it, and the stage changed it");
  if (!base) return conflict("both sides created it, or changed it while it was ignored");
  if (stage.type !== base.type || real.type !== base.type) {
    return conflict(
      `it is a ${stage.type} in the stage and a ${real.type} in the real folder, and both changed it`,
    );
  }

  const modeIsOpen = stage.mode !== base.mode && real.mode !== base.mode &&
    stage.mode !== real.mode;
  if (modeIsOpen && !keep) return { reason: "both sides changed its mode" };
  const mode = stage.mode === base.mode || modeIsOpen && keep === "real" ? real.mode : stage.mode;
  const merged = (bytes: Uint8Array): Reconciled => ({
    item: itemOf(base.type, mode, bytes),
    how: "merged",
  });
  if (sameContent(real, base) || sameContent(real, stage)) return merged(stage.read());
  if (sameContent(stage, base)) return merged(real.read());
  if (!hunksBetween(base, stage) || !hunksBetween(base, real)) {
    return conflict("both sides changed it, and it is not text");
  }

  const result = merge(base.read(), stage.read(), real.read(), {
    favor: keep && (keep === "stage" ? "ours" : "theirs"),
  });
  if ("merged" in result) return merged(result.merged);
  return describeOverlaps(result.conflicts, { base, stage, real });
}
