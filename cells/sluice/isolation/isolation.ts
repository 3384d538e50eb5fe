import type { CellContext } from "../../../core/cell.ts";
import type { ExecRequest, ExecResult, Mount } from "../../../core/process/exec.ts";
import type { Finding, Inspection, Where } from "../gate/finding.ts";
import type { Overlaid } from "../overlaid/folders.ts";
import type { Settings } from "../settings.ts";
import type { Keeper } from "./keeper.ts";
import type { Machine } from "./machine.ts";
import type { Mounted } from "./overlay.ts";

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
  /** Weir's home. */
  weirHome: string;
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
  /** The large ignored folders that were not copied. */
  overlaid: Overlaid;
  /** What `Isolation.prepare` returned. */
  sandbox?: Sandbox;
}

/** The parts of a sandbox that all the stage's commands share. */
export interface Sandbox {
  machine?: Machine;
  keeper?: Keeper;
  overlays: Mounted[];
  /** Each part that this machine cannot give, with the cause. */
  missing: string[];
  /** Takes a command's mounts, and returns whether the command before it had the same. */
  repeats?(mounts: string): boolean;
}

/** What one Weir keeps from one command to the next. */
export interface SandboxState {
  keeper?: Keeper;
  /** Why no keeper could be started. It is not tried again. */
  problem?: string;
  seen?: { machine?: Machine; at: number };
  lastMounts?: string;
  /** Whether an agent's host has been started, after which `hide` defaults to `secrets`. */
  hasAgent?: boolean;
}

/** The `stage` of a request that sluice has made. */
export interface Staged {
  workspace: string;
  name: string;
  site: Site;
  isolation: Isolation;
  cwd: string;
  /** Puts the workspace's path back in a text that may name the stage. */
  unstage(text: string): string;
  /** What the gate found in the line, once it has let it pass. The sandbox opens what that needs. */
  passed?: Inspection;
  /** Is told which findings were allowed for this call. */
  onAllowed?(findings: Finding[]): void;
}

export function stagedOf(request: Pick<ExecRequest, "stage">): Staged | undefined {
  return request.stage as Staged | undefined;
}

/** The part of a request that an isolation decides. */
export type Placement = Pick<
  ExecRequest,
  | "line"
  | "backend"
  | "cwd"
  | "env"
  | "mounts"
  | "network"
  | "launcher"
  | "holdsOutput"
  | "group"
  | "filter"
>;

/** One way to keep a stage's commands from the real folder. `cwd` is below the workspace, with slashes: "" is its top. */
export interface Isolation {
  /** What status says of it, after its name. */
  summary: string;
  /** Returns why it cannot be used here and how to fix that, or undefined when it can. */
  problem(context: CellContext, settings: Settings): Promise<string | undefined>;
  /** Starts or joins what the stage's commands share. It is first called while the stage is being copied. */
  prepare?(site: Site, state: SandboxState): Promise<Sandbox>;
  /** How a command runs in the stage. */
  place(site: Site, command: string, cwd: string): Placement;
  /** How an agent's host runs in the stage, where that differs from a command. */
  placeHost?(site: Site, command: string, cwd: string, mounts: readonly Mount[]): Placement;
  /** Called before a command runs. The function that it returns is called after, and returns notes. */
  observe?(site: Site, command: string): Promise<() => Promise<string[]>>;
  /** What the gate must know to judge that request's `line`. */
  where(site: Site, cwd: string): Pick<Where, "workspace" | "cwd"> & Partial<Where>;
  /** Whether the effect that the gate found stays in the stage, so that it need not be held. */
  contains?(site: Site, finding: Finding): boolean;
  /**
   * Gets the stage's files ready for a line that the gate has let pass. Returns its findings, with
   * any real paths that they need and the gate could not know.
   */
  admit?(site: Site, line: string, cwd: string, findings: Finding[]): Promise<Finding[]>;
  /** Notes for a result, such as why a write was refused and how to allow it. */
  explain?(site: Site, result: ExecResult): string[];
  /** What status says of the stage's sandbox. */
  describe?(site: Site): { lines: string[]; facts: { written: string[]; missing: string[] } };
}
