import { WeirError } from "../errors.ts";
import { failure, type Result } from "../result.ts";
import { quoted, randomName } from "../text.ts";
import { OUTPUT_LIMIT } from "./capture.ts";
import { TextWindow } from "./text_window.ts";

/** Work that goes on after its call has answered. */
export interface JobSource {
  /** Its command line, or the name of its tool. */
  command: string;
  /** The session that started it. */
  session?: string;
  /** Resolves when it is over, with its result if it has one. */
  watch(): Promise<Result | undefined>;
  /** Tells it to end. */
  stop(): void;
}

/** The background processes of a line, or a call that took longer than its caller would wait. */
export class Job {
  /** For `job_wait`, `job_stop` and `/jobs stop`. */
  readonly id: string = `j${randomName(5)}`;
  /** When it became a job, in milliseconds since the epoch. */
  readonly startedAt: number = Date.now();
  /** Its command line, or the name of its tool. */
  readonly command: string;
  /** The session that started it. */
  readonly session?: string;
  /** Resolves when it is over, with its result if it has one. Never rejects. */
  readonly done: Promise<Result | undefined>;
  #running = true;
  #source: JobSource;
  #unread = new TextWindow(OUTPUT_LIMIT);
  #decoder = new TextDecoder();

  /** Made by `Jobs.add`. */
  constructor(source: JobSource) {
    this.#source = source;
    this.command = source.command;
    this.session = source.session;
    this.done = source.watch().catch(failure).finally(() => this.#running = false);
  }

  /** Whether it is still running. */
  get running(): boolean {
    return this.#running;
  }

  /** Adds to its output. */
  write(output: Uint8Array | string): void {
    this.#unread.push(
      typeof output === "string" ? output : this.#decoder.decode(output, { stream: true }),
    );
  }

  /** Returns its output since the last read, cut to a limit. */
  read(): string {
    const text = this.#unread.render();
    this.#unread = new TextWindow(OUTPUT_LIMIT);
    return text;
  }

  /** Ends it, and resolves when it is over. */
  async stop(): Promise<void> {
    if (this.#running) this.#source.stop();
    await this.done;
  }
}

const FINISHED_KEPT = 50;

/** The jobs of one Weir. They end when it closes. */
export class Jobs {
  #jobs = new Map<string, Job>();

  /** Registers a job. */
  add(source: JobSource): Job {
    const finished = [...this.#jobs.values()].filter((job) => !job.running);
    for (const { id } of finished.slice(0, -FINISHED_KEPT)) this.#jobs.delete(id);
    const job = new Job(source);
    this.#jobs.set(job.id, job);
    return job;
  }

  /** The running jobs, oldest first. */
  list(): Job[] {
    return [...this.#jobs.values()].filter((job) => job.running);
  }

  /** Returns a running or recently finished job, of `session` if that is given. Throws a `usage` error if there is none. */
  get(id: string, session?: string): Job {
    const mine = (job: Job) => session === undefined || job.session === session;
    const job = this.#jobs.get(id);
    if (job && mine(job)) return job;
    const running = this.list().filter(mine).map((job) => job.id).join(", ") || "none";
    throw new WeirError("usage", `There is no job ${quoted(id)}. Running: ${running}.`);
  }
}
