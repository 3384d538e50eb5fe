import { Buffer } from "node:buffer";
import { decode, encode } from "../../../core/text.ts";
import { redirectText } from "../isolation/redirect.ts";
import { traitsOf } from "../isolation/traits.ts";
import type { Stage } from "./stage.ts";
import type { DiskItem } from "./tree.ts";

/** Where Python and Node installers write absolute paths: scripts, shims, and records of editable installs. */
const HOLDS_PATHS =
  /\/(\.?bin|Scripts)\/[^/]+$|\.(pth|egg-link)$|\/(__editable__[^/]*\.py|pyvenv\.cfg)$/;

/**
 * Returns an ignored file's bytes with the workspace's path changed to the stage's, if it needs that.
 * Otherwise a venv in a plain copy would run the real folder's code.
 */
export function relocated(stage: Stage, file: DiskItem): Uint8Array | undefined {
  if (file.type !== "file" || file.size > 1024 * 1024 || !HOLDS_PATHS.test(file.path)) return;
  if (!traitsOf(stage.record.isolation).rewritesPaths) return;
  const bytes = Buffer.from(file.read());
  if (bytes.includes(0)) return undefined;
  const text = decode(bytes);
  const moved = redirectText(stage.runtime.os, text, stage.real.root, stage.tree.root);
  return moved === text ? undefined : encode(moved);
}
