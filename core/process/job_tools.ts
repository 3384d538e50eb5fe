import * as v from "valibot";
import type { SlashCommand } from "../cell.ts";
import { WeirError } from "../errors.ts";
import type { Answer, Result } from "../result.ts";
import { endLine, shorten } from "../text.ts";
import { defineTool, type Tool } from "../tool.ts";
import { within } from "../wait.ts";
import type { Job, Jobs } from "./jobs.ts";

/** The state of a job. */
export interface JobData {
  /** Its id. */
  job: string;
  /** Whether it is still running. */
  running: boolean;
  /** Its output since it was last read. */
  output: string;
  /** For a call that has finished, the data of its result. */
  result?: unknown;
}

/** The tools that come with any cell that runs shell lines. */
export type JobTools =
  | Tool<"job_wait", { id: string; seconds?: number }, JobData>
  | Tool<"job_stop", { id: string }, JobData>;

/** How long `job_wait` waits by default. */
export const WAIT_SECONDS = 30;

const id = v.pipe(v.string(), v.description("The job's id, from the result that announced it."));

export function jobTools(jobs: Jobs): JobTools[] {
  return [
    defineTool({
      name: "job_wait",
      description:
        "Wait for a job (a call that is still running, or processes that a command left in the background) and read its new output. Answers when it ends or after `seconds`.",
      input: v.strictObject({
        id,
        seconds: v.optional(
          v.pipe(v.number(), v.minValue(0), v.description("How long to wait. 0 only reads.")),
          WAIT_SECONDS,
        ),
      }),
      annotations: { readOnlyHint: true, openWorldHint: false },
      async run({ id, seconds }, call) {
        const job = jobs.get(id, call.session);
        await within(job.done, seconds * 1000, call.signal);
        return reportJob(job, job.running ? undefined : await job.done);
      },
    }),
    defineTool({
      name: "job_stop",
      description: "End a job and all its processes, and read its last output.",
      input: v.strictObject({ id }),
      annotations: {
        readOnlyHint: false,
        destructiveHint: false,
        idempotentHint: true,
        openWorldHint: false,
      },
      async run({ id }, call) {
        const job = jobs.get(id, call.session);
        await job.stop();
        return reportJob(job, await job.done);
      },
    }),
  ];
}

/** Reports a job's new output. For a finished call, it returns that call's own result. */
export function reportJob(job: Job, result?: Result): Answer<JobData> {
  const output = job.read();
  const data = { job: job.id, running: job.running, output, result: result?.data };
  if (result?.isError) throw new WeirError(result.data.error.kind, result.text, { data });
  if (result) return { text: result.text, data };
  const state = job.running
    ? "is still running: job_wait waits for more, and job_stop ends it"
    : "has ended";
  return { text: `${endLine(output)}[job ${job.id} ${state}]`, data };
}

export function jobsCommand(jobs: Jobs): SlashCommand {
  return {
    name: "jobs",
    summary: "[stop ID]: list what is still running, or end one job",
    async run(args) {
      if (args !== "") {
        const [, id] = /^stop\s+(\S+)$/.exec(args) ?? [];
        if (!id) throw new WeirError("usage", "Usage: /jobs [stop ID]");
        await jobs.get(id).stop();
        return { text: `Job ${id} has ended.`, data: { stopped: id } };
      }
      const list = jobs.list().map(({ id, command, session, startedAt }) => ({
        id,
        command,
        session,
        startedAt,
      }));
      const text = list.map(({ id, command }) => `${id}  ${shorten(command, 100)}`).join("\n");
      return { text: text || "No job is running.", data: { jobs: list } };
    },
  };
}
