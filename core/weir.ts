import { Approvals, approveCommand, type Approver } from "./approvals.ts";
import { Bus, type CoreEvents } from "./bus.ts";
import { type CallOptions, Calls, DEFAULT_SESSION } from "./calls.ts";
import type { AnyCell, CellContext, Permissions } from "./cell.ts";
import { type Config, isDisabled, settingsOf } from "./config.ts";
import { WeirError } from "./errors.ts";
import { weirHome } from "./files.ts";
import { helpCommand } from "./help.ts";
import { serve } from "./peers.ts";
import { permissionFlags } from "./permissions.ts";
import { type JobData, jobsCommand, type JobTools, jobTools } from "./process/job_tools.ts";
import { Jobs } from "./process/jobs.ts";
import { runLocally } from "./process/local.ts";
import { Runner } from "./process/runner.ts";
import { attempt, failure, type Result } from "./result.ts";
import { loadRuntime, type Runtime } from "./runtime/mod.ts";
import { quoted, suggest } from "./text.ts";
import type { Progress, Tool, ToolDescription } from "./tool.ts";
import { within } from "./wait.ts";

/** What `createWeir` takes. */
export interface WeirOptions<Cells extends AnyCell = AnyCell, Own extends Tool = Tool> {
  /** The cells, in any order. */
  cells: readonly Cells[];
  /** The embedding program's own tools. They pass the `tool` point too. */
  tools?: readonly Own[];
  /** Where state is kept. The default is `WEIR_HOME`, else `~/.weir`. */
  home?: string;
  /** A settings file, from `loadConfig`. */
  config?: Config;
  /** Asks the person, when a cell needs their approval. */
  approve?: Approver;
  /** Lets `weir break`, `weir approve` and the like reach this process, through Weir's home. */
  reachable?: boolean;
  /** Listens to `lock:waiting` from the start. A cell may wait before `createWeir` has resolved. */
  onLockWait?: (event: CoreEvents["lock:waiting"]) => void;
  /** Replaces the runtime that this program is on, as in a test. */
  runtime?: Runtime;
}

/** How a slash command is run. */
export interface CommandOptions {
  /** The session that it was typed in. */
  session?: string;
  /** Lets it act on the calls of every session, as the operator's own terminal does. */
  everySession?: boolean;
  /** Cancels it. */
  signal?: AbortSignal;
  /** Receives progress reports. */
  onProgress?: (progress: Progress) => void;
}

/** The arguments of the named tool. It is `unknown` for a name that is known only at run time. */
export type InputOf<Tools, Name> = [Extract<Tools, { name: Name }>] extends [never] ? unknown
  : string extends Name ? unknown
  : Extract<Tools, { name: Name }> extends Tool<string, infer Input, unknown> ? Input
  : unknown;

/** The data in the named tool's result. */
export type DataOf<Tools, Name> = [Extract<Tools, { name: Name }>] extends [never] ? unknown
  : string extends Name ? unknown
  : Extract<Tools, { name: Name }> extends Tool<string, never, infer Data> ? Data
  : unknown;

/** The events of all these cells together. */
export type EventsOf<Cells extends AnyCell> =
  (Cells extends unknown ? (events: NonNullable<Cells["events"]>) => void : never) extends
    (events: infer All) => void ? All
    : never;

/** Cells on one bus, with their tools and commands. */
export interface Weir<Tools extends Tool = Tool, Events = unknown> extends AsyncDisposable {
  /** Events, and the `tool` and `exec` points. */
  readonly bus: Bus<CoreEvents & Events>;
  /** What its cells are given. A host finds the runtime and Weir's home here. */
  readonly context: CellContext;
  /** Every tool, ready for a model. */
  readonly tools: readonly ToolDescription[];
  /** The jobs: calls and processes that are still running. */
  readonly jobs: Jobs;
  /** The requests that wait for the person's approval. */
  readonly approvals: Approvals;
  /** Calls a tool. An unknown name or wrong arguments give a failed result that says what to change. */
  call<Name extends Tools["name"] | (string & Record<never, never>)>(
    name: Name,
    input?: InputOf<Tools, Name>,
    options?: CallOptions,
  ): Promise<Result<DataOf<Tools, Name>>>;
  /** Like `call`, but a call still running after `ms` answers with its output so far and goes on as a job. */
  callWithin(
    ms: number,
    name: string,
    input?: unknown,
    options?: CallOptions,
  ): Promise<Result<JobData | unknown>>;
  /** Runs an operator's slash command, such as `/sluice diff`. */
  command(line: string, options?: CommandOptions): Promise<Result>;
  /** Returns the Deno flags that these cells need, together with the program's `own` needs. */
  permissions(own?: Permissions): string[];
  /** Ends calls and jobs, and stops the cells. Stages stay. */
  close(): Promise<void>;
}

/** How long `close` waits for a tool that ignores its signal. A cell waits for its own writes as it stops. */
const ABANDON_MS = 1000;

/**
 * Starts cells on one bus. Rejects with a `usage` error that names the key when a setting is wrong.
 *
 * @example
 * ```ts
 * import { createWeir, toolBreak } from "@weir/cells";
 *
 * await using weir = await createWeir({ cells: [toolBreak()] });
 * console.log((await weir.command("/break-status")).text);
 * ```
 */
export async function createWeir<Cells extends AnyCell = never, const Own extends Tool = never>(
  options: WeirOptions<Cells, Own>,
): Promise<Weir<Cells["tools"][number] | Own | JobTools, EventsOf<Cells>>> {
  // In order of name, so that wrappers of one phase nest the same way however the cells were listed.
  const cells = options.cells
    .filter((cell) => !isDisabled(cell.name, options.config, cell.settings))
    .toSorted((a, b) => a.name < b.name ? -1 : 1)
    .map((cell) => ({
      cell,
      settings: settingsOf(cell.name, cell.schema, cell.settings, options.config),
    }));
  byName("cell", cells.map(({ cell }) => cell));

  const runtime = options.runtime ?? await loadRuntime();
  let home: string | undefined;
  const findHome = () => home ??= weirHome(runtime, options.home);
  const bus = new Bus();
  if (options.onLockWait) bus.on("lock:waiting", options.onLockWait);
  const jobs = new Jobs();
  const calls = new Calls(bus, jobs);
  const runner = new Runner(runtime, jobs, findHome);
  const approvals = new Approvals(options.approve);
  const context: CellContext = {
    bus,
    runtime,
    runner,
    jobs,
    approvals,
    get home() {
      return findHome();
    },
  };
  bus.serve("local", (request) => runLocally(runtime, runner, request));

  const tools = byName<Tool>("tool", [
    ...cells.flatMap(({ cell }) => cell.tools),
    ...cells.some(({ cell }) => cell.startsJobs) ? jobTools(jobs) : [],
    ...options.tools ?? [],
  ]);
  const listed = [
    ...cells.flatMap(({ cell }) => cell.commands),
    jobsCommand(jobs),
    approveCommand(approvals),
  ];
  const commands = byName("command", [
    ...listed,
    helpCommand(cells.map(({ cell }) => cell), listed),
  ]);

  const started: AnyCell[] = [];
  let stopServing: (() => Promise<void>) | undefined;
  let closing: Promise<void> | undefined;

  function find<T>(
    noun: string,
    known: Map<string, T>,
    name: string,
    use: (found: T) => Promise<Result>,
  ): Promise<Result> {
    const found = known.get(name);
    if (found && !closing) return use(found);
    const names = [...known.keys()];
    const advice = suggest(String(name), names) ||
      ` The ${noun}s are: ${names.join(", ") || "none"}.`;
    const message = closing
      ? "This Weir has been closed."
      : `There is no ${noun} ${quoted(String(name))}.${advice}`;
    return Promise.resolve(failure(new WeirError("usage", message)));
  }

  const weir: Weir = {
    bus,
    jobs,
    approvals,
    context,
    get tools() {
      return Array.from(tools.values(), describe);
    },
    call: (name, input, how = {}) =>
      find("tool", tools, name, (tool) => calls.run(tool, input, how)) as Promise<never>,
    callWithin: (ms, name, input, how = {}) =>
      find("tool", tools, name, (tool) => calls.runWithin(ms, tool, input, how)),
    command(line, how = {}) {
      const [, name, args] = /^\s*\/?(\S*)([^]*)$/.exec(line)!;
      const { session = DEFAULT_SESSION, everySession = false, onProgress } = how;
      const typed = { session, everySession, progress: onProgress ?? (() => {}) };
      return find("command", commands, name, (command) => {
        const run = (signal: AbortSignal) =>
          attempt(() => command.run(args.trim(), { ...typed, signal }));
        return calls.track(how.signal, run);
      });
    },
    permissions: (own = {}) =>
      permissionFlags(runtime, [
        own,
        ...cells.map(({ cell, settings }) => cell.permissions(settings, context)),
        options.reachable ? { read: [findHome()], write: [findHome()] } : {},
      ]),
    close: () =>
      closing ??= (async () => {
        await Promise.all([within(calls.abortAll(), ABANDON_MS), runner.close()]);
        await Promise.all(jobs.list().map((job) => within(job.stop(), 30_000)));
        const stops = await Promise.allSettled([
          ...started.map(async (cell) => await cell.stop?.()),
          stopServing?.(),
        ]);
        for (const stop of stops) if (stop.status === "rejected") throw stop.reason;
      })(),
    [Symbol.asyncDispose]: () => weir.close(),
  };

  try {
    for (const { cell, settings } of cells) {
      await cell.start(context, settings);
      started.push(cell);
    }
    if (options.reachable) {
      const asOperator = (line: string) => weir.command(line, { everySession: true });
      stopServing = serve(runtime, findHome(), asOperator);
    }
  } catch (error) {
    await weir.close();
    throw error;
  }
  return weir as never;
}

function describe({ name, description, inputSchema, annotations }: Tool): ToolDescription {
  return { name, description, inputSchema, annotations };
}

function byName<T extends { name: string }>(noun: string, items: readonly T[]): Map<string, T> {
  const named = new Map<string, T>();
  for (const item of items) {
    if (named.has(item.name)) {
      throw new WeirError("usage", `Cannot start: two ${noun}s are named ${quoted(item.name)}.`);
    }
    named.set(item.name, item);
  }
  return named;
}
