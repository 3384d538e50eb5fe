import * as v from "valibot";
import type { Schema } from "../../core/schema.ts";
import { type BackendName, BACKENDS } from "./backends.ts";

/** The settings of rtk-backends. */
export interface RtkBackendsSettings {
  /** A name on PATH, or a path. The default is `rtk`. */
  binary?: string;
  /** How long rtk has to answer. The default is 2. */
  timeout_seconds?: number;
  /** Whether `sh("…")` calls in the snippets of a tool named `eval` are rewritten. The default is true. */
  rewrite_eval?: boolean;
  /** More tools whose `command` argument is a shell line. */
  extra_tools?: readonly string[];
  /** Where lines may be rewritten. The default is `["local"]`. */
  backends?: readonly (BackendName | "all")[] | "all";
  /** More commands to run without rtk, such as `cargo test` or `grep -o`. */
  exclude_commands?: readonly string[];
  /** Commands to take off Weir's own list of those that run without rtk, such as `git log`. */
  include_commands?: readonly string[];
}

export type Settings = Required<RtkBackendsSettings>;

const commands = v.optional(
  v.array(v.pipe(v.string(), v.regex(/^\s*[^-\s]/, 'expected a command, such as "git log"'))),
  [],
);

export const schema: Schema<Settings> = v.strictObject({
  binary: v.optional(v.pipe(v.string(), v.nonEmpty("expected a name or a path")), "rtk"),
  timeout_seconds: v.optional(v.pipe(v.number(), v.gtValue(0)), 2),
  rewrite_eval: v.optional(v.boolean(), true),
  extra_tools: v.optional(v.array(v.string()), []),
  backends: v.optional(
    v.pipe(
      v.unknown(),
      v.transform((value) => value === "all" ? [value] : value),
      v.array(v.picklist([...BACKENDS, "all"])),
    ),
    ["local"],
  ),
  exclude_commands: commands,
  include_commands: commands,
});
