import type { Environment, Stream } from "../runtime/mod.ts";
import { endLine, formatSeconds, MODEL_LIMIT, shorten } from "../text.ts";
import type { ToolCall } from "../tool.ts";
import type { ProcessGroup } from "./group.ts";
import type { Job } from "./jobs.ts";

/** A host folder that a container backend must mount. */
export interface Mount {
  /** The folder on this machine. */
  source: string;
  /** Where it appears. */
  target: string;
  /** Whether writes to it are refused. */
  readOnly?: boolean;
}

/** Changes one output stream as it passes. It may hold bytes back until more come. */
export interface OutputFilter {
  /** Takes a chunk, and returns the bytes that are ready. */
  push(bytes: Uint8Array): Uint8Array;
  /** Returns the bytes that were held back. */
  flush(): Uint8Array;
}

/** One shell line on its way through the `exec` point. */
export interface ExecRequest {
  /** The command as it was written. No wrapper changes it. */
  readonly command: string;
  /** The line that will run. */
  readonly line: string;
  /** Where it will run: `local`, or a name that a cell serves. */
  readonly backend: string;
  /** Its directory, as the backend sees it. */
  readonly cwd?: string;
  /** The host folders that it needs, on a backend that has none by itself. */
  readonly mounts?: readonly Mount[];
  /** Changes to its environment. */
  readonly env?: Environment;
  /** `false` asks a container backend to cut the network. */
  readonly network?: boolean;
  /** How long it may run before its processes are ended. */
  readonly timeoutMs: number;
  /** Ends its processes. */
  readonly signal: AbortSignal;
  /** The call that runs it, which is given its output. */
  readonly call?: ToolCall;
  /** The stage that it runs in, if any. A wrapper passes it on unchanged. */
  readonly stage?: { readonly workspace: string; readonly name: string };
  /** Runs it even if a guard would hold it. */
  readonly allow?: boolean;
  /** The caller wants the output as the command prints it, so nothing may rewrite the line. */
  readonly raw?: boolean;
  /** The shell of the `local` backend. The default is bash, else sh. */
  readonly shell?: string;
  /**
   * A program and arguments that the `local` backend starts the shell through, such as a sandbox. A
   * function is given the request as the last wrapper left it.
   */
  readonly launcher?: readonly string[] | ((request: ExecRequest) => readonly string[]);
  /** Whether the launcher keeps the output open while any of the line's processes is alive. Weir then need not search for them. */
  readonly holdsOutput?: boolean;
  /** For a launcher that knows the line's processes better than their process group does. */
  readonly group?: (local: ProcessGroup) => ProcessGroup;
  /** Where long output and long lines are kept. The default is `output` in Weir's home. */
  readonly scratch?: string;
  /** Makes the filter for each output stream. */
  readonly filter?: (stream: Stream) => OutputFilter;
}

/** The result of a shell line, as data. */
export interface ExecData {
  /** The line that ran. */
  line: string;
  /** Its status, or 128 plus the number of the signal that ended it. */
  exitCode: number;
  /** Whether it ended by itself. */
  ended: "exited" | "timeout" | "aborted";
  /** Both streams as they came: all of it, or its head and tail. */
  output: string;
  /** How many characters were left out of `output`. */
  omitted: number;
  /** Where the output is kept, when some was left out. */
  outputFile?: string;
  /** How long it ran. */
  durationMs: number;
  /** The id of the job for the processes that it left running. */
  job?: string;
}

/** What the `exec` point answers. */
export interface ExecResult extends Omit<ExecData, "job"> {
  /** What it left running. */
  job?: Job;
  /** Sentences for the reader, from the backend and from wrappers. */
  notes: string[];
}

/** Returns the data of a result, and the text that a model reads. `footer` is that text without the output. */
export function describeExec(
  result: ExecResult,
  place?: string,
): { text: string; data: ExecData & { footer: string } } {
  const { job, notes, ...data } = result;
  const duration = formatSeconds(data.durationMs);
  const ending = {
    exited: `exit ${data.exitCode}`,
    timeout: `timed out after ${duration}; its processes were ended`,
    aborted: `stopped after ${duration}; its processes were ended`,
  }[data.ended];
  const left = job
    ? [`It left processes running as job ${job.id}: see job_wait and job_stop.`]
    : [];
  const status = [`[${ending}${place ? `; ${place}` : ""}]`, ...left].join("\n");
  const room = Math.max(MODEL_LIMIT - data.output.length - status.length - 1, 1000);
  const share = Math.min(500, Math.floor(room / notes.length) - 1);
  const footer = [status, ...notes.map((note) => shorten(note, share))].join("\n");
  return { text: endLine(data.output) + footer, data: { ...data, job: job?.id, footer } };
}
