import type { CellContext } from "../../../core/cell.ts";
import type { ExecRequest, ExecResult, Mount } from "../../../core/process/exec.ts";
import type { Finding, Where } from "../gate/finding.ts";
import type { Settings } from "../settings.ts";

/** A stage, as an isolation needs to know it. Unless it says otherwise, a path is absolute, has no links in it, and exists. */
export interface Site {
  context: CellContext;
  settings: Settings;
  /** The real project folder. */
  workspace: string;
  /** Other paths by which it was named, which may have links in them. */
  aliases: readonly string[];
  /** Its staged copy. */
  tree: string;
  /** The stage's own temporary folder. */
  tmp: string;
  /** The stage's own caches. */
  cache: string;
  /** Long output and long lines, which commands must be able to read at this same path. */
  scratch: string;
  /** Real folders outside the workspace that hold its git repositories, and so must not be written. */
  repositories: readonly string[];
  /** `allow_paths`, resolved. These may not exist. */
  allowPaths: readonly string[];
}

/** The part of a request that an isolation decides. */
export type Placement = Pick<
  ExecRequest,
  "line" | "backend" | "cwd" | "env" | "mounts" | "network" | "launcher" | "holdsOutput" | "filter"
>;

/** One way to keep a stage's commands from the real folder. `cwd` is below the workspace, with slashes: "" is its top. */
export interface Isolation {
  /** What status says of it, after its name. */
  summary: string;
  /** Why it cannot be used here and what would mend that, or undefined when it can. */
  problem(context: CellContext, settings: Settings): Promise<string | undefined>;
  /** How a command runs in the stage. */
  place(site: Site, command: string, cwd: string): Placement;
  /** How an agent's host runs in the stage, where that differs from a command. */
  placeHost?(site: Site, command: string, cwd: string, mounts: readonly Mount[]): Placement;
  /** Called before a command runs. The function that it returns is called after, and returns notes. */
  observe?(site: Site, command: string): Promise<() => Promise<string[]>>;
  /** What the gate must know to judge that request's `line`. */
  where(site: Site, cwd: string): Pick<Where, "workspace" | "cwd"> & Partial<Where>;
  /** Opens what these allowed findings need, and nothing else. */
  open?(site: Site, request: ExecRequest, cwd: string, findings: readonly Finding[]): ExecRequest;
  /** Notes for a result, such as why a write was refused and how to allow it. */
  explain?(site: Site, result: ExecResult): string[];
}
