import { count, visible } from "../../core/text.ts";

/** What became of the lines that the cell has seen. Each is counted once. */
export interface RtkCounts {
  /** It ran as rtk rewrote it. */
  rewritten: number;
  /** rtk had no rewrite that could be used, or the line was raw, a person's or too long. */
  as_written: number;
  /** One of its backends is not opted in, or cannot be told. */
  passed_over: number;
  /** rtk was missing, hung, crashed or printed something other than a rewrite. */
  failed: number;
}

/** Of the lines left as written, those whose rewrite Weir declined, by reason. */
export interface RtkDeclined {
  /** rtk would have done more than put its name in front of a command. */
  other_command: number;
  /** The command's output goes to a file, a pipe, a variable or a job, or it is given input. */
  redirected: number;
  /** The command is on the list of those that run without rtk. */
  excluded: number;
}

const DECLINED_BECAUSE: Record<keyof RtkDeclined, string> = {
  other_command: "rtk would run another command",
  redirected: "the input or output is redirected",
  excluded: "the command is excluded",
};

/** What a probe finds. With `ready` and `unconfirmed`, rtk is asked about lines. */
export type RtkState = "ready" | "unconfirmed" | "missing" | "denied" | "unusable" | "hanging";

/** What `/rtk-backends` answers. */
export interface RtkStatus {
  /** The `binary` setting. */
  binary: string;
  /** Whether it works. */
  state: RtkState;
  /** Its version, or what is wrong and how to fix it. */
  detail: string;
  /** The backends that are opted in. */
  backends: string[];
  /** Since the start, or the last reset. */
  counts: RtkCounts;
  /** Why some of the lines were left as written. */
  declined?: RtkDeclined;
  /** The cause of the last failure. */
  last_failure?: string;
}

/** The events of rtk-backends. */
export interface RtkBackendsEvents {
  /** A line was rewritten. */
  "rtk:rewritten": { command: string; line: string; backend: string };
}

/**
 * Adds up counts, such as those of several processes.
 *
 * @example
 * ```ts
 * import { addRtkCounts } from "@weir/cells";
 *
 * const counts = { rewritten: 3, as_written: 1, passed_over: 0, failed: 0 };
 * console.log(addRtkCounts([counts, counts]).rewritten); // 6
 * ```
 */
export function addRtkCounts(all: readonly RtkCounts[]): RtkCounts {
  const sum = (key: keyof RtkCounts) => all.reduce((total, counts) => total + counts[key], 0);
  return {
    rewritten: sum("rewritten"),
    as_written: sum("as_written"),
    passed_over: sum("passed_over"),
    failed: sum("failed"),
  };
}

/**
 * Adds up the reasons for declined rewrites, as `addRtkCounts` does the counts.
 *
 * @example
 * ```ts
 * import { addRtkDeclined } from "@weir/cells";
 *
 * const declined = { other_command: 1, redirected: 0, excluded: 2 };
 * console.log(addRtkDeclined([declined, declined]).excluded); // 4
 * ```
 */
export function addRtkDeclined(all: readonly RtkDeclined[]): RtkDeclined {
  const sum = (key: keyof RtkDeclined) => all.reduce((total, counts) => total + counts[key], 0);
  return {
    other_command: sum("other_command"),
    redirected: sum("redirected"),
    excluded: sum("excluded"),
  };
}

/**
 * The text of `/rtk-backends`.
 *
 * @example
 * ```ts
 * import { addRtkCounts, renderRtkStatus } from "@weir/cells";
 *
 * const found = { binary: "rtk", state: "ready", detail: "rtk 0.50.0" } as const;
 * console.log(renderRtkStatus({ ...found, backends: ["local"], counts: addRtkCounts([]) }));
 * ```
 */
export function renderRtkStatus(status: RtkStatus): string {
  const { rewritten, as_written, passed_over, failed } = status.counts;
  const reasons = Object.entries(status.declined ?? {}).filter(([, lines]) => lines > 0)
    .map(([key, lines]) =>
      `            ${lines} because ${DECLINED_BECAUSE[key as keyof RtkDeclined]}`
    );
  return [
    `Binary    ${status.binary}`,
    `State     ${status.state}: ${status.detail}`,
    `Backends  ${status.backends.join(", ") || "none"}`,
    `Seen      ${count(rewritten + as_written + passed_over + failed, "line")}`,
    `          ${rewritten} rewritten`,
    `          ${as_written} left as written`,
    ...reasons,
    `          ${passed_over} passed over for their backend`,
    `          ${failed} failed${status.last_failure ? `, the last: ${status.last_failure}` : ""}`,
  ].map(visible).join("\n");
}
