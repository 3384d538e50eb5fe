import * as v from "valibot";
import type { Schema } from "../../core/schema.ts";
import { traitsOf } from "./isolation/traits.ts";

/** How a stage's commands are kept from the real folder. */
export type IsolationName = "copy" | "bubblewrap" | "wslc";

/** The settings of the sluice cell. */
export interface SluiceSettings {
  /** The project folder. */
  workspace: string;
  /** Which of the workspace's stages to use. The default is `default`. */
  stage?: string;
  /** Whether git works in the stage, on a repository of its own. The default is true. */
  copy_git?: boolean;
  /** A larger reviewable file is left out of the stage, and named. The default is 25. */
  max_file_mb?: number;
  /** The most that is copied. The default is 1024. */
  max_workspace_mb?: number;
  /** Outside paths that may be written without a hold. */
  allow_paths?: readonly string[];
  /** Command prefixes that are never held, matched per parsed command. */
  allow_commands?: readonly string[];
  /** Ignore-style patterns that are never copied, shown as deleted or overwritten. */
  exclude?: readonly string[];
  /**
   * What commands do not get: paths, variables as `$NAME` with wildcards, and the word `secrets` for
   * the usual credential stores and token variables. It needs bubblewrap.
   */
  hide?: readonly string[];
  /** The default is 600. */
  timeout_seconds?: number;
  /** The default is bash, else sh. */
  shell?: string;
  /** `auto`, the default, is bubblewrap where it works, else copy. A stage keeps the one that it was created with. */
  isolation?: "auto" | IsolationName;
  /** False cuts the network, which needs bubblewrap or wslc. */
  network?: boolean;
  /** With `operator`, a tool call that opens the gate, applies, undoes or discards waits for a person. */
  approval?: "model" | "operator";
  /** How long such a call waits before no answer becomes a no. The default is 300. */
  approval_seconds?: number;
}

/** The settings with their defaults filled in. */
export type Settings =
  & Required<Omit<SluiceSettings, "shell" | "hide">>
  & Pick<SluiceSettings, "shell" | "hide">;

const text = v.pipe(v.string(), v.nonEmpty("it must not be empty"));
const texts = v.optional(v.array(text), []);
const positive = v.pipe(v.number(), v.gtValue(0));
const stageName = v.pipe(
  v.string(),
  v.regex(/^\w[\w.-]{0,39}$/, "use up to 40 letters, digits, dots, dashes and underscores"),
);
const rootedPath = v.pipe(
  text,
  v.regex(/^(~$|~?[\\/]|[a-z]:[\\/])/i, "use an absolute path, or one that starts with ~/"),
);
const hidden = v.pipe(
  text,
  v.regex(
    /^(secrets$|\$[^=\0]+$|~$|~?[\\/]|[a-zA-Z]:[\\/])/,
    'use an absolute path, one that starts with ~/, a variable as $NAME, or the word "secrets"',
  ),
);

export const schema: Schema<Settings> = v.pipe(
  v.strictObject({
    workspace: text,
    stage: v.optional(stageName, "default"),
    copy_git: v.optional(v.boolean(), true),
    max_file_mb: v.optional(v.pipe(positive, v.maxValue(1024)), 25),
    max_workspace_mb: v.optional(positive, 1024),
    allow_paths: v.optional(v.array(rootedPath), []),
    allow_commands: texts,
    exclude: texts,
    hide: v.optional(v.array(hidden)),
    timeout_seconds: v.optional(positive, 600),
    shell: v.optional(text),
    isolation: v.optional(v.picklist(["auto", "copy", "bubblewrap", "wslc"]), "auto"),
    network: v.optional(v.boolean(), true),
    approval: v.optional(v.picklist(["model", "operator"]), "model"),
    approval_seconds: v.optional(positive, 300),
  }),
  v.forward(
    v.check(
      ({ network, isolation }) =>
        network || isolation === "auto" || traitsOf(isolation).cutsNetwork,
      'a copy cannot cut the network, so set "isolation" to bubblewrap or wslc',
    ),
    ["network"],
  ),
  v.forward(
    v.check(
      ({ hide = [], isolation }) =>
        hide.length === 0 || isolation === "auto" || traitsOf(isolation).hides,
      'this isolation cannot hide anything, so set "isolation" to bubblewrap',
    ),
    ["hide"],
  ),
);

/** The size of the largest file that a stage copies and that a step records. */
export function maxFileBytes({ max_file_mb }: Settings): number {
  return max_file_mb * 1024 * 1024;
}
