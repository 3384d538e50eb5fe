import type { Approvals } from "./approvals.ts";
import type { Bus, CoreEvents } from "./bus.ts";
import type { Jobs } from "./process/jobs.ts";
import type { Runner } from "./process/runner.ts";
import type { Answer } from "./result.ts";
import type { Runtime } from "./runtime/mod.ts";
import type { Schema } from "./schema.ts";
import type { Progress, Tool } from "./tool.ts";

/** What a Weir gives each of its cells. */
export interface CellContext<Events = unknown> {
  /** Events and middleware, shared with the other cells. */
  readonly bus: Bus<CoreEvents & Events>;
  /** Files and processes. */
  readonly runtime: Runtime;
  /** Weir's home. Reading it may need permission for the environment, so read it only to keep state. */
  readonly home: string;
  /** Runs programs for a backend. */
  readonly runner: Runner;
  /** What has been left running. */
  readonly jobs: Jobs;
  /** Asks the person. */
  readonly approvals: Approvals;
}

/** Who typed a slash command. */
export interface CommandContext {
  /** The session that it was typed in. */
  readonly session: string;
  /** True when it comes from the operator's own terminal. It then applies to every session. */
  readonly everySession: boolean;
  /** Aborted when the command should end. */
  readonly signal: AbortSignal;
  /** Reports progress. */
  readonly progress: (progress: Progress) => void;
}

/** An operator's command. */
export interface SlashCommand {
  /** Its name, without the slash. */
  readonly name: string;
  /** One line for `/help`. */
  readonly summary: string;
  /** Takes the text after the name. Whatever it throws becomes a failed result. */
  run(args: string, context: CommandContext): Answer | Promise<Answer>;
}

/** Deno permissions. `true` is unscoped. */
export interface Permissions {
  /** Paths to read. */
  read?: readonly string[] | true;
  /** Paths to write. */
  write?: readonly string[] | true;
  /** Programs to run. */
  run?: readonly string[] | true;
  /** Environment variables to read. */
  env?: readonly string[] | true;
  /** Native libraries to call. */
  ffi?: readonly string[] | true;
}

/**
 * A plug-in: tools, commands and wrappers. Creating one starts nothing. It belongs to one Weir.
 *
 * `Tools` types `weir.call`, `Events` types `weir.bus`, and `Settings` is what the schema gives.
 */
export interface Cell<Tools extends Tool = Tool, Events = unknown, Settings = unknown> {
  /** Its name, which is also its section in a settings file. */
  readonly name: string;
  /** Checks the settings and fills in their defaults. */
  readonly schema: Schema<Settings>;
  /** The settings as given. They outrank those of a settings file. */
  readonly settings: object;
  /** Its tools. */
  readonly tools: readonly Tools[];
  /** Its slash commands. */
  readonly commands: readonly SlashCommand[];
  /** Its page for `/help TOPIC`, written for a model. */
  readonly help: { readonly topic: string; readonly text: string };
  /** Whether its tools run shell lines, so that a model needs the tools for jobs too. */
  readonly startsJobs?: boolean;
  /** Never set. It carries the type of the cell's events. */
  readonly events?: Events;
  /** Returns the permissions that these settings need. */
  permissions(settings: Settings, context: Pick<CellContext, "runtime" | "home">): Permissions;
  /** Adds its listeners and wrappers. It must not throw because an outside program is missing. */
  start(context: CellContext<Events>, settings: Settings): void | Promise<void>;
  /** Called at close, after calls and jobs have ended. */
  stop?(): void | Promise<void>;
}

/** Any cell. */
// deno-lint-ignore no-explicit-any
export type AnyCell = Cell<Tool, any, any>;
